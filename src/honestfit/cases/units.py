"""Which rows stay together in resampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from honestfit.cases.copies import find_copies, join_groups
from honestfit.core.arrays import Indices, Mask, renumber
from honestfit.core.options import Options
from honestfit.formula.evaluate import Columns
from honestfit.formula.formula import Formula
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table


class Grouping(NamedTuple):
    units: Indices  # of each row in use
    copies: int = 0  # rows that repeat an earlier one
    people: tuple[str, ...] = ()  # the identifier whose rows stay together though cluster= was not given
    strata: tuple[str, ...] = ()  # the columns of strata that are so small that they stay whole


def find_units(
    table: Table, in_use: Mask, formulas: Sequence[Formula], predictors: Columns, options: Options
) -> Grouping:
    """`predictors` hold only the rows in use. Outside data come with no formula and no predictor."""
    rows = int(in_use.sum())
    clusters = [
        interpret(table, name, options.letter_case, True).values[in_use] for name in options.cluster_columns
    ]
    units = renumber(np.column_stack(clusters)) if clusters else np.arange(rows)
    copies = find_copies(predictors.values(), rows) if options.copies == "together" else None
    if copies is None:
        return Grouping(units)
    return Grouping(join_groups(units, copies) if clusters else copies, rows - int(copies.max()) - 1)

"""Reading the columns that play each part: outcome, predictors, clusters and groups."""

from collections.abc import Mapping, Sequence

import pandas as pd

from honestfit.cases.cases import complete_rows
from honestfit.core.arrays import Mask
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families import Family
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.evaluate import Columns, wanted_as_categories
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import Expression, names_in, quote
from honestfit.tables.column import Column
from honestfit.tables.identifiers import is_identifier
from honestfit.tables.interpret import interpret
from honestfit.tables.missing_codes import refuse_unsettled_codes
from honestfit.tables.table import Table


def read_predictors(table: Table, formula: Formula, options: Options) -> dict[str, Column]:
    categories = wanted_as_categories(*formula.parts)
    columns = read_like(formula.known, table, options)
    for name in formula.predictors:
        if name not in formula.known:
            columns[name] = interpret(table, name, options.letter_case, name in categories)
    swept_in = (column for name, column in columns.items() if name not in formula.named)
    reasons = {c.name: c.unfit or "looks like an identifier" for c in swept_in if c.unfit or is_identifier(c)}
    if reasons:
        found = listing(f"{name!r} {reason}" for name, reason in reasons.items())
        without = "".join(f" - {quote(name)}" for name in list(reasons)[:8])
        raise InputError(
            f"The formula's '.' takes in columns that cannot predict new cases: {found}. Leave them out, "
            f'as in "{formula.text}{without}". To keep one, name it in the formula.'
        )
    return columns


def design_of(spec: DesignSpec, columns: Columns, table: Table, rows: Mask) -> Design:
    """The user's own cells are copied only for a model that is given them."""
    if spec.is_raw:
        source = table.frame.loc[rows, list(columns)].copy()
    else:
        source = pd.DataFrame(index=table.frame.index[rows])
    return Design(spec, columns, source, table.is_array)


def read_responses(
    table: Table, kind: type[Family], expression: Expression, options: Options
) -> dict[str, Column]:
    table.require(names := names_in(expression))
    labels = kind.labels(expression)
    responses = {name: interpret(table, name, options.letter_case, name in labels) for name in names}
    for name in labels:
        refuse_unsettled_codes(table, responses[name], is_outcome=True)
    kind.check_missing(expression, responses)
    return responses


def read_like(known: Mapping[str, Column | None], table: Table, options: Options) -> dict[str, Column]:
    """Columns in the terms of those that a model was fitted to. A published model takes them as they come."""
    table.require(list(known))
    columns = {}
    for name, model in known.items():
        column = interpret(table, name, options.letter_case, bool(model and model.levels))
        columns[name] = column.like(model) if model else column
    return columns


def read_clusters(table: Table, names: Sequence[str], options: Options) -> dict[str, Column]:
    table.require(names)
    return {name: interpret(table, name, options.letter_case, True) for name in names}


def read_extras(table: Table, options: Options) -> dict[str, Column]:
    return read_clusters(table, [name for name in (options.by, options.subgroups) if name], options)


def count_holes(predictors: Columns, rows: int) -> dict[str, int]:
    holes = complete_rows(predictors, rows)[1]
    if empty := [name for name, count in holes.items() if count == rows]:
        raise InputError(
            f"There are no values in {listing(map(repr, empty))}. A model cannot use a column that is empty."
        )
    return holes

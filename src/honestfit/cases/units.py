"""Which rows stay together in resampling."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from honestfit.cases.copies import find_copies, join_groups
from honestfit.core.arrays import Indices, Mask, renumber
from honestfit.core.options import Options
from honestfit.formula.evaluate import Columns, evaluate, wanted_as_categories
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import names_in
from honestfit.tables.identifiers import People, find_people
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table

FEWEST_UNITS = 5
SMALL_STRATUM = 15  # rows, on average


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
    grouping = Grouping(np.arange(rows))
    if clusters := find_clusters(table, options):
        units = renumber(clusters.numbers[in_use])
        if units.max() + 1 < rows:
            grouping = Grouping(units, people=() if _has_clusters(table, options) else clusters.columns)

    copies = _copies(table, in_use, formulas, predictors, options) if options.copies == "together" else None
    if copies is not None:
        units = join_groups(grouping.units, copies) if clusters else copies
        grouping = grouping._replace(units=units, copies=rows - int(copies.max()) - 1)

    if formulas and (strata := formulas[0].stratified_by):
        sets = renumber(evaluate(strata, predictors).values)
        units = join_groups(grouping.units, sets)
        count = int(sets.max()) + 1
        are_many_and_small = rows / count <= min(SMALL_STRATUM, count)
        # People who are in several strata can chain them into one.
        if are_many_and_small and np.bincount(units).max() <= rows / FEWEST_UNITS:
            grouping = grouping._replace(units=units, strata=tuple(names_in(strata)))
    return grouping


def find_clusters(table: Table, options: Options, centres: Sequence[str] = ()) -> People | None:
    """By the columns of cluster= if the table has them, or else by a person's identifier."""
    if _has_clusters(table, options):
        names = options.cluster_columns
        keys = np.column_stack([interpret(table, name, options.letter_case, True).values for name in names])
        return People(names, renumber(keys))
    return None if options.cluster == ("none",) else find_people(table, (options.by, *centres))


def _has_clusters(table: Table, options: Options) -> bool:
    return bool(options.cluster_columns) and all(name in table.frame for name in options.cluster_columns)


def _copies(
    table: Table, in_use: Mask, formulas: Sequence[Formula], predictors: Columns, options: Options
) -> Indices | None:
    """The copies that any one of the models would be found to have on its own."""
    categories = [wanted_as_categories(*formula.parts) for formula in formulas]
    numeric = dict.fromkeys(
        tuple(name for name in formula.predictors if name not in own)
        for formula, own in zip(formulas, categories, strict=True)
    )
    columns = dict(predictors)
    for name in set().union(*categories) & set().union(*numeric):  # a category only in another model
        columns[name] = interpret(table, name, options.letter_case).take(in_use)
    each = (find_copies((columns[name] for name in names), int(in_use.sum())) for names in numeric)
    found = [copies for copies in each if copies is not None]
    return functools.reduce(join_groups, found) if found else None

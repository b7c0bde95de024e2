"""Rows that a fitted model has not seen, read in the terms of those that it was fitted to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Account, Cases, complete_rows, taken
from honestfit.cases.checks import check_groups
from honestfit.cases.named_levels import with_levels
from honestfit.cases.reading import (
    count_holes,
    design_of,
    read_clusters,
    read_extras,
    read_like,
    read_responses,
)
from honestfit.cases.typical import Typical
from honestfit.cases.units import find_units
from honestfit.cases.weights import at_prevalence, read_weights
from honestfit.core.arrays import Mask, Vector, round_step
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families import Family
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.evaluate import Columns, levels_named_in
from honestfit.formula.syntax import names_in
from honestfit.tables.column import Column
from honestfit.tables.files import load
from honestfit.tables.table import Table

RANGE_STEPS = 5  # at least, in a range that is rounded outward


@dataclass(frozen=True, eq=False)
class Template:
    """What a model expects of a table. It holds no rows."""

    formula: str
    family: Family
    spec: DesignSpec
    columns: Mapping[str, Column | None]  # the predictors that must be there, each with any levels
    ranges: Mapping[str, tuple[float, float]]  # of the numbers, rounded outward
    positions: tuple[str, ...] = ()  # the names of an array's columns
    is_array: bool = False
    helpers: Mapping[str, Column | None] = field(default_factory=dict)  # needed only to fill holes
    weights: str | None = None  # the column that weighted its rows, which new data need not have
    typical: Mapping[str, Typical] = field(default_factory=dict)  # of those that a built-in model uses
    labels: Mapping[str, str] = field(default_factory=dict)  # variable labels, which often give the unit

    @classmethod
    def of(cls, cases: Cases) -> Template:
        design, no_rows = cases.design, np.zeros(0)
        ranges = {name: rounded_range(c.values) for name, c in design.columns.items() if not c.levels}
        columns = {name: replace(column, values=no_rows) for name, column in design.columns.items()}
        return cls(
            cases.formula,
            cases.family,
            design.spec,
            columns,
            ranges,
            cases.account.positions,
            design.is_array,
            weights=cases.account.weights,
            labels={name: label for name, label in cases.account.descriptions.items() if name in columns},
        )

    def open(self, data: Any, options: Options) -> Table:
        wanted = {*self.columns, *self.helpers, *names_in(self.family.expression), *options.cluster_columns}
        wanted.update(filter(None, [options.by, options.subgroups, options.weights]))
        table = load(data, options).respelled(wanted)
        if not table.is_array:
            return table
        if not self.positions:
            raise InputError("This model needs a table with named columns, not an array.")
        if len(self.positions) != len(table.names):
            raise InputError(
                f"The array has {len(table.names)} columns, but must have: {listing(self.positions)}."
            )
        return replace(table, frame=table.frame.set_axis(self.positions, axis=1), is_array=False)

    def read(self, table: Table, options: Options) -> tuple[Columns, Columns]:
        """The predictors, and those of them in which a row must have a value."""
        columns = read_like(self.columns, table, options)
        if self.helpers and (holes := complete_rows(columns, len(table.frame))[1]):
            if absent := [name for name in self.helpers if name not in table.frame]:
                raise InputError(
                    f"To fill the holes in {listing(holes)}, the model also needs {listing(absent)}."
                )
            columns |= read_like(self.helpers, table, options)
        strata = names_in(self.spec.strata.expression) if self.spec.strata else []
        return columns, columns if options.missing == "drop" else {name: columns[name] for name in strata}

    def _with_named_levels(self, columns: Columns) -> Columns:
        """A few rows need not show every level that a published equation names."""
        completed = dict(columns)
        for name, levels in levels_named_in(*(part for term in self.spec.terms for part in term)).items():
            if self.columns[name] is None and columns[name].levels:
                completed[name] = with_levels(columns[name], levels)
        return completed

    def design(self, columns: Columns, table: Table, rows: Mask) -> Design:
        columns = taken(self._with_named_levels(columns), rows)
        return replace(design_of(self.spec, columns, table, rows), is_array=self.is_array)

    def cases(self, table: Table, options: Options) -> Cases:
        """The complete rows, with their outcomes. They are clustered if they have the cluster columns."""
        family = self.family.under(options)
        columns, required = self.read(table, options)
        count_holes(self._own(columns), len(table.frame))
        responses = read_responses(table, type(family), family.expression, options)
        if options.weights == self.weights and options.weights not in table.frame:
            options = replace(options, weights=None)
        if not set(options.cluster_columns) <= set(table.names):
            options = replace(options, cluster=())
        clusters, extras = read_clusters(table, options.cluster_columns, options), read_extras(table, options)
        in_use, missing = complete_rows({**required, **responses, **clusters, **extras}, len(table.frame))
        if not in_use.any():
            raise InputError(f"No row of the new data is complete. Values are missing in {listing(missing)}.")

        design = self.design(columns, table, in_use)
        responses, extras = taken(responses, in_use), taken(extras, in_use)
        weights = read_weights(table, in_use, options)
        family = family.coded(responses)
        outcome = family.outcome(responses, design.strata, weights)
        family.check_enough(outcome)
        grouping = find_units(table, in_use, [], {}, options)
        account = replace(
            Account.of(table, in_use, missing, family, responses),
            imputed=count_holes(self._own(design.columns), len(design)) if options.imputes else {},
            far_out=self.far_out(design.columns),
            weights=options.weights,
            people=grouping.people,
        )
        cases = Cases(self.formula, family, design, outcome, grouping.units, weights, extras, account)
        check_groups(cases, options)
        return at_prevalence(cases, options.prevalence)

    def far_out(self, columns: Columns) -> dict[str, int]:
        """How many values lie so far beyond the range seen that another unit, or a code, may be the cause."""
        counts = {
            name: _far_out(columns[name], *ends) for name, ends in self.ranges.items() if name in columns
        }
        return {name: count for name, count in counts.items() if count}

    def _own(self, columns: Columns) -> Columns:
        return {name: columns[name] for name in self.columns}


def rounded_range(values: Vector) -> tuple[float, float]:
    """Round numbers on either side of the values. An end keeps its sign, and so tells of the unit."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    step = round_step((high - low or abs(high)) / RANGE_STEPS)
    return _round_down(low, step), 0.0 - _round_down(-high, step)


def _round_down(value: float, step: float) -> float:
    step = min(step, round_step(value)) if value > 0 else step
    return float(f"{math.floor(value / step) * step:.15g}")


def _far_out(column: Column, low: float, high: float) -> int:
    margin = high - low
    least = max(low - margin, low / 2) if low > 0 else low - margin
    return int(((column.values < least) | (column.values > high + margin)).sum())

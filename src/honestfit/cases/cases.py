"""The rows that a model is fitted to or judged on: their design, their outcome, and which stay together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Remembers, Vector, renumber
from honestfit.families import Family, Outcome
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.evaluate import Columns
from honestfit.tables.column import Column
from honestfit.tables.origin import Origin
from honestfit.tables.table import Table

NEGLIGIBLE = 0.01  # the share of rows that may repeat others without moving an interval or a centre's score


@dataclass(frozen=True, eq=False)
class Account:
    """What became of the table's rows and cells, for the reader."""

    path: str | None = None
    notes: tuple[str, ...] = ()
    positions: tuple[str, ...] = ()  # the columns that an array of new rows must have, in order
    rows_dropped: int = 0
    dropped_through: dict[str, int] = field(default_factory=dict)  # missing cells, by column
    imputed: dict[str, int] = field(default_factory=dict)
    far_out: dict[str, int] = field(default_factory=dict)  # values far beyond those that the model saw
    censored: dict[str, int] = field(default_factory=dict)  # by value of the status, where there are several
    weights: str | None = None  # their column
    prevalence: float | None = None  # the event rate that the rows are weighted to
    competing: dict[str, int] = field(default_factory=dict)  # events, by value of the status
    copies: int = 0  # rows that repeat an earlier one
    people: tuple[str, ...] = ()  # the identifier whose rows stay together though cluster= was not given
    strata: tuple[str, ...] = ()  # the columns of strata that are so small that they stay whole
    attached: tuple[str, ...] = ()  # columns that were passed beside the table
    set_aside: tuple[tuple[str, int], ...] = ()  # rows, by reason, before any incomplete one was dropped
    descriptions: Mapping[str, str] = field(default_factory=dict)  # variable labels, by column
    origin: Origin | None = None  # of the rows in use

    @classmethod
    def of(
        cls, table: Table, in_use: Mask, missing: dict[str, int], family: Family, responses: Columns
    ) -> Account:
        """What can be said of any rows, whether a model is fitted to them or judged on them."""
        return cls(
            table.path,
            table.notes,
            rows_dropped=int((~in_use).sum()),
            dropped_through=missing,
            censored=family.censored(responses),
            competing=family.competed(responses),
            set_aside=table.set_aside,
            descriptions=table.descriptions,
            origin=table.origin.take(in_use),
        )

    @property
    def paths(self) -> list[str]:
        """The files that the rows came from."""
        return list(filter(None, [self.path, self.origin.sheet_path if self.origin else None]))


@dataclass(frozen=True, eq=False)
class Cases(Remembers):
    """A resample is a whole number of counts for each row, and travels apart."""

    formula: str
    family: Family
    design: Design
    outcome: Outcome
    units: Indices  # what is resampled: each row's own number, or its cluster's
    weights: Vector  # of sampling, with a mean of 1
    extras: dict[str, Column] = field(default_factory=dict)  # the columns of by= and subgroups=
    account: Account = field(default_factory=Account)

    def __len__(self) -> int:
        return len(self.units)

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @property
    def clustered(self) -> bool:
        return self.unit_count < len(self)

    @property
    def has_dependent_rows(self) -> bool:
        """Whether clusters make a model's own variances wrong. Matched sets are in the model, and do not."""
        return self.unit_count < (1 - NEGLIGIBLE) * len(self) and not self.account.strata

    @property
    def events(self) -> int | None:
        return self.outcome.events

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @property
    def effective_rows(self) -> float:
        """As many unweighted rows would tell as much (Kish)."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def weighted(self, counts: Matrix) -> Matrix:
        """What each row counts for, in a fit or in a metric."""
        return counts * self.weights if self.is_weighted else counts

    def groups(self, name: str) -> dict[str, Indices]:
        """The rows with each value of the column of by= or subgroups=."""
        column = self.extras[name]
        rows = np.split(np.argsort(column.values, kind="stable"), column.counts().cumsum())
        return {level: own for level, own in zip(column.levels, rows, strict=False) if len(own)}

    def take(self, rows: Indices) -> Cases:
        design, outcome, units = self.design.take(rows), self.outcome.take(rows), renumber(self.units[rows])
        return Cases(self.formula, self.family, design, outcome, units, self.weights[rows])

    def coded_as(self, spec: DesignSpec) -> Cases:
        return replace(self, design=replace(self.design, spec=spec))

    def facts(self) -> dict[str, Any]:
        account = self.account
        if_any = {"censored": account.censored, "competing": account.competing, "far_out": account.far_out}
        return {
            "rows": len(self),
            "rows_dropped": account.rows_dropped,
            "dropped_through": account.dropped_through,
            "imputed": account.imputed,
            "events": self.events,
            "event": self.family.event,
            "clusters": self.unit_count if self.clustered else None,
            "copies": account.copies,
            **{name: counts for name, counts in if_any.items() if counts},
        }


def complete_rows(columns: Columns, rows: int) -> tuple[Mask, dict[str, int]]:
    """Which rows have no missing cell, and how many are missing in each column, the worst first."""
    complete, missing = np.ones(rows, bool), {}
    for name, column in columns.items():
        if not (observed := column.observed).all():
            complete &= observed
            missing[name] = int((~observed).sum())
    return complete, dict(sorted(missing.items(), key=lambda item: -item[1]))


def taken(columns: Columns, rows: Mask) -> dict[str, Column]:
    return dict(columns) if rows.all() else {name: column.take(rows) for name, column in columns.items()}


def stratum_names(spec: DesignSpec) -> dict[int, str]:
    """By position, in the order of the levels. Empty for a model without strata."""
    strata = spec.strata
    return {int(i): strata.known.levels[i] for i in sorted(strata.order)} if strata else {}

"""The rows that a validation works on: their design, their outcome, and which stay together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from honestfit.cases.coding import FEWEST_CASES, Coding, is_continuous, split_outcome
from honestfit.cases.units import find_units
from honestfit.core.arrays import Indices, Mask, renumber, units_with
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families import Outcome, Survival
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.evaluate import wanted_as_categories
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import Name, names_in, quote
from honestfit.tables.column import Column
from honestfit.tables.identifiers import is_identifier
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table

NEGLIGIBLE = 0.01  # the share of rows that may repeat others without moving an interval or a centre's score


@dataclass(frozen=True, eq=False)
class Cases:
    formula: Formula
    coding: Coding
    design: Design
    outcome: Outcome
    units: Indices  # what is resampled: each row's own number, or its cluster's
    extras: dict[str, Column] = field(default_factory=dict)  # the columns of by= and subgroups=
    rows_dropped: int = 0
    dropped_through: dict[str, int] = field(default_factory=dict)  # missing cells, by column
    imputed: dict[str, int] = field(default_factory=dict)
    copies: int = 0  # rows that repeat an earlier one
    notes: tuple[str, ...] = ()
    path: str | None = None

    def __len__(self) -> int:
        return len(self.units)

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @property
    def clustered(self) -> bool:
        return self.unit_count < len(self)

    @property
    def events(self) -> int | None:
        return int(self.outcome.y.sum()) if self.coding.known else None

    def groups(self, name: str) -> dict[str, Indices]:
        """The rows with each value of the column of by= or subgroups=."""
        column = self.extras[name]
        rows = np.split(np.argsort(column.values, kind="stable"), column.counts().cumsum())
        return {level: own for level, own in zip(column.levels, rows, strict=False) if len(own)}

    def take(self, rows: Indices) -> "Cases":
        design, outcome = self.design.take(rows), self.outcome.take(rows)
        return Cases(self.formula, self.coding, design, outcome, renumber(self.units[rows]))

    def facts(self) -> dict[str, Any]:
        return {
            "rows": len(self),
            "rows_dropped": self.rows_dropped,
            "dropped_through": self.dropped_through,
            "imputed": self.imputed,
            "events": self.events,
            "event": self.coding.event_name,
            "clusters": self.unit_count if self.clustered else None,
            "copies": self.copies,
        }


def prepare(table: Table, formulas: Sequence[Formula], options: Options) -> list[Cases]:
    """One sample to a formula, all of the same rows and units, so that their models can be compared."""
    outcome = formulas[0].outcome
    extras = [name for name in (options.by, options.subgroups) if name]
    table.require([*options.cluster_columns, *extras])
    predictors = _read_predictors(table, formulas, options)
    status = split_outcome(outcome)[1]
    labels = {status.name} if isinstance(status, Name) and not is_continuous(outcome, options) else set()
    responses = {
        name: interpret(table, name, options.letter_case, name in labels) for name in names_in(outcome)
    }
    keys = {
        name: interpret(table, name, options.letter_case, True)
        for name in (*options.cluster_columns, *extras)
    }

    strata = {name: predictors[name] for f in formulas if f.strata for name in names_in(f.strata)}
    required = responses | keys | strata | (predictors if options.missing == "drop" else {})
    complete, dropped_through = complete_rows(required, len(table.frame))
    _refuse_losing_most(complete, dropped_through, set(predictors) if options.missing == "drop" else set())
    rows = slice(None) if complete.all() else complete
    predictors, responses, keys = (
        {name: column.take(rows) for name, column in columns.items()}
        for columns in (predictors, responses, keys)
    )
    holes = complete_rows(predictors, int(complete.sum()))[1]
    if empty := [name for name, count in holes.items() if count == complete.sum()]:
        raise InputError(f"There are no values in {listing(map(repr, empty))}. Leave such columns out.")

    coding = Coding.learn(outcome, responses, options)
    grouping = find_units(table, complete, formulas, predictors, options)
    samples = []
    for formula in formulas:
        columns = {name: predictors[name] for name in formula.predictors}
        spec = DesignSpec.learn(formula.terms, formula.strata, columns, formula.raw)
        design = Design(spec, columns, table.frame.iloc[rows], table.is_array)
        cases = Cases(
            formula,
            coding,
            design,
            coding.outcome(responses, design.strata),
            grouping.units,
            extras={name: keys[name] for name in extras},
            rows_dropped=int((~complete).sum()),
            dropped_through=dropped_through,
            imputed={name: holes[name] for name in columns if name in holes and options.missing == "impute"},
            copies=grouping.copies,
            notes=table.notes,
            path=table.path,
        )
        _check(cases, options)
        samples.append(cases)
    return samples


def complete_rows(columns: dict[str, Column], rows: int) -> tuple[Mask, dict[str, int]]:
    """Which rows have no missing cell, and how many are missing in each column, the worst first."""
    complete, missing = np.ones(rows, bool), {}
    for name, column in columns.items():
        if not (observed := column.observed).all():
            complete &= observed
            missing[name] = int((~observed).sum())
    return complete, dict(sorted(missing.items(), key=lambda item: -item[1]))


def _read_predictors(table: Table, formulas: Sequence[Formula], options: Options) -> dict[str, Column]:
    categories = wanted_as_categories(*(part for formula in formulas for part in formula.parts))
    names = dict.fromkeys(name for formula in formulas for name in formula.predictors)
    columns = {name: interpret(table, name, options.letter_case, name in categories) for name in names}
    for formula in formulas:
        swept_in = (columns[name] for name in formula.predictors if name not in formula.named)
        reasons = {
            c.name: c.unfit or "looks like an identifier" for c in swept_in if c.unfit or is_identifier(c)
        }
        if reasons:
            found = listing(f"{name!r} {reason}" for name, reason in reasons.items())
            without = "".join(f" - {quote(name)}" for name in list(reasons)[:8])
            raise InputError(
                f"The formula's '.' takes in columns that cannot predict new cases: {found}. Leave them out, "
                f'as in "{formula.text}{without}". To keep one, name it in the formula.'
            )
    return columns


def _refuse_losing_most(complete: Mask, missing: dict[str, int], imputable: set[str]) -> None:
    if complete.mean() < 0.5:
        columns = listing(f"{name!r} ({count:,})" for name, count in missing.items())
        advice = "Leave those columns out, or use missing='impute'." if imputable & set(missing) else ""
        raise InputError(
            f"{(~complete).sum():,} of {len(complete):,} rows, more than half, would be dropped for missing "
            f"values in {columns}. {advice or 'Remove those rows first if that is what you intend.'}"
        )


def _check(cases: Cases, options: Options) -> None:
    cases.coding.check_enough(cases.outcome)
    if cases.formula.strata and not isinstance(cases.outcome, Survival):
        raise InputError("strata() needs a Surv(time, status) outcome. For categories use factor().")
    if options.by in cases.formula.predictors:
        raise InputError(
            f"{options.by!r} cannot be both by= and in the formula: a new centre's value is unseen."
        )
    if cases.clustered:
        classes = cases.outcome.classes
        needed = [1.0] if isinstance(cases.outcome, Survival) else np.unique(classes)
        rarest = min(units_with(cases.units, classes == value) for value in needed)
        if cases.unit_count < FEWEST_CASES or rarest < 2:
            raise InputError(
                f"The rows form only {cases.unit_count} clusters, {rarest} of them with the rarer outcome. "
                f"Resampling needs {FEWEST_CASES} and 2. For a few centres use by= instead of cluster=."
            )

"""The completed tables of multiple imputation, drawn from a resample's training rows and their outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.core import limits
from honestfit.core.arrays import Indices, Mask, Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.formula.design import Design
from honestfit.models.matching import chain
from honestfit.tables.column import Column

MOST_FEATURES = 100  # each column is regressed on all the others, so the time grows as their cube


@dataclass(frozen=True, eq=False)
class Completions:
    """Only training rows have drawn values. A row's bootstrap copies are that one row, with more weight."""

    blind: Cases  # filled without the outcome
    counts: Vector
    holes: dict[str, Indices]  # the training rows that lack each column
    draws: Sequence[Sequence[Vector]]  # their values, by imputation and column

    @classmethod
    def draw(cls, cases: Cases, blind: Design, counts: Vector, imputations: int, seed: int) -> Completions:
        features, rows = cases.design.once(_Features.of), np.flatnonzero(counts)
        table, weights = _table(cases, features, counts, rows)
        lacking = np.isnan(table[features.starts[:-1]])
        own = [blind.columns[name].values[rows] for name in features.incomplete]
        rng, draws = np.random.default_rng([seed, 1]), []  # the learner's stream is the seed alone
        for _ in range(imputations):
            donors = chain(table, weights, features.starts, rng)
            draws.append([values[donors[c, lacking[c]]] for c, values in enumerate(own)])
        holes = {name: rows[lacking[c]] for c, name in enumerate(features.incomplete)}
        filled = replace(cases, design=blind, account=replace(cases.account, imputed={}))
        return cls(filled, counts, holes, draws)

    def __len__(self) -> int:
        return len(self.draws)

    def __iter__(self) -> Iterator[Cases]:
        """One table at a time. Its design matrix is yet to be made, so that transforms follow the draws."""
        design = self.blind.design
        blind = dict(design.columns)
        for draws in self.draws:
            columns = blind.copy()
            for (name, holes), drawn in zip(self.holes.items(), draws, strict=True):
                values = blind[name].values.copy()
                values[holes] = drawn
                columns[name] = replace(blind[name], values=values)
            yield replace(self.blind, design=replace(design, columns=columns))

    def stacked(self) -> tuple[Cases, Vector]:
        """All tables as one, which share each row's count. The blind table is first, with counts of 0."""
        blind = self.blind
        tables = [table.design.columns for table in (blind, *self)]
        columns = {
            name: replace(column, values=np.concatenate([table[name].values for table in tables]))
            for name, column in tables[0].items()
        }
        rows = np.tile(np.arange(len(blind)), len(tables))
        design = Design(blind.design.spec, columns, pd.DataFrame(index=range(len(rows))))
        outcome, counts = blind.outcome.take(rows), self.counts[rows] / len(self)
        counts[: len(blind)] = 0
        stack = Cases(blind.formula, blind.family, design, outcome, blind.units[rows], blind.weights[rows])
        return stack, counts


def check_completable(cases: Cases) -> None:
    """Refuse a table in which a column cannot be regressed on all the others."""
    advice, columns = "Use missing='impute'.", cases.design.columns
    width = sum(len(column.present()) if column.levels else 1 for column in _usable(cases.design))
    what = "predictors for missing='multiple' (a category counts once for each level)"
    limits.refuse_above(MOST_FEATURES, width, what, advice)
    needed = width + len(cases.family.clues(cases.outcome, cases.weights)) + 1
    for name in cases.account.imputed:
        if (seen := int(columns[name].observed.sum())) < needed:
            raise InputError(
                f"missing='multiple' regresses {name!r} on all the other predictors and the outcome, "
                f"which takes at least {needed} values, and it has {seen}. {advice}"
            )


@dataclass(frozen=True, eq=False)
class _Features:
    incomplete: list[str]
    values: Matrix  # the incomplete columns' first
    starts: Indices
    is_number: Mask

    @classmethod
    def of(cls, design: Design) -> _Features:
        columns = sorted(_usable(design), key=lambda column: bool(column.observed.all()))
        blocks = [_indicators(column) if column.levels else column.values[None] for column in columns]
        incomplete, widths = [c.name for c in columns if not c.observed.all()], list(map(len, blocks))
        starts = np.cumsum([0, *widths[: len(incomplete)]], dtype=np.intp)
        return cls(incomplete, np.vstack(blocks), starts, np.repeat([not c.levels for c in columns], widths))


def _usable(design: Design) -> list[Column]:
    return [column for column in design.columns.values() if not column.unfit]


def _indicators(column: Column) -> Matrix:
    """The rarest level first, so that the most donors are left for the next. Names cannot matter."""
    met = column.in_order_of_appearance()
    rarest_first = met[np.argsort(column.counts()[met], kind="stable")]
    return np.where(column.observed, column.values == rarest_first[:, None], np.nan)


def _table(cases: Cases, features: _Features, counts: Vector, rows: Indices) -> tuple[Matrix, Vector]:
    """The training rows' features, outcome and intercept; and weights that sum to their effective number."""
    # Sampling by outcome leaves the predictors' distribution given the outcome as it was.
    is_weighted = cases.is_weighted and not cases.account.prevalence
    sampling = cases.weights if is_weighted else np.ones(len(cases))
    weights = counts * sampling
    clues = cases.family.clues(cases.outcome, weights)
    if is_weighted:
        clues = np.vstack([clues, sampling])
    table = np.vstack([features.values, clues, np.ones(len(cases))]).take(rows, axis=1)
    numbers = np.concatenate([features.is_number, np.ones(len(clues), bool), [False]])
    table[numbers] = _standardised(table[numbers], weights[rows])
    return table, weights[rows] * weights.sum() / (weights @ sampling)


def _standardised(values: Matrix, weights: Vector) -> Matrix:
    """Holes stay holes, and a constant becomes 0."""
    seen = weights * ~np.isnan(values)
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1e-300)
    centres = np.nansum(shares * values, axis=1, keepdims=True)
    centred = values - centres
    scales = np.sqrt(np.nansum(shares * centred**2, axis=1, keepdims=True))
    return centred / np.where(scales > 1e-13 * np.abs(centres), scales, np.inf)

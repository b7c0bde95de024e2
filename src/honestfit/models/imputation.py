"""Filling in missing predictors from the others, learning from a resample's training rows only."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Matrix, Vector, ratio
from honestfit.formula.design import Design
from honestfit.models.base import Fit, Model, Predictions
from honestfit.tables.column import Column

MOST_HELPERS = 20  # the columns that each imputation regresses on: those most correlated with it
RIDGE = 1.0  # on standardised helpers, against a sum of squares


@dataclass(frozen=True, eq=False)
class Imputer:
    """Regresses a column on the others, with their own holes at the mean. The outcome is never used."""

    training: Design
    counts: Vector  # stored small, since one is kept for every resample

    def fill(self, design: Design) -> Design:
        incomplete = [name for name, column in design.columns.items() if not column.observed.all()]
        if not incomplete:
            return design
        rows = np.flatnonzero(self.counts)
        counts = self.counts[rows].astype(np.float64)
        sources = {name: column for name, column in self.training.columns.items() if not column.unfit}
        blocks = {name: _numeric(column, column)[:, rows] for name, column in sources.items()}
        owners = np.repeat(list(blocks), [len(block) for block in blocks.values()])
        known = np.vstack(list(blocks.values()))
        seen = ~np.isnan(known)
        centres = ratio(np.where(seen, known, 0) @ counts, seen @ counts)[:, None]
        scales = np.sqrt(np.nan_to_num(known - centres) ** 2 @ counts / counts.sum())[:, None]
        scales = np.where(scales > 1e-12 * np.abs(centres), scales, np.nan)
        known = np.nan_to_num((known - centres) / scales)
        new = np.vstack([_numeric(design.columns[name], column) for name, column in sources.items()])

        filled = dict(design.columns)
        for name in filter(blocks.__contains__, incomplete):
            source, holes = sources[name], ~filled[name].observed
            weights = counts * source.observed[rows]
            helpers = np.nan_to_num((new[:, holes] - centres) / scales)
            guesses = _regress(np.nan_to_num(blocks[name]), known, weights, helpers, owners != name)
            values = filled[name].values.copy()
            values[holes] = _settle(guesses, source, source.values[rows][weights > 0])
            filled[name] = replace(
                filled[name], values=values, as_given=filled[name].as_given and not holes.any()
            )
        return replace(design, columns=filled)


def _levels(column: Column) -> Vector:
    """The levels that occur, in order of first appearance, so that their names cannot matter."""
    present, first = np.unique(column.values[column.observed], return_index=True)
    return present[np.argsort(first)]


def _numeric(column: Column, training: Column) -> Matrix:
    if not training.levels:
        return column.values[None]
    return np.where(column.observed, column.values == _levels(training)[:, None], np.nan)


def _regress(targets: Matrix, known: Matrix, weights: Vector, new: Matrix, allowed: Any) -> Matrix:
    total = max(weights.sum(), 1)
    means, centres = targets @ weights / total, known @ weights / total
    covariances = known @ ((targets - means[:, None]) * weights).T
    strength = np.round(np.nan_to_num(ratio(np.abs(covariances).max(axis=1), np.abs(covariances).max())), 10)
    count = min(MOST_HELPERS, int(np.count_nonzero(weights)) // 5, int(allowed.sum()))
    chosen = np.argsort(-np.where(allowed, strength, -1), kind="stable")[:count]
    helpers = known[chosen] - centres[chosen, None]
    slopes = np.linalg.solve((helpers * weights) @ helpers.T + RIDGE * np.eye(count), covariances[chosen])
    # Summed one helper at a time, so that equal rows get exactly equal values.
    return means[:, None] + (slopes[:, :, None] * (new[chosen] - centres[chosen, None])[:, None]).sum(axis=0)


def _settle(guesses: Matrix, column: Column, observed: Vector) -> Vector:
    """The likeliest category, or a number within the observed range, where any log() is still defined."""
    if column.levels:
        return _levels(column)[guesses.round(10).argmax(axis=0)]
    observed = (
        observed if len(observed) else column.values[column.observed][:1]
    )  # a constant: it gets no weight
    return np.clip(guesses[0], observed.min(), observed.max())


@dataclass(frozen=True, eq=False)
class ImputedFit:
    imputer: Imputer
    fit: Fit

    @property
    def error(self) -> str | None:
        return self.fit.error

    @property
    def regression(self) -> Any:
        return self.fit.regression

    def predict(self, design: Design) -> Predictions:
        return self.fit.predict(self.imputer.fill(design))


@dataclass(frozen=True, eq=False)
class Imputing:
    cases: Cases
    model_of: Callable[[Cases], Model]
    compiled: bool

    def fit(self, counts: Vector, seed: int) -> ImputedFit:
        imputer = Imputer(self.cases.design, counts.astype(np.min_scalar_type(int(counts.max()))))
        filled = replace(self.cases, design=imputer.fill(self.cases.design))
        return ImputedFit(imputer, self.model_of(filled).fit(counts, seed))

"""Filling in missing predictors from the others, learning from a resample's training rows only."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Matrix, Vector, ratio
from honestfit.core.predictions import Predictions
from honestfit.formula.design import Design
from honestfit.formula.evaluate import Columns
from honestfit.models.learner import Fit, Learner
from honestfit.tables.column import Column

MOST_HELPERS = 20  # the columns that each imputation regresses on: those most correlated with it
RIDGE = 1.0  # on standardised helpers, against a sum of squares
BOUNDS = (0.01, 0.99)  # the quantiles that an imputed number stays between, where any log() is still defined

Feature = tuple[str, int | None]  # a column of numbers, or one level of a category by its position


@dataclass(frozen=True, eq=False)
class Guess:
    """One column's regression on others. A helper's own hole counts as its centre."""

    helpers: tuple[Feature, ...]
    centres: Vector
    slopes: Matrix  # by helper and target
    intercepts: Vector  # of each target: the number, or each level's share
    choices: Vector  # a category's levels, or the least and the most that a number may be

    def __call__(self, columns: Columns, name: str) -> Column:
        column = columns[name]
        holes = np.flatnonzero(~column.observed)
        guesses = np.repeat(self.intercepts[:, None], len(holes), axis=1)
        # Summed one helper at a time, so that equal rows get exactly equal values.
        for feature, centre, slopes in zip(self.helpers, self.centres, self.slopes, strict=True):
            guesses += slopes[:, None] * np.nan_to_num(_values(columns, feature, holes) - centre)
        values = column.values.copy()
        if column.levels:
            values[holes] = self.choices[guesses.round(10).argmax(axis=0)]
        else:
            values[holes] = guesses[0].clip(*self.choices)
        return replace(column, values=values, as_given=False)


@dataclass(frozen=True, eq=False)
class Imputer:
    """It holds no rows, and has never seen the outcome."""

    guesses: Mapping[str, Guess]

    @classmethod
    def learn(cls, design: Design, weights: Vector, names: Iterable[str]) -> "Imputer":
        """A guess for each of these columns."""
        features, all_rows, choices = design.once(_as_features)
        rows = np.flatnonzero(weights)
        raw, weights = all_rows[:, rows], weights[rows]
        seen, owners = ~np.isnan(raw), np.array([name for name, _ in features])
        centres = np.nan_to_num(ratio(np.where(seen, raw, 0) @ weights, seen @ weights))
        centred = np.nan_to_num(raw - centres[:, None])
        scales = np.sqrt(centred**2 @ weights / weights.sum())
        scales = np.where(scales > 1e-12 * np.abs(centres), scales, np.inf)
        standard, guesses = centred / scales[:, None], {}
        for name in filter(choices.__contains__, names):
            own = owners == name
            found = _regress(np.nan_to_num(raw[own]), standard, weights * seen[own][0], ~own)
            chosen, slopes, intercepts = found
            helpers = tuple(features[j] for j in chosen)
            guesses[name] = Guess(
                helpers, centres[chosen], slopes / scales[chosen, None], intercepts, choices[name]
            )
        return cls(guesses)

    def fill(self, design: Design) -> Design:
        columns = design.columns
        filled = {
            name: self.guesses[name](columns, name) for name in _incomplete(columns) if name in self.guesses
        }
        return replace(design, columns={**columns, **filled}) if filled else design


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

    def lean(self) -> "ImputedFit":
        return replace(self, fit=self.fit.lean())


@dataclass(frozen=True, eq=False)
class Imputing:
    learner: Learner

    @property
    def compiled(self) -> bool:
        return self.learner.compiled

    def fit(self, cases: Cases, counts: Vector, seed: int) -> ImputedFit:
        imputer = Imputer.learn(cases.design, cases.weighted(counts), _incomplete(cases.design.columns))
        filled = replace(cases, design=imputer.fill(cases.design))
        return ImputedFit(imputer, self.learner.fit(filled, counts, seed))


def _incomplete(columns: Columns) -> list[str]:
    return [name for name, column in columns.items() if not column.observed.all()]


def _as_features(design: Design) -> tuple[list[Feature], Matrix, dict[str, Vector]]:
    """Every column as numbers, and what an imputed value of each may be."""
    features: list[Feature] = []
    choices = {}
    for name, column in design.columns.items():
        observed = column.values[column.observed]
        if column.levels and not column.unfit:
            present, first = np.unique(observed, return_index=True)
            choices[name] = present[np.argsort(first)]  # in order of appearance, so that names cannot matter
            features += [(name, int(level)) for level in choices[name]]
        elif not column.levels:
            choices[name] = np.quantile(observed, BOUNDS)
            features.append((name, None))
    everyone = np.arange(len(design))
    return features, np.array([_values(design.columns, feature, everyone) for feature in features]), choices


def _values(columns: Columns, feature: Feature, rows: Indices) -> Vector:
    name, level = feature
    values = columns[name].values[rows]
    return values if level is None else np.where(np.isnan(values), np.nan, values == level)


def _regress(targets: Matrix, known: Matrix, weights: Vector, allowed: Any) -> tuple[Indices, Any, Vector]:
    """The helpers chosen, their slopes, and the intercepts."""
    total = max(weights.sum(), 1)
    means, centres = targets @ weights / total, known @ weights / total
    covariances = known @ ((targets - means[:, None]) * weights).T
    strength = np.round(np.nan_to_num(ratio(np.abs(covariances).max(axis=1), np.abs(covariances).max())), 10)
    count = min(MOST_HELPERS, int(np.count_nonzero(weights)) // 5, int(allowed.sum()))
    chosen = np.argsort(-np.where(allowed, strength, -1), kind="stable")[:count]
    helpers = known[chosen] - centres[chosen, None]
    slopes = np.linalg.solve((helpers * weights) @ helpers.T + RIDGE * np.eye(count), covariances[chosen])
    return chosen, slopes, means - centres[chosen] @ slopes

"""Filling in missing predictors from the others, learning from a resample's training rows only."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Mask, Matrix, Vector
from honestfit.core.linear_algebra import combine
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.evaluate import Columns
from honestfit.formula.factors import Quantity
from honestfit.formula.syntax import Name
from honestfit.formula.terms import Term
from honestfit.models.guessing import MOST_HELPERS, Regressions, guess, regress
from honestfit.models.learner import Fit, Learner
from honestfit.models.problem import for_one_use
from honestfit.models.regression import Regression
from honestfit.tables.column import Column

BOUNDS = (0.01, 0.99)  # the quantiles that an imputed number stays between, where any log() is still defined
NARROW = 200  # with more features than this, each column's candidates for helpers are found once
POOL = 2000  # among at most this many features, evenly spaced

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
        known = np.array([_values(columns, feature, holes) for feature in self.helpers])
        distances = known.reshape(len(self.helpers), len(holes)) - self.centres[:, None]
        distances[np.isnan(distances)] = 0
        guesses = self.intercepts[:, None] + combine(np.ascontiguousarray(self.slopes.T), distances)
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
    def learn(cls, design: Design, weights: Vector, names: Iterable[str]) -> Imputer:
        """A guess for each of these columns."""
        coding = design.once(_Coding.of)
        wanted = np.array([coding.places[name] for name in names if name in coding.places], np.intp)
        return coding.imputer(_regressions(design, weights, wanted), wanted)

    def fill(self, design: Design) -> Design:
        columns = design.columns
        filled = {
            name: self.guesses[name](columns, name) for name in _incomplete(columns) if name in self.guesses
        }
        return replace(design, columns={**columns, **filled}) if filled else design


@dataclass(frozen=True, eq=False)
class _Coding:
    """How a design's columns become features, so that a resample imputes them all in one go."""

    features: tuple[Feature, ...]
    places: dict[str, int]  # of the columns
    starts: Indices
    is_category: Mask
    bounds: Matrix
    incomplete: Indices

    @classmethod
    def of(cls, design: Design) -> _Coding:
        usable = {name: column for name, column in design.columns.items() if not column.unfit}
        features: list[Feature] = []
        starts, bounds = [0], np.zeros((len(usable), 2))
        for place, (name, column) in enumerate(usable.items()):
            if column.levels:
                features += [(name, int(level)) for level in column.in_order_of_appearance()]
            else:
                features.append((name, None))
                observed = column.values[column.observed]
                positions = np.multiply(BOUNDS, len(observed) - 1)  # np.quantile takes ten times as long
                bounds[place] = np.interp(positions, np.arange(len(observed)), np.sort(observed))
            starts.append(len(features))
        places = {name: place for place, name in enumerate(usable)}
        is_category = np.array([bool(column.levels) for column in usable.values()], bool)
        incomplete = np.array([places[name] for name in _incomplete(usable)], np.intp)
        return cls(tuple(features), places, np.array(starts, np.intp), is_category, bounds, incomplete)

    def own(self, place: int) -> slice:
        return slice(self.starts[place], self.starts[place + 1])

    def levels(self, place: int) -> Vector:
        return np.array([level for _, level in self.features[self.own(place)]], float)

    def imputer(self, found: Regressions, wanted: Indices) -> Imputer:
        names, guesses = list(self.places), {}
        for place in wanted:
            own, chosen = self.own(place), found.helpers[place, : found.sizes[place]]
            guesses[names[place]] = Guess(
                tuple(self.features[j] for j in chosen.tolist()),
                found.centres[chosen],
                found.slopes[own, : len(chosen)].T.copy(),
                found.intercepts[own].copy(),
                self.levels(place) if self.is_category[place] else self.bounds[place].copy(),
            )
        return Imputer(guesses)

    def fill(self, design: Design, found: Regressions) -> Design:
        """With the holes filled, in the columns that were incomplete when this coding was made."""
        values = design.once(_as_features, self.features)
        values = guess(values, found, self.starts, self.incomplete, self.is_category, self.bounds)
        filled = replace(design, columns=_FilledColumns(design.columns, self, values))
        if not design.spec.is_raw:  # plain numbers go straight into the matrix, not column by column
            sources, others, spec = design.once(_matrix_sources, self.features)
            matrix = values[sources] if len(values) else np.empty((len(sources), len(design)))
            matrix[others] = replace(filled, spec=spec).matrix
            vars(filled)["matrix"] = matrix
        return filled


@dataclass(frozen=True, eq=False)
class _FilledColumns(Mapping[str, Column]):
    """Makes a filled column only when it is asked for."""

    given: Columns
    coding: _Coding
    filled: Matrix

    def __getitem__(self, name: str) -> Column:
        column, place = self.given[name], self.coding.places.get(name)
        if place is None or column.observed.all():
            return column
        own = self.filled[self.coding.own(place)]
        guesses = self.coding.levels(place) @ own if column.levels else own[0]
        return replace(column, values=np.where(column.observed, column.values, guesses), as_given=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self.given)

    def __len__(self) -> int:
        return len(self.given)


@dataclass(frozen=True, eq=False)
class ImputedFit:
    coding: _Coding
    found: Regressions
    fit: Fit

    @cached_property
    def imputer(self) -> Imputer:
        return self.coding.imputer(self.found, self.coding.incomplete)

    @property
    def error(self) -> str | None:
        return self.fit.error

    @property
    def regression(self) -> Any:
        return self.fit.regression

    def predict(self, design: Design) -> Predictions:
        return self.fit.predict(self.coding.fill(design, self.found))

    def under(self, family: Family) -> ImputedFit:
        return replace(self, fit=self.fit.under(family))

    def lean(self) -> ImputedFit:
        return replace(self, fit=self.fit.lean())


@dataclass(frozen=True, eq=False)
class Imputing:
    learner: Learner

    @property
    def compiled(self) -> bool:
        return self.learner.compiled

    def fit(self, cases: Cases, counts: Vector, seed: int) -> ImputedFit:
        coding, found, filled = fill_blind(cases, counts)
        fit = without_start(self.learner).fit(replace(cases, design=filled), counts, seed)
        return ImputedFit(coding, found, fit)


def fill_blind(cases: Cases, counts: Vector) -> tuple[_Coding, Regressions, Design]:
    """What the training rows' predictors teach, and all rows filled by it."""
    coding = cases.design.once(_Coding.of)
    found = _regressions(cases.design, cases.weighted(counts), coding.incomplete)
    return coding, found, coding.fill(cases.design, found)


def without_start(learner: Learner) -> Learner:
    """A filled table serves one resample, so a fit to all its rows would be wasted."""
    if isinstance(learner, Regression):
        return replace(learner, solver=for_one_use(learner.solver))
    return learner


def _regressions(design: Design, weights: Vector, wanted: Indices) -> Regressions:
    coding = design.once(_Coding.of)
    values = design.once(_as_features, coding.features)
    return Regressions(*regress(values, weights, coding.starts, wanted, design.once(_candidates)))


def _candidates(design: Design) -> Indices:
    """The features that may help each column. In a narrow table, a single row lists them all."""
    coding = design.once(_Coding.of)
    values = design.once(_as_features, coding.features)
    if len(values) <= NARROW:
        return np.arange(len(values))[None]
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    pool = np.linspace(0, len(values) - 1, min(POOL, len(values))).astype(np.intp)
    lengths = np.linalg.norm(centred[pool], axis=1, keepdims=True)
    standard = centred[pool] / np.where(lengths > 0, lengths, np.inf)
    owners, best = np.repeat(np.arange(len(coding.places)), np.diff(coding.starts)), []
    for first in range(0, len(coding.places), NARROW):
        starts = coding.starts[first : first + NARROW + 1]
        strengths = np.abs(centred[starts[0] : starts[-1]] @ standard.T)
        if len(strengths) >= len(starts):  # a category counts by its strongest level
            strengths = np.maximum.reduceat(strengths, starts[:-1] - starts[0])
        strengths[owners[pool] == first + np.arange(len(strengths))[:, None]] = -1
        best.append(np.sort(pool[np.argpartition(-strengths, MOST_HELPERS)[:, :MOST_HELPERS]]))
    return np.vstack(best)


def _matrix_sources(design: Design, features: tuple[Feature, ...]) -> tuple[Indices, Mask, DesignSpec]:
    """The feature that each column of the matrix is; which columns are none; and the spec of those."""
    spec, numbers = design.spec, {name: j for j, (name, level) in enumerate(features) if level is None}

    def source(term: Term) -> int:
        match term:
            case (Name(name) as part,) if isinstance(spec.factors[part], Quantity):
                return numbers.get(name, -1)
        return -1

    sources = np.array([*map(source, spec.terms), -1])[spec.owners]  # the intercept's owner is -1
    return sources, sources < 0, spec.narrowed(sources < 0)


def _incomplete(columns: Columns) -> list[str]:
    return [name for name, column in columns.items() if not column.observed.all()]


def _as_features(design: Design, features: tuple[Feature, ...]) -> Matrix:
    everyone = np.arange(len(design))
    return np.array([_values(design.columns, f, everyone) for f in features]).reshape(-1, len(design))


def _values(columns: Columns, feature: Feature, rows: Indices) -> Vector:
    name, level = feature
    values = columns[name].values[rows]
    return values if level is None else np.where(np.isnan(values), np.nan, values == level)

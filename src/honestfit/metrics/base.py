"""A metric turns predictions and the weights of the cases into a number for each fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Remembers, Vector, cached, logit, ratio
from honestfit.core.predictions import Predictions
from honestfit.families import Outcome
from honestfit.families.binary import Binary


@dataclass(frozen=True, eq=False)
class Scored(Remembers):
    """One row of weights to a row of predictions; a single row of predictions serves all the weights."""

    outcome: Outcome
    predictions: Predictions
    weights: Matrix
    cases: Vector | None = None  # how many cases the weights stand for, where that is not their sum

    @property
    def link(self) -> Matrix:
        assert self.predictions.link is not None
        return self.predictions.link

    @property
    def expected(self) -> Matrix:
        assert self.predictions.expected is not None
        return self.predictions.expected

    @cached
    def size(self) -> Vector:
        return self.weights.sum(axis=1) if self.cases is None else self.cases

    def total(self, values: Any) -> Vector:
        return np.vecdot(self.weights, values)

    def mean(self, values: Any) -> Vector:
        return ratio(self.total(values), self.size)

    def take(self, rows: Indices) -> "Scored":
        return Scored(self.outcome.take(rows), self.predictions.take(rows), self.weights.take(rows, axis=1))

    @property
    def plain(self) -> "Scored":
        """With one value a case: survival becomes the event by the horizon, with censoring weights."""
        return self.once(_made_plain) or self


def _made_plain(scored: Scored) -> Scored | None:
    if (found := scored.outcome.plain()) is None:
        return None
    outcome, weights = found
    risks = scored.predictions.expected
    predictions = Predictions(scored.predictions.score, None if risks is None else logit(risks), risks)
    return Scored(outcome, predictions, scored.weights * weights, scored.size)


Compute = Callable[[Scored], Any]  # gives a number for each fit, or for a curve a row of numbers


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    label: str
    compute: Compute
    needs: str = "expected"  # the part of the predictions that it reads
    better: str | float | None = None  # "higher", "lower", or the ideal value
    bounds: tuple[float, float] = (-math.inf, math.inf)
    no_information: Compute | None = None  # its value if the predictions had nothing to do with the outcome
    pooled: bool = True  # whether cross-validation pools a repeat's predictions, or averages over the folds
    has_interval: bool = False
    needs_variation: bool = False  # undefined for a model that predicts the same for all
    widening: float = 1  # on a corrected estimate's variance, if its errors have unusually long tails

    @property
    def in_sentence(self) -> str:
        """A label that is a name or an abbreviation keeps its capital."""
        first = self.label.split()[0]
        is_name = not first[1:].islower() or "'" in first or first in ("Brier", "Emax", "Gini")
        return self.label if is_name else self.label[0].lower() + self.label[1:]

    def within(self, rows: Indices) -> "Metric":
        """The same metric on some of the cases."""

        def narrowed(compute: Compute) -> Compute:
            return lambda scored: compute(scored.take(rows))

        chance = self.no_information and narrowed(self.no_information)
        return replace(self, compute=narrowed(self.compute), no_information=chance)


def by_chance(compute: Compute) -> Compute:
    """A metric of events over all pairs of an outcome and a prediction."""

    def over_all_pairs(scored: Scored) -> Any:
        scored = scored.plain
        rows, rate = scored.weights.shape[1], scored.mean(scored.outcome.y)[:, None]
        weights = np.repeat(np.hstack([rate, 1 - rate]), rows, axis=1)
        twice = scored.predictions.map(lambda values: np.tile(values, 2))
        return compute(Scored(Binary(np.repeat([1.0, 0.0], rows)), twice, weights))

    return over_all_pairs

"""A metric turns predictions and the weights of the cases into a number for each fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Remembers, Vector, logit, ratio
from honestfit.core.predictions import Predictions
from honestfit.families import Outcome
from honestfit.families.binary import Binary
from honestfit.metrics.kinds import Kind, Mean, Ranking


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

    @cached_property
    def size(self) -> Vector:
        return self.weights.sum(axis=1) if self.cases is None else self.cases

    def total(self, values: Any) -> Vector:
        return np.vecdot(self.weights, values)

    def mean(self, values: Any) -> Vector:
        return ratio(self.total(values), self.size)

    def take(self, rows: Indices) -> Scored:
        return Scored(self.outcome.take(rows), self.predictions.take(rows), self.weights.take(rows, axis=1))

    @property
    def plain(self) -> Scored:
        """With one value a case: survival becomes the event by the horizon, with censoring weights."""
        return self.once(_made_plain) or self


def _made_plain(scored: Scored) -> Scored | None:
    if (found := scored.outcome.plain()) is None:
        return None
    outcome, weights = found
    return Scored(outcome, scored.predictions.once(_on_log_odds), scored.weights * weights, scored.size)


def _on_log_odds(predictions: Predictions) -> Predictions:
    risks = predictions.expected
    return replace(predictions, link=None if risks is None else logit(risks), aligned=None)


Compute = Callable[[Scored], Any]  # gives a number for each fit, or for a curve a row of numbers


@dataclass(frozen=True)
class Bound:
    """A function of the scored cases, with its other arguments. It pickles, and equals another like it."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self, scored: Scored) -> Any:
        return self.function(scored, *self.arguments)


def bind(function: Callable[..., Any], *arguments: Any) -> Compute:
    return Bound(function, arguments)


@dataclass(frozen=True)
class Metric:
    """Equal metrics share what has been measured. One holds no lambda or closure, so that results pickle."""

    name: str
    label: str
    compute: Compute
    needs: str = "expected"  # the part of the predictions that it reads
    better: str | float | None = None  # "higher", "lower", or the ideal value
    bounds: tuple[float, float] = (-math.inf, math.inf)
    no_information: Compute | None = None  # its value if the predictions had nothing to do with the outcome
    pooled: bool = True  # whether cross-validation pools a repeat's predictions, or averages over the folds
    reads_order: bool = False  # whether it pools the folds' scores only after they are put on one scale
    kind: Kind = field(default_factory=Mean)
    needs_variation: bool = False  # undefined for a model that predicts the same for all
    long_tails: bool = False  # whether a corrected estimate is unusually often far out

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def is_ranking(self) -> bool:
        return isinstance(self.kind, Ranking)

    @property
    def in_sentence(self) -> str:
        """A label that is a name or an abbreviation keeps its capital."""
        first = self.label.split()[0]
        is_name = not first[1:].islower() or "'" in first or first in ("Brier", "Emax", "Gini")
        return self.label if is_name else self.label[0].lower() + self.label[1:]

    def within(self, rows: Indices) -> Metric:
        """The same metric on some of the cases."""
        key = rows.astype(np.intp).tobytes()
        chance = self.no_information and bind(_within, self.no_information, key)
        return replace(self, compute=bind(_within, self.compute, key), no_information=chance)


def _within(scored: Scored, compute: Compute, rows: bytes) -> Any:
    return compute(scored.once(_taken, rows))


def _taken(scored: Scored, rows: bytes) -> Scored:
    """The views of a resample share their predictions, and so what is worked out from those."""
    positions = np.frombuffer(rows, np.intp)
    predictions = scored.predictions.once(_predictions_taken, rows)
    return Scored(scored.outcome.take(positions), predictions, scored.weights.take(positions, axis=1))


def _predictions_taken(predictions: Predictions, rows: bytes) -> Predictions:
    return predictions.take(np.frombuffer(rows, np.intp))


def by_chance(compute: Compute) -> Compute:
    """A metric of events over all pairs of an outcome and a prediction."""
    return bind(_over_all_pairs, compute)


def _over_all_pairs(scored: Scored, compute: Compute) -> Any:
    scored = scored.plain
    rows, rate = scored.weights.shape[1], scored.mean(scored.outcome.y)[:, None]
    weights = np.repeat(np.hstack([rate, 1 - rate]), rows, axis=1)
    twice = scored.predictions.map(lambda values: np.tile(values, 2))
    return compute(Scored(Binary(np.repeat([1.0, 0.0], rows)), twice, weights))


def constant(value: Any) -> Compute:
    return bind(_constant, value)


def _constant(scored: Scored, value: Any) -> Any:
    return value


def effective_count(weights: Vector) -> float:
    """Kish's: how many cases of equal weight would say as much."""
    squares = weights @ weights
    return float(weights.sum() ** 2 / squares) if squares else 0.0


def events_and_others(scored: Scored) -> tuple[float, float]:
    """In effect, how many had the event by any horizon, and how many are known not to have."""
    weights, y = scored.plain.weights[0], scored.plain.outcome.y
    return effective_count(weights * y), effective_count(weights * (1 - y))


def events(scored: Scored) -> float:
    return events_and_others(scored)[0]

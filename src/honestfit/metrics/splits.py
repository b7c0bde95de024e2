"""Several classes seen as one event: some classes against the rest, or one against another."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from honestfit.core.arrays import Vector, logit, ratio
from honestfit.core.predictions import Predictions
from honestfit.families.binary import Binary
from honestfit.metrics.base import Compute, Metric, Scored, bind
from honestfit.metrics.calibration import SLOPE, slope
from honestfit.metrics.classes import class_count


@dataclass(frozen=True)
class Between:
    """The event is a class from the first to the last."""

    first: int
    last: int

    def __call__(self, scored: Scored) -> Scored:
        happened = (scored.outcome.y >= self.first) & (scored.outcome.y <= self.last)
        predictions = scored.predictions.once(_summed, self.first, self.last)
        return Scored(Binary(happened.astype(np.float64)), predictions, scored.weights)


def _summed(predictions: Predictions, first: int, last: int) -> Predictions:
    assert predictions.expected is not None
    if predictions.score.ndim == 3:  # each class has its own link, and there are no cuts
        return predictions.output(first)
    risks = np.minimum(sum(predictions.expected[:, :, c] for c in range(first, last + 1)), 1)
    return Predictions(risks, logit(risks), risks, predictions.aligned)


@dataclass(frozen=True)
class Pair:
    """Only the cases of two classes, by the second's share of their two risks."""

    first: int
    second: int

    def __call__(self, scored: Scored) -> Scored:
        y = scored.outcome.y
        rows = np.flatnonzero((y == self.first) | (y == self.second))
        first, second = (scored.expected[:, :, c].take(rows, axis=1) for c in (self.first, self.second))
        shares = np.nan_to_num(ratio(second, first + second), nan=0.5)
        happened = Binary((y[rows] == self.second).astype(np.float64))
        return Scored(happened, Predictions(shares), scored.weights.take(rows, axis=1))


def of_split(metric: Metric, split: Between | Pair) -> Metric:
    """A metric of one event, for a split of the classes."""

    def wrapped(compute: Any) -> Any:
        return bind(_on_split, compute, split) if callable(compute) else compute

    kind = metric.kind
    return replace(
        metric,
        compute=wrapped(metric.compute),
        no_information=wrapped(metric.no_information),
        reads_order=False,
        kind=type(kind)(*(wrapped(getattr(kind, field.name)) for field in fields(kind))),
    )


def _on_split(scored: Scored, compute: Compute, split: Between | Pair) -> Any:
    return compute(scored.once(split))


def mean_slope(scored: Scored) -> Vector:
    return np.mean([slope(scored.once(Between(c, c))) for c in range(class_count(scored))], axis=0)


MEAN_SLOPE = replace(SLOPE, label="Mean calibration slope", compute=mean_slope)

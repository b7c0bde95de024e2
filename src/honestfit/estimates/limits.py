"""From an estimate and its standard error to the limits of its interval, for each kind of metric.

Most are score intervals: every value that is within reach of the estimate by that value's own variance. So an
estimate at the end of its range, where no resample differs, still gets a width.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Vector, ratio
from honestfit.core.quantiles import student
from honestfit.estimates.tuned import LONG_TAILS, UNSEEN_ERRORS
from honestfit.metrics.base import Compute, Metric, Scored, effective_count
from honestfit.metrics.kinds import Distance, Mean, Ranking, Ratio, Share, Tally


@dataclass(frozen=True, eq=False)
class Sample:
    """The cases that an estimate rests on."""

    scored: Scored
    units: int
    widening: float = 1  # on each variance; only a ranking takes one below 1
    corrected: bool = False  # for optimism

    @cached_property
    def rows(self) -> float:
        """In effect, given the sampling weights."""
        return effective_count(self.scored.weights[0])

    @cached_property
    def rows_to_a_unit(self) -> float:
        return self.scored.weights.shape[1] / self.units

    @cached_property
    def quantile(self) -> float:
        return student(max(self.rows / self.rows_to_a_unit - 1, 2))

    def reach(self, metric: Metric) -> float:
        """Standard errors to a half-width."""
        widening = self.widening if metric.is_ranking else max(self.widening, 1)
        if self.corrected and metric.long_tails:
            widening *= LONG_TAILS
        return self.quantile * math.sqrt(widening)


class Limits(NamedTuple):
    low: Any
    high: Any
    centre: Any  # the estimate, moved in by half a case if it is at the end of its range
    error: Any  # the standard error there


def limits(metric: Metric, estimate: Vector, error: Vector, sample: Sample) -> Limits:
    """`error` is the bootstrap's. An estimate may be a row of points on a curve."""
    reach = sample.reach(metric)
    match metric.kind:
        case Ranking(sides):
            least, span = metric.bounds[0], metric.bounds[1] - metric.bounds[0]
            share = float(estimate - least) / span
            found = _ranking(share, float(error) / span, reach, *sides(sample.scored), sample)
            low, high, centre = (least + span * value for value in found[:3])
            return Limits(low, high, centre, span * found.error)
        case Share(among):
            found = share_limits(estimate, error, reach, among(sample.scored), sample)
        case Ratio(expected):
            found = _ratio(estimate, error, reach, ratio(1, expected(sample.scored)))
        case Tally(one_case):
            step = _step(one_case, sample)
            half = _half_width(error, reach, step)
            found = Limits(estimate - half, estimate + half, estimate, np.hypot(error, step))
        case Distance(dimensions, bad_case):
            step = _step(bad_case, sample)
            low = without_noise(estimate - reach * error, error, dimensions - 1)
            found = Limits(low, estimate + _half_width(error, reach, step), estimate, np.hypot(error, step))
        case Mean(bad_case):
            step = _step(bad_case, sample)
            below, above = (
                _half_width(error, reach, own)
                for own in ((step, 0) if metric.better == "higher" else (0, step))
            )
            found = Limits(estimate - below, estimate + above, estimate, np.hypot(error, step))
    return Limits(np.clip(found.low, *metric.bounds), np.clip(found.high, *metric.bounds), *found[2:])


def smallest_step(metric: Metric, sample: Sample) -> float:
    """What one case does to a metric that counts cases. Two models may differ by that and not show it."""
    match metric.kind:
        case Share(among):
            return 1 / max(among(sample.scored), 1)
        case Tally(one_case):
            return one_case(sample.scored) / sample.rows
    return 0


def without_noise(distance: Any, error: Any, dimensions: int) -> Vector:
    """Squared distances add, and noise brings one variance for each dimension."""
    return np.sqrt(np.maximum(np.maximum(distance, 0) ** 2 - dimensions * error**2, 0))


def share_limits(estimate: Vector, error: Any, reach: float, among: Any, sample: Sample) -> Limits:
    """Wilson's interval. With no cases to go by it is the whole range."""
    among = np.maximum(among, 1e-9)
    factor, added = _excess(error, estimate * (1 - estimate) / among, sample)
    pull = reach**2 * factor / among
    half = np.sqrt(pull * estimate * (1 - estimate) + pull**2 / 4 + (1 + pull) * reach**2 * added)
    margin = 0.5 / (among + 1)
    centre = np.clip(estimate, margin, 1 - margin)
    low, high = (estimate + pull / 2 - half) / (1 + pull), (estimate + pull / 2 + half) / (1 + pull)
    error = np.sqrt(factor * centre * (1 - centre) / among + added)
    return Limits(np.minimum(low, estimate), np.maximum(high, estimate), centre, error)


def _ranking(
    estimate: float, error: float, reach: float, higher: float, lower: float, sample: Sample
) -> Limits:
    """Newcombe's interval."""
    if math.isnan(estimate) or not higher * lower > 0:
        return Limits(math.nan, math.nan, math.nan, math.nan)

    def formula(x: float) -> float:
        others = (higher + lower) / 2 - 1
        return x * (1 - x) * (1 + others * ((1 - x) / (2 - x) + x / (1 + x))) / (higher * lower)

    factor, added = map(float, _excess(error, formula(estimate), sample))

    def limit(outside: float) -> float:
        inside = estimate
        for _ in range(30):
            x = (inside + outside) / 2
            is_reached = (x - estimate) ** 2 <= reach**2 * (factor * formula(x) + added)
            inside, outside = (x, outside) if is_reached else (inside, x)
        return inside

    margin = 0.5 / sample.rows
    centre = min(max(estimate, margin), 1 - margin)
    return Limits(limit(0), limit(1), centre, math.sqrt(factor * formula(centre) + added))


def _excess(error: Any, formula: Any, sample: Sample) -> tuple[Vector, Vector]:
    """A factor and a term that raise a formula's variance at the estimate to the bootstrap's.

    The formula knows nothing of clusters, censoring or skewed scores. A factor alone would explode near the
    end of the range, where the formula's variance vanishes.
    """
    variance, most = np.nan_to_num(error) ** 2, sample.rows_to_a_unit
    is_known = (variance > 1e-20) & (formula > 0)
    factor = np.where(is_known, np.clip(ratio(variance, formula), 1, most), sample.rows_to_a_unit)
    return factor, np.maximum(variance - factor * formula, 0)


def _ratio(estimate: Vector, error: Vector, reach: float, one_event: Vector) -> Limits:
    """The variance of a count grows with its mean, so the limits are symmetric as logarithms."""
    variance = error**2 + (UNSEEN_ERRORS * one_event) ** 2
    step = np.where(estimate == 0, one_event, ratio(variance, estimate))
    up = _half_width(np.sqrt(step * estimate), reach, step)
    centre = np.where(estimate == 0, one_event / 2, estimate)
    return Limits(estimate - up + reach**2 * step, estimate + up, centre, np.sqrt(step * centre))


def _step(one_case: Compute | None, sample: Sample) -> Any:
    """How far the metric would move with a case of a kind that the sample may have missed."""
    return UNSEEN_ERRORS * one_case(sample.scored) / sample.rows if one_case else 0


def _half_width(error: Vector, reach: float, step: Any) -> Vector:
    """On a side where the truth would differ through cases that each move the metric by `step`."""
    pull = reach**2 * step / 2
    return pull + np.hypot(pull, reach * error)

"""Whether predictions can be taken at their word, found by fitting the outcome to them."""

from typing import NamedTuple

import numpy as np

from honestfit.arrays import Matrix, Vector, ratio
from honestfit.metrics.base import Metric, Scored
from honestfit.models.newton import CONVERGED, newton
from honestfit.outcomes import Binary, Continuous, Survival

PERFECT = 1e-6  # a loss that no recalibration can better


class Recalibration(NamedTuple):
    intercept: Vector
    slope: Vector
    loss: Vector


def recalibrate(scored: Scored) -> Recalibration:
    """The outcome's fit on the link."""
    link, outcome, weights = _comparable_link(scored), scored.outcome, scored.weights
    low, high = link.min(axis=1, keepdims=True), link.max(axis=1, keepdims=True)
    middle, varies = (low + high) / 2, high - low > 1e-10 * np.abs(high)
    span = np.where(varies, high - low, np.nan)
    first = int(isinstance(outcome, Survival))
    columns = np.ones((len(link), 2 - first, link.shape[1]))
    np.multiply(link - middle, np.nan_to_num(1 / span), out=columns[:, -1])

    moves, losses, statuses = newton(columns, outcome, weights, link, True)
    slopes = np.ones(len(weights))  # where each fit started
    for b in np.flatnonzero(statuses != CONVERGED):  # a wild fit is a bad place to start from
        fit = b % len(link)
        seen = link[fit, weights[b] > 0]
        is_flat = not len(seen) or not np.ptp(seen) > 1e-9 * span[fit, 0]
        if not is_flat and losses[b] < PERFECT and not isinstance(outcome, Continuous):
            moves[b] = 0
            continue
        again = newton(columns[fit, None], outcome, weights[b, None], np.zeros((1, link.shape[1])), False)
        moves[b], losses[b] = again[0][0], again[1][0]
        slopes[b] = 0 if again[2][0] == CONVERGED and not is_flat else np.nan
    extra = np.where(np.isnan(slopes), np.nan, moves[:, -1] / span[:, 0])
    return Recalibration(moves[:, 0] - extra * middle[:, 0], slopes + extra, losses)


def calibration_intercept(scored: Scored) -> Vector:
    """The shift that the link needs when its slope is held at 1."""
    ones = np.ones((1, 1, scored.link.shape[1]))
    moves, losses, statuses = newton(ones, scored.outcome, scored.weights, scored.link, False)
    if not isinstance(scored.outcome, Binary):
        return moves[:, 0]
    shifts = np.where(statuses == CONVERGED, moves[:, 0], np.where(losses < PERFECT, 0, np.nan))
    events = scored.total(scored.outcome.y)
    return np.where((events > 0) & (events < scored.size), shifts, np.nan)


def recalibrated_link(scored: Scored) -> Matrix:
    fit = scored.once(recalibrate)
    return fit.intercept[:, None] + fit.slope[:, None] * _comparable_link(scored)


def _comparable_link(scored: Scored) -> Matrix:
    return scored.link if scored.predictions.aligned is None else scored.predictions.aligned


def observed_to_expected(scored: Scored) -> Vector:
    return ratio(scored.plain.mean(scored.plain.outcome.y), scored.mean(scored.expected))


INTERCEPT = Metric(
    "calibration_intercept", "Calibration intercept", calibration_intercept, "link", 0.0, has_interval=True
)
SLOPE = Metric(
    "calibration_slope",
    "Calibration slope",
    lambda scored: scored.once(recalibrate).slope,
    "link",
    1.0,
    has_interval=True,
    needs_variation=True,
)
RECALIBRATION_INTERCEPT = Metric(
    "recalibration_intercept",
    "Recalibration intercept",
    lambda scored: scored.once(recalibrate).intercept,
    "link",
    0.0,
    needs_variation=True,
)
OBSERVED_TO_EXPECTED = Metric(
    "oe_ratio", "Observed/expected", observed_to_expected, "expected", 1.0, (0, np.inf)
)

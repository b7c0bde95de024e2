"""Whether predictions can be taken at their word."""

from dataclasses import replace

import numpy as np

from honestfit.core.arrays import Vector, ratio
from honestfit.metrics.base import Metric, Scored, effective_count
from honestfit.metrics.kinds import Ratio
from honestfit.metrics.moments import moments
from honestfit.metrics.recalibration import calibration_intercept, recalibrate


def mean_error(scored: Scored) -> Vector:
    return moments(scored).y_mean - moments(scored).predicted_mean


def observed_to_expected(scored: Scored) -> Vector:
    return ratio(scored.plain.mean(scored.plain.outcome.y), scored.mean(scored.expected))


def slope(scored: Scored) -> Vector:
    return scored.once(recalibrate).slope


def recalibration_intercept(scored: Scored) -> Vector:
    return scored.once(recalibrate).intercept


def _expected_events(scored: Scored) -> Vector:
    return scored.mean(scored.expected)[0] * effective_count(scored.plain.weights[0])


INTERCEPT = Metric("calibration_intercept", "Calibration intercept", calibration_intercept, "link", 0.0)
MEAN_ERROR = replace(INTERCEPT, compute=mean_error)
SLOPE = Metric(
    "calibration_slope", "Calibration slope", slope, "link", 1.0, needs_variation=True, long_tails=True
)
RECALIBRATION_INTERCEPT = replace(
    SLOPE,
    name="recalibration_intercept",
    label="Recalibration intercept",
    compute=recalibration_intercept,
    better=0.0,
)
OBSERVED_TO_EXPECTED = Metric(
    "oe_ratio",
    "Observed/expected",
    observed_to_expected,
    "expected",
    1.0,
    (0, np.inf),
    kind=Ratio(_expected_events),
)

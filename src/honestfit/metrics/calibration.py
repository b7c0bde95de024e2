"""Whether predictions can be taken at their word."""

from dataclasses import replace

import numpy as np

from honestfit.core.arrays import Vector, ratio
from honestfit.metrics.base import Metric, Scored
from honestfit.metrics.moments import moments
from honestfit.metrics.recalibration import calibration_intercept, recalibrate


def mean_error(scored: Scored) -> Vector:
    return moments(scored).y_mean - moments(scored).predicted_mean


def observed_to_expected(scored: Scored) -> Vector:
    return ratio(scored.plain.mean(scored.plain.outcome.y), scored.mean(scored.expected))


INTERCEPT = Metric(
    "calibration_intercept", "Calibration intercept", calibration_intercept, "link", 0.0, has_interval=True
)
MEAN_ERROR = replace(INTERCEPT, compute=mean_error)
SLOPE = Metric(
    "calibration_slope",
    "Calibration slope",
    lambda scored: scored.once(recalibrate).slope,
    "link",
    1.0,
    has_interval=True,
    needs_variation=True,
    widening=1.21,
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
    "oe_ratio", "Observed/expected", observed_to_expected, "expected", 1.0, (0, np.inf), has_interval=True
)

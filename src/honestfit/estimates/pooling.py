"""Summing up a metric over centres, and what to expect of it in a new one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from honestfit.core.arrays import Vector, expit, logit
from honestfit.core.quantiles import student
from honestfit.estimates.estimate import Estimate
from honestfit.estimates.limits import without_noise
from honestfit.metrics.kinds import Distance, Mean, Ranking, Ratio, Share

ROUNDING = 1e-9  # a standard error below this share of the usual value is none


@dataclass(frozen=True)
class Summary:
    """The mean over centres with its 95% interval, and the range to expect in 95% of new centres."""

    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    prediction_low: float = math.nan
    prediction_high: float = math.nan
    centres: int = 0  # those where the metric is defined


def summarise(centres: Sequence[Estimate], sizes: Sequence[int]) -> Summary:
    """Rankings and shares are pooled as log odds, and ratios as logarithms."""
    metric = centres[0].metric
    values, errors = np.array([centre.for_pooling for centre in centres]).T
    known = np.isfinite(values + errors)
    usual = np.median((np.abs(values) + errors)[known]) if known.any() else 0
    defined = known & (errors > ROUNDING * usual)
    values, errors, count = values[defined], errors[defined], int(defined.sum())
    if count < 2:
        return Summary(centres=count)
    (least, most), rows = metric.bounds, np.array(sizes)[defined]
    # For a loss: a good value has a small error, and by its own would outweigh the rest.
    by_size = np.mean(errors**2 * rows) / rows
    match metric.kind:
        case Ranking() | Share():
            shares, errors = (values - least) / (most - least), errors / (most - least)
            pooled = random_effects(logit(shares), (errors / (shares * (1 - shares))) ** 2)
            figures = least + (most - least) * expit(pooled)
            # Log odds cannot reach a perfect value, so the limits take in the centres' plain mean and median.
            own = [centre.estimate for centre in compress(centres, defined)]
            plain = np.average(own, weights=rows), np.median(own)
            figures[[1, 3]] = np.minimum(figures[[1, 3]], min(plain))
            figures[[2, 4]] = np.maximum(figures[[2, 4]], max(plain))
        case Ratio():
            figures = np.exp(np.minimum(random_effects(np.log(values), (errors / values) ** 2), 700))
        case Distance(dimensions):  # noise raises every centre's, and so does not average out
            figures = random_effects(values, by_size)
            figures[[1, 3]] = without_noise(figures[[1, 3]], np.sqrt(np.mean(errors**2)), dimensions)
        case Mean(bad_case) if bad_case:
            figures = random_effects(values, by_size)
        case _:
            figures = random_effects(values, errors**2)
    return Summary(*np.clip(figures, least, most).tolist(), centres=count)  # type: ignore[misc]


def random_effects(values: Vector, variances: Vector) -> Vector:
    """DerSimonian and Laird's mean, Hartung and Knapp's interval, and Higgins's prediction interval."""
    k, weights = len(values), 1 / variances
    q = weights @ (values - np.average(values, weights=weights)) ** 2
    products = 2 * weights[1:] @ (weights.cumsum()[:-1] / weights.sum())  # with no subtraction to cancel
    between = max(0.0, float((q - k + 1) / products))
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    variance = max(1.0, float(weights @ (values - mean) ** 2 / (k - 1))) / weights.sum()
    half = student(k - 1) * math.sqrt(variance)
    reach = student(k - 2) * math.sqrt(variance + between) if k > 2 else math.nan
    return mean + np.array([0, -half, half, -reach, reach])

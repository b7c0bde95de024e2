"""Summing up a metric over centres, and what to expect of it in a new one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.core.arrays import Vector, expit, logit
from honestfit.core.quantiles import student
from honestfit.estimates.estimate import Estimate
from honestfit.estimates.intervals import Z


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
    value, low, high = np.array([[centre.estimate, centre.low, centre.high] for centre in centres]).T
    is_ranking = centres[0].metric.needs == "score"
    if is_ranking:  # pooled as log odds, with a perfect ranking moved in by half a case
        margin = 0.5 / np.array(sizes)
        value = logit(np.clip(value, margin, 1 - margin))
        errors = np.where(value > 0, value - logit(low), logit(high) - value) / Z
    else:
        errors = (high - low) / (2 * Z)
    defined = np.isfinite(value) & (errors > 0)
    if defined.sum() < 2:
        return Summary(centres=int(defined.sum()))
    figures = random_effects(value[defined], errors[defined] ** 2)
    figures = expit(figures) if is_ranking else np.clip(figures, *centres[0].metric.bounds)
    return Summary(*figures.tolist(), centres=int(defined.sum()))  # type: ignore[misc]


def random_effects(values: Vector, variances: Vector) -> Vector:
    """DerSimonian and Laird's mean, Hartung and Knapp's interval, and Higgins's prediction interval."""
    k, weights = len(values), 1 / variances
    q = weights @ (values - np.average(values, weights=weights)) ** 2
    between = max(0, (q - k + 1) / (weights.sum() - weights @ weights / weights.sum()))
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    variance = max(1, weights @ (values - mean) ** 2 / (k - 1)) / weights.sum()
    half = student(k - 1) * math.sqrt(variance)
    reach = student(k - 2) * math.sqrt(variance + between) if k > 2 else math.nan
    return mean + np.array([0, -half, half, -reach, reach])

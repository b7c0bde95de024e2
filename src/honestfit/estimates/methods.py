"""The estimators: from a metric's apparent value and its values in the resamples to a corrected one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.core.arrays import Vector, mean_defined, ratio
from honestfit.metrics.base import Metric, Scored
from honestfit.resampling.evidence import HARRELLS_VIEWS, LEFT_OUT, Evidence, Values


def harrell(metric: Metric, apparent: Scored, values: Values) -> Vector:
    return value_of(metric, apparent) - mean_defined(values["training"] - values["original"])


def point_632(metric: Metric, apparent: Scored, values: Values) -> Vector:
    return 0.368 * value_of(metric, apparent) + 0.632 * left_out(metric, apparent, values)


def point_632_plus(metric: Metric, apparent: Scored, values: Values) -> Vector:
    seen, unseen = value_of(metric, apparent), left_out(metric, apparent, values)
    if metric.no_information is None:
        return seen * np.nan
    chance = metric.no_information(apparent)[0]
    upward = seen >= chance if metric.better is None else metric.better == "higher"
    weight = 0.632 / (1 - 0.368 * overfitting(seen, unseen, chance))
    return (1 - weight) * seen + weight * np.where(
        upward, np.maximum(unseen, chance), np.minimum(unseen, chance)
    )


def left_out(metric: Metric, apparent: Scored, values: Values) -> Vector:
    return mean_defined(values["left_out"])


def overfitting(seen: Vector, unseen: Vector, chance: Vector | float) -> Vector:
    """The share of the apparent gain over chance that is lost on unseen cases, or 0 if there is no gain."""
    lost, gain = seen - unseen, seen - chance
    beyond_rounding = np.abs(gain) > 1e-9 * np.abs(lost)
    return np.clip(np.nan_to_num(ratio(lost, gain * beyond_rounding)), 0, 1)


def value_of(metric: Metric, scored: Scored) -> Vector:
    return scored.once(metric.compute)[0]


def ranks_perfectly(metrics: Sequence[Metric], scored: Scored) -> bool:
    """No resample of such cases holds one that says how sure a model should be."""
    return any(metric.is_ranking and value_of(metric, scored) > 1 - 1e-12 for metric in metrics)


@dataclass(frozen=True)
class Method:
    label: str
    scheme: str
    estimate: Callable[[Metric, Scored, Values], Vector]
    views: tuple[str, ...] = LEFT_OUT  # those that it reads


AT_FULL_SIZE = (
    "adjusted for fitting to all rows"  # said of cross-validation, where it is the default's choice
)
METHODS = {
    "bootstrap": Method("Harrell's bootstrap", "bootstrap", harrell, HARRELLS_VIEWS),
    ".632": Method("the .632 bootstrap", "bootstrap", point_632),
    ".632+": Method("the .632+ bootstrap", "bootstrap", point_632_plus),
    "cv": Method("cross-validation", "cv", left_out),
    "loo": Method("leave-one-out cross-validation", "loo", left_out),
    "leave-pair-out": Method("leave-pair-out cross-validation", "pairs", left_out),
}


def corrected(evidence: Evidence, method: str, metrics: Sequence[Metric]) -> dict[Metric, Vector]:
    """Each metric's estimate by one method, or NaN where it has none."""
    apparent = evidence.apparent
    if evidence.is_fixed:
        return {metric: value_of(metric, apparent) for metric in metrics}
    is_constant = not np.ptp(apparent.predictions.score, axis=1).any()
    # Two cases say which ranks higher, and nothing of calibration.
    possible = [m for m in metrics if method != "leave-pair-out" or m.name in ("auc", "c_index", "dxy")]
    values = evidence.refits[METHODS[method].scheme].measure(possible, METHODS[method].views)
    return {
        metric: np.clip(METHODS[method].estimate(metric, apparent, values[metric]), *metric.bounds)
        if metric in values and not (is_constant and metric.needs_variation)
        else value_of(metric, apparent) * np.nan
        for metric in metrics
    }

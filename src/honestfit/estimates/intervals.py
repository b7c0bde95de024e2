"""95% intervals for what the fitted model will truly score on new cases."""

import math
from collections.abc import Sequence

import numpy as np

from honestfit.core import parallel
from honestfit.core.arrays import Indices, Matrix, Vector, mean_defined
from honestfit.core.options import Options
from honestfit.estimates.methods import METHODS, value_of
from honestfit.families import Outcome
from honestfit.metrics.base import Metric, Scored
from honestfit.resampling.evidence import Evidence, blocks_of
from honestfit.resampling.schemes import Bootstrap, Folds

Z = 1.96
REWEIGHTINGS = 200
FEWEST_REPLICATES = 10
SATURATED = 0.9  # fitted columns to a row


def replicates(evidence: Evidence, method: str, metrics: Sequence[Metric]) -> dict[Metric, Matrix]:
    """Values that vary as each estimate's error does. Those of two models on one sample are paired."""
    refits = evidence.refits[METHODS[method].scheme]
    if refits.scheme.with_replacement:
        return {
            metric: values["training"] - values["original"]
            for metric, values in refits.measure(metrics).items()
        }
    fixed = refits.pooled if isinstance(refits.scheme, Folds) else [evidence.apparent]
    return reweighted(fixed, evidence.cases.units, metrics, evidence.options)


def reweighted(
    fixed: Sequence[Scored], units: Indices, metrics: Sequence[Metric], options: Options
) -> dict[Metric, Matrix]:
    """The metrics of fixed predictions over bootstrap samples of the cases, each set taking its share."""
    scheme, tasks = Bootstrap(units, REWEIGHTINGS, options.seed), []
    for k, scored in enumerate(fixed):
        share = range(REWEIGHTINGS * k // len(fixed), REWEIGHTINGS * (k + 1) // len(fixed))
        tasks += [(scored, block) for block in blocks_of(share, len(units), options.jobs, REWEIGHTINGS)]

    def measure(task: tuple[Scored, range]) -> list[Matrix]:
        scored, block = task
        again = Scored(scored.outcome, scored.predictions, scored.weights * scheme.training(block))
        # A ranking's estimate averages the sets, so how they differ is no part of its error.
        return [m.compute(again) - (value_of(m, scored) if m.needs == "score" else 0) for m in metrics]

    parts = zip(*parallel.in_threads(measure, tasks, options.jobs), strict=True)
    return {metric: np.concatenate(values) for metric, values in zip(metrics, parts, strict=True)}


def spread(values: Matrix) -> Vector:
    enough = np.isfinite(values).sum(axis=0) >= FEWEST_REPLICATES
    return np.where(enough, np.sqrt(mean_defined((values - mean_defined(values)) ** 2)), np.nan)


def widening(evidence: Evidence, overfit: float) -> float:
    """The factor on a variance, because the rows that test one fit have trained the others.

    `overfit` is optimism's share of the apparent gain. The weights come from the accuracy study.
    """
    options, cases, solution = evidence.options, evidence.cases, evidence.final.regression
    if options.selects:
        return 1 + 3 * overfit  # a lucky predictor is picked in every fold
    if solution and solution.rank >= SATURATED * len(cases) and cases.family.name == "binary":
        return 1  # fits that pass through every row have next to nothing in common
    return 1 + 2 * overfit


def multiplier(units: int, widened: float) -> float:
    """Standard errors to a half-width, by Student's t."""
    degrees = max(units - 1, 2)
    student = Z + (Z**3 + Z) / (4 * degrees) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * degrees**2)
    return student * math.sqrt(widened)


def interval(
    metric: Metric, estimate: Vector, values: Matrix, outcome: Outcome, units: int, widened: float
) -> tuple[Vector, Vector]:
    """`values` are the estimate's replicates."""
    if metric.needs == "score" and np.ndim(estimate) == 0:
        return _ranking_interval(float(estimate), float(spread(values)), outcome, units, widened)
    half = multiplier(units, widened) * spread(values)
    return np.clip(estimate - half, *metric.bounds), np.clip(estimate + half, *metric.bounds)


def _ranking_interval(
    estimate: float, error: float, outcome: Outcome, units: int, widened: float
) -> tuple[Vector, Vector]:
    """Every value within reach of the estimate by its own variance, so that 1.0 still gets a width."""
    rows, events = len(outcome.y), outcome.y.sum()
    others = outcome.rivals
    if np.isnan(estimate) or not events * others:
        return np.full((), np.nan), np.full((), np.nan)

    def deviation(t: Vector | float) -> Vector:
        h = (events + others) / 2 - 1
        return np.sqrt(t * (1 - t) * (1 + h * ((1 - t) / (2 - t) + t / (1 + t))) / (events * others))

    expected = float(deviation(estimate))  # which knows nothing of clusters, censoring or skewed scores
    excess = error / expected if error > 0 and expected > 0 else math.sqrt(rows / units)
    reach = multiplier(units, widened) * max(excess, 1)
    inside, outside = np.full(2, estimate), np.array([0.0, 1.0])
    for _ in range(20):
        middle = (inside + outside) / 2
        reached = np.abs(middle - estimate) <= reach * deviation(middle)
        inside, outside = np.where(reached, middle, inside), np.where(reached, outside, middle)
    return inside[0], np.maximum(inside[1], 0.5)

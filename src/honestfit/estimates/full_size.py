"""From cross-validation's figure, which is for fits to nine tenths of the rows, to that for all of them.

A bootstrap resample holds about 63% of the rows, so its fit's score on the rest is an earlier point on the
learning curve. The step carries on from those two points. More folds would remove as much of the bias, but
make the estimate far noisier.
"""

import math
from collections.abc import Sequence

import numpy as np

from honestfit.core.arrays import Vector, mean_defined
from honestfit.estimates.limits import Sample
from honestfit.estimates.methods import corrected, value_of
from honestfit.estimates.tuned import CLEAR_OF_CHANCE, STEP
from honestfit.metrics.base import Metric
from honestfit.metrics.kinds import Mean, Ranking
from honestfit.resampling.evidence import LEFT_OUT, Evidence
from honestfit.resampling.schemes import Folds


def at_full_size(evidence: Evidence, metrics: Sequence[Metric], lead: Metric) -> dict[Metric, Vector]:
    found, folds = corrected(evidence, "cv", metrics), evidence.refits["cv"].scheme
    assert isinstance(folds, Folds)
    moving = [metric for metric in metrics if takes_the_step(metric) and not evidence.is_fixed]
    left_out = 1 / folds.folds
    learning = evidence.once(_learning, lead)
    for metric, values in evidence.refits["bootstrap"].measure(moving, LEFT_OUT).items():
        rise = np.nan_to_num(found[metric] - mean_defined(values["left_out"]))
        if metric.is_ranking:
            rise = rise * learning
        most = left_out * np.abs(
            value_of(metric, evidence.apparent) - found[metric]
        )  # if resamples went wild
        step = np.clip(STEP * min(left_out, 0.1) * rise, -most, most)
        found[metric] = np.clip(found[metric] + step, *metric.bounds)
    return found


def takes_the_step(metric: Metric) -> bool:
    """Rankings and mean losses do. The others depend on how many rows they are measured on."""
    is_plain_loss = isinstance(metric.kind, Mean) and metric.better in ("higher", "lower")
    return metric.is_ranking or (is_plain_loss and metric.no_information is not None)


def _learning(evidence: Evidence, lead: Metric) -> float:
    """From 0 to 1. Near chance a ranking's curve is flat, and its rise would be only noise."""
    if not isinstance(lead.kind, Ranking):
        return 1
    sample, (higher, lower) = (
        Sample(evidence.apparent, evidence.cases.unit_count),
        lead.kind.sides(evidence.apparent),
    )
    error = math.sqrt((higher + lower + 1) / (12 * higher * lower) * sample.rows_to_a_unit)
    gain = float(corrected(evidence, "cv", [lead])[lead]) - evidence.cases.family.chance
    return float(np.interp(gain / error, CLEAR_OF_CHANCE, (0, 1)))

"""The leading metric by the number of rows that a model is fitted to."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Matrix, mean_defined
from honestfit.core.errors import InputError
from honestfit.core.folds import deal_folds
from honestfit.core.streams import stream
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.intervals import reweighted, spread
from honestfit.estimates.limits import limits
from honestfit.families.family import FEWEST_CASES
from honestfit.metrics.base import Metric
from honestfit.models.learner import Learner
from honestfit.resampling.loop import refit
from honestfit.resampling.schemes import Folds
from honestfit.studies.out_of_fold import cross_validated

PARTS = 8
SIZES = (2, 3, 4, 6, 8)  # in parts of a fold's training rows
HALF = PARTS // 2
STREAM = 1  # among the random numbers for folds


class Gain(NamedTuple):
    """From half the rows to all of them. Above 0 is better, whichever way the metric runs."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class LearningCurve:
    metric: Metric
    table: pd.DataFrame  # by the mean number of training rows: estimate, low, high
    half: int  # the rows from which the gain is measured
    gain: Gain
    chance: float | None  # the metric's value for a model that knows nothing
    scheme: Folds
    skipped: int  # sizes that were too small to fit


@dataclass(frozen=True, eq=False)
class Thinned:
    """Folds that train on only some parts of their rows. The sizes are nested, and units stay whole."""

    folds: Folds
    cases: Cases
    parts: int
    seed: int
    name, with_replacement = "learning curve", False

    def __len__(self) -> int:
        return len(self.folds)

    def training(self, block: range) -> Matrix:
        training, cases = self.folds.training(block), self.cases
        for i, counts in zip(block, training, strict=True):
            rows, rng = np.flatnonzero(counts), stream(self.seed, "folds", STREAM, i)
            counts[rows] = deal_folds(cases.units[rows], cases.outcome.classes[rows], PARTS, rng) < self.parts
        return training

    def testing(self, block: range, training: Matrix) -> Matrix:
        return 1 - self.folds.training(block)


def learning_curve(learner: Learner, assessment: Assessment) -> LearningCurve:
    """Every size is tested on the same left-out rows, so their differences are paired."""
    cases, options, metric = assessment.cases, assessment.options, assessment.lead
    if metric.better not in ("higher", "lower"):
        raise InputError(
            f"A learning curve needs a leading metric that is better when higher or lower: {metric.name}."
        )
    whole = cross_validated(learner, assessment)
    folds = whole.scheme
    assert isinstance(folds, Folds)
    available = min(cases.outcome.effective_size, cases.unit_count) * (1 - 1 / folds.folds)
    if available * HALF / PARTS < FEWEST_CASES or cases.unit_count < 2 * PARTS:
        raise InputError("There are too few cases for a learning curve: half of them could not fit a model.")

    sample, points, replicates = assessment.sample(), {}, {}
    for parts in SIZES:
        if available * parts / PARTS < FEWEST_CASES:
            continue
        scheme, refits = Thinned(folds, cases, parts, options.seed), whole
        if parts < PARTS:
            try:
                fits = refit(learner, cases, scheme, options, assessment.evidence.seconds_a_fit)
            except InputError:
                if parts >= HALF:
                    raise
                continue
            refits = replace(whole, fits=fits)
        estimate = mean_defined(refits.measure([metric], ["left_out"])[metric]["left_out"])
        replicates[parts] = reweighted(refits.repeats, cases.units, [metric], options)[metric]
        ends = limits(metric, estimate, spread(replicates[parts]), sample)[:2]
        rows = round(scheme.training(range(folds.folds)).sum(axis=1).mean())
        points[parts] = (rows, float(estimate), *map(float, ends))

    gain = (points[PARTS][1] - points[HALF][1]) * (1 if metric.better == "higher" else -1)
    reach = sample.reach(metric) * float(spread(replicates[PARTS] - replicates[HALF]))
    table = pd.DataFrame(points.values(), columns=["rows", "estimate", "low", "high"]).set_index("rows")
    is_usual = metric.name == cases.family.metrics(None)[0][0]
    return LearningCurve(
        metric,
        table,
        int(points[HALF][0]),
        Gain(gain, gain - reach, gain + reach),
        cases.family.chance if is_usual else None,
        folds,
        len(SIZES) - len(points),
    )

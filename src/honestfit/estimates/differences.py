"""How much better one model does than another, on the same rows and resamples."""

import math
from dataclasses import dataclass, replace

from honestfit.core.arrays import Matrix
from honestfit.estimates.appraisal import Appraisal
from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.estimates.intervals import replicates, spread
from honestfit.estimates.limits import Sample, smallest_step
from honestfit.metrics.base import Metric


@dataclass(frozen=True)
class Difference:
    """A model's figure less the first model's, with the paired 95% interval."""

    apparent: float
    estimate: float
    low: float = math.nan
    high: float = math.nan


def difference(new: Estimate, of_new: Assessment, old: Estimate, of_old: Assessment) -> Difference:
    gain, half = new.estimate - old.estimate, math.nan
    if math.isfinite(new.low + old.low):
        varied = [
            replicates(side.evidence, side.method, [found.metric])[found.metric]
            for side, found in ((of_new, new), (of_old, old))
        ]
        sample = replace(of_old.sample(), widening=max(of_new.widening, of_old.widening))
        half = _half(varied[0] - varied[1], old.metric, sample)
    return Difference(new.apparent - old.apparent, gain, gain - half, gain + half)


def outside_difference(new: Estimate, of_new: Appraisal, old: Estimate, of_old: Appraisal) -> Difference:
    gain, half = new.estimate - old.estimate, math.nan
    if math.isfinite(new.low + old.low):
        varied = [
            side.replicates([found.metric])[found.metric] for side, found in ((of_new, new), (of_old, old))
        ]
        half = _half(varied[0] - varied[1], old.metric, of_old.sample())
    return Difference(math.nan, gain, gain - half, gain + half)


def _half(differences: Matrix, metric: Metric, sample: Sample) -> float:
    return sample.reach(metric) * math.hypot(spread(differences), smallest_step(metric, sample))

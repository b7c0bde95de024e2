"""How much better one model does than another, on the same rows and resamples."""

import math
from dataclasses import dataclass, replace

from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.estimates.intervals import replicates, spread
from honestfit.estimates.limits import smallest_step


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
        error = math.hypot(spread(varied[0] - varied[1]), smallest_step(old.metric, sample))
        half = sample.reach(new.metric) * error
    return Difference(new.apparent - old.apparent, gain, gain - half, gain + half)

"""How much better one model does than another, on the same rows and resamples."""

import math
from dataclasses import dataclass

from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.estimates.intervals import multiplier, replicates, spread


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
        widened = max(of_new.widening, of_old.widening) * new.metric.widening
        half = multiplier(of_old.cases.unit_count, widened) * float(spread(varied[0] - varied[1]))
    return Difference(new.apparent - old.apparent, gain, gain - half, gain + half)

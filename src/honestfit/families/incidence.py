"""The absolute risk of an event, from the hazards of all the causes that end follow-up."""

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import kernel
from honestfit.core.linear_algebra import add_scaled
from honestfit.core.series import decay

BLOCK = 512  # rows that go through all the steps while they are in the cache
MOST_LINK = 500


def incidence(hazards: Matrix, links: Matrix, strata: Indices) -> Vector:
    """`hazards` are where the links are 0, by cause (the event first), step of time and stratum."""
    order, risks = np.argsort(strata, kind="stable"), np.empty(len(strata))
    bounds = np.searchsorted(strata[order], np.arange(hazards.shape[2] + 1))
    relative = np.exp(links.take(order, axis=1).clip(-MOST_LINK, MOST_LINK))
    risks[order] = _in_order(np.ascontiguousarray(hazards), relative, bounds)
    return np.minimum(risks, 1)


@kernel
def _in_order(hazards: Matrix, relative: Matrix, bounds: Indices) -> Vector:
    """Add up, step by step, the event's share of those who leave by any cause. Rows come by stratum."""
    risks = np.zeros(relative.shape[1])
    for stratum in range(len(bounds) - 1):
        for start in range(bounds[stratum], bounds[stratum + 1], BLOCK):
            stop = min(start + BLOCK, bounds[stratum + 1])
            risk, event = risks[start:stop], relative[0, start:stop]
            free, total = np.ones(stop - start), np.zeros(stop - start)
            for step in range(hazards.shape[1]):
                own = hazards[:, step, stratum]
                if not own.any():
                    continue
                for cause in range(len(own)):
                    add_scaled(total, own[cause], relative[cause, start:stop])
                share = own[0]
                for i in range(len(risk)):
                    leaving = free[i] * (1 - decay(total[i]))
                    risk[i] += leaving * (share * event[i] / total[i])
                    free[i] -= leaving
                    total[i] = 0.0
    return risks

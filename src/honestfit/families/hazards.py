"""The cumulative hazard of no model at all."""

import numpy as np

from honestfit.core.arrays import Indices, Vector, ratio


def nelson_aalen(status: Vector, time: Vector, strata: Indices, weights: Vector) -> Vector:
    """Each row's at its own time, within its stratum."""
    hazard = np.zeros(len(time))
    for stratum in np.unique(strata):
        rows = strata == stratum
        position = np.unique(time[rows], return_inverse=True)[1]
        events, leaving = (
            np.bincount(position, (weights * status)[rows]),
            np.bincount(position, weights[rows]),
        )
        at_risk = leaving[::-1].cumsum()[::-1]
        hazard[rows] = np.nan_to_num(ratio(events, at_risk)).cumsum()[position]
    return hazard

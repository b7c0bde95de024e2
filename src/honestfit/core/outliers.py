"""Keeping one wild value from deciding a figure."""

import math

import numpy as np

from honestfit.core.arrays import Matrix

WILD = 40  # a link this far beyond the bulk, and ten times the bulk's range, comes from a wild value
FRINGE = 0.02  # the share of rows at each end that is not the bulk


def tamed(links: Matrix) -> Matrix:
    """Log odds or log hazards, with any wild ones moved to the median, where they have least say.

    One such row would otherwise decide a slope alone.
    """
    if not np.ptp(links) > WILD:
        return links
    rows, ordered = links.shape[1], np.sort(links, axis=1)
    fringe = min(math.ceil(FRINGE * rows), (rows - 1) // 2)
    low, high = ordered[:, [fringe]], ordered[:, [-1 - fringe]]
    reach = np.maximum(WILD, 10 * (high - low))
    return np.where((links < low - reach) | (links > high + reach), ordered[:, [rows // 2]], links)

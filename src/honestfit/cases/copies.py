"""Finding rows that are copies of each other, as oversampling or a bad merge leaves them."""

from collections.abc import Iterable

import numpy as np

from honestfit.core.arrays import Indices, renumber
from honestfit.tables.column import Column

COMMONEST_SHARE = 0.2  # a column with a value more common than this is not continuous
FLOOR_SHARE = 0.05  # nor is one with this many rows at its minimum, such as pack-years of 0
BEYOND_CHANCE = 5  # how many times the matches expected by chance make copies


def find_copies(columns: Iterable[Column], rows: int) -> Indices | None:
    """Each row's group, if far more rows match in all continuous columns than chance would give."""
    groups, chance = np.zeros(rows, np.intp), _pairs(np.array([rows]))
    for column in columns:
        if column.levels:
            continue
        _, values, counts = np.unique(column.values, return_inverse=True, return_counts=True)
        if counts.max() > COMMONEST_SHARE * rows or counts[0] > max(10, FLOOR_SHARE * rows):
            continue
        chance *= _pairs(counts) / _pairs(np.array([rows]))
        groups = np.unique(groups * len(counts) + values, return_inverse=True)[1]
        if groups.max() == rows - 1:
            return None
    matches = _pairs(np.bincount(groups))
    if matches > BEYOND_CHANCE * chance and (matches >= BEYOND_CHANCE or chance < 0.001):
        return renumber(groups)
    return None


def join_groups(first: Indices, second: Indices) -> Indices:
    """The groups in which rows that share a group of either kind stay together."""
    from scipy.sparse import coo_array, csgraph

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return renumber(csgraph.connected_components(links, directed=False)[1][first])


def _pairs(counts: Indices) -> float:
    return float((counts * (counts - 1)).sum() / 2)

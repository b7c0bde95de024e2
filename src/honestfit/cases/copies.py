"""Finding rows that are copies of each other, as oversampling or a bad merge leaves them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices, Vector
from honestfit.tables.column import Column

COMMONEST_SHARE = 0.2  # a column with a value more common than this is not continuous
FLOOR_SHARE = 0.05  # nor is one with this many rows at its minimum, such as pack-years of 0
BEYOND_CHANCE = 5  # how many times the matches expected by chance make copies


def find_copies(columns: Iterable[Column], rows: int) -> Indices | None:
    """Each row's group, if far more rows match in all continuous columns than chance would give."""
    all_pairs = _pairs(np.array([rows]))
    suspects, groups, chance = np.arange(rows), np.zeros(rows, np.intp), all_pairs
    for column in columns:
        if column.levels:
            continue
        counts = np.unique(column.values, return_counts=True)[1]
        if counts.max() > COMMONEST_SHARE * rows or counts[0] > max(10, FLOOR_SHARE * rows):
            continue
        chance *= _pairs(counts) / all_pairs
        groups = _numbered(groups * len(counts) + _numbered(column.values[suspects]))
        has_match = np.bincount(groups)[groups] > 1
        if not has_match.any():
            return None
        suspects, groups = suspects[has_match], groups[has_match]
    matches = _pairs(np.bincount(groups))
    if not (matches > BEYOND_CHANCE * chance and (matches >= BEYOND_CHANCE or chance < 0.001)):
        return None
    keys = np.arange(rows)
    keys[suspects] = rows + groups
    return _numbered(keys)


def join_groups(first: Indices, second: Indices) -> Indices:
    """The groups in which rows that share a group of either kind stay together."""
    from scipy.sparse import coo_array, csgraph

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return _numbered(csgraph.connected_components(links, directed=False)[1][first])


def _numbered(keys: Vector | Indices) -> Indices:
    """In order of first appearance. Hashing is several times as fast as sorting."""
    return pd.factorize(keys, use_na_sentinel=False)[0]


def _pairs(counts: Indices) -> float:
    return float((counts * (counts - 1)).sum() / 2)

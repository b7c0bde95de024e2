"""Counting, for a concordance, the weight of the cases so far that rank below a given one."""

import numpy as np

from honestfit.core.arrays import Indices, Vector
from honestfit.core.compiled import inner

ONE = np.uintp(1)  # unsigned, as numba checks each signed index for counting from the end


@inner
def ranks_within(strata: Indices, score: Vector, order: Indices) -> tuple[Indices, Indices]:
    """Each row's rank in its stratum, from 1, and each stratum's highest. Equal scores share one."""
    count = 0
    for stratum in strata:
        count = max(count, stratum + 1)
    ranks, highest, last = np.zeros(len(strata), np.intp), np.zeros(count, np.intp), np.zeros(count)
    for i in order:
        stratum = strata[i]
        highest[stratum] += (score[i] != last[stratum]) | (highest[stratum] == 0)
        ranks[i], last[stratum] = highest[stratum], score[i]
    return ranks, highest


@inner
def new_tree(highest: int) -> Vector:
    """Node n holds the sum of nodes 2n and 2n + 1, and the second half are the ranks.

    Every path has one length, which makes it quicker than a Fenwick tree.
    """
    leaves = 1
    while leaves <= highest:
        leaves *= 2
    return np.zeros(2 * leaves)


@inner
def insert(tree: Vector, rank: int, weight: float) -> None:
    node = np.uintp(len(tree) // 2 + rank)
    while node > ONE:
        tree[node] += weight
        node >>= ONE


@inner
def weight_below(tree: Vector, rank: int) -> float:
    """That of the same rank counts half."""
    node = np.uintp(len(tree) // 2 + rank)
    total = tree[node] / 2
    while node > ONE:
        total += tree[node - ONE] * (node & ONE)
        node >>= ONE
    return total

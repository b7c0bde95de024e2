"""Counting, for a concordance, the weight of the cases so far that rank below a given one."""

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import inner

BITS = 5  # of a rank, to each level of a tree
LAST = (1 << BITS) - 1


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
def new_tree(highest: int) -> Matrix:
    """A node, which is a row, holds for each of its branches the weight in the branches before.

    Every path is short and of one length, and a row is added to at once, so it beats a Fenwick tree.
    """
    nodes = leaves = 1
    while leaves << BITS <= highest:
        leaves <<= BITS
        nodes += leaves
    return np.zeros((nodes, 1 << BITS))


@inner
def _leaf(tree: Matrix, rank: int) -> int:
    """The last nodes are the leaves, and node n has the children from n * branches + 1."""
    return ((len(tree) - 1) >> BITS) + (rank >> BITS)


@inner
def insert(tree: Matrix, rank: int, weight: float) -> None:
    node, branch, own = _leaf(tree, rank), rank & LAST, weight / 2
    while node >= 0:
        row = tree[node]
        for other in range(len(row)):
            row[other] += weight if other > branch else own if other == branch else 0.0
        node, branch, own = (node - 1) >> BITS, (node - 1) & LAST, 0.0


@inner
def weight_below(tree: Matrix, rank: int) -> float:
    """That of the same rank counts half."""
    node, branch, total = _leaf(tree, rank), rank & LAST, 0.0
    while node >= 0:
        total += tree[node, branch]
        node, branch = (node - 1) >> BITS, (node - 1) & LAST
    return total

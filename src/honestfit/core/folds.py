"""Dealing rows into folds, for cross-validation and for tuning inside a resample."""

import numpy as np

from honestfit.core.arrays import Indices, Vector, units_with


def deal_folds(
    units: Indices, classes: Vector, folds: int, rng: np.random.Generator, each_has_all: bool = False
) -> Indices:
    """Each row's fold. A unit stays whole, and the folds get like shares of the classes.

    `each_has_all` lowers the number of folds, though not below 2, until each can have every class.
    """
    units = np.unique(units, return_inverse=True)[1]
    shares = np.bincount(units, classes) / np.bincount(units)
    folds = min(folds, max(2, most_folds(units, classes)) if each_has_all else len(shares))
    shuffled = rng.permutation(len(shares))
    in_turn = shuffled[np.argsort(shares[shuffled], kind="stable")]
    # Each round is dealt in an order of its own, unless that could leave a fold short of a class.
    turns = np.arange(len(shares)) % folds
    for start in range(0, len(shares), folds) if ((shares > 0) & (shares < 1)).any() else ():
        if shares[in_turn[start]] > 0 and shares[in_turn[start : start + folds]].max() < 1:
            turns[start : start + folds] = rng.permutation(turns[start : start + folds])
    fold_of_unit = np.empty(len(shares), np.intp)
    fold_of_unit[in_turn] = turns
    return fold_of_unit[units]


def most_folds(units: Indices, classes: Vector) -> int:
    """The number of units that hold the rarer class."""
    return min(units_with(units, classes == value) for value in np.unique(classes))

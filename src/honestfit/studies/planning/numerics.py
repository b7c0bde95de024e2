"""Roots, and expectations over normal variables, so that a population's figures carry no sampling error."""

import math
from collections.abc import Callable

import numpy as np

from honestfit.core.arrays import Matrix, Vector

Z = 1.96
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(16)


def root(rising: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Where a rising function meets the target, or the nearer end if it never does."""
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return (low + high) / 2


def rounded_up(rows: float) -> int:
    """Rounding error alone must not add a row."""
    return math.ceil(round(rows, 8))


def normal_grid(points: int) -> tuple[Vector, Vector]:
    """Values of a standard normal variable, in rising order, and the share of cases at each."""
    values = np.linspace(-8, 8, points)
    density = np.exp(-(values**2) / 2)
    return values, density / density.sum()


def given_score(function: Callable[[Vector], Matrix], scores: Vector, correlation: float) -> Matrix:
    """The mean of a function of the true score, at each value of a score that is correlated with it."""
    if correlation == 1:
        return function(scores)
    blur = math.sqrt(1 - correlation**2)
    parts = (w * function(correlation * scores + blur * z) for z, w in zip(_NODES, _WEIGHTS, strict=True))
    return np.asarray(sum(parts)) / _WEIGHTS.sum()

"""Names for the shapes of array in use, and the small helpers that every layer needs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]  # one resample, or one column of a design, to a row
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Remembers:
    """Does work that several of its readers need only once."""

    def once[T](self, compute: Callable[..., T], *arguments: Any) -> T:
        done, key = vars(self).setdefault("_done", {}), (compute, *arguments)
        if key not in done:
            done[key] = compute(self, *arguments)
        return done[key]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_done"}


def ratio(top: Any, bottom: Any) -> Vector:
    """top / bottom, undefined (NaN) where the bottom is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def mean_defined(values: Matrix) -> Vector:
    """The mean over resamples, leaving out those where the value is undefined."""
    defined = np.isfinite(values)
    return ratio(np.where(defined, values, 0).sum(axis=0), defined.sum(axis=0))


def logit(risk: Any) -> Vector:
    """Log odds. A risk of exactly 0 or 1, as trees give, is moved just inside."""
    risk = np.clip(risk, 1e-8, 1 - 1e-8)
    return np.log(risk / (1 - risk))


def cloglog(risk: Any) -> Vector:
    """The log cumulative hazard that gives a risk."""
    return np.log(-np.log1p(-np.clip(risk, 1e-8, 1 - 1e-8)))


def expit(log_odds: Any) -> Vector:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


def units_with(units: Indices, chosen: Mask) -> int:
    """How many units hold at least one of the chosen rows."""
    return int(np.count_nonzero(np.bincount(units, chosen)))


def renumber(keys: Any) -> Indices:
    """Number equal keys 0, 1, 2... in order of first appearance, so that their names cannot matter."""
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True, axis=0)
    return np.argsort(np.argsort(first))[codes.ravel()]


def round_step(size: float) -> float:
    """The largest of ... 0.1, 0.2, 0.5, 1, 2, 5, 10 ... that is no more than `size`."""
    if not size > 0:
        return 1.0
    power = 10.0 ** math.floor(math.log10(size))
    return power * (5 if 5 * power <= size else 2 if 2 * power <= size else 1)

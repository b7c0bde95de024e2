"""Making different fits' predictions comparable, so that they can be pooled.

As they stand, the links give too low a slope: each fit's intercept leans away from its own left-out rows,
and one wild fit outweighs all the others.
"""

from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.outliers import tamed
from honestfit.core.predictions import Predictions

CERTAIN = 18  # log odds of a risk of 0 or 1, as trees give
TOWARDS_FINAL = 0.75  # how far a fit's spread is moved; all the way flatters a lasso that keeps little
WILD = 3  # a link this many times the central 90%'s range beyond it would decide the mean and the spread


def standardised(predictions: Predictions, rows: Indices) -> Matrix:
    """From one fit's for all rows. Unscaled, a separated fit's would take both ends of a ranking."""
    score, link, risks = predictions.score, predictions.link, predictions.expected
    if link is not None and risks is not None and link is not score and np.array_equal(score, risks):
        score = link if np.abs(link).max() < CERTAIN else score  # as log odds, like a built-in model's
    centred = score - score.sum(axis=1, keepdims=True) / score.shape[1]
    squares = np.vdot(centred, centred)
    varies = squares > 1e-24 * np.vdot(score, score)
    return centred.take(rows, axis=1) * (squares**-0.5 if varies else 0)


class Alignment:
    """Gives a fit's links the range and the mean, and nearly the spread, of the final model's."""

    def __init__(self, final: Vector, strata: Indices, has_intercept: bool) -> None:
        self.strata, self.sizes = strata, np.maximum(np.bincount(strata), 1)
        # Without an intercept a link's level is only the baseline's at some time, and must decide nothing.
        self.keeps_level = has_intercept
        own = self._levelled(final)
        self.low, self.high = own.min(), own.max()
        low, high = np.quantile(own, [0.05, 0.95])
        margin = WILD * (high - low) or np.inf
        self.usual = low - margin, high + margin
        self.has_wild = self.low < self.usual[0] or self.high > self.usual[1]
        centred, self.spread = self._centred(own)
        self.means = final - centred

    def __call__(self, link: Vector, rows: Indices) -> Matrix:
        """`link` is one fit's for all rows, and `rows` are those wanted."""
        centred, spread = self._centred(self._levelled(link).clip(self.low, self.high))
        stretch = (self.spread / spread) ** TOWARDS_FINAL if spread > 1e-9 * self.spread else 0
        return (self.means[rows] + stretch * centred[rows])[None]

    def _levelled(self, link: Vector) -> Vector:
        return link if self.keeps_level else link - self._means(tamed(link[None])[0])

    def _means(self, values: Vector) -> Any:
        """That of each row's stratum."""
        if len(self.sizes) == 1:
            return values.mean()
        return (np.bincount(self.strata, values) / self.sizes)[self.strata]

    def _centred(self, link: Vector) -> tuple[Vector, float]:
        usual = link.clip(*self.usual) if self.has_wild else link
        means = self._means(usual)
        deviations = usual - means
        return link - means, float(np.sqrt(deviations @ deviations))


class EachOutput:
    """For links that run by row and then by output, such as the class."""

    def __init__(self, final: Matrix, strata: Indices) -> None:
        self.each = [Alignment(own, strata, True) for own in final.T]

    def __call__(self, link: Matrix, rows: Indices) -> Matrix:
        return np.dstack([align(own, rows) for align, own in zip(self.each, link.T, strict=True)])


def alignment(final: Matrix, strata: Indices, has_intercept: bool) -> Alignment | EachOutput:
    return Alignment(final, strata, has_intercept) if final.ndim == 1 else EachOutput(final, strata)

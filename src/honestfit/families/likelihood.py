"""What a solver may ask of any outcome. Each family implements these in its own file.

`link` is the linear predictor, and `weights` is each row's count in the resample times its sampling weight.
Where a row has several links, all the rows' first ones come first, and residuals are laid out alike. No link
may be special, so that a penalty can be on the length of a column's coefficients.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import chooses, kernel


class Loss(NamedTuple):
    loss: float


def link_count(outcome: Any) -> int:
    return getattr(outcome, "links", 1)


@chooses(link_count)
def _link_count(outcome: Any) -> Any:
    """A constant where it is 1, so that the loops over links vanish."""
    return (lambda outcome: outcome.links) if "links" in outcome.fields else (lambda outcome: 1)


def likelihood(outcome: Any, weights: Vector, link: Vector, residual: Vector, curvature: Vector) -> Any:
    """A tuple of the `loss`, which is minus the log likelihood, and whatever `add_coupling` can use again.

    It fills in each row's downhill gradient and second derivative. With several links, the latter is the most
    that it can be in any direction.
    """
    raise TypeError("only kernels can call this")


def add_coupling(outcome: Any, weights: Vector, found: Any, columns: Matrix, information: Matrix) -> None:
    """Add the part of the information matrix that comes from rows depending on each other.

    With several links, add all of it.
    """
    raise TypeError("only kernels can call this")


def held_out_loss(outcome: Any, weights: Vector, held_out: Vector, link: Vector) -> float:
    """The loss on a tuning fold, as glmnet counts it."""
    raise TypeError("only kernels can call this")


@kernel
def derivatives(outcome: Any, weights: Vector, link: Vector) -> tuple[float, Vector, Vector]:
    """The loss, and each row's residual and curvature."""
    residual, curvature = np.zeros(len(link)), np.zeros(len(weights))
    return likelihood(outcome, weights, link, residual, curvature).loss, residual, curvature


def loss_and_residual(outcome: Any, weights: Vector, link: Vector) -> tuple[float, Vector]:
    return derivatives(outcome, weights, link)[:2]


@functools.singledispatch
def row_scores(outcome: Any, weights: Vector, link: Vector, columns: Matrix) -> Matrix:
    """Each row's share of the gradient along each column, for one link after another."""
    residuals = loss_and_residual(outcome, weights, link)[1].reshape(-1, 1, len(weights))
    return (columns * residuals).reshape(-1, len(weights))

"""What a solver may ask of any outcome. Each family implements these in its own file.

`link` is the linear predictor, and `weights` is each row's count in the resample times its sampling weight.
"""

import functools
from typing import Any

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import kernel


def likelihood(outcome: Any, weights: Vector, link: Vector, residual: Vector, curvature: Vector) -> float:
    """Minus the log likelihood. Fills in each row's downhill gradient and second derivative."""
    raise TypeError("only kernels can call this")


def add_coupling(outcome: Any, weights: Vector, link: Vector, columns: Matrix, information: Matrix) -> None:
    """Add the part of the information matrix that comes from rows depending on each other."""
    raise TypeError("only kernels can call this")


def held_out_loss(outcome: Any, weights: Vector, held_out: Vector, link: Vector) -> float:
    """The loss on a tuning fold, as glmnet counts it."""
    raise TypeError("only kernels can call this")


@kernel
def derivatives(outcome: Any, weights: Vector, link: Vector) -> tuple[float, Vector, Vector]:
    """The loss, and each row's residual and curvature."""
    residual, curvature = np.zeros(len(link)), np.zeros(len(link))
    return likelihood(outcome, weights, link, residual, curvature), residual, curvature


def loss_and_residual(outcome: Any, weights: Vector, link: Vector) -> tuple[float, Vector]:
    return derivatives(outcome, weights, link)[:2]


@functools.singledispatch
def row_scores(outcome: Any, weights: Vector, link: Vector, columns: Matrix) -> Matrix:
    """Each row's share of the gradient along each column."""
    return columns * loss_and_residual(outcome, weights, link)[1]

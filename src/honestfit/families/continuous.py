"""A measured outcome, and least squares."""

import math
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import implements
from honestfit.families import family


class Continuous(NamedTuple):
    y: Vector

    @property
    def classes(self) -> Vector:
        """What folds are stratified by: nothing."""
        return np.zeros(len(self.y))

    def take(self, rows: Indices) -> "Continuous":
        return Continuous(self.y[rows])

    def expected(self, link: Matrix) -> Matrix:
        return link

    def deviance(self, loss: float, rows: float) -> float:
        """Up to a constant, with the residual variance estimated."""
        return rows * math.log(max(loss, 1e-300))


@implements(family.likelihood, Continuous)
def _likelihood(
    outcome: Continuous, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> float:
    y = outcome.y
    loss = 0.0
    for i in range(len(link)):
        residual[i] = weights[i] * (y[i] - link[i])
        curvature[i] = weights[i]
        loss += residual[i] * (y[i] - link[i])
    return loss / 2


@implements(family.add_coupling, Continuous)
def _no_coupling(
    outcome: Continuous, weights: Vector, link: Vector, columns: Matrix, information: Matrix
) -> None:
    pass


@implements(family.held_out_loss, Continuous)
def _held_out_loss(outcome: Continuous, weights: Vector, held_out: Vector, link: Vector) -> float:
    loss = 0.0
    for i in range(len(link)):
        loss += held_out[i] * (outcome.y[i] - link[i]) ** 2
    return loss / 2

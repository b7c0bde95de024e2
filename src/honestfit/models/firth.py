"""Firth's logistic regression, whose penalty keeps coefficients finite under separation."""

from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import kernel
from honestfit.core.linear_algebra import add_combination, add_gram, add_scaled, cholesky, dot, solve
from honestfit.families.likelihood import likelihood
from honestfit.models.problem import Problem, Solution

LONE = 0.95  # a row with more leverage than this decides a coefficient by itself


class _Peak(NamedTuple):
    solution: Solution
    loss: float  # penalised
    leverage: Vector
    recipe: Matrix

    @property
    def comparable_loss(self) -> float:
        """It does not depend on the basis."""
        return self.loss + np.linalg.slogdet(self.recipe[:, self.recipe.any(axis=0)])[1]


def firth(problem: Problem, weights: Vector, seed: int) -> Solution:
    """A wild value gives the penalised likelihood a peak of its own, so the other rows' peak is tried too."""
    origin = np.zeros(len(problem.columns))
    first = _climb(problem, weights, *problem.basis(weights), origin)
    rest = weights * (first.leverage < LONE)
    if first.leverage.max() < LONE or not rest.any():
        return first.solution
    basis, recipe = problem.basis(rest)
    if len(basis) != first.solution.rank:
        return first.solution
    start = _climb(problem, rest, basis, recipe, origin).solution.coefficients
    second = _climb(problem, weights, basis, recipe, start)
    return second.solution if second.comparable_loss < first.comparable_loss else first.solution


def _climb(problem: Problem, weights: Vector, basis: Matrix, recipe: Matrix, start: Vector) -> _Peak:
    rows, leverage = np.flatnonzero(weights), np.zeros(len(weights))
    moves, loss, leverage[rows] = _firth(
        basis.take(rows, axis=1), problem.outcome.take(rows), weights[rows], problem.link(start)[rows]
    )
    return _Peak(Solution(start + moves @ recipe, rank=len(basis)), loss, leverage, recipe)


@kernel
def _firth(basis: Matrix, outcome: Any, weights: Vector, offset: Vector) -> tuple[Vector, float, Vector]:
    """Each row counts as if half its leverage were added to both outcomes; a step that loses is halved."""
    width, rows = basis.shape
    moves, step, gradient = np.zeros(width), np.zeros(width), np.zeros(width)
    residual, curvature, whitened = np.zeros(rows), np.zeros(rows), np.zeros((width, rows))
    best, leverage = np.inf, np.zeros(rows)
    for _ in range(500):
        link, factor = offset.copy(), np.zeros((width, width))
        add_combination(link, moves, basis)
        loss = likelihood(outcome, weights, link, residual, curvature).loss
        add_gram(factor, basis, curvature)
        cholesky(factor)
        for j in range(width):
            loss -= np.log(factor[j, j])
        if loss > best + 1e-10 * abs(best):
            for j in range(width):
                step[j] /= 2
                moves[j] -= step[j]
            continue
        best = loss

        leverage = np.zeros(rows)
        for j in range(width):
            column, original = whitened[j], basis[j]
            for i in range(rows):
                column[i] = -original[i]
            add_combination(column, factor[j], whitened[:j])
            scale = -1 / factor[j, j]
            for i in range(rows):
                column[i] *= scale
                leverage[i] += curvature[i] * column[i] * column[i]
        for i in range(rows):
            risk = outcome.y[i] - residual[i] / weights[i]
            residual[i] += leverage[i] * (0.5 - risk)
            curvature[i] *= 1 + leverage[i] / weights[i]
        factor = np.zeros((width, width))
        add_gram(factor, basis, curvature)
        cholesky(factor)
        for j in range(width):
            gradient[j] = dot(basis[j], residual)
        solve(factor, gradient, step)
        add_scaled(moves, 1.0, step)
        if dot(gradient, step) < 1e-13:
            break
    return moves, best, leverage

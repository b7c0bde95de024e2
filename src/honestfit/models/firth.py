"""Firth's logistic regression, whose penalty keeps coefficients finite under separation."""

from typing import Any

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import kernel
from honestfit.core.linear_algebra import add_combination, add_gram, add_scaled, cholesky, dot, solve
from honestfit.families.likelihood import likelihood
from honestfit.models.problem import Problem, Solution


def firth(problem: Problem, weights: Vector, seed: int) -> Solution:
    basis, recipe = problem.basis(weights)
    rows = np.flatnonzero(weights)
    moves = _firth(basis.take(rows, axis=1), problem.outcome.take(rows), weights[rows], problem.offset[rows])
    return Solution(moves @ recipe, rank=len(basis))


@kernel
def _firth(basis: Matrix, outcome: Any, weights: Vector, offset: Vector) -> Vector:
    """Each row counts as if half its leverage were added to both outcomes; a step that loses is halved."""
    width, rows = basis.shape
    moves, step, gradient = np.zeros(width), np.zeros(width), np.zeros(width)
    residual, curvature, whitened = np.zeros(rows), np.zeros(rows), np.zeros((width, rows))
    best = np.inf
    for _ in range(500):
        link, factor = offset.copy(), np.zeros((width, width))
        add_combination(link, moves, basis)
        loss = likelihood(outcome, weights, link, residual, curvature)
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
    return moves

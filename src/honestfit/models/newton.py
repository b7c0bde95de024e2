"""Newton's method, for any outcome's likelihood."""

from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import inner, kernel
from honestfit.core.linear_algebra import add_combination, add_gram, add_scaled, cholesky, dot, solve
from honestfit.families.likelihood import add_coupling, likelihood, link_count

CONVERGED, SEPARATED, ABANDONED = range(3)

TOLERANCE = 1e-10  # on the gain that is left, relative to the loss
REUSE = 1e-3  # the information matrix is kept while each step cuts the gain that is left to this share
RUNAWAY = 0.1  # a last step that gains nothing, yet moves a link this far, is heading for infinity
CREEPING = 0.25  # on the way to infinity, each step leaves 1/e of the gain
# On that way, with these shares of the loss left to gain, a step goes so many more times its length.
# The last steps are always plain ones, so the fit ends where it would have.
LEAPS, LEAP = (1e3 * TOLERANCE, 1e-3), 4.0
SINGULAR = 1e-7
MOST_CUTS = 50  # of a step that loses, each to a quarter


@kernel
def newton(
    columns: Any, outcome: Any, weights: Matrix, starts: Matrix, cautious: bool
) -> tuple[Matrix, Vector, Indices]:
    """Move each starting link along its columns to the best fit. Returns the moves, losses and statuses.

    There is one problem to a row of `weights`; a single set of columns, or a single start, serves them all.
    `cautious` abandons a problem that is slow or has no unique answer, where the start would show.
    """
    (problems, rows), links, each = weights.shape, link_count(outcome), columns.shape[1]
    width, size = links * each, links * rows
    moves, losses, statuses = np.zeros((problems, width)), np.zeros(problems), np.zeros(problems, np.intp)
    link, trial, residual, curvature = np.empty(size), np.empty(size), np.empty(size), np.empty(rows)
    gradient, step, factor = np.zeros(width), np.zeros(width), np.zeros((width, width))
    for b in range(problems):
        x, w, start = columns[b % len(columns)], weights[b], starts[b % len(starts)]
        for i in range(size):
            link[i] = start[i]
        found = likelihood(outcome, w, link, residual, curvature)
        loss, status, gain_before = found.loss, ABANDONED, 0.0
        for iteration in range(12 if cautious else 100):
            for k in range(links):
                for j in range(each):
                    gradient[k * each + j] = dot(x[j], residual[k * rows :])
            gain = pivot = np.inf
            is_fresh = iteration == 0
            while True:  # a loop, so that what it calls is compiled only once
                if is_fresh:
                    factor = _information(x, outcome, w, found, curvature)
                    pivot = cholesky(factor)
                solve(factor, gradient, step)
                gain = dot(gradient, step) / 2
                if is_fresh or gain < REUSE * gain_before:
                    break
                is_fresh = True
            if cautious and (pivot < SINGULAR or (iteration > 2 and gain > CREEPING * gain_before)):
                break
            creeps = not cautious and 0 < CREEPING * gain_before < gain
            leaps = creeps and LEAPS[0] * (loss + 0.1) < gain < LEAPS[1] * loss
            add_scaled(step, LEAP * leaps, step)
            gain_before = 0.0 if leaps else gain  # after a leap the information is out of date
            loss_before, finished = loss, gain < TOLERANCE * (loss + 0.1)
            for _ in range(MOST_CUTS):
                for i in range(size):
                    trial[i] = link[i]
                for k in range(links):
                    add_combination(trial[k * rows : (k + 1) * rows], step[k * each :], x)
                if gain < TOLERANCE * loss_before:  # so slight that taking it off cancels no digits
                    loss -= gain
                else:
                    found = likelihood(outcome, w, trial, residual, curvature)
                    loss = found.loss
                if finished or loss <= loss_before:
                    break
                for j in range(width):
                    step[j] /= 4
            else:
                break
            add_scaled(moves[b], 1.0, step)
            if finished:
                running = 0
                for k in range(links):
                    after, before = trial[k * rows :], link[k * rows :]
                    for i in range(rows):
                        running += (w[i] > 0) & (abs(after[i] - before[i]) > RUNAWAY)
                status = SEPARATED if running else CONVERGED
                break
            link, trial = trial, link
        losses[b], statuses[b] = loss, status
    return moves, losses, statuses


@kernel
def information(columns: Matrix, outcome: Any, weights: Vector, link: Vector) -> Matrix:
    """The lower triangle of the information matrix."""
    curvature = np.zeros(len(weights))
    found = likelihood(outcome, weights, link, np.zeros(len(link)), curvature)
    return _information(columns, outcome, weights, found, curvature)


@inner
def _information(columns: Matrix, outcome: Any, weights: Vector, found: Any, curvature: Vector) -> Matrix:
    links = link_count(outcome)
    matrix = np.zeros((links * len(columns), links * len(columns)))
    if links == 1:
        add_gram(matrix, columns, curvature)
    add_coupling(outcome, weights, found, columns, matrix)
    return matrix

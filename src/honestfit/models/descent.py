"""Coordinate descent along a path of penalties, for any outcome's likelihood."""

from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import inner, kernel
from honestfit.core.linear_algebra import add_scaled, dot
from honestfit.families.likelihood import held_out_loss, likelihood

OUTER_SLACK = 100  # a Newton step leaves a far smaller error than its own size
MOST_SWEEPS = 1000
MOST_STEPS = 50


@kernel
def descend(
    columns: Matrix,
    outcome: Any,
    weights: Vector,
    held_out: Vector,
    penalties: Matrix,
    strengths: Vector,
    beta: Vector,
    link: Vector,
    null_loss: float,
    precision: float,
    stops_early: bool,
) -> tuple[Vector, bool]:
    """Minimise loss + strength * (lasso * |b| + ridge * b^2 / 2), for each strength in turn.

    `penalties` holds each column's lasso and ridge weights and its weighted length. `beta` and `link` are
    moved in place. Returns the loss on the held-out rows at each strength, and whether the path has ended.

    A column at zero is looked at only when it could have become due: its gradient cannot have changed by
    more than its length times the distance that the scaled residuals have travelled since the last look.
    """
    width, rows = columns.shape
    lasso, ridge, lengths = penalties[0], penalties[1], penalties[2]
    beta_before, due, link_before, dual = np.zeros(width), np.zeros(width), np.zeros(rows), np.zeros(rows)
    residual, curvature, losses = np.zeros(rows), np.zeros(rows), np.zeros(len(strengths))
    members, work, row_work = np.zeros(width + 1, np.intp), np.empty((width, rows)), np.zeros((3, rows))
    column_work = np.empty((width, 4))
    size = live_steps = 0
    for j in range(width):
        if beta[j] != 0:
            members[size], due[j] = j, np.inf
            size += 1
    travelled, loss, tolerance = 0.0, null_loss, precision * null_loss
    for step, strength in enumerate(strengths):
        size = _extrapolate(
            columns, members[:size], lasso, beta, beta_before, link, link_before, due, step > 1
        )
        loss_before = loss
        for _ in range(MOST_STEPS):
            loss = likelihood(outcome, weights, link, residual, curvature)
            distance = 0.0
            for i in range(rows):
                scaled = residual[i] / strength
                distance += (scaled - dual[i]) ** 2 / max(weights[i], 1e-100)
                dual[i] = scaled
                curvature[i] = max(curvature[i], 1e-5 * min(abs(residual[i]), weights[i]), 1e-100)
            travelled += np.sqrt(distance)
            for j in range(width):
                if due[j] <= travelled:
                    slack = lasso[j] - abs(dot(columns[j], dual))
                    due[j] = travelled + slack / lengths[j] if slack > 0 else np.inf
                    members[size] = j
                    size += slack <= 0
            change, gain = _quadratic_step(
                columns, members[:size], lasso, ridge, strength, residual, curvature, beta, link, tolerance,
                work, row_work, column_work,
            )  # fmt: skip
            loss -= gain
            if change < OUTER_SLACK * tolerance:
                break
        losses[step] = held_out_loss(outcome, weights, held_out, link)
        live = False
        for j in members[:size]:
            live |= (beta[j] != 0) & (lasso[j] + ridge[j] > 0)
        live_steps += live
        explained = null_loss - loss
        if (
            stops_early
            and live_steps > 4
            and (loss < 1e-3 * null_loss or abs(loss_before - loss) < 1e-5 * explained)
        ):
            for later in range(step, len(losses)):
                losses[later] = losses[step]
            return losses, True
    return losses, False


@inner
def _extrapolate(
    columns: Matrix,
    members: Indices,
    lasso: Vector,
    beta: Vector,
    beta_before: Vector,
    link: Vector,
    link_before: Vector,
    due: Vector,
    onward: bool,
) -> int:
    """Carry on as the path was going, and let go of the members at zero. Returns how many are left."""
    for i in range(len(link)):
        link[i], link_before[i] = link[i] + onward * (link[i] - link_before[i]), link[i]
    size = 0
    for j in members:
        beta[j], beta_before[j] = beta[j] + onward * (beta[j] - beta_before[j]), beta[j]
        if lasso[j] > 0 and beta[j] * beta_before[j] <= 0:
            add_scaled(link, -beta[j], columns[j])
            beta[j] = 0.0
        if lasso[j] > 0 and beta_before[j] == 0:
            due[j] = 0.0
        else:
            members[size] = j
            size += 1
    return size


@inner
def _quadratic_step(
    columns: Matrix,
    members: Indices,
    lasso: Vector,
    ridge: Vector,
    strength: float,
    residual: Vector,
    curvature: Vector,
    beta: Vector,
    link: Vector,
    tolerance: float,
    work: Matrix,
    row_work: Matrix,
    column_work: Matrix,
) -> tuple[float, float]:
    """Solve the penalised least squares that stands in for the likelihood. Returns its size and gain."""
    root, target, move = row_work[0], row_work[1], row_work[2]
    total = shift = 0.0
    for i in range(len(link)):
        total += curvature[i]
        shift += residual[i]
    shift /= total
    for i in range(len(link)):
        root[i] = np.sqrt(curvature[i])
        target[i] = residual[i] / root[i] - shift * root[i]
    for m, j in enumerate(members):  # centring takes the intercept out of the problem
        column, centred = columns[j], work[m]
        centre, square = dot(column, curvature) / total, 0.0
        for i in range(len(link)):
            centred[i] = (column[i] - centre) * root[i]
            square += centred[i] * centred[i]
        column_work[m, 0], column_work[m, 1] = centre, beta[j]
        column_work[m, 2], column_work[m, 3] = square, 1 / (square + strength * ridge[j] + 1e-100)

    # In a fixed order, columns that share a factor undo each other's moves for hundreds of sweeps.
    turns, state = np.zeros(len(members), np.intp), 1
    for _ in range(MOST_SWEEPS):
        for m in range(len(members)):
            state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
            other = (state * (m + 1)) >> 32
            turns[m] = turns[other]
            turns[other] = m
        largest = 0.0
        for turn in range(len(members)):
            m = int(turns[turn])
            j = members[m]
            pull = dot(work[m], target) + column_work[m, 2] * beta[j]
            limit = strength * lasso[j]
            change = (pull - min(max(pull, -limit), limit)) * column_work[m, 3] - beta[j]
            if change != 0:
                beta[j] += change
                add_scaled(target, -change, work[m])
                largest = max(largest, column_work[m, 2] * change * change)
        if largest < tolerance:
            break

    for m, j in enumerate(members):
        shift -= column_work[m, 0] * (beta[j] - column_work[m, 1])
    for i in range(len(link)):
        move[i] = shift
    for m, j in enumerate(members):
        add_scaled(move, beta[j] - column_work[m, 1], columns[j])
    size = gain = 0.0
    for i in range(len(link)):
        link[i] += move[i]
        size += curvature[i] * move[i] * move[i]
        gain += residual[i] * move[i]
    return size, gain - size / 2

"""Coordinate descent along a path of penalties, for any outcome's likelihood."""

from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import inner, kernel
from honestfit.core.linear_algebra import add_scaled, dot, sum_of
from honestfit.families.likelihood import held_out_loss, likelihood, link_count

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
    beta: Matrix,
    link: Vector,
    null_loss: float,
    precision: float,
    stops_early: bool,
) -> tuple[Vector, bool]:
    """Minimise loss + strength * (lasso * |b| + ridge * b^2 / 2), for each strength in turn.

    A column's b, which is its row of `beta`, has a number for each link, and they reach zero together.
    `penalties` holds each column's lasso and ridge weights and its weighted length. `beta` and `link` are
    moved in place. Returns the loss on the held-out rows at each strength, and whether the path has ended.

    A column at zero is looked at only when it could have become due: its gradient cannot have changed by
    more than its length times the distance that the scaled residuals have travelled since the last look.
    """
    (width, rows), links = columns.shape, link_count(outcome)
    lasso, ridge, lengths = penalties[0], penalties[1], penalties[2]
    beta_before, due, link_before = np.zeros((width, links)), np.zeros(width), np.zeros(len(link))
    residual, curvature, losses = np.zeros(len(link)), np.zeros(rows), np.zeros(len(strengths))
    members, work = np.zeros(width + 1, np.intp), np.empty((width, rows))
    dual, row_work, column_work = np.zeros((links, rows)), np.zeros((2 + links, rows)), np.empty((2, width))
    pulls, lightness, turns = np.zeros(links), np.zeros(rows), np.zeros(width, np.intp)
    for i in range(rows):
        lightness[i] = 1 / max(weights[i], 1e-100)
    size = live_steps = 0
    for j in range(width):
        if _overlap(beta, beta, j, links) != 0:
            members[size], due[j] = j, np.inf
            size += 1
    travelled, loss, tolerance = 0.0, null_loss, precision * null_loss
    for step, strength in enumerate(strengths):
        size = _extrapolate(
            columns, members[:size], lasso, beta, beta_before, link, link_before, due, step > 1, links
        )
        loss_before, weakness = loss, 1 / strength
        for _ in range(MOST_STEPS):
            loss = likelihood(outcome, weights, link, residual, curvature).loss
            distance = 0.0
            for k in range(links):
                own, scaled = residual[k * rows :], dual[k]
                for i in range(rows):
                    distance += (own[i] * weakness - scaled[i]) ** 2 * lightness[i]
                    scaled[i] = own[i] * weakness
                    curvature[i] = max(curvature[i], 1e-5 * min(abs(own[i]), weights[i]), 1e-100)
            travelled += np.sqrt(distance)
            for j in range(width):
                if due[j] <= travelled:
                    for k in range(links):
                        pulls[k] = dot(columns[j], dual[k])
                    slack = lasso[j] - _length(pulls, links)
                    due[j] = travelled + slack / lengths[j] if slack > 0 else np.inf
                    members[size] = j
                    size += slack <= 0
            change, gain = _quadratic_step(
                columns, members[:size], lasso, ridge, strength, residual, curvature, beta, link, tolerance,
                work, row_work, column_work, pulls, turns, links,
            )  # fmt: skip
            loss -= gain
            if change < OUTER_SLACK * tolerance:
                break
        losses[step] = held_out_loss(outcome, weights, held_out, link)
        live = False
        for j in members[:size]:
            live |= (_overlap(beta, beta, j, links) != 0) & (lasso[j] + ridge[j] > 0)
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
def _overlap(a: Matrix, b: Matrix, j: int, links: int) -> float:
    total = 0.0
    for k in range(links):
        total += a[j, k] * b[j, k]
    return total


@inner
def _length(values: Vector, links: int) -> float:
    return abs(values[0]) if links == 1 else np.sqrt(dot(values, values))


@inner
def _extrapolate(
    columns: Matrix,
    members: Indices,
    lasso: Vector,
    beta: Matrix,
    beta_before: Matrix,
    link: Vector,
    link_before: Vector,
    due: Vector,
    onward: bool,
    links: int,
) -> int:
    """Carry on as the path was going, and let go of the members at zero. Returns how many are left."""
    for i in range(len(link)):
        link[i], link_before[i] = link[i] + onward * (link[i] - link_before[i]), link[i]
    size, rows = 0, columns.shape[1]
    for j in members:
        for k in range(links):
            beta[j, k], beta_before[j, k] = beta[j, k] + onward * (beta[j, k] - beta_before[j, k]), beta[j, k]
        if lasso[j] > 0 and _overlap(beta, beta_before, j, links) <= 0:
            for k in range(links):
                add_scaled(link[k * rows : (k + 1) * rows], -beta[j, k], columns[j])
                beta[j, k] = 0.0
        if lasso[j] > 0 and _overlap(beta_before, beta_before, j, links) == 0:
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
    beta: Matrix,
    link: Vector,
    tolerance: float,
    work: Matrix,
    row_work: Matrix,
    column_work: Matrix,
    pulls: Vector,
    turns: Indices,
    links: int,
) -> tuple[float, float]:
    """Solve the penalised least squares that stands in for the likelihood. Returns its size and gain."""
    root, inverse_root, rows = (
        row_work[links],
        row_work[links + 1],
        len(curvature),
    )  # each link's target comes first
    squares, inverses, total = column_work[0], column_work[1], sum_of(curvature)
    for i in range(rows):
        root[i] = np.sqrt(curvature[i])
        inverse_root[i] = 1 / root[i]
    for k in range(links):
        own, target = residual[k * rows : (k + 1) * rows], row_work[k]
        shift = sum_of(own) / total
        for i in range(rows):
            target[i] = (own[i] - shift * curvature[i]) * inverse_root[i]
    for m, j in enumerate(members):  # centring takes the intercept out of the problem
        column, centred = columns[j], work[m]
        centre, square = dot(column, curvature) / total, 0.0
        for i in range(rows):
            centred[i] = (column[i] - centre) * root[i]
            square += centred[i] * centred[i]
        squares[m], inverses[m] = square, 1 / (square + strength * ridge[j] + 1e-100)

    # In a fixed order, columns that share a factor undo each other's moves for hundreds of sweeps.
    state = 1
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
            for k in range(links):
                pulls[k] = dot(work[m], row_work[k]) + squares[m] * beta[j, k]
            length = _length(pulls, links)
            left = max(length - strength * lasso[j], 0.0) * inverses[m]
            for k in range(links):
                direction = np.copysign(1.0, pulls[k]) if links == 1 else pulls[k] / max(length, 1e-300)
                change = direction * left - beta[j, k]
                if change != 0:
                    beta[j, k] += change
                    add_scaled(row_work[k], -change, work[m])
                    largest = max(largest, squares[m] * change * change)
        if largest < tolerance:
            break

    size = gain = 0.0
    for k in range(links):
        own, own_link, target = residual[k * rows :], link[k * rows :], row_work[k]
        for i in range(rows):  # the link moves by what the sweeps have taken off the target
            move = (own[i] * inverse_root[i] - target[i]) * inverse_root[i]
            own_link[i] += move
            size += curvature[i] * move * move
            gain += own[i] * move
    return size, gain - size / 2

"""The proportional-odds likelihood, in which a row is past a cut with probability expit(link - cut).

The cuts are profiled out, so that solvers meet one link and no intercept. A row's probability is the product
of being past the cut below it, of not being past the cut above it, and of 1 - exp(-the gap between them).
"""

import math
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, expit
from honestfit.core.compiled import implements, inner, kernel
from honestfit.core.linear_algebra import add_scaled, cholesky, dot, solve, sum_of
from honestfit.core.series import decay, log_one_plus
from honestfit.families import likelihood
from honestfit.families.class_labels import ClassLabels
from honestfit.families.softmax import WORST_MISS

NEVER = 1e9  # a cut beyond the classes that are present
SETTLED = 1e-16  # the gain that is left in the cuts, relative to the loss
SURE = 1e-9  # a step that promises less is taken untested, as rounding could hide its gain
MOST_TRIES = 200
LONGEST_STEP = 4.0  # at first; it doubles with each that gains


class _OrdinalFields(NamedTuple):
    y: Vector  # each row's class, counted from 0
    size: int  # the number of classes


class Ordinal(ClassLabels, _OrdinalFields):
    __slots__ = ()
    has_intercept = False

    @property
    def effective_size(self) -> int:
        """Whitehead's: the rows of a measurement without ties that would tell as much."""
        shares = np.bincount(self.y.astype(np.intp)) / len(self.y)
        return round(len(self.y) * (1 - (shares**3).sum()))


class _Profile(NamedTuple):
    """The best cuts between the classes that are present."""

    loss: float
    cuts: Vector
    factor: Matrix  # Cholesky's, of their information matrix
    below: Indices  # for each class, how many before it are present; then how many in all
    rows: Indices  # those with weight, one class after another
    starts: Indices  # of each present class among them
    pulls: Matrix  # each such row's residual from the cut below it and from the cut above, then curvatures


@inner
def _side(
    link: Vector, weights: Vector, cut: float, sign: float, residual: Vector, curvature: Vector
) -> float:
    """The logistic loss of rows that all lie on one side of a cut."""
    for i in range(len(link)):
        curvature[i] = decay(abs(link[i] - cut))
    loss = 0.0
    for i in range(len(link)):
        margin, odds = sign * (link[i] - cut), curvature[i]
        likelier = 1 / (1 + odds)
        loss += weights[i] * (log_one_plus(odds) + max(-margin, 0.0))
        residual[i] = weights[i] * sign * likelier * (odds if margin > 0 else 1.0)
        curvature[i] = weights[i] * odds * likelier * likelier
    return loss


@inner
def _at_cuts(
    cuts: Vector, link: Vector, weights: Vector, starts: Indices, pulls: Matrix
) -> tuple[float, Vector, Matrix]:
    """The loss, and its downhill gradient and information in the cuts."""
    loss, gradient, information = 0.0, np.zeros(len(cuts)), np.zeros((len(cuts), len(cuts)))
    for j in range(len(cuts)):
        for side in range(2):
            own = slice(starts[j + 1 - side], starts[j + 2 - side])
            residual, curvature = pulls[side, own], pulls[2 + side, own]
            loss += _side(link[own], weights[own], cuts[j], 1.0 - 2 * side, residual, curvature)
            gradient[j] -= sum_of(residual)
            information[j, j] += sum_of(curvature)
        if j:
            between, gap = sum_of(weights[starts[j] : starts[j + 1]]), cuts[j] - cuts[j - 1]
            push = 1 / math.expm1(gap)
            loss += between * math.log1p(push) if gap > 0 else np.inf
            gradient[j] += between * push
            gradient[j - 1] -= between * push
            stiffness = between * push * (1 + push)
            information[j, j] += stiffness
            information[j - 1, j - 1] += stiffness
            information[j, j - 1] -= stiffness
    return loss, gradient, information


@inner
def _by_class(outcome: Ordinal, weights: Vector) -> tuple[Indices, Indices, Indices]:
    """A counting sort, which gives `below`, `rows` and `starts`."""
    places, below = np.zeros(outcome.size, np.intp), np.zeros(outcome.size + 1, np.intp)
    for i in range(len(weights)):
        places[int(outcome.y[i])] += weights[i] > 0
    starts = np.zeros(outcome.size + 1, np.intp)
    for c in range(outcome.size):
        below[c + 1], first = below[c] + (places[c] > 0), starts[below[c]]
        starts[below[c + 1]], places[c] = first + places[c], first
    count = starts[below[-1]]
    rows = np.zeros(count + 1, np.intp)
    for i in range(len(weights)):  # without a branch, which a resample would make unforeseeable
        c, counts = int(outcome.y[i]), weights[i] > 0
        rows[count + counts * (places[c] - count)] = i
        places[c] += counts
    return below, rows[:count], starts[: below[-1] + 1]


@inner
def _first_cuts(link: Vector, weights: Vector, starts: Indices) -> Vector:
    """Nearly right if the links are normal."""
    cuts, total, passed, variance = np.zeros(max(len(starts) - 2, 0)), sum_of(weights), 0.0, 0.0
    mean = dot(weights, link) / total
    for i in range(len(link)):
        variance += weights[i] * min((link[i] - mean) ** 2, 1e4) / total
    for j in range(len(cuts)):
        passed += sum_of(weights[starts[j] : starts[j + 1]])
        cuts[j] = mean + math.log(passed / sum_of(weights[starts[j + 1] :])) * math.sqrt(1 + 0.35 * variance)
    return cuts


@kernel
def _profile(outcome: Ordinal, all_weights: Vector, all_links: Vector) -> _Profile:
    below, rows, starts = _by_class(outcome, all_weights)
    link, weights, pulls = np.empty(len(rows)), np.empty(len(rows)), np.zeros((4, len(rows)))
    for place, i in enumerate(rows):
        link[place], weights[place] = all_links[i], all_weights[i]
    cuts = _first_cuts(link, weights, starts)
    step, factor = np.zeros(len(cuts)), np.zeros((len(cuts), len(cuts)))
    loss, gain, longest = np.inf, np.inf, LONGEST_STEP
    for _ in range(MOST_TRIES):
        trial = cuts.copy()
        add_scaled(trial, 1.0, step)
        found, gradient, information = _at_cuts(trial, link, weights, starts, pulls)
        if found <= loss or (gain < SURE * loss and found < np.inf):
            cuts, loss, factor, longest = trial, found, information, 2 * longest
            cholesky(factor)
            solve(factor, gradient, step)
            gain = dot(gradient, step) / 2
            if not gain > SETTLED * (loss + 1):
                break
        else:
            longest = math.sqrt(dot(step, step)) / 4
            if not longest > 1e-14:
                break
        shortening = min(1.0, longest / math.sqrt(dot(step, step)))
        for j in range(len(step)):
            step[j] *= shortening
    return _Profile(loss, cuts, factor, below, rows, starts, pulls)


@kernel
def best_cuts(outcome: Ordinal, weights: Vector, link: Vector) -> Vector:
    """The cut below each class but the first. An absent class gets no room."""
    found, cuts = _profile(outcome, weights, link), np.zeros(outcome.size - 1)
    for c in range(1, outcome.size):
        j = found.below[c] - 1
        cuts[c - 1] = -NEVER if j < 0 else NEVER if j >= len(found.cuts) else found.cuts[j]
    return cuts


def risks_of(link: Matrix, cuts: Vector) -> Matrix:
    """With a last axis of classes."""
    past = expit(link[..., None] - cuts)
    return -np.diff(past, prepend=1.0, append=0.0) + 0.0  # no -0


@inner
def _shared_with_cuts(found: _Profile, columns: Matrix) -> Matrix:
    """Minus the information between each column and each cut."""
    shared, ordered = np.zeros((len(columns), len(found.cuts))), np.empty(len(found.rows))
    for k in range(len(columns)):
        for place, i in enumerate(found.rows):
            ordered[place] = columns[k, i]
        for j in range(len(found.cuts)):
            for side in range(2):
                own = slice(found.starts[j + 1 - side], found.starts[j + 2 - side])
                shared[k, j] += dot(ordered[own], found.pulls[2 + side, own])
    return shared


@implements(likelihood.likelihood, Ordinal)
def _likelihood(
    outcome: Ordinal, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> _Profile:
    found = _profile(outcome, weights, link)
    for i in range(len(link)):
        residual[i] = curvature[i] = 0.0
    for place, i in enumerate(found.rows):
        residual[i] = found.pulls[0, place] + found.pulls[1, place]
        curvature[i] = found.pulls[2, place] + found.pulls[3, place]
    return found


@implements(likelihood.add_coupling, Ordinal)
def _coupling(
    outcome: Ordinal, weights: Vector, found: _Profile, columns: Matrix, information: Matrix
) -> None:
    """Take off what the cuts would absorb."""
    shared, follow = _shared_with_cuts(found, columns), np.zeros(len(found.cuts))
    for j in range(len(columns)):
        solve(found.factor, shared[j], follow)
        for k in range(j + 1):
            information[j, k] -= dot(follow, shared[k])


@implements(likelihood.held_out_loss, Ordinal)
def _held_out_loss(outcome: Ordinal, weights: Vector, held_out: Vector, link: Vector) -> float:
    cuts, loss = best_cuts(outcome, weights, link), 0.0
    for i in range(len(link)):
        if held_out[i] > 0:
            c = int(outcome.y[i])
            reached = 1 / (1 + math.exp(cuts[c - 1] - link[i])) if c else 1.0
            passed = 1 / (1 + math.exp(cuts[c] - link[i])) if c < len(cuts) else 0.0
            loss += held_out[i] * min(-math.log(max(reached - passed, 0.0)), WORST_MISS)
    return loss


@kernel
def _cuts_following(found: _Profile, columns: Matrix) -> Matrix:
    """How far each cut moves with each column's coefficient."""
    shared, follow = _shared_with_cuts(found, columns), np.zeros((len(columns), len(found.cuts)))
    for j in range(len(columns)):
        solve(found.factor, shared[j], follow[j])
    return follow


@likelihood.row_scores.register
def _row_scores(outcome: Ordinal, weights: Vector, link: Vector, columns: Matrix) -> Matrix:
    """With the cuts following. Every row has weight, and every class is present."""
    found, y = _profile(outcome, weights, link), outcome.y.astype(np.intp)
    from_below, from_above = found.pulls[:2, np.argsort(found.rows)]
    push = weights * np.pad(1 / np.expm1(np.diff(found.cuts)), 1)[y]
    follow = np.pad(_cuts_following(found, columns), ((0, 0), (1, 1)))
    through_cuts = follow[:, y] * (from_below + push) + follow[:, y + 1] * (from_above - push)
    return columns * (from_below + from_above) - through_cuts

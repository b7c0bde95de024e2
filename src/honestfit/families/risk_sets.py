"""The sums over risk sets that Cox's partial likelihood is made of.

Rows with the same stratum and time form a tie. Efron's rule gives a tie of d events d denominators, the k-th
without the share k / d of those events' own risk. No loop here runs over the rows of one tie, since a
processor cannot foresee where such short loops end.
"""

from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import inner
from honestfit.core.series import decay

NOBODY = -1e300  # the highest link in an empty risk set


class RiskSets(NamedTuple):
    """Risks are relative to the highest link at risk, so that even a separated fit cannot overflow."""

    loss: float
    risks: Vector  # each row's, weighted
    # By tie
    tops: Vector  # the highest link at risk
    carries: Vector  # what takes a sum from the scale of the tie before to this one's; 0 in a new stratum
    # By denominator
    ties: Indices
    shares: Vector
    inverses: Vector
    steps: Vector  # of the cumulative hazard: the inverse times the mean weight of the tie's events


@inner
def risk_sets(outcome: Any, weights: Vector, link: Vector) -> RiskSets:
    tie_of, y, count = outcome.ties, outcome.y, len(outcome.opens)
    tops, carries = _scales(outcome, weights, link)
    risks, loss = np.empty(len(link)), 0.0
    for i in range(len(link)):
        risks[i] = max(tops[tie_of[i]] - link[i], 0.0)
    for i in range(len(link)):
        loss += weights[i] * y[i] * risks[i]
        risks[i] = weights[i] * decay(risks[i])

    at_risk, dying, events, tied = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    for i in range(len(link)):
        tie, risk, weight, status, counted = tie_of[i], risks[i], weights[i], y[i], outcome.counted[i]
        at_risk[tie] += risk
        dying[tie] += risk * status
        events[tie] += weight * status
        tied[tie] += weight * counted
    _accumulate(at_risk, carries)

    ties, shares, portions = _denominators(tied)
    inverses, steps = np.empty(len(ties)), np.empty(len(ties))
    for k in range(len(ties)):
        weight = events[ties[k]] * portions[k]
        inverses[k] = 1 / (at_risk[ties[k]] - shares[k] * dying[ties[k]])
        steps[k] = weight * inverses[k]
        loss -= weight * np.log(inverses[k])
    return RiskSets(loss, risks, tops, carries, ties, shares, inverses, steps)


@inner
def _accumulate(sums: Vector, carries: Vector) -> None:
    """From each tie's own sum to that of its risk set."""
    total = 0.0
    for tie in range(len(sums)):
        total = sums[tie] = total * carries[tie] + sums[tie]


@inner
def _scales(outcome: Any, weights: Vector, link: Vector) -> tuple[Vector, Vector]:
    tie_of, opens = outcome.ties, outcome.opens
    tops, carries, top = np.empty(len(opens)), np.empty(len(opens)), NOBODY
    for tie in range(len(opens)):
        tops[tie] = NOBODY
    for i in range(len(link)):
        tops[tie_of[i]] = max(tops[tie_of[i]], link[i] + NOBODY * (weights[i] == 0))
    for tie in range(len(opens)):
        carries[tie] = 1.0
        if opens[tie] or tops[tie] > top:
            carries[tie], top = 0.0 if opens[tie] else np.exp(top - tops[tie]), tops[tie]
        tops[tie] = top
    return tops, carries


@inner
def _denominators(tied: Vector) -> tuple[Indices, Vector, Vector]:
    """Each one's tie, k / d and 1 / d, from the number of events in each tie."""
    starts = np.zeros(len(tied) + 1, np.intp)
    for tie in range(len(tied)):
        starts[tie + 1] = starts[tie] + int(tied[tie] + 0.5)
    count = starts[-1]
    ties, shares, portions = np.zeros(count + 1, np.intp), np.empty(count), np.empty(count)
    for tie in range(len(tied)):  # a tie without events is overwritten by the next
        ties[starts[tie]] = tie
    tie = 0
    for k in range(count):
        tie = ties[k] = max(tie, ties[k])
        portions[k] = 1 / (starts[tie + 1] - starts[tie])
        shares[k] = (k - starts[tie]) * portions[k]
    return ties[:count], shares, portions


@inner
def column_means(outcome: Any, sets: RiskSets, columns: Matrix) -> Matrix:
    """Each column's mean over the rows in each denominator."""
    tie_of, ties = outcome.ties, sets.ties
    means, sums = np.empty((len(columns), len(ties))), np.empty((2, len(sets.tops)))
    at_risk, dying = sums[0], sums[1]
    for j in range(len(columns)):
        column, mean = columns[j], means[j]
        for tie in range(len(at_risk)):
            at_risk[tie] = dying[tie] = 0.0
        for i in range(len(column)):
            own, value = tie_of[i], sets.risks[i] * column[i]
            at_risk[own] += value
            dying[own] += value * outcome.y[i]
        _accumulate(at_risk, sets.carries)
        for k in range(len(ties)):
            mean[k] = (at_risk[ties[k]] - sets.shares[k] * dying[ties[k]]) * sets.inverses[k]
    return means

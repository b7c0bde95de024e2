"""Whether a Cox model's effects change with time: Grambsch and Therneau's score tests, as R's cox.zph."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.families.cox import Survival

FLAT = 1e-9  # of a score's variance: less than this is left where an effect cannot be seen to change


class Score(NamedTuple):
    """For letting each column's coefficient drift with time, given the constant ones."""

    pull: Vector
    variance: Matrix

    def test(self, columns: Indices) -> tuple[float, int]:
        """Chi-squared and its degrees of freedom."""
        sizes, directions = np.linalg.eigh(self.variance[np.ix_(columns, columns)])
        seen = sizes > FLAT
        return float(((self.pull[columns] @ directions[:, seen]) ** 2 / sizes[seen]).sum()), int(seen.sum())


@dataclass(frozen=True, eq=False)
class RiskSets:
    """The rows in the outcome's order, and each event's risk set under Efron's rule."""

    outcome: Survival
    columns: Matrix  # by column and row
    risks: Vector  # of each row: its weight times its relative hazard
    rows: Indices  # of the events
    ties: Indices  # of the events
    shares: Vector  # of its tie's own risk that each event's risk set lacks
    weights: Vector  # of each event, as the mean of its tie
    at_risk: Vector
    means: Matrix  # of the columns in each event's risk set

    @classmethod
    def of(cls, outcome: Survival, columns: Matrix, link: Vector) -> RiskSets:
        order, sizes = outcome.order, np.diff(outcome.bounds)
        columns, link, sampling = columns[:, order], link[order], outcome.weights[order]
        risks = sampling * np.exp(np.clip(link - np.median(link), -300, 300))
        rows = np.flatnonzero(outcome.y[order] * sampling)
        ties = np.repeat(np.arange(len(sizes)), sizes)[rows]
        tied = np.bincount(ties)[ties]
        shares = (np.arange(len(rows)) - np.searchsorted(ties, ties)) / tied
        weighted = np.vstack([risks, risks * columns])
        sums = _running(weighted, outcome.bounds[:-1][outcome.opens])[:, outcome.bounds[ties + 1] - 1]
        sums -= shares * _tie_totals(weighted[:, rows], ties)
        weights = _tie_totals(sampling[rows], ties) / tied
        return cls(outcome, columns, risks, rows, ties, shares, weights, sums[0], sums[1:] / sums[0])

    @property
    def times(self) -> Vector:
        """Of the events."""
        return self.outcome.time[self.outcome.order[self.rows]]

    @property
    def residuals(self) -> Matrix:
        """Schoenfeld's: each event's columns, less what its risk set led one to expect."""
        tied = np.bincount(self.ties)[self.ties]
        return self.columns[:, self.rows] - _tie_totals(self.means, self.ties) / tied

    @property
    def sampling(self) -> Vector:
        """Each event's own weight."""
        return self.outcome.weights[self.outcome.order[self.rows]]

    def expected(self, emphasis: Vector | float) -> Matrix:
        """Each row's distance from the means of the risk sets that it is in, weighted by its hazard there."""
        outcome, steps = self.outcome, emphasis * self.weights / self.at_risk
        steps = np.vstack([steps, steps * self.means])
        rows, ends = self.columns.shape[1], outcome.bounds[1:]
        placed, firsts = np.zeros((len(steps), rows)), np.flatnonzero(np.diff(self.ties, prepend=-1))
        placed[:, ends[self.ties[firsts]] - 1] = np.add.reduceat(steps, firsts, axis=1)
        starts = rows - np.append(outcome.bounds[:-1][outcome.opens][1:], rows)[::-1]
        met = _running(placed[:, ::-1], starts)[:, ::-1]
        met[:, self.rows] -= _tie_totals(steps * self.shares, self.ties)
        return self.risks * (self.columns * met[0] - met[1:])

    def information(self, emphasis: Vector | float = 1) -> Matrix:
        return self.expected(emphasis) @ self.columns.T


def scores(sets: RiskSets, units: Indices | None) -> tuple[Score, Score]:
    """By the model's own variance, and by the one to test with: the sandwich's, if `units` are given.

    Pulls are in units of their own spread, so that FLAT means the same for every column.
    """
    clock = _kaplan_meier_time(sets.outcome, sets.times)
    clock = clock - clock.mean()
    constant, mixed, drifting = (sets.information(clock**power) for power in range(3))
    given = mixed @ np.linalg.pinv(constant, hermitian=True)
    observed = sets.residuals * sets.sampling
    unit = np.sqrt(np.maximum(drifting.diagonal(), 0) + FLAT * np.abs(constant.diagonal()) + 1e-300)
    pull, scale = (observed @ clock - given @ observed.sum(axis=1)) / unit, np.outer(unit, unit)
    own = Score(pull, (drifting - given @ mixed.T) / scale)
    if units is None:
        return own, own
    by_row = given @ sets.expected(1) - sets.expected(clock)
    by_row[:, sets.rows] += observed * clock - given @ observed
    by_unit = np.array([np.bincount(units[sets.outcome.order], row) for row in by_row])
    return own, Score(pull, by_unit @ by_unit.T / scale)


def _kaplan_meier_time(outcome: Survival, times: Vector) -> Vector:
    """The share who have had the event before each time: a clock that no late outlier stretches."""
    distinct, position = np.unique(outcome.time, return_inverse=True)
    events, leaving = np.bincount(position, outcome.y), np.bincount(position)
    surviving = np.cumprod(1 - events / leaving[::-1].cumsum()[::-1])
    return 1 - np.append(1, surviving)[np.searchsorted(distinct, times)]


def _running(values: Matrix, starts: Indices) -> Matrix:
    """Sums along the rows, which begin anew at each start."""
    return np.hstack([part.cumsum(axis=1) for part in np.split(values, starts[1:], axis=1)])


def _tie_totals(values: Matrix, ties: Indices) -> Matrix:
    """For each event, the total over the events in its tie."""
    is_first = np.diff(ties, prepend=-1) != 0
    return np.add.reduceat(values, np.flatnonzero(is_first), axis=-1)[..., is_first.cumsum() - 1]

"""Censored times, and Cox's partial likelihood with Efron's ties."""

from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector, cloglog, ratio, units_with
from honestfit.core.compiled import implements, kernel
from honestfit.core.linear_algebra import add_gram
from honestfit.families import likelihood
from honestfit.families.binary import Binary
from honestfit.families.risk_sets import RiskSets, column_means, risk_sets

NO_HAZARD = -30.0  # the log cumulative hazard of a stratum with no event yet


class Survival(NamedTuple):
    """Rows with the same stratum and time form a tie. Ties are kept by stratum, latest first."""

    y: Vector  # 1 for the event, 0 for censored
    time: Vector
    strata: Indices
    horizon: float  # NaN if there is none
    weights: Vector  # of sampling
    counted: Vector  # y over the weight, which turns a weighted count back into a number of events
    order: Indices  # the rows, tie by tie
    bounds: Indices  # where each tie starts in `order`, and where the last ends
    ties: Any  # each row's; unsigned, which kernels index by more quickly
    opens: Mask  # whether each tie is the first of its stratum
    uncensored: Vector  # each row's Kaplan-Meier chance of being followed up to its time, or to the horizon

    @classmethod
    def of(cls, status: Vector, time: Vector, strata: Indices, horizon: float, weights: Vector) -> Survival:
        order = np.lexsort((-time, strata))
        new_stratum = np.diff(strata[order], prepend=-1) != 0
        starts = np.flatnonzero(new_stratum | (np.diff(time[order], prepend=np.inf) != 0))
        followed = uncensored(status, time, weights, np.fmin(time, horizon))
        bounds, opens = np.append(starts, len(time)), new_stratum[starts]
        ties = np.empty(len(time), np.uintp)
        ties[order] = np.arange(len(starts)).repeat(np.diff(bounds))
        counted = status / weights
        return cls(status, time, strata, horizon, weights, counted, order, bounds, ties, opens, followed)

    @property
    def has_intercept(self) -> bool:
        return False

    @property
    def has_scale(self) -> bool:
        return False

    @property
    def classes(self) -> Vector:
        return self.y

    @property
    def events(self) -> int:
        return int(self.y.sum())

    @property
    def effective_size(self) -> int:
        return self.events

    @property
    def rivals(self) -> int:
        return 2 * len(self.y)

    def take(self, rows: Indices) -> Survival:
        return Survival.of(self.y[rows], self.time[rows], self.strata[rows], self.horizon, self.weights[rows])

    def moved(self, source: Indices) -> Survival:
        return Survival.of(self.y[source], self.time[source], self.strata, self.horizon, self.weights[source])

    def at(self, horizon: float) -> Survival:
        return Survival.of(self.y, self.time, self.strata, horizon, self.weights)

    def plain(self) -> tuple[Binary, Vector]:
        """Who had the event by the horizon. The weights stand in for those censored before it."""
        happened = self.y * (self.time <= self.horizon)
        known = np.maximum(happened, self.time >= self.horizon)
        return Binary(happened), np.nan_to_num(ratio(known, self.uncensored))

    def target(self, rows: Indices) -> Any:
        records = np.empty(len(rows), dtype=[("event", bool), ("time", float)])
        records["event"], records["time"] = self.y[rows], self.time[rows]
        return records

    def most_folds(self, units: Indices) -> int:
        """Only the events need spreading."""
        return min(units_with(units, self.y > 0), (int(units.max()) + 1) // 2)

    def rank_keys(self) -> tuple[Vector, Indices]:
        return self.time, self.strata

    def expected(self, link: Matrix) -> Matrix:
        return risk_of(link)

    def link(self, expected: Matrix) -> Matrix:
        return cloglog(expected)

    def deviance(self, loss: float, rows: float) -> float:
        return 2 * loss


def risk_of(log_hazard: Matrix) -> Matrix:
    """The risk by a time, from the log cumulative hazard there."""
    return -np.expm1(-np.exp(np.minimum(log_hazard, 50)))


def uncensored(status: Vector, time: Vector, weights: Vector, until: Vector) -> Vector:
    """The chance of no censoring before each time in `until`. Events come before censorings at one time."""
    times, position = np.unique(time, return_inverse=True)
    censored, leaving = np.bincount(position, weights * (1 - status)), np.bincount(position, weights)
    later = np.append(np.cumsum(leaving[:0:-1])[::-1], 0)
    curve = np.cumprod(1 - np.nan_to_num(ratio(censored, later + censored)))
    return np.append(1.0, curve)[np.searchsorted(times, until)]


@implements(likelihood.likelihood, Survival)
def _likelihood(
    outcome: Survival, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> RiskSets:
    sets, tie_of, y = risk_sets(outcome, weights, link), outcome.ties, outcome.y
    hazards, spared = (
        np.zeros(len(sets.tops)),
        np.zeros(len(sets.tops)),
    )  # an event is spared part of its tie's
    for k, tie in enumerate(sets.ties):
        hazards[tie] += sets.steps[k]
        spared[tie] += sets.steps[k] * sets.shares[k]
    earlier = 0.0
    for tie in range(len(hazards) - 1, -1, -1):
        hazards[tie] += earlier
        earlier = hazards[tie] * sets.carries[tie]
    for i in range(len(link)):
        curvature[i] = sets.risks[i] * (hazards[tie_of[i]] - y[i] * spared[tie_of[i]])
        residual[i] = weights[i] * y[i] - curvature[i]
    return sets


@implements(likelihood.add_coupling, Survival)
def _coupling(
    outcome: Survival, weights: Vector, found: RiskSets, columns: Matrix, information: Matrix
) -> None:
    """Take off the outer products of the risk sets' means."""
    factors = np.empty(len(found.steps))
    for k in range(len(factors)):
        factors[k] = -found.steps[k] / found.inverses[k]
    add_gram(information, column_means(outcome, found, columns), factors)


@implements(likelihood.held_out_loss, Survival)
def _held_out_loss(outcome: Survival, weights: Vector, held_out: Vector, link: Vector) -> float:
    """What the fold adds to the training rows' loss: on its own it has too few risk sets."""
    both = np.zeros(len(link))
    for i in range(len(link)):
        both[i] = weights[i] + held_out[i]
    return risk_sets(outcome, both, link).loss - risk_sets(outcome, weights, link).loss


@kernel
def log_hazards(outcome: Survival, weights: Vector, link: Vector, times: Vector, strata: int) -> Matrix:
    """The log cumulative hazard where the link is 0, by time (rising) and stratum, with Efron's ties."""
    sets, hazards = risk_sets(outcome, weights, link), np.zeros((len(times), strata))
    steps = np.zeros(len(sets.tops))
    for k, tie in enumerate(sets.ties):
        steps[tie] += sets.steps[k]
    total, reached = -np.inf, 0
    for tie in range(len(sets.tops) - 1, -1, -1):
        row = outcome.order[outcome.bounds[tie]]
        stratum = outcome.strata[row]
        while reached < len(times) and times[reached] < outcome.time[row]:
            hazards[reached, stratum] = NO_HAZARD if total == -np.inf else total
            reached += 1
        if steps[tie] > 0 and reached < len(times):
            total = np.logaddexp(total, np.log(steps[tie]) - sets.tops[tie])
        if outcome.opens[tie]:
            for later in range(reached, len(times)):
                hazards[later, stratum] = NO_HAZARD if total == -np.inf else total
            total, reached = -np.inf, 0
    return hazards


@likelihood.row_scores.register
def _row_scores(outcome: Survival, weights: Vector, link: Vector, columns: Matrix) -> Matrix:
    """A row pulls by how it differs from the mean of each risk set that it is in. Ties are Breslow's here."""
    scores = np.zeros_like(columns)
    for rows in np.split(outcome.order, outcome.bounds[:-1][outcome.opens][1:]):  # a stratum, latest first
        x, time, events = columns[:, rows], -outcome.time[rows], (weights * outcome.y)[rows]
        risks = weights[rows] * np.exp(np.maximum(link[rows] - link[rows].max(), -600))
        first, last = np.searchsorted(time, time), np.searchsorted(time, time, side="right") - 1
        at_risk = risks.cumsum()[last]
        means, steps = (x * risks).cumsum(axis=1)[:, last] / at_risk, events / at_risk
        hazard, drift = (
            np.cumsum(v[..., ::-1], axis=-1)[..., ::-1][..., first] for v in (steps, steps * means)
        )
        scores[:, rows] = events * (x - means) - risks * (x * hazard - drift)
    return scores

"""Censored times, and Cox's partial likelihood with Efron's ties."""

from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector, ratio, units_with
from honestfit.core.compiled import implements, inner, kernel
from honestfit.core.linear_algebra import add_gram, dot
from honestfit.families import likelihood
from honestfit.families.binary import Binary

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
    opens: Mask  # whether each tie is the first of its stratum
    uncensored: Vector  # each row's Kaplan-Meier chance of being followed up to its time, or to the horizon

    @classmethod
    def of(cls, status: Vector, time: Vector, strata: Indices, horizon: float, weights: Vector) -> "Survival":
        order = np.lexsort((-time, strata))
        new_stratum = np.diff(strata[order], prepend=-1) != 0
        starts = np.flatnonzero(new_stratum | (np.diff(time[order], prepend=np.inf) != 0))
        followed = uncensored(status, time, weights, np.fmin(time, horizon))
        bounds, opens = np.append(starts, len(time)), new_stratum[starts]
        return cls(status, time, strata, horizon, weights, status / weights, order, bounds, opens, followed)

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

    def take(self, rows: Indices) -> "Survival":
        return Survival.of(self.y[rows], self.time[rows], self.strata[rows], self.horizon, self.weights[rows])

    def moved(self, source: Indices) -> "Survival":
        return Survival.of(self.y[source], self.time[source], self.strata, self.horizon, self.weights[source])

    def at(self, horizon: float) -> "Survival":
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
        return log_hazard_of(expected)

    def deviance(self, loss: float, rows: float) -> float:
        return 2 * loss


def risk_of(log_hazard: Matrix) -> Matrix:
    """The risk by a time, from the log cumulative hazard there."""
    return -np.expm1(-np.exp(np.minimum(log_hazard, 50)))


def log_hazard_of(risk: Matrix) -> Matrix:
    return np.log(-np.log1p(-np.clip(risk, 1e-8, 1 - 1e-8)))


def uncensored(status: Vector, time: Vector, weights: Vector, until: Vector) -> Vector:
    """The chance of no censoring before each time in `until`. Events come before censorings at one time."""
    times, position = np.unique(time, return_inverse=True)
    censored, leaving = np.bincount(position, weights * (1 - status)), np.bincount(position, weights)
    later = np.append(np.cumsum(leaving[:0:-1])[::-1], 0)
    curve = np.cumprod(1 - np.nan_to_num(ratio(censored, later + censored)))
    return np.append(1.0, curve)[np.searchsorted(times, until)]


# The columns of the table that _risk_sets makes, one row to a tie. Efron's rule gives a tie of d events
# d denominators, the k-th without the share f = k / d of the events' own risk. Each has their mean weight.
TOP, CARRY, EVENTS, AT_RISK, INVERSE, F_INVERSE, SQUARE, F_SQUARE, FF_SQUARE = range(9)


@inner
def _risk_sets(outcome: Survival, weights: Vector, link: Vector, risks: Vector) -> tuple[float, Matrix]:
    """The loss and the sums at each tie. Fills in each row's weighted relative risk.

    Risks are relative to the highest link at risk (TOP), so that even a separated fit cannot overflow.
    CARRY takes a sum from the scale of the tie before to this one's.
    """
    order, bounds, y = outcome.order, outcome.bounds, outcome.y
    sums = np.zeros((len(bounds) - 1, 9))
    loss = at_risk = 0.0
    top, product = -1e300, 1.0
    for tie in range(len(sums)):
        before = top = -1e300 if outcome.opens[tie] else top
        for k in range(bounds[tie], bounds[tie + 1]):
            top = max(top, link[order[k]] - 1e300 * (weights[order[k]] == 0))
        carry = 0.0 if outcome.opens[tie] else 1.0 if top == before else np.exp(before - top)
        at_risk *= carry
        events = tied = dying = 0.0
        for k in range(bounds[tie], bounds[tie + 1]):
            i = order[k]
            risks[i] = weights[i] * np.exp(min(link[i] - top, 0.0))
            at_risk += risks[i]
            events += weights[i] * y[i]
            tied += weights[i] * outcome.counted[i]
            dying += risks[i] * y[i]
            loss += weights[i] * y[i] * (top - link[i])
        sums[tie, TOP], sums[tie, CARRY], sums[tie, EVENTS], sums[tie, AT_RISK] = top, carry, events, at_risk
        count = int(tied + 0.5)
        for k in range(count):
            share, weight = k / count, events / count
            inverse = 1 / (at_risk - share * dying)
            if weight == 1:
                product *= inverse  # one logarithm serves many events
            else:
                loss -= weight * np.log(inverse)
            if not 1e-200 < product < 1e200:
                loss, product = loss - np.log(product), 1.0
            sums[tie, INVERSE] += weight * inverse
            sums[tie, F_INVERSE] += weight * share * inverse
            sums[tie, SQUARE] += weight * inverse * inverse
            sums[tie, F_SQUARE] += weight * share * inverse * inverse
            sums[tie, FF_SQUARE] += weight * share * share * inverse * inverse
    return loss - np.log(product), sums


@implements(likelihood.likelihood, Survival)
def _likelihood(
    outcome: Survival, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> float:
    loss, sums = _risk_sets(outcome, weights, link, curvature)
    hazard = 0.0
    for tie in range(len(sums) - 1, -1, -1):
        hazard += sums[tie, INVERSE]
        for k in range(outcome.bounds[tie], outcome.bounds[tie + 1]):
            i = outcome.order[k]
            curvature[i] *= hazard - outcome.y[i] * sums[tie, F_INVERSE]
            residual[i] = weights[i] * outcome.y[i] - curvature[i]
        hazard *= sums[tie, CARRY]
    return loss


@implements(likelihood.add_coupling, Survival)
def _coupling(outcome: Survival, weights: Vector, link: Vector, columns: Matrix, information: Matrix) -> None:
    """Take off the outer products of the risk sets' means, which two vectors to a tie span."""
    risks = np.zeros(len(link))
    _, sums = _risk_sets(outcome, weights, link, risks)
    most = 2 * min(len(sums), int(dot(outcome.y, outcome.y)))
    vectors, factors = np.zeros((len(columns), most)), np.zeros(most)
    at_risk, dying = np.zeros(len(columns)), np.zeros(len(columns))
    slot = 0
    for tie in range(len(sums)):
        for j in range(len(columns)):
            at_risk[j] *= sums[tie, CARRY]
            dying[j] = 0.0
        for k in range(outcome.bounds[tie], outcome.bounds[tie + 1]):
            i = outcome.order[k]
            for j in range(len(columns)):
                at_risk[j] += risks[i] * columns[j, i]
                dying[j] += risks[i] * outcome.y[i] * columns[j, i]
        if sums[tie, EVENTS] > 0:
            share = sums[tie, F_SQUARE] / sums[tie, SQUARE]
            factors[slot] = -sums[tie, SQUARE]
            factors[slot + 1] = share * sums[tie, F_SQUARE] - sums[tie, FF_SQUARE]
            for j in range(len(columns)):
                vectors[j, slot], vectors[j, slot + 1] = at_risk[j] - share * dying[j], dying[j]
            slot += 2
    add_gram(information, vectors, factors[:slot])


@implements(likelihood.held_out_loss, Survival)
def _held_out_loss(outcome: Survival, weights: Vector, held_out: Vector, link: Vector) -> float:
    """What the fold adds to the training rows' loss: on its own it has too few risk sets."""
    both, risks = np.zeros(len(link)), np.zeros(len(link))
    for i in range(len(link)):
        both[i] = weights[i] + held_out[i]
    return _risk_sets(outcome, both, link, risks)[0] - _risk_sets(outcome, weights, link, risks)[0]


@kernel
def log_hazards(
    outcome: Survival, weights: Vector, link: Vector, times: Vector, strata: int, efron: bool
) -> Matrix:
    """The log cumulative hazard where the link is 0, by time (rising) and stratum: Breslow's, or Efron's."""
    _, sums = _risk_sets(outcome, weights, link, np.zeros(len(link)))
    hazards = np.zeros((len(times), strata))
    total, reached = -np.inf, 0
    for tie in range(len(sums) - 1, -1, -1):
        row = outcome.order[outcome.bounds[tie]]
        stratum = outcome.strata[row]
        while reached < len(times) and times[reached] < outcome.time[row]:
            hazards[reached, stratum] = NO_HAZARD if total == -np.inf else total
            reached += 1
        if sums[tie, EVENTS] > 0 and reached < len(times):
            step = sums[tie, INVERSE] if efron else sums[tie, EVENTS] / sums[tie, AT_RISK]
            total = np.logaddexp(total, np.log(step) - sums[tie, TOP])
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

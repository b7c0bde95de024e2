"""Time to an event, and Cox's partial likelihood with Efron's ties."""

from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector, ratio
from honestfit.core.compiled import implements, inner, kernel
from honestfit.core.linear_algebra import add_gram, dot
from honestfit.families import family

NO_HAZARD = -30.0  # the log cumulative hazard of a stratum with no event by the horizon


class Survival(NamedTuple):
    """Rows with the same stratum and time form a tie. Ties are kept by stratum, latest first."""

    y: Vector  # 1 for the event, 0 for censored
    time: Vector
    strata: Indices
    horizon: float  # NaN if there is none
    order: Indices  # the rows, tie by tie
    bounds: Indices  # where each tie starts in `order`, and where the last ends
    opens: Mask  # whether each tie is the first of its stratum
    uncensored: Vector  # each row's Kaplan-Meier chance of being uncensored at its time, or the horizon

    @classmethod
    def of(cls, status: Vector, time: Vector, strata: Indices, horizon: float) -> "Survival":
        order = np.lexsort((-time, strata))
        new_stratum = np.diff(strata[order], prepend=-1) != 0
        starts = np.flatnonzero(new_stratum | (np.diff(time[order], prepend=np.inf) != 0))
        uncensored = _uncensored(status, time, np.fmin(time, horizon))
        bounds = np.append(starts, len(time))
        return cls(status, time, strata, horizon, order, bounds, new_stratum[starts], uncensored)

    @property
    def classes(self) -> Vector:
        """What folds are stratified by."""
        return self.y

    def take(self, rows: Indices) -> "Survival":
        return Survival.of(self.y[rows], self.time[rows], self.strata[rows], self.horizon)

    def expected(self, link: Matrix) -> Matrix:
        """The risk by the horizon, from a link that is the log cumulative hazard there."""
        return -np.expm1(-np.exp(np.minimum(link, 50)))

    def deviance(self, loss: float, rows: float) -> float:
        return 2 * loss

    def at_horizon(self) -> tuple[Vector, Vector]:
        """Who had the event by the horizon, and the weights that stand in for those censored before."""
        happened = self.y * (self.time <= self.horizon)
        known = happened + (self.time > self.horizon)
        return happened, np.nan_to_num(ratio(known, self.uncensored))

    def baselines(self, weights: Vector, link: Vector) -> Vector:
        """For each stratum, what turns the link into the log cumulative hazard at the horizon (Breslow)."""
        present, centre = np.bincount(self.strata, weights), np.average(link, weights=weights)
        if np.isnan(self.horizon):
            return np.full(len(present), -centre)
        baselines = _log_hazards(self, weights, link - centre, len(present)) - centre
        return np.where(present > 0, baselines, baselines[present.argmax()])


def _uncensored(status: Vector, time: Vector, until: Vector) -> Vector:
    """Events come before censorings at the same time, as in scikit-survival."""
    times, position = np.unique(time, return_inverse=True)
    censored = np.bincount(position, 1 - status)
    later = len(time) - np.cumsum(np.bincount(position))
    curve = np.cumprod(1 - censored / np.maximum(later + censored, 1))
    return np.append(1.0, curve)[np.searchsorted(times, until, side="right")]


# The columns of the table that _risk_sets makes, one row to a tie. Efron's rule gives a tie of d events
# d denominators, the k-th without the share f = k / d of the events' own risk.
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
        events = dying = 0.0
        for k in range(bounds[tie], bounds[tie + 1]):
            i = order[k]
            risks[i] = weights[i] * np.exp(min(link[i] - top, 0.0))
            at_risk += risks[i]
            events += weights[i] * y[i]
            dying += risks[i] * y[i]
            loss += weights[i] * y[i] * (top - link[i])
        sums[tie, TOP], sums[tie, CARRY], sums[tie, EVENTS], sums[tie, AT_RISK] = top, carry, events, at_risk
        for k in range(int(events)):
            share = k / events
            inverse = 1 / (at_risk - share * dying)
            product *= inverse  # one logarithm serves many events
            if not 1e-200 < product < 1e200:
                loss, product = loss - np.log(product), 1.0
            sums[tie, INVERSE] += inverse
            sums[tie, F_INVERSE] += share * inverse
            sums[tie, SQUARE] += inverse * inverse
            sums[tie, F_SQUARE] += share * inverse * inverse
            sums[tie, FF_SQUARE] += share * share * inverse * inverse
    return loss - np.log(product), sums


@implements(family.likelihood, Survival)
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


@implements(family.add_coupling, Survival)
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


@implements(family.held_out_loss, Survival)
def _held_out_loss(outcome: Survival, weights: Vector, held_out: Vector, link: Vector) -> float:
    """What the fold adds to the training rows' loss: on its own it has too few risk sets."""
    both, risks = np.zeros(len(link)), np.zeros(len(link))
    for i in range(len(link)):
        both[i] = weights[i] + held_out[i]
    return _risk_sets(outcome, both, link, risks)[0] - _risk_sets(outcome, weights, link, risks)[0]


@kernel
def _log_hazards(outcome: Survival, weights: Vector, link: Vector, strata: int) -> Vector:
    _, sums = _risk_sets(outcome, weights, link, np.zeros(len(link)))
    hazards = np.zeros(strata)
    none_yet = True
    for tie in range(len(sums)):
        row = outcome.order[outcome.bounds[tie]]
        stratum = outcome.strata[row]
        if outcome.opens[tie]:
            hazards[stratum], none_yet = NO_HAZARD, True
        if sums[tie, EVENTS] > 0 and outcome.time[row] <= outcome.horizon:
            step = np.log(sums[tie, EVENTS] / sums[tie, AT_RISK]) - sums[tie, TOP]
            hazards[stratum], none_yet = step if none_yet else np.logaddexp(hazards[stratum], step), False
    return hazards

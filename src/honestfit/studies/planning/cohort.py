"""An endless cohort with constant hazards, whose follow-up ends evenly over the time from 0 to 1."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.studies.planning.numerics import given_score, normal_grid, root

SCORES, SHARES = normal_grid(161)


def intercept_for(signal: float, event_share: float) -> float:
    def share(intercept: float) -> float:
        hazards = np.exp(intercept + signal * SCORES)
        return float(SHARES @ (1 + np.expm1(-hazards) / hazards))

    return root(share, event_share, -100, 100)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Its matrices hold shares of all cases, by score and by step of time."""

    times: Vector  # the steps' bounds
    event_free: Matrix  # at those, if nobody were censored

    @classmethod
    def of(cls, intercept: float, signal: float, correlation: float = 1) -> Self:
        """As ranked by a score with this correlation to the true one."""
        earliest = math.exp(-max(intercept + 4 * signal, 0) - 4)
        times = np.union1d(np.geomspace(earliest, 1, 100), np.linspace(0, 1, 51))

        def survival(scores: Vector) -> Matrix:
            return np.exp(-np.outer(np.exp(intercept + signal * scores), times))

        return cls(times, SHARES[:, None] * given_score(survival, SCORES, correlation))

    @cached_property
    def followed(self) -> Vector:
        return 1 - (self.times[:-1] + self.times[1:]) / 2

    @cached_property
    def events(self) -> Matrix:
        return -np.diff(self.event_free) * self.followed

    @cached_property
    def at_risk(self) -> Matrix:
        return (self.event_free[:, :-1] + self.event_free[:, 1:]) / 2 * self.followed

    @property
    def mean_follow_up(self) -> float:
        return float(self.at_risk.sum(axis=0) @ np.diff(self.times))

    def _risk_set_mean(self, values: Vector, slope: float) -> Vector:
        hazards = np.exp(slope * SCORES)
        return (values * hazards) @ self.at_risk / (hazards @ self.at_risk)

    def slope(self) -> float:
        """Where the partial likelihood is level."""
        by_time, observed = self.events.sum(axis=0), float(SCORES @ self.events.sum(axis=1))
        return root(lambda slope: float(by_time @ self._risk_set_mean(SCORES, slope)), observed, 0, 20)

    def information(self, slope: float) -> float:
        variances = self._risk_set_mean(SCORES**2, slope) - self._risk_set_mean(SCORES, slope) ** 2
        return float(self.events.sum(axis=0) @ variances)

    def r2(self, slope: float) -> float:
        """Cox and Snell's, from the gain in the log partial likelihood for each case."""
        mean_hazards = np.exp(slope * SCORES) @ self.at_risk / self.at_risk.sum(axis=0)
        gain = slope * SCORES @ self.events.sum(axis=1) - self.events.sum(axis=0) @ np.log(mean_hazards)
        return -math.expm1(-2 * gain)

    @cached_property
    def _pairs(self) -> float:
        return float(self.events.sum(axis=0) @ self.at_risk.sum(axis=0))

    @cached_property
    def concordance(self) -> float:
        return float((self.events * _below(self.at_risk)).sum() / self._pairs)

    def concordance_deviation(self) -> float:
        """From each case's influence, as the earlier of a pair and as the later."""
        c = self.concordance
        as_earlier = _below(self.at_risk) - c * self.at_risk.sum(axis=0)
        outlasted = (1 - c) * self.events.sum(axis=0) - _below(self.events)
        as_later = outlasted.cumsum(axis=1) - outlasted / 2
        censored = self.at_risk / self.followed * np.diff(self.times)
        variance = (self.events * (as_earlier + as_later) ** 2 + censored * as_later**2).sum()
        return math.sqrt(variance) / self._pairs

    def risk_deviation(self, time: float) -> float:
        """Of Kaplan and Meier's risk, by Greenwood's formula, as a share of that risk."""
        greenwood = np.append(0, (self.events.sum(axis=0) / self.at_risk.sum(axis=0) ** 2).cumsum())
        survival = np.interp(time, self.times, self.event_free.sum(axis=0))
        return survival * math.sqrt(np.interp(time, self.times, greenwood)) / (1 - survival)


def _below(shares: Matrix) -> Matrix:
    """Those with a lower score, and half of those with the same."""
    return shares.cumsum(axis=0) - shares / 2

"""Planning for the time to an event (Riley and others 2019)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError
from honestfit.families.cox import Survival
from honestfit.studies.planning.cohort import Cohort, intercept_for
from honestfit.studies.planning.numerics import Z, root, rounded_up
from honestfit.studies.planning.setting import RISK_MARGIN, EventSetting, Precision

MOST_EVENTS = 0.999  # the cohort cannot do without censoring altogether
FARTHEST = 10  # a horizon, in mean follow-ups
LATEST = 0.9  # an outside validation's horizon, as a share of the longest follow-up


@dataclass(frozen=True, eq=False)
class SurvivalSetting(EventSetting):
    rate: float
    follow_up: float
    horizon: float  # NaN for a finished study that has none
    log_hazard_ratio: float  # of a standard deviation of the true score

    name, metric, label, strongest = "survival", "c_index", "Harrell's C", 0.95
    described_by = ("rate", "follow_up", "horizon")

    @classmethod
    def of(cls, given: dict[str, float]) -> Self:
        rate, follow_up, horizon = (given[name] for name in cls.described_by)
        share = rate * follow_up
        if round(share, 9) > 1:
            raise InputError(
                f"rate={rate:g} and follow_up={follow_up:g} make {share:.3g} events a person, and nobody has "
                "more than one. Give the events in one unit of one person's time, and follow-up in that unit."
            )
        if horizon > FARTHEST * follow_up:
            raise InputError(f"horizon={horizon:g} is far beyond follow_up={follow_up:g}. Check their units.")

        def cohort(signal: float) -> Cohort:
            return Cohort.of(intercept_for(signal, min(share, MOST_EVENTS)), signal)

        if "r2" in given:
            cls.check_r2(r2 := given["r2"], largest_r2(share), share)
            signal = root(lambda signal: cohort(signal).r2(signal), r2, 0, 12)
            lead = cohort(signal).concordance
        else:
            lead = given["c_index"]
            signal = root(lambda signal: cohort(signal).concordance, lead, 0, 12)
            r2 = cohort(signal).r2(signal)
        if lead > cls.strongest or r2 >= largest_r2(share):
            raise cls.too_strong(given)
        return cls(r2, lead, rate, follow_up, horizon, signal)

    @classmethod
    def observed(cls, outcome: Any) -> dict[str, float]:
        time = float(outcome.time.sum())
        return {"rate": outcome.events / time, "follow_up": time / len(outcome.y), "horizon": outcome.horizon}

    @property
    def event_share(self) -> float:
        return self.rate * self.follow_up

    @property
    def signal(self) -> float:
        return self.log_hazard_ratio

    @cached_property
    def intercept(self) -> float:
        return intercept_for(self.signal, min(self.event_share, MOST_EVENTS))

    def criteria(self, parameters: int) -> dict[str, int]:
        found = self.against_overfitting(parameters, largest_r2(self.event_share))
        if math.isnan(self.horizon):
            return found
        return found | {"risk_by_horizon": max(*found.values(), self._rows_for_risk())}

    def _rows_for_risk(self) -> int:
        """So that neither limit of the rate moves the risk by more than the margin."""
        hazard = self.rate * self.horizon
        survival = math.exp(-hazard)
        room = math.log(survival + RISK_MARGIN) + hazard  # the lower limit is the farther, in risk
        if survival + RISK_MARGIN > 1:  # but no risk is below 0
            room = -math.log(survival - RISK_MARGIN) - hazard
        return rounded_up((Z * hazard / room) ** 2 / self.event_share)

    def precisions(self) -> dict[str, Precision]:
        cohort = Cohort.of(self.intercept, self.signal)
        longest = self.follow_up / cohort.mean_follow_up
        if self.horizon > LATEST * longest:
            raise InputError(
                f"Too few would be followed to horizon={self.horizon:g}: with follow_up={self.follow_up:g} "
                f"and even recruitment, the longest is about {longest:.3g}. Use an earlier horizon.",
                option="horizon",
            )
        information = cohort.information(self.signal)
        return {
            "oe_ratio": Precision(cohort.risk_deviation(self.horizon / longest), 0.2),
            "calibration_slope": Precision(1 / (self.signal * math.sqrt(information)), 0.2),
            "c_index": Precision(cohort.concordance_deviation(), 0.1),
        }

    def draw(self, link: Vector, rng: np.random.Generator) -> Survival:
        rows = len(link)
        due, lost = rng.exponential(np.exp(-link)), rng.random(rows)
        status = (due < lost).astype(float)
        return Survival.of(status, np.minimum(due, lost), np.zeros(rows, np.intp), math.nan, np.ones(rows))

    def performance(self, correlation: float) -> tuple[float, float]:
        cohort = Cohort.of(self.intercept, self.signal, correlation)
        return cohort.slope(), cohort.concordance


def largest_r2(share: float) -> float:
    return -math.expm1(2 * (share * math.log(share) - share))

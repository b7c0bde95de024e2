"""Planning for an event that does or does not happen (Riley and others 2019 and 2021)."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from honestfit.core.arrays import Vector, expit
from honestfit.core.predictions import Predictions
from honestfit.families.binary import Binary
from honestfit.metrics.base import Scored
from honestfit.metrics.discrimination import auc
from honestfit.metrics.recalibration import recalibrate
from honestfit.studies.planning.numerics import Z, given_score, normal_grid, root, rounded_up
from honestfit.studies.planning.setting import RISK_MARGIN, EventSetting, Precision

SCORES, SHARES = normal_grid(801)


@dataclass(frozen=True, eq=False)
class BinarySetting(EventSetting):
    event_rate: float

    name, metric, label, described_by, strongest = "binary", "auc", "AUC", ("event_rate",), 0.99

    @classmethod
    def of(cls, given: dict[str, float]) -> Self:
        rate = given["event_rate"]
        if "r2" in given:
            cls.check_r2(r2 := given["r2"], largest_r2(rate), rate)
            lead = root(lambda value: r2_of_auc(value, rate), r2, 0.5, 1)
        else:
            r2, lead = r2_of_auc(given["auc"], rate), given["auc"]
        if lead > cls.strongest:
            raise cls.too_strong(given)
        return cls(r2, lead, rate)

    @classmethod
    def observed(cls, outcome: Any) -> dict[str, float]:
        return {"event_rate": float(outcome.y.mean())}

    @property
    def event_share(self) -> float:
        return self.event_rate

    @cached_property
    def signal(self) -> float:
        def auc_with(signal: float) -> float:
            return auc(_population(expit(self._intercept_for(signal) + signal * SCORES))).item()

        return root(auc_with, self.lead, 0, 20)

    @cached_property
    def intercept(self) -> float:
        return self._intercept_for(self.signal)

    def _intercept_for(self, signal: float) -> float:
        return root(lambda level: float(SHARES @ expit(level + signal * SCORES)), self.event_rate, -150, 150)

    def _risks(self, scores: Vector) -> Vector:
        return expit(self.intercept + self.signal * scores)

    def criteria(self, parameters: int) -> dict[str, int]:
        rate = self.event_rate
        overall = rounded_up((Z / RISK_MARGIN) ** 2 * rate * (1 - rate))
        return self.against_overfitting(parameters, largest_r2(rate)) | {"overall_risk": overall}

    def precisions(self) -> dict[str, Precision]:
        rate, c, risks = self.event_rate, self.lead, self._risks(SCORES)
        curvature = SHARES * risks * (1 - risks)
        information = curvature @ (self.signal * (SCORES - np.average(SCORES, weights=curvature))) ** 2
        newcombe = c * (1 - c) * ((1 - c) / (2 - c) + c / (1 + c)) / (2 * rate * (1 - rate))
        return {
            "oe_ratio": Precision(math.sqrt((1 - rate) / rate), 0.2),
            "calibration_slope": Precision(1 / math.sqrt(information), 0.2),
            "auc": Precision(math.sqrt(newcombe), 0.1),
        }

    def draw(self, link: Vector, rng: np.random.Generator) -> Binary:
        return Binary((rng.random(len(link)) < expit(link)).astype(float))

    def performance(self, correlation: float) -> tuple[float, float]:
        everyone = _population(given_score(self._risks, SCORES, correlation))
        return recalibrate(everyone).slope.item(), auc(everyone).item()


def largest_r2(rate: float) -> float:
    return -math.expm1(-2 * _entropy(math.log(rate / (1 - rate))))


def r2_of_auc(area: float, rate: float) -> float:
    """Cox and Snell's R2, if the two classes' scores are normal with one variance."""
    gap, prior = math.sqrt(2) * NormalDist().inv_cdf(area), math.log(rate / (1 - rate))
    others, events = (SHARES @ _entropy(prior + gap * (SCORES + side * gap / 2)) for side in (-1, 1))
    return -math.expm1(-2 * (_entropy(prior) - rate * events - (1 - rate) * others))


def _entropy(log_odds: Any) -> Any:
    return expit(log_odds) * np.logaddexp(0, -log_odds) + expit(-log_odds) * np.logaddexp(0, log_odds)


def _population(risks: Vector) -> Scored:
    """Each score once with the event and once without, weighted as among a billion cases."""
    scores, weights = np.tile(SCORES, 2)[None], 1e9 * np.append(SHARES * risks, SHARES * (1 - risks))
    return Scored(Binary(np.repeat([1.0, 0.0], len(SCORES))), Predictions(scores, scores), weights[None])

"""Planning for a measurement (Riley and others 2019; Archer and others 2021)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.quantiles import student
from honestfit.families.continuous import Continuous
from honestfit.studies.planning.numerics import rounded_up
from honestfit.studies.planning.setting import OPTIMISM, SLOPE, Precision, Setting

MARGIN = 0.1  # of the mean, as a share of it
RESIDUAL_DEGREES = 234  # of freedom, which put the residual standard deviation within 10%


@dataclass(frozen=True, eq=False)
class ContinuousSetting(Setting):
    """Its simulated outcome is standardised, which changes neither a slope nor R2."""

    mean: float  # if 0, no share of it is a margin, and its criterion is left out
    sd: float

    name, metric, label, described_by = "continuous", "r2", "R2", ("mean", "sd")
    fewest_to_validate: ClassVar[Mapping[str, int]] = {"residual_sd": RESIDUAL_DEGREES + 1}

    @classmethod
    def of(cls, given: dict[str, float]) -> Self:
        return cls(given["r2"], given["r2"], given["mean"], given["sd"])

    @classmethod
    def observed(cls, outcome: Any) -> dict[str, float]:
        """Only its author knows whether the scale's zero means anything, so the mean is taken off."""
        return {"mean": 0.0, "sd": float(outcome.y.std(ddof=1))}

    @property
    def signal(self) -> float:
        return math.sqrt(self.r2)

    @property
    def intercept(self) -> float:
        return 0.0

    def criteria(self, parameters: int) -> dict[str, int]:
        found = {
            "shrinkage": self._rows_for_shrinkage(parameters),
            "optimism": rounded_up(1 + parameters * (1 - self.r2) / OPTIMISM),
            "residual_sd": RESIDUAL_DEGREES + parameters,
        }
        if self.mean:
            found["mean"] = self._rows_for_mean(parameters, max(found.values()))
        return found

    def _rows_for_shrinkage(self, parameters: int) -> int:
        """Approached from above, since a model that all but fills its rows also meets the inequality."""
        fewest, rows, before = parameters + 2, 1e18, math.inf
        while before - rows > 1e-9:
            apparent = (self.r2 * (rows - parameters - 1) + parameters) / (rows - 1)
            before, rows = rows, max(fewest, (parameters - 2) / ((SLOPE - 1) * math.log1p(-apparent)))
        return rounded_up(rows)

    def _rows_for_mean(self, parameters: int, rows: int) -> int:
        def needed(degrees: float) -> float:
            return (student(degrees) * self.sd / (MARGIN * self.mean)) ** 2 * (1 - self.r2)

        rows = max(rows, math.floor(needed(math.inf)))
        while rows < min(needed(rows - parameters - 1.0), 1e15):  # beyond which a float cannot count rows
            rows += 1
        return rows

    def precisions(self) -> dict[str, Precision]:
        unexplained = 1 - self.r2
        return {
            "calibration_intercept": Precision(self.sd * math.sqrt(unexplained), 0.2 * self.sd),
            "calibration_slope": Precision(math.sqrt(unexplained / self.r2), 0.2),
            "r2": Precision(2 * self.signal * unexplained, 0.1),
        }

    def draw(self, link: Vector, rng: np.random.Generator) -> Continuous:
        return Continuous(rng.normal(link, math.sqrt(1 - self.r2)))

    def judge(self, intercepts: Vector, coefficients: Matrix) -> tuple[Vector, Vector]:
        covariances, variances = self.signal * coefficients[:, 0], np.vecdot(coefficients, coefficients)
        return covariances / variances, 2 * covariances - variances - intercepts**2

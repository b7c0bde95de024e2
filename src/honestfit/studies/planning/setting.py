"""The population that a study is planned for.

Its predictors are independent standard normals, and the true linear predictor is the intercept plus `signal`
times the first. An unpenalised fit predicts alike under any linear change of its columns, so this stands for
normal predictors with any correlations, and with the signal shared among them in any way.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.families import Outcome
from honestfit.studies.planning.numerics import Z, rounded_up

SLOPE = 0.9  # the calibration slope, or shrinkage, that is aimed for
OPTIMISM = 0.05  # allowed in R2, as a share of its largest value
RISK_MARGIN = 0.05
CORRELATIONS = np.cos(np.linspace(math.pi / 2, 0, 17))  # of a fitted score with the true one; dense near 1


class Precision(NamedTuple):
    """What an outside validation is to find out about one metric."""

    deviation: float  # its standard error, times the root of the number of rows
    width: float  # wanted of its 95% interval

    @property
    def rows(self) -> int:
        return rounded_up(self.width_at(1) ** 2 / self.width**2)

    def width_at(self, rows: Any) -> Any:
        return 2 * Z * self.deviation / np.sqrt(rows)


@dataclass(frozen=True, eq=False)
class Setting(ABC):
    r2: float  # Cox and Snell's, of the true model
    lead: float  # the true model's leading metric

    name: ClassVar[str]  # as its Family's
    metric: ClassVar[str]  # the leading metric's key, which is also the keyword that gives it
    label: ClassVar[str]
    described_by: ClassVar[tuple[str, ...]]  # the keywords of `of`, besides the model's strength
    fewest_to_validate: ClassVar[Mapping[str, int]] = {}  # criteria that hold whatever the model

    @classmethod
    @abstractmethod
    def of(cls, given: dict[str, float]) -> Self:
        """From the keywords in `described_by`, and either `metric` or r2."""

    @classmethod
    @abstractmethod
    def observed(cls, outcome: Any) -> dict[str, float]:
        """The keywords that describe a study's own outcome."""

    @property
    def event_share(self) -> float | None:
        return None

    @property
    @abstractmethod
    def signal(self) -> float: ...

    @property
    @abstractmethod
    def intercept(self) -> float: ...

    @abstractmethod
    def criteria(self, parameters: int) -> dict[str, int]:
        """The rows that each of Riley's criteria asks for, to develop a model."""

    @abstractmethod
    def precisions(self) -> dict[str, Precision]:
        """By metric, for an outside validation of a model that is well calibrated."""

    @abstractmethod
    def draw(self, link: Vector, rng: np.random.Generator) -> Outcome: ...

    @abstractmethod
    def judge(self, intercepts: Vector, coefficients: Matrix) -> tuple[Vector, Vector]:
        """Each fit's calibration slope and leading metric in the whole population."""


class EventSetting(Setting):
    """One whose leading metric is a ranking, and whose R2 cannot reach 1."""

    strongest: ClassVar[float]  # leading metric for which the grids are fine enough

    @abstractmethod
    def performance(self, correlation: float) -> tuple[float, float]:
        """The slope and the leading metric of a standard normal score with this correlation to the truth."""

    @cached_property
    def _performances(self) -> Matrix:
        return np.array([self.performance(correlation) for correlation in CORRELATIONS]).T

    def judge(self, intercepts: Vector, coefficients: Matrix) -> tuple[Vector, Vector]:
        spreads = np.linalg.norm(coefficients, axis=1)
        correlations = coefficients[:, 0] / spreads
        slopes, leads = (np.interp(np.abs(correlations), CORRELATIONS, row) for row in self._performances)
        signs = np.sign(correlations)
        return signs * slopes / spreads, 0.5 + signs * (leads - 0.5)

    def against_overfitting(self, parameters: int, largest_r2: float) -> dict[str, int]:
        def rows(shrinkage: float) -> int:
            return rounded_up(parameters / ((shrinkage - 1) * math.log1p(-self.r2 / shrinkage)))

        return {"shrinkage": rows(SLOPE), "optimism": rows(self.r2 / (self.r2 + OPTIMISM * largest_r2))}

    @classmethod
    def check_r2(cls, r2: float, largest: float, share: float) -> None:
        if r2 >= largest:
            raise InputError(
                f"r2={r2:g} is impossible: where {100 * share:.3g}% have the event, Cox and Snell's R2 is "
                f"below {largest:.3g}. If yours is Nagelkerke's, multiply it by that.",
                option="r2",
            )

    @classmethod
    def too_strong(cls, given: dict[str, float]) -> InputError:
        name = "r2" if "r2" in given else cls.metric
        return InputError(
            f"{name}={given[name]:g} is too near a perfect model to plan for. Expect less of it.", option=name
        )

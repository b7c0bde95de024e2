"""A measured outcome, and least squares."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.compiled import implements
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.families import likelihood
from honestfit.families.family import FEWEST_CASES, Family, Noise, Outcome
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.syntax import Expression


class Continuous(NamedTuple):
    y: Vector

    @property
    def has_intercept(self) -> bool:
        return True

    @property
    def has_scale(self) -> bool:
        return True

    @property
    def classes(self) -> Vector:
        return np.zeros(len(self.y))

    @property
    def events(self) -> None:
        return None

    @property
    def effective_size(self) -> int:
        return len(self.y)

    @property
    def rivals(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> Continuous:
        return Continuous(self.y[rows])

    def moved(self, source: Indices) -> Continuous:
        return self.take(source)

    def plain(self) -> None:
        return None

    def target(self, rows: Indices) -> Any:
        return self.y[rows]

    def most_folds(self, units: Indices) -> int:
        return int(units.max()) + 1

    def rank_keys(self) -> tuple[Vector, Indices]:
        raise InputError("method='leave-pair-out' needs events to pair. For a linear model use 'loo'.")

    def expected(self, link: Matrix) -> Matrix:
        return link

    def link(self, expected: Matrix) -> Matrix:
        return expected

    def deviance(self, loss: float, rows: float) -> float:
        """Up to a constant, with the residual variance estimated."""
        return rows * math.log(max(loss, 1e-300))


@dataclass(frozen=True, eq=False)
class ContinuousFamily(Family):
    name, model, regression = "continuous", "linear", "linear regression"
    predicted, bounds, asks = "value", (-math.inf, math.inf), "values"
    schemes = ("bootstrap", "cv", "loo")
    takes, stated_as = (), ("mean",)

    @classmethod
    def declare(cls, expression: Expression, options: Options) -> Self:
        return cls(expression)

    @classmethod
    def noise(cls, rows: int, events: int, rng: np.random.Generator) -> Noise:
        return Noise("y", {"y": rng.standard_normal(rows)}, {})

    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Continuous:
        return Continuous(np.array(evaluate(self.expression, columns).numbers()))

    def check_enough(self, outcome: Outcome) -> None:
        if len(outcome.y) < 2 * FEWEST_CASES or np.ptp(outcome.y) == 0:
            raise InputError(f"The outcome {self.subject!r} must vary, over {2 * FEWEST_CASES} rows or more.")

    @property
    def chance(self) -> float:
        return 0.0

    @property
    def curves(self) -> tuple[str, ...]:
        return ("calibration",)

    def metrics(self, threshold: float | None) -> tuple[list[str], list[str]]:
        return ["r2", "mse", "mae", "mean_error", "calibration_slope"], [
            "recalibration_intercept",
            "ici",
            "g",
        ]

    def predictions(self, links: Matrix, baseline: Any, strata: Indices) -> Predictions:
        return self.from_values(links)

    def from_values(self, values: Matrix) -> Predictions:
        return Predictions(values, values, values)

    def equation(self, baseline: Any, strata: dict[int, str]) -> tuple[str, list[str]]:
        return f"expected {self.subject}: lp", []


@implements(likelihood.likelihood, Continuous)
def _likelihood(
    outcome: Continuous, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> likelihood.Loss:
    y = outcome.y
    loss = 0.0
    for i in range(len(link)):
        residual[i] = weights[i] * (y[i] - link[i])
        curvature[i] = weights[i]
        loss += residual[i] * (y[i] - link[i])
    return likelihood.Loss(loss / 2)


@implements(likelihood.add_coupling, Continuous)
def _no_coupling(
    outcome: Continuous, weights: Vector, found: likelihood.Loss, columns: Matrix, information: Matrix
) -> None:
    pass


@implements(likelihood.held_out_loss, Continuous)
def _held_out_loss(outcome: Continuous, weights: Vector, held_out: Vector, link: Vector) -> float:
    loss = 0.0
    for i in range(len(link)):
        loss += held_out[i] * (outcome.y[i] - link[i]) ** 2
    return loss / 2

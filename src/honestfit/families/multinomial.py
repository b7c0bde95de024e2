"""One of several classes that have no order. The likelihood is in softmax.py."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, logit
from honestfit.core.predictions import Predictions
from honestfit.families.classes import ClassesFamily
from honestfit.families.softmax import Multinomial, contrasts
from honestfit.formula.evaluate import Columns


@dataclass(frozen=True, eq=False)
class MultinomialFamily(ClassesFamily):
    """A linear predictor is the log odds of a class against the first."""

    name, model, regression = "multinomial", "multinomial", "multinomial logistic regression"
    has_offset = False

    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Any:
        return Multinomial.of(self.positions(columns), len(self.classes))

    @property
    def link_names(self) -> list[str]:
        return list(self.classes[1:])

    def from_solved(self, rows: Matrix) -> Matrix:
        by_class = contrasts(len(self.classes))
        return (by_class[1:] - by_class[0]) @ rows

    def predictions(self, links: Matrix, baseline: Any, strata: Indices) -> Predictions:
        logs = np.vstack([np.zeros(links.shape[1]), links])
        odds = np.exp(logs - logs.max(axis=0))
        return self.from_values(np.dstack(list(odds / odds.sum(axis=0))))

    def from_values(self, values: Matrix) -> Predictions:
        return Predictions(values, logit(values), values)

    @property
    def chance(self) -> float:
        return 1 / len(self.classes)

    def metrics(self, threshold: float | None) -> tuple[list[str], list[str]]:
        return ["pdi", "class_brier", "class_log_loss", "accuracy", "balanced_accuracy", "mean_slope"], []

    def equation(self, baseline: Any, strata: dict[int, str]) -> tuple[str, list[str]]:
        odds = [f"exp(lp{i + 1})" for i in range(self.links)]
        others = [f"p{i + 2} = p1 * {own}" for i, own in enumerate(odds)]
        return self.heading(), [f"p1 = 1 / (1 + {' + '.join(odds)})", *others]

    def limited_by(self, outcome: Any) -> str:
        return "Cases of the rarest class"

"""One of several classes in order. The likelihood is in proportional_odds.py."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.core.predictions import Predictions
from honestfit.families.classes import ClassesFamily
from honestfit.families.family import Baseline
from honestfit.families.proportional_odds import Ordinal, best_cuts, risks_of
from honestfit.families.status import values_of
from honestfit.formula.evaluate import Columns
from honestfit.tables.cells import number_in
from honestfit.tables.column import Column


@dataclass(frozen=True, eq=False)
class OrdinalFamily(ClassesFamily):
    """A higher linear predictor means a later class. The baseline holds the cuts, by the class above each."""

    name, model, regression = "ordinal", "ordinal", "proportional-odds logistic regression"
    has_baseline = True

    def usual_order(self, column: Column) -> list[int]:
        present = super().usual_order(column)
        if column.is_ordered:
            return present
        by_number = {number_in(column.codes[position], "."): position for position in present}
        numbers = [number for number in by_number if number is not None]
        if len(numbers) < len(present):
            raise InputError(
                f"The outcome {column.name!r} holds {values_of(column)}, which does not say their order. "
                "Give it, from lowest to highest, with classes=.",
                column.name,
                "classes",
                column.present(),
            )
        return [by_number[number] for number in sorted(numbers)]

    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Any:
        return Ordinal(self.positions(columns), len(self.classes))

    def baseline(self, outcome: Any, weights: Vector, links: Matrix, whole: bool) -> Baseline:
        centre = weights @ links[0] / weights.sum()
        cuts = best_cuts(outcome, weights, links[0] - centre)
        return Baseline(np.array([centre]), np.arange(1.0, outcome.size), cuts.reshape(1, -1, 1))

    def predictions(self, links: Matrix, baseline: Baseline, strata: Indices) -> Predictions:
        if len(baseline.times) != len(self.cuts):
            raise InputError("The model is damaged: its cuts do not match its classes.")
        link = links - baseline.centres[0]
        return Predictions(link, link, risks_of(link, baseline.levels[0, :, 0]))

    @property
    def cuts(self) -> tuple[str, ...]:
        return tuple(f"{self.subject}>={name}" for name in self.classes[1:])

    def metrics(self, threshold: float | None) -> tuple[list[str], list[str]]:
        defaults = ["ordinal_c", "class_brier", "class_log_loss", "calibration_slope"]
        return defaults, ["pdi", "accuracy", "balanced_accuracy"]

    def intercepts(self, baseline: Baseline, intercept: float) -> dict[str, float]:
        values = intercept - baseline.centres[0] - baseline.levels[0, :, 0]
        return dict(zip(self.cuts, values.tolist(), strict=True))

    def equation(self, baseline: Baseline, strata: dict[int, str]) -> tuple[str, list[str]]:
        cuts = enumerate(baseline.levels[0, :, 0], 2)
        reached = [f"at_least{i} = 1 / (1 + exp({cut:.10g} - lp))" for i, cut in cuts]
        last = len(self.classes)
        between = [f"p{i} = at_least{i} - at_least{i + 1}" for i in range(2, last)]
        return self.heading(), [*reached, "p1 = 1 - at_least2", *between, f"p{last} = at_least{last}"]

    def limited_by(self, outcome: Any) -> str:
        return "Effective rows"

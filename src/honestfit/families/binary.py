"""An event that did or did not happen, and the logistic likelihood."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, expit, logit
from honestfit.core.compiled import implements
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.core.series import decay, log_one_plus
from honestfit.families import likelihood
from honestfit.families.class_labels import ClassLabels
from honestfit.families.family import AT_THRESHOLD, FEWEST_CASES, Family, Noise, Outcome, StoredOutcome
from honestfit.families.status import Status
from honestfit.formula.evaluate import Columns
from honestfit.formula.syntax import Expression, Name, source


class _BinaryFields(NamedTuple):
    y: Vector  # 1 for the event, else 0


class Binary(ClassLabels, _BinaryFields):
    __slots__ = ()
    has_intercept = True

    @property
    def events(self) -> int:
        return int(self.y.sum())

    @property
    def effective_size(self) -> int:
        return min(self.events, len(self.y) - self.events)

    @property
    def rivals(self) -> int:
        return len(self.y) - self.events

    def rank_keys(self) -> tuple[Vector, Indices]:
        return np.zeros(len(self.y)), np.zeros(len(self.y), np.intp)

    def expected(self, link: Matrix) -> Matrix:
        return expit(link)

    def link(self, expected: Matrix) -> Matrix:
        return logit(expected)


@dataclass(frozen=True, eq=False)
class BinaryFamily(Family):
    status: Status

    name, model, regression = "binary", "logistic", "logistic regression"
    ratio, asks = "odds_ratio", "probabilities"
    stated_as, link_function = ("risk", "score", "log_odds"), "logit"
    takes = ("event", "threshold", "prevalence")
    penalties = ("firth", *Family.penalties)

    @classmethod
    def labels(cls, expression: Expression) -> set[str]:
        return {expression.name} if isinstance(expression, Name) else set()

    @classmethod
    def declare(cls, expression: Expression, options: Options) -> Self:
        return cls(expression, Status(expression)).under(options)

    def under(self, options: Options) -> Self:
        return replace(self, status=self.status.under(options.event))

    def coded(self, columns: Columns) -> Self:
        return replace(self, status=self.status.of_two_values(columns))

    def stored(self) -> StoredOutcome:
        return StoredOutcome(self.name, source(self.expression), **self.status.stored())

    @classmethod
    def restored(cls, expression: Expression, stored: StoredOutcome) -> Self:
        return cls(expression, Status.restored(expression, stored))

    @classmethod
    def noise(cls, rows: int, events: int, rng: np.random.Generator) -> Noise:
        return Noise("y", {"y": rng.permutation(np.arange(rows) < events).astype(int)}, {})

    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Binary:
        return Binary(self.status.happened(columns))

    def check_enough(self, outcome: Outcome) -> None:
        if outcome.effective_size < FEWEST_CASES:
            raise InputError(
                f"The outcome {str(self.expression)!r} has only {outcome.effective_size} cases in its rarer "
                f"class ({outcome.events} events in {len(outcome.y)} rows). At least {FEWEST_CASES} are "
                "needed."
            )

    @property
    def event(self) -> str | None:
        return self.status.level

    @property
    def subject(self) -> str:
        return self.status.words

    def metrics(self, threshold: float | None) -> tuple[list[str], list[str]]:
        defaults = ["auc", "brier", "calibration_intercept", "calibration_slope"]
        others = ["dxy", "average_precision", "log_loss", "nagelkerke", "scaled_brier", "ici", "oe_ratio"]
        indexes = ["recalibration_intercept", "emax", "d", "u", "q", "g", "gp"]
        return defaults + (AT_THRESHOLD if threshold else []), others + indexes

    def predictions(self, links: Matrix, baseline: Any, strata: Indices) -> Predictions:
        return Predictions(links, links, expit(links))

    def from_values(self, values: Matrix) -> Predictions:
        are_risks = ((values >= 0) & (values <= 1)).all()
        risks = values if are_risks else np.full_like(values, np.nan)
        return Predictions(values, logit(risks), risks)

    def equation(self, baseline: Any, strata: dict[int, str]) -> tuple[str, list[str]]:
        return f"risk of {self.subject}: 1 / (1 + exp(-lp))", []

    def limited_by(self, outcome: Outcome) -> str:
        return "Events" if outcome.effective_size == outcome.events else "Non-events"


@implements(likelihood.likelihood, Binary)
def _likelihood(
    outcome: Binary, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> likelihood.Loss:
    y = outcome.y
    for i in range(len(link)):  # on its own, since the processor overlaps short rounds better
        curvature[i] = decay(abs(link[i]))
    loss = 0.0
    for i in range(len(link)):
        sign, odds = 2 * y[i] - 1, curvature[i]
        margin = sign * link[i]
        likelier = 1 / (1 + odds)
        loss += weights[i] * (log_one_plus(odds) + max(-margin, 0.0))
        residual[i] = weights[i] * sign * likelier * (odds if margin > 0 else 1.0)
        curvature[i] = weights[i] * odds * likelier * likelier
    return likelihood.Loss(loss)


@implements(likelihood.add_coupling, Binary)
def _no_coupling(
    outcome: Binary, weights: Vector, found: likelihood.Loss, columns: Matrix, information: Matrix
) -> None:
    pass


@implements(likelihood.held_out_loss, Binary)
def _held_out_loss(outcome: Binary, weights: Vector, held_out: Vector, link: Vector) -> float:
    y = outcome.y
    loss = 0.0
    for i in range(len(link)):
        margin = (2 * y[i] - 1) * link[i]
        miss = log_one_plus(decay(abs(margin))) + max(-margin, 0.0)
        loss += held_out[i] * min(miss, -math.log(1e-5))
    return loss

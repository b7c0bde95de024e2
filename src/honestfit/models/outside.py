"""Models from elsewhere: any learner that takes rows and gives back a way to predict."""

import inspect
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Vector, logit
from honestfit.families import Binary, Continuous, Outcome, Survival
from honestfit.formula.design import Design
from honestfit.models.base import Predictions
from honestfit.models.inputs import inputs_of

Predictor = Callable[[Any], Predictions]  # of the inputs
Learner = Callable[[Cases, Indices, int], Predictor]  # of the cases, the training rows and a seed


@dataclass(frozen=True, eq=False)
class OutsideFit:
    """A resample's fit keeps only its predictions: hundreds of forests would not fit in memory."""

    own: Predictions
    predictor: Predictor | None = None  # kept for the fit to all rows
    error: str | None = None
    regression = None

    def predict(self, design: Design) -> Predictions:
        return self.predictor(design.once(inputs_of)) if self.predictor else self.own


@dataclass(frozen=True, eq=False)
class Outside:
    cases: Cases
    learner: Learner
    compiled = False

    def fit(self, counts: Vector, seed: int) -> OutsideFit:
        rows, inputs = (
            np.repeat(np.arange(len(counts)), counts.astype(np.intp)),
            self.cases.design.once(inputs_of),
        )
        is_final = bool((counts == 1).all())
        try:
            with warnings.catch_warnings(action=None if is_final else "ignore"):  # say each thing once
                predictor = self.learner(self.cases, rows, seed)
                own = predictor(inputs)
            if own.score.shape != (1, len(counts)) or not np.isfinite(own.score).all():
                raise ValueError("the model must predict one finite number for each row")
        except Exception as error:  # whatever a user's model raises is counted, and shown
            return OutsideFit(
                Predictions(np.full((1, len(counts)), np.nan)), error=f"{type(error).__name__}: {error}"
            )
        return OutsideFit(own, predictor if is_final else None)


def take_rows(inputs: Any, rows: Indices) -> Any:
    return inputs.take(rows, axis=0)


def target(outcome: Outcome, rows: Indices) -> Any:
    """The outcome as scikit-learn, or scikit-survival, takes it."""
    if isinstance(outcome, Survival):
        records = np.empty(len(rows), dtype=[("event", bool), ("time", float)])
        records["event"], records["time"] = outcome.y[rows], outcome.time[rows]
        return records
    return outcome.y[rows].astype(int if isinstance(outcome, Binary) else float)


def as_predictions(values: Any, outcome: Outcome, are_risks: bool) -> Predictions:
    score = np.array(values, dtype=np.float64).reshape(1, -1)
    if isinstance(outcome, Continuous):
        return Predictions(score, score, score)
    return Predictions(score, logit(score), score) if are_risks else Predictions(score)


@dataclass(frozen=True)
class FromFunction:
    """A user's function(X_train, y_train, X_test), which may also take `seed`."""

    function: Callable[..., Any]

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor:
        inputs, outcome = cases.design.once(inputs_of), cases.outcome
        extra = {"seed": seed} if "seed" in inspect.signature(self.function).parameters else {}

        def predict(new: Any) -> Predictions:
            states = np.random.get_state(), random.getstate()
            np.random.seed(seed)
            random.seed(seed)
            try:
                values = np.asarray(
                    self.function(take_rows(inputs, rows), target(outcome, rows), new.copy(), **extra)
                )
            finally:
                np.random.set_state(states[0])
                random.setstate(states[1])
            scores = as_predictions(values[:, 1] if values.shape == (len(new), 2) else values, outcome, False)
            if not isinstance(outcome, Binary):
                return scores
            are_risks = ((scores.score >= 0) & (scores.score <= 1)).all()
            risks = scores.score if are_risks else np.full_like(scores.score, np.nan)
            return Predictions(scores.score, logit(risks), risks)

        return predict

"""Models from elsewhere: anything that takes rows and gives back a way to predict."""

import inspect
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Vector
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.formula.design import Design
from honestfit.models.inputs import inputs_of


class Predictor(Protocol):
    @property
    def estimator(self) -> Any:
        """The user's model, fitted."""

    def __call__(self, inputs: Any) -> Predictions: ...


Adapter = Callable[[Cases, Indices, int], Predictor]  # of the cases, the training rows and a seed


@dataclass(frozen=True, eq=False)
class OutsideFit:
    own: Predictions | None  # for the cases at hand
    predictor: Predictor | None = None
    error: str | None = None
    regression = None

    def predict(self, design: Design) -> Predictions:
        if self.predictor:
            return self.predictor(design.once(inputs_of))
        assert self.own is not None
        return self.own

    def lean(self) -> "OutsideFit":
        """Only the predictions: hundreds of forests would not fit in memory."""
        return replace(self, predictor=None)


@dataclass(frozen=True, eq=False)
class Outside:
    adapter: Adapter
    compiled = False

    def fit(self, cases: Cases, counts: Vector, seed: int) -> OutsideFit:
        rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
        try:
            predictor = self.adapter(cases, rows, seed)
            own = predictor(cases.design.once(inputs_of))
            if own.score.shape[:2] != (1, len(counts)) or not np.isfinite(own.score).all():
                raise ValueError("the model must predict one finite number for each row")
        except Exception as error:  # whatever a user's model raises is counted, and shown
            return OutsideFit(None, error=f"{type(error).__name__}: {error}")
        return OutsideFit(own, predictor)


def take_rows(inputs: Any, rows: Indices) -> Any:
    return inputs.take(rows, axis=0)


def as_row(values: Any) -> Any:
    return np.array(values, dtype=np.float64).reshape(1, -1)


@dataclass(frozen=True)
class FromFunction:
    """A user's function(X_train, y_train, X_test), which may also take `seed`."""

    function: Callable[..., Any]

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor:
        inputs = take_rows(cases.design.once(inputs_of), rows)
        return _FunctionWithRows(self.function, inputs, cases.outcome.target(rows), cases.family, seed)


@dataclass(frozen=True, eq=False)
class _FunctionWithRows:
    """Such a function fits anew for every prediction, so it has to keep its training rows."""

    estimator: Callable[..., Any]
    inputs: Any
    target: Any
    family: Family
    seed: int

    def __call__(self, inputs: Any) -> Predictions:
        extra = {"seed": self.seed} if "seed" in inspect.signature(self.estimator).parameters else {}
        states = np.random.get_state(), random.getstate()
        np.random.seed(self.seed)
        random.seed(self.seed)
        try:
            values = np.asarray(
                self.estimator(self.inputs.copy(), self.target.copy(), inputs.copy(), **extra)
            )
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])
        return self.family.from_values(as_row(values[:, 1] if values.shape == (len(inputs), 2) else values))

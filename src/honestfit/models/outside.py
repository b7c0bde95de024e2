"""Models from elsewhere: anything that takes rows and gives back a way to predict."""

import contextlib
import copy
import inspect
import random
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Vector
from honestfit.core.errors import InputError
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.formula.design import Design
from honestfit.models.asking import ASKING, from_function
from honestfit.models.inputs import Inputs, inputs_of
from honestfit.models.parts import has_learned, name_of, never_refitted

_GLOBAL_GENERATORS = threading.RLock()


class Predictor(Protocol):
    @property
    def keeps_rows(self) -> bool:
        """Whether honestfit has left the training rows in it."""

    @property
    def estimator(self) -> Any:
        """The user's model, fitted."""

    def __call__(self, inputs: Any) -> Predictions: ...


class Adapter(Protocol):
    def check(self, cases: Cases, with_copies: bool) -> None:
        """Refuse a model that cannot be refitted honestly to resamples of these cases."""

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor: ...


@dataclass(frozen=True, eq=False)
class OutsideFit:
    own: Predictions | None  # for the cases at hand
    predictor: Predictor | None = None
    inputs: Inputs | None = None
    seed: int = 0
    error: str | None = None
    horizons: tuple[float, ...] = ()  # those of the predictor's outputs
    output: int = -1  # the one in use
    regression = None

    @property
    def keeps_rows(self) -> bool:
        return self.predictor is not None and self.predictor.keeps_rows

    def predict(self, design: Design) -> Predictions:
        found = self.own
        if self.predictor and self.inputs:
            with seeded(self.seed):
                found = self.predictor(self.inputs.of(design))
        assert found is not None
        return found.output(self.output) if self.horizons else found

    def under(self, family: Family) -> OutsideFit:
        if self.error or family.horizon is None:
            return self
        if family.horizon not in self.horizons:
            raise InputError("An outside model predicts only at a horizon at which it was validated.")
        return replace(self, output=self.horizons.index(family.horizon))

    def lean(self) -> OutsideFit:
        """Only the predictions: hundreds of forests would not fit in memory."""
        return replace(self, predictor=None, inputs=None)


@dataclass(frozen=True, eq=False)
class Outside:
    adapter: Adapter
    seed: int  # the user's own, with which they can repeat the fit to all rows
    compiled = False

    def fit(self, cases: Cases, counts: Vector, seed: int) -> OutsideFit:
        rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
        seed = self.seed % 2**31 if (counts == 1).all() else seed
        try:
            with seeded(seed):
                predictor = self.adapter(cases, rows, seed)
                own = predictor(cases.design.once(inputs_of).copy())  # a step may work in place
            if own.score.shape[:2] != (1, len(counts)) or not np.isfinite(own.score).all():
                raise ValueError("the model must predict one finite number for each row")
        except Exception as error:  # whatever a user's model raises is counted, and shown
            return OutsideFit(None, error=f"{type(error).__name__}: {error}")
        return OutsideFit(own, predictor, cases.design.once(Inputs.learn), seed, None, cases.family.horizons)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For code that draws from the global generators. They are left as they were found."""
    with _GLOBAL_GENERATORS:
        states = np.random.get_state(), random.getstate()
        np.random.seed(seed)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])


def training_inputs(cases: Cases, rows: Indices) -> Any:
    return cases.design.once(inputs_of).take(rows, axis=0)


def weights_of(cases: Cases, rows: Indices) -> dict[str, Vector]:
    return {"sample_weight": cases.weights[rows]} if cases.is_weighted else {}


def takes(function: Callable[..., Any], argument: str) -> bool:
    return argument in inspect.signature(function).parameters


def cannot_weigh(model: Any) -> InputError:
    return InputError(
        f"{name_of(model)} takes no sample_weight, so it cannot be fitted with sampling weights. "
        "Use a model that does."
    )


@dataclass(frozen=True)
class FromObject:
    """Anything with fit and predict that has none of scikit-learn's other methods."""

    model: Any

    def check(self, cases: Cases, with_copies: bool) -> None:
        if has_learned(self.model):
            raise never_refitted(self.model)
        if cases.is_weighted and not takes(self.model.fit, "sample_weight"):
            raise cannot_weigh(self.model)

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor:
        model = copy.deepcopy(self.model)
        if getattr(model, "random_state", 0) is None:
            model.random_state = seed
        model.fit(training_inputs(cases, rows), cases.outcome.target(rows), **weights_of(cases, rows))
        return _FittedObject(model, cases.family)


@dataclass(frozen=True, eq=False)
class _FittedObject:
    estimator: Any
    family: Family
    keeps_rows: ClassVar[bool] = False

    def __call__(self, inputs: Any) -> Predictions:
        return ASKING[self.family.asks](self.estimator, inputs, self.family)


@dataclass(frozen=True)
class FromFunction:
    """A user's function(X_train, y_train, X_test), which may also take `seed` and `sample_weight`."""

    function: Callable[..., Any]

    def check(self, cases: Cases, with_copies: bool) -> None:
        if cases.is_weighted and not takes(self.function, "sample_weight"):
            raise cannot_weigh(self.function)

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor:
        extra = weights_of(cases, rows) | ({"seed": seed} if takes(self.function, "seed") else {})
        inputs, target = training_inputs(cases, rows), cases.outcome.target(rows)
        return _FunctionWithRows(self.function, inputs, target, extra, cases.family)


@dataclass(frozen=True, eq=False)
class _FunctionWithRows:
    """Such a function fits anew for every prediction, so it has to keep its training rows."""

    estimator: Callable[..., Any]
    inputs: Any
    target: Any
    extra: dict[str, Any]
    family: Family
    keeps_rows: ClassVar[bool] = True

    def __call__(self, inputs: Any) -> Predictions:
        values = self.estimator(self.inputs.copy(), self.target.copy(), inputs, **copy.deepcopy(self.extra))
        return from_function(values, len(inputs), self.target, self.family)

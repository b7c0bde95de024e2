"""scikit-learn and scikit-survival estimators: cloned, seeded, and given honest inner folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Vector
from honestfit.core.folds import deal_folds
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.families.cox import log_hazard_of
from honestfit.models.inputs import inputs_of
from honestfit.models.outside import Predictor, as_row, take_rows


@dataclass(frozen=True)
class FromEstimator:
    estimator: Any

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor:
        from sklearn.base import clone

        estimator, y = clone(self.estimator), cases.outcome.target(rows)
        known = {y.tobytes(): cases.units[rows]}
        for part in _estimators_in(estimator):
            settings = vars(part)
            if settings.get("random_state", 0) is None:
                part.random_state = seed
            if "cv" in settings and not isinstance(part.cv, str):
                part.cv = TogetherFolds(_fold_count(part.cv, len(rows)), seed, known)
        estimator.fit(take_rows(cases.design.once(inputs_of), rows), y)
        return _Fitted(estimator, cases.family)


class TogetherFolds:
    """A scikit-learn splitter that keeps a cluster, and all copies of a row, in one fold.

    scikit-learn tells a nested splitter nothing of which rows it has. So every training set is handed out in
    a shuffled order, and recognised further in by its sequence of outcomes.
    """

    def __init__(self, folds: int, seed: int, known: dict[bytes, Indices]) -> None:
        self.folds, self.seed, self.known = folds, seed, known

    def __deepcopy__(self, memo: Any) -> "TogetherFolds":
        return self  # clones must share what is known

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds if y is None else int(self._deal(X, np.asarray(y))[1].max()) + 1

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Indices, Indices]]:
        y = np.zeros(X.shape[0]) if y is None else np.asarray(y)
        units, folds = self._deal(X, y)
        rng = np.random.default_rng(self.seed)
        for fold in range(folds.max() + 1):
            training = rng.permutation(np.flatnonzero(folds != fold))
            self.known[y[training].tobytes()] = units[training]
            yield training, np.flatnonzero(folds == fold)

    def _deal(self, X: Any, y: Any) -> tuple[Indices, Indices]:
        units = self.known.get(y.tobytes())
        if units is None:  # a step has changed the rows, so go by their contents
            contents = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
            units = pd.factorize(pd.util.hash_pandas_object(contents, index=False))[0]
        classes = y["event"] if y.dtype.names else y if y.dtype.kind in "iu" else np.zeros(len(y))
        return units, deal_folds(
            units, classes, self.folds, np.random.default_rng(self.seed), each_has_all=True
        )


def _estimators_in(value: Any) -> Iterator[Any]:
    """An estimator and all that it holds, the candidates of a search included."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _estimators_in(item)


def _fold_count(cv: Any, rows: int) -> int:
    if cv is None or isinstance(cv, int | np.integer):
        return int(cv or 5)
    return max(2, len(cv) if isinstance(cv, list | tuple) else getattr(cv, "n_splits", rows))


@dataclass(frozen=True, eq=False)
class _Fitted:
    estimator: Any
    family: Family

    def __call__(self, inputs: Any) -> Predictions:
        return ASKING[self.family.asks](self.estimator, inputs, self.family)


def _ask_probabilities(estimator: Any, inputs: Any, family: Family) -> Predictions:
    if hasattr(estimator, "predict_proba"):
        return family.from_values(as_row(estimator.predict_proba(inputs)[:, 1]))
    return Predictions(as_row(getattr(estimator, "decision_function", estimator.predict)(inputs)))


def _ask_values(estimator: Any, inputs: Any, family: Family) -> Predictions:
    return family.from_values(as_row(estimator.predict(inputs)))


def _ask_survival(estimator: Any, inputs: Any, family: Family) -> Predictions:
    last = getattr(estimator, "best_estimator_", estimator)
    last = last.steps[-1][1] if hasattr(last, "steps") else last
    # Some of scikit-survival's models predict a time, where higher means safer.
    sign = 1 if getattr(last, "_predict_risk_score", True) else -1
    score = sign * np.array(estimator.predict(inputs), dtype=np.float64)[None]
    is_log_hazard = type(last).__name__.startswith("Cox") or getattr(last, "loss", None) == "coxph"
    curves = getattr(getattr(estimator, "best_estimator_", estimator), "predict_survival_function", None)
    if family.horizon is None or curves is None:
        return Predictions(score, score if is_log_hazard else None)
    risks = np.array([[1 - _step_at(curve.x, curve.y, family.horizon) for curve in curves(inputs)]])
    return Predictions(score, log_hazard_of(risks), risks)


def _step_at(times: Vector, survival: Vector, horizon: float) -> float:
    passed = np.searchsorted(times, horizon, side="right")
    return float(survival[passed - 1]) if passed else 1.0


def predicts_survival(model: Any) -> bool:
    return any(type(part).__module__.startswith("sksurv.") for part in _estimators_in(model))


ASKING = {"probabilities": _ask_probabilities, "values": _ask_values, "survival": _ask_survival}

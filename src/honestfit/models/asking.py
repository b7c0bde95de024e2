"""How a fitted estimator is asked to predict, for each value of `Family.asks`."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from honestfit.core.arrays import Matrix, Vector, cloglog
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.models.parts import has_learned


def as_row(values: Any) -> Matrix:
    return np.array(values, dtype=np.float64).reshape(1, -1)


def from_function(returned: Any, rows: int, target: Any, family: Family) -> Predictions:
    """`target` is the outcome that it was given."""
    values = np.asarray(returned)
    if family.classes:
        return _of_classes(values, np.unique(target), family)
    return family.from_values(as_row(values[:, 1] if values.shape == (rows, 2) else values))


def _of_classes(risks: Any, seen: Any, family: Family) -> Predictions:
    """There is a column to each class, or to each that the training rows had."""
    risks, count = np.asarray(risks, dtype=np.float64), len(family.classes)
    is_shaped = risks.ndim == 2 and risks.shape[1] in (count, len(seen))
    if not is_shaped or not (risks >= 0).all() or not np.allclose(risks.sum(axis=1), 1, atol=1e-4):
        raise ValueError(f"the model must give each row {count} risks, one for each class, that sum to 1")
    whole = np.zeros((1, len(risks), count))
    whole[0][:, slice(None) if risks.shape[1] == count else seen] = risks
    return family.from_values(whole)


def _ask_classes(estimator: Any, inputs: Any, family: Family) -> Predictions:
    if not hasattr(estimator, "predict_proba"):
        raise ValueError("a model of several classes needs predict_proba; wrap it in CalibratedClassifierCV")
    return _of_classes(estimator.predict_proba(inputs), getattr(estimator, "classes_", ()), family)


def _ask_probabilities(estimator: Any, inputs: Any, family: Family) -> Predictions:
    if hasattr(estimator, "predict_proba"):
        risks = np.asarray(estimator.predict_proba(inputs))
        return family.from_values(as_row(risks[:, 1] if risks.ndim == 2 else risks))
    ask = estimator.decision_function if hasattr(estimator, "decision_function") else estimator.predict
    return Predictions(as_row(ask(inputs)))


def _ask_values(estimator: Any, inputs: Any, family: Family) -> Predictions:
    return family.from_values(as_row(estimator.predict(inputs)))


def _ask_survival(estimator: Any, inputs: Any, family: Family) -> Predictions:
    layers = list(_layers(estimator))
    last = layers[-1]
    predicted = as_row(estimator.predict(inputs.copy()))
    if not getattr(last, "_predict_risk_score", True):  # it predicts a time, where higher means safer
        return Predictions(-predicted)
    curves = None if family.horizon is None else _survival_curves(layers, inputs, predicted)
    if family.horizon is None or curves is None:
        return Predictions(predicted, predicted if _gives_log_hazard(last) else None)
    risks = np.array([[1 - _steps_at(curve.x, curve.y, family.horizons) for curve in curves]])
    return Predictions(predicted, cloglog(risks), risks)


def _layers(estimator: Any) -> Iterator[Any]:
    """From the outermost wrapper to the model that predicts."""
    yield estimator
    if hasattr(estimator, "steps"):
        yield from _layers(estimator.steps[-1][1])
        return
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if has_learned(inner := getattr(estimator, name, None)):  # a forest's estimator_ is only a pattern
            yield from _layers(inner)
            return


def _survival_curves(layers: list[Any], inputs: Any, predicted: Matrix) -> Any:
    """Most wrappers do not pass the question on, so it goes to the first layer that can answer it."""
    if not hasattr(layers[-1], "predict_survival_function"):
        return None
    for layer in layers:
        if hasattr(layer, "predict_survival_function"):
            break
        if hasattr(layer, "steps"):
            for _, step in layer.steps[:-1]:
                inputs = step.transform(inputs) if hasattr(step, "transform") else inputs
        elif hasattr(layer, "get_support"):
            inputs = layer.transform(inputs)
    # A wrapper of the user's own may change the inputs in ways that cannot be seen from here.
    is_same_model = layer is layers[0] or np.allclose(layer.predict(inputs.copy()), predicted)
    return layer.predict_survival_function(inputs) if is_same_model else None


def _gives_log_hazard(estimator: Any) -> bool:
    linear = sys.modules.get("sksurv.linear_model")
    is_cox = linear and isinstance(estimator, linear.CoxPHSurvivalAnalysis | linear.CoxnetSurvivalAnalysis)
    return bool(is_cox) or getattr(estimator, "loss", None) == "coxph"


def _steps_at(times: Vector, survival: Vector, horizons: tuple[float, ...]) -> Vector:
    passed = np.searchsorted(times, horizons, side="right")
    return np.where(passed > 0, survival[passed - 1], 1.0)


ASKING = {
    "probabilities": _ask_probabilities,
    "classes": _ask_classes,
    "values": _ask_values,
    "survival": _ask_survival,
}

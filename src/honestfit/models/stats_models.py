"""A statsmodels model as an estimator that holds its coefficients and its formula's state, and no rows."""

import importlib
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core.arrays import Matrix, Vector


@dataclass(frozen=True, eq=False)
class FormulaColumns:
    """Makes the fit's columns from the user's, with the centres, knots and levels that the fit found."""

    spec: Any  # patsy's or formulaic's

    def __call__(self, frame: Any) -> Matrix:
        if hasattr(self.spec, "get_model_matrix"):
            return np.asarray(self.spec.get_model_matrix(frame), dtype=np.float64)
        from patsy import build_design_matrices

        return np.asarray(build_design_matrices([self.spec], frame, NA_action="raise")[0])

    def __deepcopy__(self, memo: Any) -> FormulaColumns:
        return self

    def __reduce__(self) -> Any:
        return FormulaColumns, (_portable(self.spec),)


@dataclass(frozen=True, eq=False)
class PlainColumns:
    """Puts back the constant, which new data need not have."""

    constants: Vector  # NaN for each column that varies

    def __call__(self, frame: Any) -> Matrix:
        columns = np.tile(self.constants, (len(frame), 1))
        columns[:, np.isnan(self.constants)] = frame
        return columns


@dataclass(eq=False)
class ThroughStatsmodels:
    kind: type
    settings: dict[str, Any]
    optimiser: dict[str, Any]
    link: Any
    columns: FormulaColumns | PlainColumns
    params_: Any = None

    def fit(self, X: Any, y: Any) -> ThroughStatsmodels:
        self.params_ = self.kind(y, self.columns(X), **self.settings).fit(disp=False, **self.optimiser).params
        return self

    def predict_proba(self, X: Any) -> Matrix:
        risks = self.link.inverse((self.columns(X) * self.params_).sum(axis=1))  # a sum by row keeps ties
        return np.column_stack([1 - risks, risks])

    def __repr__(self) -> str:
        link = f" with a {type(self.link).__name__} link" if self.settings else ""
        return f"statsmodels {self.kind.__name__}{link}"


class _Unpickled:
    """It comes out of a pickle as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.call = function, arguments

    def __reduce__(self) -> Any:
        return self.call


def _portable(value: Any) -> Any:
    """patsy declines to be pickled, yet workers need its state. That is plain but for modules such as np."""
    if inspect.ismodule(value):
        return _Unpickled(importlib.import_module, value.__name__)
    if isinstance(value, dict):
        return _Unpickled(type(value), [(_portable(key), _portable(item)) for key, item in value.items()])
    if type(value) in (list, tuple, set):
        return _Unpickled(type(value), [_portable(item) for item in value])
    if hasattr(value, "__patsy_stateful_transform__"):
        return _Unpickled(_stateful, value.__patsy_stateful_transform__)
    if type(value).__module__.startswith("patsy.") and hasattr(value, "__dict__"):
        return _Unpickled(_with_state, type(value), _portable(vars(value)))
    return value


def _stateful(kind: type) -> Any:
    from patsy import stateful_transform

    return stateful_transform(kind)


def _with_state(kind: type, state: dict[str, Any]) -> Any:
    made: Any = object.__new__(kind)
    vars(made).update(state)
    return made

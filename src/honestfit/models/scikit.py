"""Estimators in scikit-learn's manner: cloned, seeded, weighted, and given honest inner folds."""

import contextlib
import copy
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices
from honestfit.core.errors import InputError, listing
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.formula.layout import distinct
from honestfit.models.asking import ASKING
from honestfit.models.outside import Predictor, cannot_weigh, seeded, takes, training_inputs, weights_of
from honestfit.models.parts import children, contents, has_learned, name_of, never_refitted, parts, settings

# A library, the base of its estimators, and the characters that it refuses in a column's name.
REFUSED_IN_NAMES = (("xgboost", "XGBModel", "[]<"), ("lightgbm", "LGBMModel", '[]{}":,'))


@dataclass(frozen=True, eq=False)
class FromEstimator:
    estimator: Any
    config: dict[str, Any]  # scikit-learn's, which a worker would not inherit

    @classmethod
    def of(cls, estimator: Any) -> FromEstimator:
        from sklearn import get_config

        return cls(estimator, get_config())

    def check(self, cases: Cases, with_copies: bool) -> None:
        from honestfit.models.inner_folds import check_splitters

        check_splitters(self.estimator, cases.clustered)
        for part in parts(self._fresh()):
            if has_learned(part) and not _looks_fitted_when_new(part):
                raise never_refitted(part)
            if cases.is_weighted and _would_lose_weights(part):
                raise cannot_weigh(part)
        if with_copies or cases.clustered:
            self._try_folds(cases)

    def __call__(self, cases: Cases, rows: Indices, seed: int) -> Predictor:
        from sklearn import config_context

        from honestfit.models.inner_folds import keep_together, restore_splitters

        estimator, y, units = self._fresh(), cases.outcome.target(rows), cases.units[rows]
        extra: dict[str, Any] = weights_of(cases, rows)
        _set_up(estimator, seed, cases.family)
        has_copies = len(np.unique(rows)) < len(rows)
        if (has_copies or cases.clustered) and keep_together(estimator, units, y, seed, cases.clustered):
            extra["groups"] = units
        routes = self.config["enable_metadata_routing"] or "groups" in extra
        if cases.is_weighted and not all(takes(part.fit, "sample_weight") for part in _models(estimator)):
            routes = True

        inputs = training_inputs(cases, rows)
        fitted = _Fitted(estimator, cases.family, self.config, _new_names(estimator, inputs))
        with fitted.configured(), config_context(enable_metadata_routing=routes):
            if routes and cases.is_weighted:
                _request_weights(estimator)
            estimator.fit(fitted.relabelled(inputs), y, **extra)
        if cases.clustered and not has_copies:
            restore_splitters(estimator)
        return fitted

    def _fresh(self) -> Any:
        from sklearn import clone

        return copy.deepcopy(clone(self.estimator))  # a frozen part is its own clone

    def _try_folds(self, cases: Cases) -> None:
        """Only a fit shows whether every step passes on which rows belong together."""
        from honestfit.models.inner_folds import with_folds

        if not (owners := with_folds(self.estimator)):
            return
        everyone = np.arange(len(cases))
        error = _error_of(lambda: self(cases, everyone if cases.clustered else np.append(0, everyone), 0))
        if error and not _error_of(lambda: self(replace(cases, units=everyone), everyone, 0)):
            what = "the rows of a cluster" if cases.clustered else "the bootstrap's copies of a row"
            advice = "" if cases.clustered else " method='cv' makes no copies."
            raise InputError(
                f"The inner folds of {listing(dict.fromkeys(map(name_of, owners)))} cannot be made to keep "
                f"{what} together: {error}.{advice}"
            )


@dataclass(frozen=True, eq=False)
class _Fitted:
    estimator: Any
    family: Family
    config: dict[str, Any]
    new_names: dict[str, str]
    keeps_rows: ClassVar[bool] = False

    def __call__(self, inputs: Any) -> Predictions:
        with self.configured():
            return ASKING[self.family.asks](self.estimator, self.relabelled(inputs), self.family)

    @contextlib.contextmanager
    def configured(self) -> Iterator[None]:
        """An estimator's own workers would draw from generators that have not been seeded."""
        from joblib import parallel_config
        from sklearn import config_context

        with config_context(**self.config), parallel_config(backend="sequential"):
            yield

    def relabelled(self, inputs: Any) -> Any:
        if not isinstance(inputs, pd.DataFrame):
            return inputs
        inputs = inputs.rename(columns=self.new_names) if self.new_names else inputs
        return inputs if inputs.index.is_unique else inputs.reset_index(drop=True)  # steps join on it


def predicts_survival(model: Any) -> bool:
    base = sys.modules.get("sksurv.base")
    return base is not None and any(isinstance(part, base.SurvivalAnalysisMixin) for part in parts(model))


def _error_of(fit: Callable[[], Any]) -> str | None:
    try:
        with seeded(0), warnings.catch_warnings(action="ignore"):
            fit()
    except Exception as error:
        lines = str(error).strip().splitlines()
        return lines[-1].rstrip(".") if lines else name_of(error)
    return None


def _looks_fitted_when_new(part: Any) -> bool:
    """As a step with nothing to learn does, or a wrapper whose contents are judged in their turn."""
    return hasattr(part, "get_params") and has_learned(type(part)(**part.get_params(deep=False)))


def _set_up(estimator: Any, seed: int, family: Family) -> None:
    for part in parts(estimator):
        for holder in (part, settings(part).get("cv")):
            if settings(holder).get("random_state", 0) is None:
                settings(holder)["random_state"] = seed
        if family.horizon is not None and "fit_baseline_model" in settings(part):
            part.fit_baseline_model = True  # Coxnet's risks need it, and its coefficients stay the same


def _new_names(estimator: Any, inputs: Any) -> dict[str, str]:
    """For columns whose names a library would refuse. One that a step picks by name keeps it."""
    inside = parts(estimator)
    refused = "".join(
        characters
        for library, base, characters in REFUSED_IN_NAMES
        if library in sys.modules and any(isinstance(p, getattr(sys.modules[library], base)) for p in inside)
    )
    if not refused or not isinstance(inputs, pd.DataFrame):
        return {}
    pattern = re.compile(f"[{re.escape(refused)}]")
    picked = {item for item in contents([settings(part) for part in inside]) if isinstance(item, str)}
    odd = [name for name in inputs.columns if pattern.search(name) and name not in picked]
    names = distinct([*inputs.columns, *(pattern.sub("_", name) for name in odd)])
    return dict(zip(odd, names[inputs.shape[1] :], strict=True))


def _models(estimator: Any) -> list[Any]:
    """The parts that are not mere transformers."""
    return [part for part in parts(estimator) if hasattr(type(part), "predict")]


def _would_lose_weights(part: Any) -> bool:
    if children(part):
        return False
    if hasattr(part, "fit_resample"):
        return True
    return hasattr(part, "predict") and not takes(part.fit, "sample_weight")


def _request_weights(estimator: Any) -> None:
    """For every step that can use them, and for the scores by which a search chooses."""
    from sklearn.metrics import get_scorer

    for part in parts(estimator):
        for method in ("fit", "score"):
            if hasattr(part, f"set_{method}_request") and takes(getattr(type(part), method), "sample_weight"):
                getattr(part, f"set_{method}_request")(sample_weight=True)
        if isinstance(scoring := settings(part).get("scoring"), str) and "cv" in settings(part):
            scoring = part.scoring = get_scorer(scoring)
        if scoring is not None and hasattr(scoring, "set_score_request"):
            scoring.set_score_request(sample_weight=True)

"""An estimator's own folds, changed only so that a cluster, or the copies of a row, stay on one side.

This file imports scikit-learn, so it is itself imported only where it is used.
"""

import copy
import numbers
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import (
    BaseCrossValidator,
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    StratifiedKFold,
    StratifiedShuffleSplit,
    check_cv,
)
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import type_of_target

from honestfit.core.arrays import Indices, renumber
from honestfit.core.errors import InputError
from honestfit.models.parts import children, contents, name_of, never_refitted, parts, settings

PASS_ON_ALL_ROWS = (
    Pipeline,
    ColumnTransformer,
    FeatureUnion,
    SelectFromModel,
    TransformedTargetRegressor,
    VotingClassifier,
    VotingRegressor,
)


class WholeUnits(BaseCrossValidator):
    """The user's splitter, which is shown one row of each unit. The unit's other rows follow that one.

    It is given its units if it will see all training rows. Further in, scikit-learn routes them as `groups`.
    """

    def __init__(self, splitter: Any, units: Indices | None, given: Any) -> None:
        self.splitter, self.units, self.given = splitter, units, given

    def get_metadata_routing(self) -> Any:
        """It asks for groups as a group splitter does, unless it has them."""
        return (GroupKFold() if self.units is None else KFold()).get_metadata_routing()

    def units_of(self, X: Any, groups: Any) -> Indices:
        units = groups if self.units is None else self.units
        if units is None or len(units) != np.shape(X)[0]:
            raise ValueError("the step around these folds does not say which rows it passes to them")
        return renumber(np.asarray(units))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return int(self.splitter.get_n_splits()) if X is None else len(list(self.split(X, y, groups)))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Indices, Indices]]:
        units = self.units_of(X, groups)
        if _takes_groups(self.splitter):
            yield from self.splitter.split(X, y, units)
            return
        shown = _one_row_of_each(units, y)
        targets = None if y is None else np.asarray(y)[shown]
        splitter = _with_few_enough(self.splitter, len(shown), targets)
        for sides in splitter.split(_safe_indexing(X, shown), targets):
            training, test = (np.flatnonzero(np.isin(units, side)) for side in sides)
            yield training, test


class _AcceptsGroups(TransformerMixin, BaseEstimator):
    """A stack hands all that it is given to its last model, whether or not that asks for it."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> _AcceptsGroups:
        return self

    def transform(self, X: Any) -> Any:
        return X


def _one_row_of_each(units: Indices, y: Any) -> Indices:
    """A cluster is shown by a row of its rarest outcome, which stratified folds then spread."""
    order = np.arange(len(units))
    if y is not None and np.ndim(y) == 1:
        _, values, counts = np.unique(y, return_inverse=True, return_counts=True)
        order = np.argsort(counts[values], kind="stable")
    return order[np.unique(units[order], return_index=True)[1]]


def _with_few_enough(splitter: Any, units: int, targets: Any) -> Any:
    """A resample may have fewer different rows, or events, than the user's number of folds."""
    if not isinstance(splitter, KFold | StratifiedKFold):
        return splitter
    most = np.unique(targets, return_counts=True)[1].min() if isinstance(splitter, StratifiedKFold) else units
    splitter = copy.copy(splitter)
    splitter.n_splits = min(splitter.n_splits, max(2, int(most)))
    return splitter


def _takes_groups(splitter: Any) -> bool:
    return bool(get_routing_for_object(splitter).consumes("split", ["groups"]))


def with_folds(estimator: Any) -> list[Any]:
    return [part for part in parts(estimator) if "cv" in settings(part)]


def check_splitters(estimator: Any, clustered: bool) -> None:
    for part in with_folds(estimator):
        cv, owner = part.cv, name_of(part)
        if isinstance(cv, str):  # "prefit"
            raise never_refitted(next(iter(children(part)), part))
        draws_its_folds = cv is None or isinstance(cv, numbers.Real) or hasattr(cv, "split")
        if isinstance(cv, PredefinedSplit) or not draws_its_folds:
            raise InputError(
                f"The cv of {owner} names rows by their positions, which differ in every resample. "
                "Give it a number of folds, or a splitter such as KFold."
            )
        if hasattr(cv, "split") and _takes_groups(cv) and not clustered:
            raise InputError(
                f"The {name_of(cv)} of {owner} needs groups. Name their column with cluster=.",
                option="cluster",
            )


def keep_together(estimator: Any, units: Indices, y: Any, seed: int, clustered: bool) -> bool:
    """Change every splitter inside the estimator. True if some need `units` routed to them as groups."""
    _refuse_out_of_reach(estimator)
    for part in parts(estimator):
        if isinstance(part, StackingClassifier | StackingRegressor) and part.final_estimator is None:
            part.final_estimator = LogisticRegression() if is_classifier(part) else RidgeCV()  # the defaults
    on_all_rows = {id(part) for part in _on_all_rows(estimator)}
    owners = with_folds(estimator)
    for part in owners:
        splitter = _splitter_of(part, y, seed)
        if _leaves_one_out(part):
            _by_units(part, clustered)
        part.cv = WholeUnits(splitter, units if id(part) in on_all_rows else None, part.cv)
    if all(id(part) in on_all_rows for part in owners):
        return False
    for part in parts(estimator):
        if isinstance(part, StackingClassifier | StackingRegressor):
            part.final_estimator = make_pipeline(_AcceptsGroups(), part.final_estimator)
    return True


def restore_splitters(estimator: Any) -> None:
    """So that a fitted model holds nothing of its rows' clusters."""
    for part in parts(estimator):
        for name, value in settings(part).items():
            if isinstance(value, WholeUnits):
                settings(part)[name] = value.given
            elif isinstance(value, Pipeline) and isinstance(value[0], _AcceptsGroups):
                settings(part)[name] = value[1]


def _refuse_out_of_reach(estimator: Any) -> None:
    for part in parts(estimator):
        steps = [step for _, step in part.steps] if isinstance(part, Pipeline) else []
        for position, step in enumerate(steps):
            if hasattr(step, "fit_resample") and any(map(with_folds, steps[position + 1 :])):
                raise ValueError(
                    f"{name_of(step)} changes the rows before they are split, so it belongs inside a search"
                )
        candidates = contents([settings(part).get(name) for name in ("param_grid", "param_distributions")])
        if any(isinstance(name, str) and name.split("__")[-1] == "cv" for name in candidates):
            raise ValueError(f"{name_of(part)} tries several values of cv")


def _on_all_rows(estimator: Any) -> Iterator[Any]:
    yield estimator
    if isinstance(estimator, PASS_ON_ALL_ROWS):
        inner = children(estimator)
    else:  # a stack's last model is fitted to the others' predictions of every row
        inner = [final] if (final := settings(estimator).get("final_estimator")) is not None else []
    for part in inner:
        yield from _on_all_rows(part)


def _splitter_of(part: Any, y: Any, seed: int) -> Any:
    """What scikit-learn would make of the part's cv."""
    if hasattr(part.cv, "split"):
        return part.cv
    if _leaves_one_out(part):
        return LeaveOneOut()
    if isinstance(part.cv, float):
        return StratifiedShuffleSplit(1, test_size=part.cv, random_state=settings(part).get("random_state"))
    if isinstance(part, TargetEncoder):
        kind = type_of_target(y) if part.target_type == "auto" else part.target_type
        folds = (KFold if kind == "continuous" else StratifiedKFold)(part.cv or 5)
        folds.shuffle, folds.random_state = settings(part).get("shuffle") is not False, seed
        return folds
    models = (part, settings(part).get("estimator"))
    classifies = any(hasattr(model, "__sklearn_tags__") and is_classifier(model) for model in models)
    return check_cv(part.cv, y, classifier=classifies)


def _leaves_one_out(part: Any) -> bool:
    return isinstance(part, RidgeCV | RidgeClassifierCV) and part.cv is None


def _by_units(ridge: Any, clustered: bool) -> None:
    """A ridge leaves one row out by a formula, which knows nothing of splitters."""
    if not clustered:
        ridge.__class__ = _RidgeClassifierOfCopies if is_classifier(ridge) else _RidgeOfCopies
    elif ridge.scoring is None:
        ridge.scoring = _squared_error_of_signs if is_classifier(ridge) else "neg_mean_squared_error"
        ridge.store_cv_results = False
    else:
        raise ValueError(
            "a single cluster cannot be scored with scoring=, so it needs a number of folds as cv"
        )


def _squared_error_of_signs(ridge: Any, X: Any, y: Any) -> float:
    signs = np.where(np.asarray(y)[:, None] == ridge.classes_, 1, -1)
    decisions = ridge.decision_function(X).reshape(len(signs), -1)
    return -float(np.mean((decisions - signs[:, -decisions.shape[1] :]) ** 2))


class _CopiesAsWeights:
    """The formula leaves out a row with all its weight, and so with all its copies."""

    cv: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **routed: Any) -> Any:
        folds, units = self.cv, self.cv.units_of(X, routed.get("groups"))
        first, weights = np.unique(units, return_index=True)[1], np.bincount(units, sample_weight)
        self.cv = None
        try:
            with config_context(enable_metadata_routing=False):
                return super().fit(_safe_indexing(X, first), np.asarray(y)[first], weights)  # type: ignore[misc]
        finally:
            self.cv = folds


class _RidgeOfCopies(_CopiesAsWeights, RidgeCV):
    pass


class _RidgeClassifierOfCopies(_CopiesAsWeights, RidgeClassifierCV):
    pass

"""Which options each job takes, with the types that an editor shows. options.py says what each means."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from honestfit.core.options import Options

Data = str | os.PathLike[str] | Any  # a file, a pandas or polars frame, or an array
Code = str | float


class ModelOptions(TypedDict, total=False):
    model: Literal["logistic", "cox", "linear", "multinomial", "ordinal"] | Any
    penalty: Literal["none", "lasso", "ridge", "elastic-net", "firth"]
    lambda_: Literal["min", "1se"] | float
    alpha: float
    unpenalised: str | Sequence[str]
    tuning_folds: int | ArrayLike
    select: Literal["backward", "top-20"] | str
    p_stay: float


class ReadingOptions(TypedDict, total=False):
    missing_codes: Code | Sequence[Code] | Mapping[str, Code | Sequence[Code]]
    letter_case: Literal["keep", "merge"]
    decimal: Literal[".", ","]
    sheet: str
    samples: Data


class RunningOptions(TypedDict, total=False):
    seed: int
    jobs: int
    progress: bool


class _Resampling(RunningOptions, total=False):
    resamples: int | ArrayLike
    folds: int
    repeats: int


class _Horizon(TypedDict, total=False):
    horizon: float | Sequence[float]


class PublishOptions(_Horizon, total=False):
    event: Code | bool
    competing: Code | Sequence[Code]
    threshold: float | Literal["youden", "sensitivity=0.9", "specificity=0.9"] | str


class _Judging(ReadingOptions, PublishOptions, RunningOptions, total=False):
    subset: str
    weights: str | ArrayLike
    prevalence: float
    cluster: str | Sequence[str] | ArrayLike
    metrics: str | Sequence[Any]


class _Classes(TypedDict, total=False):
    classes: Literal["all"] | Sequence[Code]


class _Validating(_Judging, _Resampling, _Classes, total=False):
    method: Literal["auto", "bootstrap", ".632", ".632+", "cv", "loo", "leave-pair-out", "all"]
    pairs: int
    missing: Literal["drop", "impute", "multiple", "keep"]
    imputations: int
    copies: Literal["together", "separate"]


class _Groups(TypedDict, total=False):
    by: str | ArrayLike
    subgroups: str | ArrayLike


class _Elsewhere(_Groups, total=False):
    external: Data
    external_samples: Data
    holdout: str


class PredictOptions(ReadingOptions, _Horizon, total=False):
    pass


class EvaluateOptions(_Judging, _Groups, total=False):
    pass


class NoiseOptions(ModelOptions, _Resampling, _Classes, total=False):
    pass


class CompareOptions(ModelOptions, _Validating, _Elsewhere, total=False):
    pass


class ValidateOptions(CompareOptions, total=False):
    permutations: int
    importance: bool
    learning_curve: bool
    shrink: bool


class UpdateOptions(_Validating, _Elsewhere, total=False):
    how: Literal["closed-test", "intercept", "slope", "refit"]
    add: str


def keys(job: type) -> tuple[str, ...]:
    """In the order of options.py."""
    return tuple(field.name for field in dataclasses.fields(Options) if field.name in job.__annotations__)


MODEL_OPTIONS = keys(ModelOptions)


def documenting[F: Callable[..., Any]](job: type) -> Callable[[F], F]:
    """Add what each of a job's options means to a function's docstring."""

    def add(function: F) -> F:
        fields = (field for field in dataclasses.fields(Options) if field.name in keys(job))
        lines = [f"{field.name:14} {field.metadata['help']}" for field in fields]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
        return function

    return add

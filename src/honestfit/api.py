"""The public functions: table -> cases -> resamples -> fits -> metrics -> estimates -> result."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from honestfit.cases.cases import Cases
from honestfit.cases.prepare import prepare
from honestfit.cases.request import open_data
from honestfit.core.checks import several
from honestfit.core.errors import InputError
from honestfit.core.files import PathLike
from honestfit.core.keywords import (
    CompareOptions,
    Data,
    NoiseOptions,
    PublishOptions,
    RunningOptions,
    UpdateOptions,
    ValidateOptions,
    documenting,
    keys,
)
from honestfit.core.options import Options
from honestfit.core.progress import stage
from honestfit.formula.formula import Formula
from honestfit.models.choice import choose_learner
from honestfit.models.loading import load
from honestfit.models.model import Model
from honestfit.models.published import published as from_paper
from honestfit.results.comparison import ComparisonResult
from honestfit.results.final_model import FinalModel
from honestfit.results.noise import NoiseResult
from honestfit.results.plan import PlanResult
from honestfit.results.result import Result
from honestfit.studies import comparison, noise, validation
from honestfit.studies import update as updating
from honestfit.studies.handed_in import is_statsmodels, reproduce
from honestfit.studies.planning.plan import plan


@documenting(ValidateOptions)
def validate(
    data: Data, formula: str | None = None, *, y: Any = None, **options: Unpack[ValidateOptions]
) -> Result:
    """Estimate how well a model fitted to these rows will do on new ones.

    data      a file's path, a pandas or polars frame, or an array with `y`
    formula   as in R, such as "died ~ age + factor(stage)"; a column's name means "name ~ ."; with no
              formula and no `y`, the first column is the outcome

    Bad input raises InputError.
    """
    return _validated(*_prepared(data, formula, y, options))


@documenting(ValidateOptions)
def auc_adjust(
    data: Data, fit: Any = None, B: Any = 200, *, y: Any = None, **options: Unpack[ValidateOptions]
) -> Result:
    """The counterpart of R's auc.adjust: it fits what R would, and always shows Harrell's figure.

    data   the table, with the outcome in its first column
    fit    a fitted statsmodels logit or binomial glm, a scikit-learn estimator, or a formula
    B      the number of bootstrap resamples
    """
    given: dict[str, Any] = {"penalty": "none", "resamples": B, **options}
    if is_statsmodels(fit):
        table, _, checked = open_data(data, [], None, given)
        return _validated(*reproduce(fit, table, checked), with_harrell=True)
    if fit is not None and not isinstance(fit, str):
        if "model" in given:
            raise InputError("The model is given twice: as fit and as model=.")
        fit, given = None, given | {"model": fit}
    return _validated(*_prepared(data, fit, y, given), with_harrell=True)


@documenting(CompareOptions)
def compare(
    data: Data, models: Mapping[str, Any] | Sequence[Any], *, y: Any = None, **options: Unpack[CompareOptions]
) -> ComparisonResult:
    """Validate several models on the same rows and resamples, and compare each with the first.

    Each model is a formula, a scikit-learn estimator, or a dict of a formula and its own model options, such
    as {"formula": "y ~ .", "penalty": "lasso"}. The other options are those of `validate`, and apply to all.
    A published or saved model is never refitted. With three or more, see `best`.
    """
    given = models.values() if isinstance(models, Mapping) else several("models", models)
    sources = [path for model in given if isinstance(model, FinalModel | Result) for path in model.inputs]
    if isinstance(models, Mapping):
        models = {name: _unwrapped(model) for name, model in models.items()}
    elif isinstance(models, list | tuple):
        models = list(map(_unwrapped, models))
    return ComparisonResult(comparison.compare(data, models, y, options), sources)


@documenting(PublishOptions)
def published(
    outcome: str,
    *,
    risk: str | None = None,
    score: str | None = None,
    log_odds: str | None = None,
    log_hazard: str | None = None,
    baseline_survival: Mapping[float, float] | None = None,
    mean: str | None = None,
    **options: Unpack[PublishOptions],
) -> FinalModel:
    """Someone else's model, to evaluate, compare or update. It is never refitted. Give one of:

    risk        a column of predicted risks, from 0 to 1; for survival, with `horizon`
    score       a column that only ranks the cases, where higher means the event
    log_odds    an equation, such as "-2 + 0.03*age + 0.4*(sex == 'male')"
    log_hazard  a Cox model's equation, with `baseline_survival`, such as {5: 0.93}, if it is to give risks
    mean        an equation, or a column, that predicts a measurement
    """
    forms = {"risk": risk, "score": score, "log_odds": log_odds, "log_hazard": log_hazard, "mean": mean}
    checked = Options().updated(options, keys(PublishOptions), "a published model")
    return FinalModel(from_paper(outcome, forms, baseline_survival, checked))


def load_model(path: PathLike) -> FinalModel:
    """A model that `model.save` wrote. Loading it runs no code."""
    return FinalModel(load(Path(path).expanduser()), [os.fspath(path)])


@documenting(UpdateOptions)
def update(
    data: Data, model: FinalModel | PathLike, *, y: Any = None, **options: Unpack[UpdateOptions]
) -> Result:
    """Update a saved or published model for the setting of these rows, and validate the update.

    `how` is "closed-test", which takes the simplest update that the data call for, or "intercept", "slope"
    or "refit". `add` names new terms, such as a marker.
    """
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if not isinstance(found := _unwrapped(model), Model):
        raise InputError("update needs result.model, a published model, or the path of a saved one.")
    return Result(updating.update(data, found, y, options), model.inputs)


@documenting(NoiseOptions)
def noise_study(
    rows: int = 53,
    events: int = 28,
    predictors: Any = (2, 10, 50, 100, 1000),
    tables: int = 30,
    competing: bool = False,
    **options: Unpack[NoiseOptions],
) -> NoiseResult:
    """Validate a model on `tables` tables of pure noise for each number of predictors.

    It takes the model options of `validate`, and like R fits more columns than rows without complaint.
    With `competing`, the outcome is a time, and half of the rows without the event have a competing one.
    """
    return NoiseResult(noise.noise_study(rows, events, predictors, tables, competing, options))


@documenting(RunningOptions)
def sample_size(
    parameters: int | None = None,
    *,
    event_rate: float | None = None,
    rate: float | None = None,
    follow_up: float | None = None,
    horizon: float | None = None,
    mean: float | None = None,
    sd: float | None = None,
    auc: float | None = None,
    c_index: float | None = None,
    r2: float | None = None,
    validation: bool = False,
    **options: Unpack[RunningOptions],
) -> PlanResult:
    """The rows needed to develop a model: the larger of Riley's minimum and a simulation's.

    parameters  all the candidates: a category with k levels has k - 1, and a spline has several
    validation  size an outside validation instead, which takes no `parameters`

    Describe one kind of outcome:

    event_rate  binary: the share with the event
    rate        survival: events per unit of one person's time, with the mean `follow_up` and the `horizon`
    mean, sd    continuous

    Give one of these, as expected on new cases, and never an apparent figure:

    auc         for a binary outcome
    c_index     Harrell's C, for survival
    r2          for any; Cox and Snell's where there are events
    """
    outcome = {"event_rate": event_rate, "rate": rate, "follow_up": follow_up, "horizon": horizon}
    expected = outcome | {"mean": mean, "sd": sd, "auc": auc, "c_index": c_index, "r2": r2}
    checked = Options().updated(options, keys(RunningOptions), "sample_size")
    return PlanResult(plan({"parameters": parameters, **expected}, validation, checked))


def _prepared(data: Data, formula: str | None, y: Any, given: Mapping[str, Any]) -> tuple[Cases, Options]:
    Options().updated(given, keys(ValidateOptions), "validate")
    with stage("Reading", wanted=given.get("progress") is not False):
        table, outcome, options = open_data(data, [formula], y, given)
        (cases,) = prepare(table, [Formula.resolve(formula, table, outcome, options)], options)
    return cases, options


def _validated(cases: Cases, options: Options, with_harrell: bool = False) -> Result:
    return Result(validation.validate(choose_learner(cases, options), cases, options, with_harrell))


def _unwrapped(model: Any) -> Any:
    if isinstance(model, Result):
        return model.study.model
    return model.study if isinstance(model, FinalModel) else model

"""From the options to a learner."""

from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.errors import InputError
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.models.elastic_net import ElasticNet
from honestfit.models.firth import firth
from honestfit.models.imputation import Imputer
from honestfit.models.learner import Learner
from honestfit.models.multiple import with_imputation
from honestfit.models.outside import Adapter, FromFunction, FromObject, Outside
from honestfit.models.problem import Solver, maximum_likelihood
from honestfit.models.regression import Regression
from honestfit.models.sampling import ForPopulation, as_sampled
from honestfit.models.scikit import FromEstimator
from honestfit.models.screening import Screening, narrowed
from honestfit.models.selection import Backward, Top

WITHOUT_COPIES = ("cv", "loo", "leave-pair-out")  # the methods that never take a row twice


def choose_learner(cases: Cases, options: Options) -> Learner:
    cases.family.check_model(options)
    learner: Learner
    if options.outside_model:
        learner = _outside(cases, options)
    else:
        learner = Regression(_solver(cases, options), options.unpenalised)
    if options.prevalence:
        learner = ForPopulation(learner, options.prevalence)
    chooses = bool(options.select) or options.penalty in SHRINKING_PENALTIES
    return with_imputation(learner, cases, options, chooses)


def _outside(cases: Cases, options: Options) -> Learner:
    """The user's model, after any screening. It is checked on the columns that it will be given."""
    outside = Outside(_adapter(options.model), options.seed)
    learner: Learner = outside
    given = _without_holes(as_sampled(cases) if options.prevalence else cases, options)
    if options.select:
        screening = Screening.of(outside, given, _top_count(options.select), options.unpenalised)
        learner, given = screening, narrowed(given, screening.choose(given, np.ones(len(given))))
    outside.adapter.check(given, options.method not in WITHOUT_COPIES)
    return learner


def _top_count(select: str) -> int:
    return int(select.removeprefix("top-"))


def _adapter(model: Any) -> Adapter:
    if hasattr(model, "get_params"):
        return FromEstimator.of(model)
    return FromObject(model) if hasattr(model, "fit") else FromFunction(model)


def _without_holes(cases: Cases, options: Options) -> Cases:
    if not options.imputes:
        return cases
    imputer = Imputer.learn(cases.design, cases.weights, cases.account.imputed)
    return replace(cases, design=imputer.fill(cases.design))


def _solver(cases: Cases, options: Options) -> Solver:
    solver: Solver = maximum_likelihood
    if options.penalty in SHRINKING_PENALTIES:
        alpha = {"lasso": 1.0, "ridge": 0.0}.get(options.penalty, options.alpha)
        solver = ElasticNet(alpha, options.lambda_, options.tuning_folds)
    elif options.penalty == "firth":
        solver = firth

    columns = sum(cases.design.spec.widths)
    if options.select == "backward":
        solver = Backward(options.p_stay)
    elif options.select:
        columns = min(columns, _top_count(options.select))
        solver = Top(columns, solver)
    if columns >= len(cases) and options.penalty in (None, "firth"):
        raise InputError(
            f"The model has more columns ({columns + 1:,}, with the intercept) than rows ({len(cases):,}), "
            "so a plain fit would use only the first ones. Use penalty='lasso' or select='top-20', or "
            "penalty='none' to fit it as R's glm would."
        )
    return solver

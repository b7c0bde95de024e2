"""From the options to a model."""

import functools
from collections.abc import Callable

from honestfit.cases.cases import Cases
from honestfit.core.errors import InputError
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.families import Binary
from honestfit.models.base import Model
from honestfit.models.elastic_net import ElasticNet
from honestfit.models.firth import firth
from honestfit.models.imputation import Imputing
from honestfit.models.outside import FromFunction, Outside
from honestfit.models.problem import Solver, maximum_likelihood
from honestfit.models.regression import Regression
from honestfit.models.scikit import FromEstimator
from honestfit.models.selection import Backward, Top


def choose_model(cases: Cases, options: Options) -> Model:
    model_of: Callable[[Cases], Model]
    if options.outside_model:
        learner = (FromEstimator if hasattr(options.model, "get_params") else FromFunction)(options.model)
        model_of = functools.partial(Outside, learner=learner)
    else:
        model_of = functools.partial(
            Regression, solver=_solver(cases, options), unpenalised=options.unpenalised
        )
    if options.missing == "impute":
        return Imputing(cases, model_of, compiled=not options.outside_model)
    return model_of(cases)


def _solver(cases: Cases, options: Options) -> Solver:
    solver: Solver = maximum_likelihood
    if options.penalty in SHRINKING_PENALTIES:
        alpha = {"lasso": 1.0, "ridge": 0.0}.get(options.penalty, options.alpha)
        solver = ElasticNet(alpha, options.lambda_, options.tuning_folds)
    elif options.penalty == "firth":
        if not isinstance(cases.outcome, Binary):
            raise InputError("penalty='firth' is for logistic models. Use penalty='ridge'.")
        solver = firth

    columns = sum(cases.design.spec.widths)
    if options.select == "backward":
        solver = Backward(options.p_stay)
    elif options.select:
        columns = min(columns, int(options.select.removeprefix("top-")))
        solver = Top(columns, solver)
    if columns >= len(cases) and options.penalty in (None, "firth"):
        raise InputError(
            f"The model has more columns ({columns + 1:,}, with the intercept) than rows ({len(cases):,}), "
            "so a plain fit would use only the first ones. Use penalty='lasso' or select='top-20', or "
            "penalty='none' to fit it as R's glm would."
        )
    return solver

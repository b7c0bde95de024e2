"""From the options to a learner."""

from honestfit.cases.cases import Cases
from honestfit.core.errors import InputError
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.models.elastic_net import ElasticNet
from honestfit.models.firth import firth
from honestfit.models.imputation import Imputing
from honestfit.models.learner import Learner
from honestfit.models.outside import FromFunction, Outside
from honestfit.models.problem import Solver, maximum_likelihood
from honestfit.models.regression import Regression
from honestfit.models.sampling import ForPopulation
from honestfit.models.scikit import FromEstimator
from honestfit.models.selection import Backward, Top


def choose_learner(cases: Cases, options: Options) -> Learner:
    learner: Learner
    if options.outside_model:
        adapter = FromEstimator if hasattr(options.model, "get_params") else FromFunction
        learner = Outside(adapter(options.model))
    else:
        learner = Regression(_solver(cases, options), options.unpenalised)
    if options.prevalence:
        learner = ForPopulation(learner, options.prevalence)
    return Imputing(learner) if options.missing == "impute" else learner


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
        columns = min(columns, int(options.select.removeprefix("top-")))
        solver = Top(columns, solver)
    if columns >= len(cases) and options.penalty in (None, "firth"):
        raise InputError(
            f"The model has more columns ({columns + 1:,}, with the intercept) than rows ({len(cases):,}), "
            "so a plain fit would use only the first ones. Use penalty='lasso' or select='top-20', or "
            "penalty='none' to fit it as R's glm would."
        )
    return solver

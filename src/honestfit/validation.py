"""The main job: table -> design -> resamples -> fits -> metrics -> estimates -> result."""

from typing import Any

from honestfit.cases.cases import Cases, prepare
from honestfit.cases.request import open_data
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment
from honestfit.formula.formula import Formula
from honestfit.handed_in import is_statsmodels, reproduce
from honestfit.result import Result


def validate(data: Any, formula: str | None = None, *, y: Any = None, **options: Any) -> Result:
    """Estimate how well a model fitted to these rows will do on new ones.

    data      a file's path, a pandas or polars frame, or an array with `y`
    formula   as in R, such as "died ~ age + factor(stage)"; a column's name means "name ~ ."; with no
              formula and no `y`, the first column is the outcome
    options   model, penalty, select, method, resamples, metrics, event, cluster, missing, seed, jobs and
              the others that `honestfit validate --help` lists

    Bad input raises InputError.
    """
    return Result(Assessment(*_prepared(data, formula, y, options)))


def auc_adjust(data: Any, fit: Any = None, B: Any = 200, **options: Any) -> Result:
    """The counterpart of R's auc.adjust: it fits what R would, and always shows Harrell's figure.

    data   the table, with the outcome in its first column
    fit    a fitted statsmodels logit or binomial glm, a scikit-learn estimator, or a formula
    B      the number of bootstrap resamples
    """
    options = {"penalty": "none", "resamples": B} | options
    if is_statsmodels(fit):
        table, _, checked = open_data(data, [], None, options)
        return Result(Assessment(*reproduce(fit, table, checked), with_harrell=True))
    if fit is not None and not isinstance(fit, str):
        if "model" in options:
            raise InputError("The model is given twice: as fit and as model=.")
        fit, options = None, options | {"model": fit}
    return Result(Assessment(*_prepared(data, fit, options.pop("y", None), options), with_harrell=True))


def _prepared(data: Any, formula: str | None, y: Any, given: dict[str, Any]) -> tuple[Cases, Options]:
    table, outcome, options = open_data(data, [formula], y, given)
    (cases,) = prepare(table, [Formula.resolve(formula, table, outcome, options)], options)
    return cases, options

"""A built-in model's coefficients, as a table and as an equation."""

from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import stratum_names
from honestfit.core.errors import InputError
from honestfit.core.quantiles import student
from honestfit.formula.writing import written_sum
from honestfit.models.model import Model


def coefficients(model: Model) -> pd.Series | None:
    if (fit := model.regression) is None:
        return None
    first = 0 if fit.baseline is None else 1  # a baseline takes the intercept's place
    return pd.Series(fit.coefficients[0], model.spec.names, name="coefficient").iloc[first:]


def coefficient_table(model: Model) -> pd.DataFrame:
    """One row to a coefficient, with its odds or hazard ratio, and 95% intervals where they are valid."""
    if (values := coefficients(model)) is None or model.regression is None:
        raise InputError("Only a built-in model has a table of coefficients.")
    table, shown = values.rename_axis("term").to_frame(), slice(-len(values), None)
    if model.uncertainty is None:
        return table
    errors = np.full(len(model.spec.names), np.nan)
    errors[model.regression.used] = np.sqrt(model.uncertainty.covariance.diagonal())
    table["standard_error"] = errors[shown]
    half = student(model.uncertainty.degrees) * table.standard_error
    table["low"], table["high"] = values - half, values + half
    if (
        ratio := model.family.ratio
    ):  # of one unit, which means nothing for the intercept or a piece of a curve
        is_plain = np.array([not set(term) & model.spec.curved for term in model.spec.terms] + [False])
        logs = table[["coefficient", "low", "high"]][is_plain[model.spec.owners][shown]]
        table[[ratio, f"{ratio}_low", f"{ratio}_high"]] = np.exp(logs.clip(upper=700))
    return table


def equation(model: Model) -> str:
    """Written so that the model can be used without honestfit."""
    if (fit := model.regression) is None:
        return ""
    if fit.gives == "score":
        return f"a higher lp means {model.family.subject}\n{written_sum(model.spec, fit.coefficients[0])}"
    values = fit.coefficients[0].copy()
    if fit.baseline is not None:
        values[0] -= fit.baseline.centres[0]
    heading, constants = model.family.equation(fit.baseline, stratum_names(model.spec))
    return "\n".join([heading, written_sum(model.spec, values), *constants])


def model_facts(model: Model) -> dict[str, Any]:
    if (fit := model.regression) is None:
        return {"coefficients": None}
    knots = {name: curve.knots for name, curve in model.spec.curves.items() if hasattr(curve, "knots")}
    optional = {
        "coefficient_table": coefficient_table(model).to_dict("index") if model.uncertainty else None,
        "knots": knots or None,
        **model.family.baseline_facts(fit.baseline, fit.coefficients[:, 0], stratum_names(model.spec)),
        "lambda": fit.strength,
        "shrinkage": model.shrinkage,
        "kept": model.kept,
    }
    present = {name: value for name, value in optional.items() if value is not None}
    return {"coefficients": coefficients(model), "equation": equation(model), **present}

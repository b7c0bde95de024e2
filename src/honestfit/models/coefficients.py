"""A built-in model's coefficients, as a table and as an equation."""

from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import stratum_names
from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError
from honestfit.core.quantiles import student
from honestfit.formula.writing import definitions, written_sum
from honestfit.models.model import Model
from honestfit.models.regression import RegressionFit


def coefficients(model: Model) -> pd.Series | None:
    """With several linear predictors, each label starts with what its own is for."""
    if (fit := model.regression) is None:
        return None
    intercepts = model.family.intercepts(fit.baseline, fit.coefficients[0, 0])
    names = model.spec.names[_shown(fit)]
    labels = [f"{link}: {name}" if link else name for link in model.family.link_names for name in names]
    values = np.append([*intercepts.values()], fit.coefficients[:, _shown(fit)])
    return pd.Series(values, [*intercepts, *labels], name="coefficient")


def coefficient_table(model: Model) -> pd.DataFrame:
    """One row to a coefficient, with its odds or hazard ratio, and 95% intervals where they are valid."""
    if (values := coefficients(model)) is None or (fit := model.regression) is None:
        raise InputError("Only a built-in model has a table of coefficients.")
    table, spec = values.rename_axis("term").to_frame(), model.spec
    before = (len(values) - fit.coefficients[:, _shown(fit)].size, 0)  # intercepts that the baseline holds
    if model.uncertainty:
        errors, reach = np.full((2, *fit.coefficients.shape), np.nan)
        degrees = np.broadcast_to(model.uncertainty.degrees, len(model.uncertainty.covariance))
        reach[:, fit.used] = np.reshape([student(own) for own in degrees], (len(reach), -1))
        errors[:, fit.used] = np.sqrt(model.uncertainty.covariance.diagonal()).reshape(len(errors), -1)
        table["standard_error"] = np.pad(errors[:, _shown(fit)].ravel(), before, constant_values=np.nan)
        half = np.pad(reach[:, _shown(fit)].ravel(), before) * table.standard_error
        table["low"], table["high"] = values - half, values + half
    if (ratio := model.family.ratio) and (model.uncertainty or model.imputer):
        # Of one unit, which means nothing for the intercept or a piece of a curve.
        is_plain = np.array([not set(term) & spec.curved for term in spec.terms] + [False])
        plain_rows = np.pad(np.tile(is_plain[spec.owners][_shown(fit)], len(fit.coefficients)), before)
        for column, name in {"coefficient": ratio, "low": f"{ratio}_low", "high": f"{ratio}_high"}.items():
            if column in table:
                table[name] = np.exp(table[column].clip(upper=700)).where(plain_rows)
    return table


def equation(model: Model) -> str:
    """Written so that the model can be used without honestfit."""
    if (fit := model.regression) is None:
        return ""
    if fit.gives == "score":
        return f"a higher lp means {model.family.subject}\n{written_sum(model.spec, fit.coefficients[0])}"
    sums = [
        written_sum(model.spec, row, name, with_definitions=False)
        for name, row in linear_predictors(fit).items()
    ]
    heading, constants = model.family.equation(fit.baseline, stratum_names(model.spec))
    return "\n".join([heading, *definitions(model.spec, fit.used), *sums, *constants])


def linear_predictors(fit: RegressionFit) -> dict[str, Vector]:
    """The coefficients of each, under its name in equations. A baseline's centre goes into the constant."""
    values = fit.coefficients.copy()
    if fit.baseline is not None:
        values[:, 0] -= fit.baseline.centres
    names = ["lp"] if len(values) == 1 else [f"lp{i + 1}" for i in range(len(values))]
    return dict(zip(names, values, strict=True))


def _shown(fit: RegressionFit) -> slice:
    """A baseline takes the intercept's place."""
    return slice(0 if fit.baseline is None else 1, None)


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

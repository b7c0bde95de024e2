"""Wald tests of each predictor, of its non-linear part and of its interactions."""

from collections import defaultdict

import numpy as np
import pandas as pd

from honestfit.core.errors import InputError
from honestfit.formula.design import DesignSpec
from honestfit.formula.factors import label_of
from honestfit.formula.syntax import Expression, Name, names_in
from honestfit.models.model import Model

TOTAL = "All predictors"
PARTS = ("all", "non-linear", "interactions")


def wald_tests(model: Model) -> pd.DataFrame:
    """A row to each term and part. Where the variance was estimated too, p is from the F distribution."""
    from scipy.special import chdtrc, fdtrc

    model = model.essential
    if (fit := model.regression) is None or (uncertainty := model.uncertainty) is None:
        reason = model.why_no_intervals or "it is an outside model"
        raise InputError(f"This model has no valid Wald tests, because {reason}.")
    links, width = fit.coefficients.shape
    rows, residual = [], []
    for (term, part), columns in _hypotheses(model.spec).items():
        places = (width * np.arange(links)[:, None] + columns).ravel()
        covariance = uncertainty.covariance[np.ix_(places, places)]
        errors = np.sqrt(covariance.diagonal()).clip(min=np.finfo(float).tiny ** 0.5)
        z = fit.coefficients.ravel()[places] / errors  # so that the columns' units cannot matter
        solved, _, rank, _ = np.linalg.lstsq(covariance / np.outer(errors, errors), z)
        rows.append((term, part, float(z @ solved), int(rank)))
        residual.append(uncertainty.fewest_degrees(places))
    table = pd.DataFrame(rows, columns=["term", "part", "chi_square", "degrees"])
    statistic, degrees = table.chi_square.to_numpy(float), table.degrees.to_numpy(float)
    if np.isinf(uncertainty.degrees).all():
        table["p_value"] = chdtrc(degrees, statistic)
    else:
        table["f"] = table.chi_square / table.degrees
        table["error_degrees"] = residual
        table["p_value"] = fdtrc(degrees, residual, table.f.to_numpy(float))
    return table.set_index(["term", "part"])


def _hypotheses(spec: DesignSpec) -> dict[tuple[str, str], list[int]]:
    """The columns whose coefficients each sets to 0. A predictor's include those of its interactions."""
    straight = {f.expression.name for f in spec.factors.values() if isinstance(f.expression, Name)}
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: {part: [] for part in PARTS})
    for column, identity in enumerate(spec.identities[1:], 1):
        names = list(dict.fromkeys(_predictor(factor) for factor, _ in identity))
        for name in names:
            pieces = [(factor, piece) for factor, piece in identity if _predictor(factor) == name]
            is_bent = any(factor in spec.curved and piece > 0 for factor, piece in pieces)
            is_computed = not all(isinstance(spec.factors[factor].expression, Name) for factor, _ in pieces)
            found[name]["all"].append(column)
            if is_bent or (is_computed and name in straight):  # as I(age^2) is beside age
                found[name]["non-linear"].append(column)
            if len(names) > 1:
                found[name]["interactions"].append(column)
        if len(names) > 1:
            found[":".join(names)]["all"].append(column)
    tests = {(name, part): own for name, parts in found.items() for part, own in parts.items() if own}
    return tests | ({(TOTAL, "together"): list(range(1, len(spec.names)))} if tests else {})


def _predictor(factor: Expression) -> str:
    names = names_in(factor)
    return names[0] if len(names) == 1 else label_of(factor)

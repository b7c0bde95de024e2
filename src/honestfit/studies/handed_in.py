"""A fitted statsmodels model: finding a way to refit it that gives the very same fit."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.cases.prepare import prepare
from honestfit.core.arrays import Indices, Mask, Matrix, expit
from honestfit.core.errors import InputError
from honestfit.core.keywords import MODEL_OPTIONS
from honestfit.core.options import Options
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import Name
from honestfit.formula.terms import Term
from honestfit.models.choice import choose_learner
from honestfit.models.stats_models import FormulaColumns, PlainColumns, ThroughStatsmodels
from honestfit.resampling.loop import fit_all_rows
from honestfit.tables.cells import text_of
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table

SAME_RISK = 1e-3  # statsmodels' other optimisers stop about this far from the best fit
PROBES = np.array([-3.0, -0.5, 2.0])  # linear predictors at which links differ
NEUTRAL = {"freq_weights": 1, "var_weights": 1, "n_trials": 1, "offset": 0, "exposure": 0}
OTHER_DATA = "Pass the table that the fit was made from, with the outcome in its first column."


def is_statsmodels(fit: Any) -> bool:
    return type(fit).__module__.startswith("statsmodels.")


def reproduce(fit: Any, table: Table, options: Options) -> tuple[Cases, Options]:
    """The first way to refit whose risks on all rows are those of the fit that was handed in."""
    _refuse_unsupported(fit, options)
    risks = np.asarray(fit.model.predict(fit.params))
    for cases, way in _ways(fit, table, options):
        with contextlib.suppress(InputError):  # a way that cannot fit is not the way
            own = fit_all_rows(choose_learner(cases, way), cases, way).apparent.predictions.expected
            if own is not None and own.size == len(risks) and np.abs(own - risks).max() < SAME_RISK:
                return cases, way
    raise InputError(
        "Refitting this statsmodels model does not give the fit that was handed in. It may be regularised, "
        "constrained or not converged. For a penalised model pass a formula with penalty='lasso' or 'ridge'."
    )


def _refuse_unsupported(fit: Any, options: Options) -> None:
    if not hasattr(fit, "params"):
        raise InputError("The statsmodels model is not fitted. Pass the result of its .fit().")
    model, kind = fit.model, type(fit.model).__name__
    if kind not in ("Logit", "Probit") and (kind != "GLM" or type(model.family).__name__ != "Binomial"):
        raise InputError(f"A statsmodels fit must be a logit, a probit or a binomial glm, not this {kind}.")
    for name, neutral in NEUTRAL.items():
        if (values := getattr(model, name, None)) is not None and np.any(values != neutral):
            advice = "a fit to one unweighted row for each case"
            if name in ("offset", "exposure"):
                advice = "a formula with offset(column)"
            raise InputError(f"The fit has {name}, which cannot be taken from it. Pass {advice} instead.")
    for name in options.changed().keys() & {*MODEL_OPTIONS, "missing", "event"}:
        if getattr(options, name) != "none":
            raise InputError(f"The option {name} cannot change a fitted model. Pass its formula instead.")


def _ways(fit: Any, table: Table, options: Options) -> Iterator[tuple[Cases, Options]]:
    """From the most useful to the most faithful: its formula, then its columns; each by us, then by it."""
    model = fit.model
    rows = np.delete(np.arange(len(table.frame)), _skipped(model, len(table.frame)))
    outcome, event = _outcome(model, table, rows)
    _check_predictors(fit, table.frame.iloc[rows])
    table, options = _with_clusters(fit, table, rows, replace(options, event=event))
    used = replace(table, frame=table.frame.iloc[rows])
    is_logistic = np.allclose(_link(model).inverse(PROBES), expit(PROBES))
    is_ours = is_logistic and model.k_constant and model.exog.shape[1] < len(rows)

    def of_columns(source: Table, names: list[str], way: Options) -> tuple[Cases, Options]:
        text = getattr(model, "formula", None) or f"{outcome} ~ {' + '.join(names)}"
        terms: list[Term] = [(Name(name),) for name in names]
        formula = Formula(str(text), Name(outcome), terms, None, set(names), way.outside_model)
        (cases,) = prepare(source, [formula], way)
        return replace(cases, account=replace(cases.account, rows_dropped=len(table.frame) - len(cases))), way

    if isinstance(getattr(model, "formula", None), str):
        if is_ours:
            with contextlib.suppress(InputError):  # it may use any Python function
                formula = Formula.resolve(model.formula, table, None, options)
                yield prepare(table, [formula], options)[0], options
        names = _mentioned(model.formula.split("~", 1)[1], table.names)
        columns = FormulaColumns(getattr(model.data, "model_spec", None) or model.data.design_info)
        if _works_row_by_row(columns, used.frame[names], model.exog):
            yield of_columns(used, names, replace(options, model=_refitted(fit, columns)))

    varies = np.ptp(model.exog, axis=0) > 0
    if not varies.any():
        raise InputError("The fit has no predictors.")
    used, names = _with_columns(used, model, varies, outcome)
    if is_ours:
        yield of_columns(used, names, options)
    plain = PlainColumns(np.where(varies, np.nan, model.exog[0]))
    yield of_columns(used, names, replace(options, model=_refitted(fit, plain)))


def _is_glm(model: Any) -> bool:
    return type(model).__name__ == "GLM"


def _link(model: Any) -> Any:
    return model.family.link if _is_glm(model) else model.link


def _refitted(fit: Any, columns: FormulaColumns | PlainColumns) -> ThroughStatsmodels:
    model, settings = fit.model, getattr(fit, "mle_settings", {})
    optimiser = {}
    if "maxiter" in settings:
        optimiser = {"method": settings["optimizer"], "maxiter": settings["maxiter"]}
    family = {"family": type(model.family)(model.family.link)} if _is_glm(model) else {}
    return ThroughStatsmodels(type(model), family, optimiser, _link(model), columns)


def _with_clusters(fit: Any, table: Table, rows: Indices, options: Options) -> tuple[Table, Options]:
    """The groups of the fit's standard errors, unless cluster= says otherwise."""
    groups = getattr(fit, "cov_kwds", {}).get("groups")
    if groups is None or options.cluster:
        return table, options
    if np.size(groups) != len(rows):
        raise InputError(
            "The fit's groups are not one for each row. Name the column to resample by with cluster=.",
            option="cluster",
        )
    numbers = pd.factorize(np.ravel(groups))[0]
    for name in table.names:
        cells = table.frame[name].iloc[rows]
        if np.array_equal(pd.factorize(cells.astype(str))[0], numbers):
            return table, replace(options, cluster=(name,))
    values = pd.Series(numbers, rows).reindex(range(len(table.frame))).set_axis(table.frame.index)
    table, name = table.attach(values, "cluster")
    return table, replace(options, cluster=(name,))


def _mentioned(text: str, names: list[str]) -> list[str]:
    return [name for name in names if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w(])", text)]


def _works_row_by_row(columns: FormulaColumns, frame: pd.DataFrame, exog: Matrix) -> bool:
    """Not so if the formula uses other rows, as I(x - x.mean()) does, or values that the table lacks."""
    parts = slice(None), slice(1), slice(1, None, 2)
    try:
        return all(np.allclose(columns(frame[part]), exog[part]) for part in parts)
    except Exception:  # it may run any Python function
        return False


def _with_columns(table: Table, model: Any, varies: Mask, outcome: str) -> tuple[Table, list[str]]:
    """The table with each of the fit's columns, under the table's own name where it has that column."""
    numeric = table.frame.drop(columns=outcome).select_dtypes(["integer", "floating"])
    own = {tuple(cells.to_numpy(float, na_value=np.nan)): str(name) for name, cells in numeric.items()}
    names: list[str] = []
    for label, values in zip(np.array(model.exog_names)[varies].tolist(), model.exog.T[varies], strict=True):
        name = label if label in numeric else own.get(tuple(values))
        if name is None or name in names:
            table, name = table.attach(pd.Series(values, table.frame.index), label)
        names.append(name)
    return replace(table, attached=tuple(name for name in table.attached if name not in names)), names


def _skipped(model: Any, rows: int) -> list[int]:
    skipped = list(getattr(model.data, "missing_row_idx", [])) if len(model.endog) != rows else []
    if len(model.endog) + len(skipped) != rows:
        raise InputError(f"The fit has {len(model.endog):,} rows, but the data have {rows:,}. {OTHER_DATA}")
    return skipped


def _outcome(model: Any, table: Table, rows: Any) -> tuple[str, str]:
    """The outcome's column, and the value that the fit takes for the event."""
    written = str(getattr(model, "formula", model.endog_names)).split("~")[0].strip()
    name = written if written in table.names else table.names[0]
    column = interpret(table, name, None, categorical=True).take(rows)
    pairs = np.unique(np.column_stack([model.endog, column.values]), axis=0)
    if len(pairs) != 2 or list(pairs[:, 0]) != [0, 1] or pairs[0, 1] == pairs[1, 1]:
        raise InputError(f"The fit's outcome is not a 0/1 coding of the column {name!r}. {OTHER_DATA}")
    return name, text_of(column.levels[int(pairs[1, 1])])


def _check_predictors(fit: Any, frame: pd.DataFrame) -> None:
    for name, values in zip(fit.model.exog_names, fit.model.exog.T, strict=True):
        if name in frame.columns and frame[name].dtype.kind in "iuf" and not np.allclose(frame[name], values):
            raise InputError(f"The fit's {name!r} differs from the data's. {OTHER_DATA}")

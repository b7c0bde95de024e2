"""A fitted statsmodels model: finding a way to refit it that gives the very same fit."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.cases.prepare import prepare
from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError
from honestfit.core.keywords import MODEL_OPTIONS
from honestfit.core.options import Options
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import Name
from honestfit.models.choice import choose_learner
from honestfit.resampling.loop import fit_all_rows
from honestfit.tables.cells import text_of
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table

SAME_RISK = 1e-3  # statsmodels' other optimisers stop about this far from the best fit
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


@dataclass(frozen=True)
class ThroughStatsmodels:
    kind: type
    settings: dict[str, Any]
    optimiser: dict[str, Any]

    def __call__(self, X: Any, y: Any, new: Any) -> Vector:
        model = self.kind(y, np.asarray(X), **self.settings)
        link = (np.asarray(new) * model.fit(disp=False, **self.optimiser).params).sum(axis=1)  # keeps ties
        return model.predict(np.ones(1), link[:, None])

    def __repr__(self) -> str:
        link = f" with a {type(self.settings['family'].link).__name__} link" if self.settings else ""
        return f"statsmodels {self.kind.__name__}{link}"


def _refuse_unsupported(fit: Any, options: Options) -> None:
    if not hasattr(fit, "params"):
        raise InputError("The statsmodels model is not fitted. Pass the result of its .fit().")
    model, kind = fit.model, type(fit.model).__name__
    if kind not in ("Logit", "Probit") and (kind != "GLM" or type(model.family).__name__ != "Binomial"):
        raise InputError(f"A statsmodels fit must be a logit, a probit or a binomial glm, not this {kind}.")
    for name, neutral in {
        "freq_weights": 1,
        "var_weights": 1,
        "n_trials": 1,
        "offset": 0,
        "exposure": 0,
    }.items():
        if (values := getattr(model, name, None)) is not None and np.any(values != neutral):
            raise InputError(f"The fit has {name}. Models with weights or an offset are not supported.")
    for name in options.changed().keys() & {*MODEL_OPTIONS, "missing", "event"}:
        if getattr(options, name) != "none":
            raise InputError(f"The option {name} cannot change a fitted model. Pass its formula instead.")


def _ways(fit: Any, table: Table, options: Options) -> Iterator[tuple[Cases, Options]]:
    """From the most useful to the most faithful: its formula, its columns, then statsmodels itself."""
    model = fit.model
    rows = np.delete(np.arange(len(table.frame)), _skipped(model, len(table.frame)))
    outcome, event = _outcome(model, table, rows)
    _check_predictors(fit, table.frame.iloc[rows])
    options = replace(options, event=event)
    is_narrow = model.exog.shape[1] < len(rows)
    if is_narrow and isinstance(getattr(model, "formula", None), str):
        with contextlib.suppress(InputError):  # it may use any Python function
            yield prepare(table, [Formula.resolve(model.formula, table, None, options)], options)[0], options

    kept = dict.fromkeys(filter(None, [outcome, *options.cluster_columns, options.by, options.subgroups]))
    table.require(list(kept))
    columns = pd.DataFrame(model.exog, columns=[name + "_" * (name in kept) for name in model.exog_names])
    frame = pd.concat([table.frame.iloc[rows][list(kept)].reset_index(drop=True), columns], axis=1)

    def of_columns(names: Any, way: Options) -> tuple[Cases, Options]:
        text, terms = f"{outcome} ~ {' + '.join(names)}", [(Name(name),) for name in names]
        formula = Formula(text, Name(outcome), list(terms), None, set(names), way.outside_model)
        (cases,) = prepare(replace(table, frame=frame), [formula], way)
        return replace(cases, account=replace(cases.account, rows_dropped=len(table.frame) - len(cases))), way

    varying = columns.columns[np.ptp(model.exog, axis=0) > 0]
    if is_narrow and len(varying):
        yield of_columns(varying, options)
    settings = getattr(fit, "mle_settings", {})
    optimiser = (
        {"method": settings["optimizer"], "maxiter": settings["maxiter"]} if "maxiter" in settings else {}
    )
    family = {"family": model.family} if type(model).__name__ == "GLM" else {}
    yield of_columns(
        columns.columns, replace(options, model=ThroughStatsmodels(type(model), family, optimiser))
    )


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

"""A formula, resolved against a table: which columns play which part."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from honestfit.arrays import cached
from honestfit.data.syntax import DOT, Call, Expression, Name, names_in, parse_formula, walk
from honestfit.data.table import Table
from honestfit.data.terms import Term, expand
from honestfit.errors import InputError, listing
from honestfit.options import Options


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    outcome: Expression
    terms: list[Term]
    strata: Expression | None
    named: set[str]  # the columns that were written out, and did not come in through `.`

    @classmethod
    def resolve(cls, text: str | None, table: Table, given: Expression | None, options: Options) -> "Formula":
        """`given` is the outcome if it was passed as y=."""
        if text is None or text in table.frame.columns:
            outcome, predictors = (Name(text) if text else None), DOT
        elif isinstance(text, str):
            outcome, predictors = parse_formula(text)
        else:
            raise InputError(
                "The formula must be text, such as 'y ~ age + sex'. Pass an array of outcomes as y=."
            )
        if given and outcome and outcome != given:
            raise InputError(
                f"The outcome is given twice: as y= and as {outcome}. Start the formula with '~'."
            )
        outcome = outcome or given or Name(table.names[0])
        named = names_in(outcome, predictors)
        table.require(named)
        if not names_in(outcome):
            raise InputError(f"The outcome {outcome} uses no column.")

        calls = [part for part in walk(predictors) if isinstance(part, Call) and _is_strata(part)]
        strata = tuple(part for call in calls for part in call.arguments)
        aside = {*names_in(outcome, *strata), *options.cluster, options.by}
        terms = expand(predictors, [name for name in table.names if name not in aside])
        if any(len(term) > 1 and any(map(_is_strata, term)) for term in terms):
            raise InputError("strata() cannot be part of an interaction.")
        formula = cls(
            text
            if text and text not in table.frame.columns and "~" in text[1:]
            else f"{outcome} ~ {predictors}",
            outcome,
            [term for term in terms if not _is_strata(term[0])],
            Call("strata", strata) if calls else None,
            set(named),
        )
        if not formula.terms:
            raise InputError("The formula has no predictors.")
        if twice := set(formula.predictors) & set(names_in(outcome)):
            raise InputError(
                f"{listing(map(repr, twice))} is both the outcome and a predictor. Leave it out."
            )
        return formula

    @cached
    def parts(self) -> list[Expression]:
        return [*(part for term in self.terms for part in term), *filter(None, [self.strata])]

    @cached
    def predictors(self) -> list[str]:
        return names_in(*self.parts)


def attach_outcome(table: Table, y: Any) -> tuple[Table, Expression | None]:
    """Add y= to the table. scikit-survival's arrays of status and time become Surv()."""
    if y is None or isinstance(y, str):
        table.require([y] if y else [])
        return table, Name(y) if y else None
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    values = y if isinstance(y, pd.Series) else np.asarray(y)
    if getattr(values.dtype, "names", None) and len(values.dtype.names or ()) == 2:
        status_field, time_field = values.dtype.names or ()
        table, time = table.attach(values[time_field], "time")
        table, status = table.attach(values[status_field], "status")
        return table, Call("Surv", (Name(time), Name(status)))
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError("y must hold one value for each row.")
    name = getattr(y, "name", None)
    if name in table.frame.columns and np.array_equal(
        table.frame[name].astype(str), pd.Series(y).astype(str)
    ):
        return table, Name(name)  # the outcome is still among the columns, and must not predict itself
    table, name = table.attach(values, name if isinstance(name, str) and name else "y")
    return table, Name(name)


def _is_strata(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.function in ("strata", "strat")

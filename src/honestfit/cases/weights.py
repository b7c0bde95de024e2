"""What each row stands for in its population: by a column of sampling weights, or by a known event rate."""

from dataclasses import replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Mask, Vector
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table


def read_weights(table: Table, in_use: Mask, options: Options) -> Vector:
    """Of the rows in use, with a mean of 1. Those of all rows are checked."""
    if options.weights is None:
        return np.ones(in_use.sum())
    table.require([options.weights])
    weights = interpret(table, options.weights, options.letter_case).numbers()
    for fault, rows in {"missing": np.isnan(weights), "negative": weights < 0, "0": weights == 0}.items():
        if rows.any():
            raise InputError(
                f"The weight {options.weights!r} is {fault} in {rows.sum():,} rows, such as "
                f"{table.where(int(rows.argmax()))}. Every row needs a weight above 0: correct them, or "
                "leave them out with subset=.",
                options.weights,
            )
    weights = weights[in_use]
    return np.ones(len(weights)) if np.ptp(weights) == 0 else weights / weights.mean()


def at_prevalence(cases: Cases, prevalence: float | None) -> Cases:
    """Cases and controls, weighted to a population with this event rate."""
    if prevalence is None:
        return cases
    y = cases.outcome.y
    weights = np.where(y > 0, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean()))
    return replace(cases, weights=weights, account=replace(cases.account, prevalence=prevalence))

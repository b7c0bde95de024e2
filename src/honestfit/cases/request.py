"""From a call's arguments to one table that holds every column in use."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.formula.syntax import Call, Expression, Name, mentioned
from honestfit.tables.files import load
from honestfit.tables.table import Table


def open_data(
    data: Any, formulas: Iterable[Any], y: Any, given: Mapping[str, Any]
) -> tuple[Table, Expression | None, Options]:
    """The table, the outcome if it was passed as y=, and the checked options."""
    options = Options.of(given)
    texts = [text for text in (*formulas, y, options.by, options.subgroups) if isinstance(text, str)]
    names = {
        *options.cluster_columns,
        *options.unpenalised,
        *(name for text in texts for name in mentioned(text)),
    }
    table = load(data, options).respelled(names)
    if len(options.cluster_columns) == len(table.frame) and not set(options.cluster_columns) <= set(
        table.names
    ):
        table, name = table.attach(given["cluster"], "cluster")  # each row's cluster, not a list of columns
        options = replace(options, cluster=(name,))
    return *attach_outcome(table, y), options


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
        return table, Name(str(name))  # the outcome is still among the columns, and must not predict itself
    table, name = table.attach(values, name if isinstance(name, str) and name else "y")
    return table, Name(name)

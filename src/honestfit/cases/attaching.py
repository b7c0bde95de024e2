"""Values that were passed beside a table, such as y=, become columns of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.formula.syntax import Call, Expression, Name
from honestfit.tables.table import Table


def attach_outcome(table: Table, y: Any) -> tuple[Table, Expression | None]:
    """Add y= to the table. scikit-survival's arrays of status and time become Surv()."""
    if y is None or isinstance(y, str):
        table.require([y] if y else [])
        return table, Name(y) if y else None
    if isinstance(y, np.ndarray) and y.dtype.names and len(y.dtype.names) == 2:
        status_field, time_field = y.dtype.names
        table, time = _attach(table, y[time_field], "time", time_field)
        table, status = _attach(table, y[status_field], "status", status_field)
        return table, Call("Surv", (Name(time), Name(status)))
    table, name = _attach(table, y, "y")
    return table, Name(name)


def attach_groups(table: Table, given: Mapping[str, Any], options: Options) -> tuple[Table, Options]:
    """Add cluster=, by= and subgroups= where they are each row's value, and not the names of columns."""
    clusters = options.cluster_columns
    is_frame = hasattr(given.get("cluster"), "columns")
    if is_frame or (len(clusters) == len(table.frame) and not set(clusters) <= set(table.names)):
        table, name = _attach(table, given["cluster"], "cluster")
        options = replace(options, cluster=(name,))
    for option in ("by", "subgroups", "weights"):
        if np.ndim(given.get(option, "")):
            table, name = _attach(table, given[option], option)
            options = replace(options, **{option: name})  # type: ignore[arg-type]
    return table, options


def _attach(table: Table, values: Any, option: str, source: str | None = None) -> tuple[Table, str]:
    """Values that came from a column take its place, lest `~ .` use that column as a predictor."""
    series = _one_for_each_row(table, values, option)
    own = series.name if isinstance(series.name, str) and series.name else None
    source = source or own
    if source and source in table.frame:
        column = table.frame[source]
        if column.equals(series) or np.array_equal(column.astype(str), series.astype(str)):
            return table, source
        if _say_the_same(column, series):
            labels = {name: labels for name, labels in table.labels.items() if name != source}
            without = replace(table, frame=table.frame.drop(columns=source), labels=labels)
            return without.attach(series, source)
    return table.attach(series, own or option)


def _one_for_each_row(table: Table, values: Any, option: str) -> pd.Series:
    """The values under the table's index, from a list, an array, a series or a frame of one column."""
    if table.origin.is_joined:
        raise InputError(f"With samples=, put {option} in the sample sheet and give its column's name.")
    has_index = isinstance(values, pd.Series | pd.DataFrame)
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if not isinstance(values, pd.Series | pd.DataFrame | pd.Categorical):
        values = np.asarray(values)
    if values.ndim not in (1, 2) or values.shape[1:] not in ((), (1,)):
        raise InputError(f"{option} must hold one value for each row.")
    series = pd.DataFrame(values).iloc[:, 0]
    if len(series) != len(table.frame):
        raise InputError(f"{option} has {len(series):,} values, but the data have {len(table.frame):,} rows.")
    if has_index and _is_out_of_order(series.index, table):
        raise InputError(
            f"{option} has the data's index in another order, in whole or in part. Put both in one order, or "
            f"pass {option} as an array if its rows already match."
        )
    return series.set_axis(table.frame.index)


def _is_out_of_order(index: pd.Index, table: Table) -> bool:
    """Whether pairing rows by their labels would contradict pairing them by position."""
    counting = pd.RangeIndex(len(index))
    ours = counting if table.path else table.frame.index
    if index.equals(ours):
        return False
    if table.is_array:  # it has lost its labels, and a part of a table may well have been shuffled with it
        return bool(index.isin(counting).all())
    if any(a.equals(counting) and b.is_monotonic_increasing for a, b in ((index, ours), (ours, index))):
        return False  # one was numbered anew
    theirs, ours = index.map(str), ours.map(str)
    return bool((theirs.isin(ours) & (theirs != ours)).any())


def _say_the_same(column: pd.Series, series: pd.Series) -> bool:
    """Equal numbers, or the same categories under other names, as True and False are to 1 and 0."""
    positions, levels = pd.factorize(column)
    if np.array_equal(positions, pd.factorize(series)[0]) and len(levels) <= len(positions) / 2:
        return True
    ours, theirs = (pd.to_numeric(cells, errors="coerce").astype(float) for cells in (column, series))
    return bool(ours.notna().any() and np.allclose(ours, theirs, rtol=1e-6, atol=0, equal_nan=True))

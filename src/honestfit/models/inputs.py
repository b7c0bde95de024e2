"""What an outside model is given to fit and to predict."""

from typing import Any

import numpy as np
import pandas as pd

from honestfit.formula.design import Design
from honestfit.tables.column import Column


def inputs_of(design: Design) -> Any:
    """What an outside model gets: the user's own columns, unless the formula transforms them."""
    if design.spec.factors:
        return pd.DataFrame(design.matrix[1:].T, columns=design.spec.names[1:], index=design.source.index)
    frame = design.source[[str(term[0]) for term in design.spec.terms]].copy()
    for name in frame.columns:
        if not design.columns[name].as_given:
            frame[name] = _cleaned(design.columns[name], frame[name])
    return frame.to_numpy() if design.is_array else frame


def _cleaned(column: Column, given: pd.Series) -> Any:
    """The column's values, in the type that the user gave as far as that can hold them."""
    if not column.levels:
        return column.values
    cells = np.array([*column.levels, np.nan], dtype=object)[np.nan_to_num(column.values, nan=-1).astype(int)]
    if isinstance(given.dtype, pd.CategoricalDtype):
        originals = given.to_numpy(object)
        for position in range(len(column.levels)):
            rows = column.values == position
            cells[rows] = next((cell for cell in originals[rows] if not pd.isna(cell)), np.nan)
        return pd.Categorical(cells, dtype=given.dtype)
    if given.dtype.kind == "b":
        return pd.array(column.values, dtype="Float64").astype(given.dtype)
    return pd.array(cells, dtype=given.dtype) if isinstance(given.dtype, pd.StringDtype) else cells

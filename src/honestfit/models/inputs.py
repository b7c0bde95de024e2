"""What an outside model is given to fit and to predict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core.arrays import Vector
from honestfit.formula.design import Design
from honestfit.tables.cells import text_of
from honestfit.tables.column import Column


@dataclass(frozen=True, eq=False)
class Inputs:
    """The types that a model was trained on, so that new rows reach it alike however they were typed."""

    numbers: Mapping[str, Any]  # the dtype of each column of numbers, where it is not float64
    categories: Mapping[str, Any]  # an array of the user's own cell for each level

    @classmethod
    def learn(cls, design: Design) -> Inputs:
        numbers, categories = {}, {}
        for name, dtype in design.source.dtypes.items():
            column = design.columns[str(name)]
            if column.levels:
                categories[column.name] = _cells_of_levels(column, design.source[name])
            elif column.as_given and dtype != np.float64:
                numbers[column.name] = dtype
        return cls(numbers, categories)

    def of(self, design: Design) -> Any:
        """The user's own columns, unless the formula transforms them."""
        index = design.source.index
        if not design.spec.is_raw:
            return pd.DataFrame(design.matrix[1:].T, columns=design.spec.names[1:], index=index)
        names = (str(term[0]) for term in design.spec.terms)
        frame = pd.DataFrame({name: self._typed(name, design.columns[name].values) for name in names}, index)
        return frame.to_numpy() if design.is_array else frame

    def _typed(self, name: str, values: Vector) -> Any:
        if name in self.categories:
            positions = np.nan_to_num(values, nan=-1).astype(np.intp)
            return pd.api.extensions.take(self.categories[name], positions, allow_fill=True)
        if name in self.numbers and _can_hold(dtype := self.numbers[name], values):
            return values.astype(dtype) if isinstance(dtype, np.dtype) else pd.array(values, dtype=dtype)
        return values


def inputs_of(design: Design) -> Any:
    """Of the rows that a model is trained on."""
    return design.once(Inputs.learn).of(design)


def _cells_of_levels(column: Column, given: pd.Series) -> Any:
    is_declared = isinstance(given.dtype, pd.CategoricalDtype)
    originals = given.cat.categories if is_declared else given.dropna().unique()
    if pd.api.types.infer_dtype(originals) == "boolean":
        originals = [False, True]
    by_text = {text_of(cell): cell for cell in originals}
    if set(column.levels) <= set(by_text):
        cells = pd.Series([by_text[level] for level in column.levels], dtype=given.dtype)
    else:  # value labels, say
        cells = pd.Series(column.levels, dtype=given.dtype if given.dtype == "string" else object)
    return cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array


def _can_hold(dtype: Any, values: Vector) -> bool:
    """An integer type must not round or wrap a new value."""
    if dtype.kind == "f":
        return True
    if not isinstance(dtype, np.dtype):  # it has a mark for missing
        dtype, values = dtype.numpy_dtype, values[~np.isnan(values)]
    with np.errstate(invalid="ignore"):
        return bool((values.astype(dtype) == values).all())

"""The predictors of some rows, and the frozen recipe that turns them into a design matrix."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit import limits
from honestfit.arrays import Indices, Mask, Matrix, cached
from honestfit.data.column import Column
from honestfit.data.evaluate import Columns, evaluate
from honestfit.data.factors import Category, Factor, Quantity, learn_category, learn_factor
from honestfit.data.syntax import Expression, Name
from honestfit.data.terms import Term


@dataclass(frozen=True, eq=False)
class Recipe:
    terms: Sequence[Term]
    factors: Mapping[Expression, Factor]  # empty if the columns go to an outside model as they are
    strata: Category | None = None

    @classmethod
    def learn(cls, terms: Sequence[Term], strata: Expression | None, columns: Columns, raw: bool) -> "Recipe":
        """With `raw`, a formula that only lists columns leaves them for the model to encode."""
        parts = dict.fromkeys(part for term in terms for part in term)
        raw = raw and all(len(term) == 1 and isinstance(term[0], Name) for term in terms)
        factors = {} if raw else {part: learn_factor(part, columns) for part in parts}
        return cls(terms, factors, learn_category(strata, evaluate(strata, columns)) if strata else None)

    @cached
    def codings(self) -> list[list[tuple[Factor, bool]]]:
        """Each term's factors, and whether each needs every level because the rest of the term is absent."""
        present = {frozenset(term) for term in [*self.terms, ()]}
        return [
            [(self.factors[part], frozenset(term) - {part} not in present) for part in term]
            for term in self.terms
        ]

    @cached
    def widths(self) -> list[int]:
        if not self.factors:
            return [1] * len(self.terms)
        return [math.prod(len(factor.names(every)) for factor, every in coding) for coding in self.codings]

    @cached
    def names(self) -> list[str]:
        by_term = ([factor.names(every) for factor, every in coding] for coding in self.codings)
        return ["Intercept", *(":".join(parts) for names in by_term for parts in itertools.product(*names))]

    @cached
    def owners(self) -> Indices:
        """The term that each column belongs to, and -1 for the intercept."""
        return np.repeat(np.arange(-1, len(self.terms)), [1, *self.widths])

    @property
    def curves(self) -> dict[str, Any]:
        quantities = (factor for factor in self.factors.values() if isinstance(factor, Quantity))
        return {str(factor.expression): factor.curve for factor in quantities if factor.curve}

    @cached
    def curved(self) -> set[Expression]:
        return {
            part for part, factor in self.factors.items() if isinstance(factor, Quantity) and factor.curve
        }

    def conventional(self) -> "Recipe":
        factors = {
            part: f.conventional() if isinstance(f, Category) else f for part, f in self.factors.items()
        }
        return replace(self, factors=factors)


@dataclass(frozen=True, eq=False)
class Design:
    recipe: Recipe
    columns: Columns
    source: pd.DataFrame  # the same rows and columns as the user gave them
    is_array: bool = False

    def __len__(self) -> int:
        return len(self.source)

    def take(self, rows: Indices | Mask) -> "Design":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, source=self.source.iloc[rows])

    @cached
    def matrix(self) -> Matrix:
        """One column of the design to a row, the intercept's first."""
        width = 1 + sum(self.recipe.widths)
        limits.refuse_above(limits.CELLS, width * len(self), "cells in the design matrix", "Use fewer terms.")
        matrix, row = np.ones((width, len(self))), 1
        for coding in self.recipe.codings:
            first, *others = (factor.encode(self.columns, every) for factor, every in coding)
            for other in others:
                first = (first[:, None] * other).reshape(-1, len(self))
            matrix[row : row + len(first)] = first
            row += len(first)
        return matrix

    @cached
    def strata(self) -> Indices:
        strata = self.recipe.strata
        return (strata.positions(self.columns) if strata else np.zeros(len(self))).astype(np.intp)

    @cached
    def inputs(self) -> Any:
        """What an outside model gets: the user's own columns, unless the formula transforms them."""
        if self.recipe.factors:
            return pd.DataFrame(self.matrix[1:].T, columns=self.recipe.names[1:], index=self.source.index)
        frame = self.source[[str(term[0]) for term in self.recipe.terms]].copy()
        for name in frame.columns:
            if not self.columns[name].as_given:
                frame[name] = _cleaned(self.columns[name], frame[name])
        return frame.to_numpy() if self.is_array else frame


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

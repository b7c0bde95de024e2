"""The predictors of some rows, and the frozen spec that turns them into a design matrix."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.arrays import Indices, Mask, Matrix, Remembers, cached
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.factors import Category, Factor, Quantity, learn_category, learn_factor
from honestfit.formula.syntax import Expression, Name
from honestfit.formula.terms import Term


@dataclass(frozen=True, eq=False)
class DesignSpec:
    terms: Sequence[Term]
    factors: Mapping[Expression, Factor]  # empty if the columns go to an outside model as they are
    strata: Category | None = None

    @classmethod
    def learn(
        cls, terms: Sequence[Term], strata: Expression | None, columns: Columns, raw: bool
    ) -> "DesignSpec":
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

    def conventional(self) -> "DesignSpec":
        factors = {
            part: f.conventional() if isinstance(f, Category) else f for part, f in self.factors.items()
        }
        return replace(self, factors=factors)


@dataclass(frozen=True, eq=False)
class Design(Remembers):
    spec: DesignSpec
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
        width = 1 + sum(self.spec.widths)
        limits.refuse_above(limits.CELLS, width * len(self), "cells in the design matrix", "Use fewer terms.")
        matrix, row = np.ones((width, len(self))), 1
        for coding in self.spec.codings:
            first, *others = (factor.encode(self.columns, every) for factor, every in coding)
            for other in others:
                first = (first[:, None] * other).reshape(-1, len(self))
            matrix[row : row + len(first)] = first
            row += len(first)
        return matrix

    @cached
    def strata(self) -> Indices:
        strata = self.spec.strata
        return (strata.positions(self.columns) if strata else np.zeros(len(self))).astype(np.intp)

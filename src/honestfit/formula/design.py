"""The predictors of some rows, and the frozen spec that turns them into a design matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.arrays import Indices, Mask, Matrix, Remembers, Vector
from honestfit.formula.curves import Curve
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.factors import (
    Category,
    Factor,
    Quantity,
    evaluate_in_use,
    learn_category,
    learn_factor,
    learn_offset,
)
from honestfit.formula.layout import Layout, Pieces, distinct, lay_out, without_margin
from honestfit.formula.syntax import Expression, Name, names_in
from honestfit.formula.terms import Term


@dataclass(frozen=True, eq=False)
class DesignSpec:
    terms: Sequence[Term]
    factors: Mapping[Expression, Factor]  # empty if the columns go to an outside model as they are
    strata: Category | None = None
    offset: Expression | None = None
    chosen: Layout | None = None  # the columns, if they are only some of those that the terms make

    @classmethod
    def learn(
        cls,
        terms: Sequence[Term],
        strata: Expression | None,
        columns: Columns,
        raw: bool,
        in_use: Mask | None = None,
        offset: Expression | None = None,
    ) -> DesignSpec:
        """`columns` hold all rows, also those that are not `in_use`.

        With `raw`, a formula that only lists columns leaves them for the model to encode.
        """
        in_use = None if in_use is None or in_use.all() else in_use
        raw = raw and all(len(term) == 1 and isinstance(term[0], Name) for term in terms)
        parts = {} if raw else dict.fromkeys(part for term in terms for part in term)
        pinned = without_margin(terms)
        return cls(
            terms,
            {part: learn_factor(part, columns, in_use, part in pinned) for part in parts},
            learn_category(strata, evaluate_in_use(strata, columns, in_use)) if strata else None,
            learn_offset(offset, columns, in_use) if offset else None,
        )

    @cached_property
    def layout(self) -> Layout:
        return self.chosen or lay_out(self.terms, self.factors)

    @cached_property
    def widths(self) -> list[int]:
        return [len(columns) for columns in self.layout.pieces]

    @property
    def is_raw(self) -> bool:
        """Whether the columns go to an outside model as they are."""
        return bool(self.terms) and not self.factors

    @property
    def names(self) -> list[str]:
        """A label for each column, no two alike."""
        return self.layout.names

    @cached_property
    def owners(self) -> Indices:
        """The term that each column belongs to, and -1 for the intercept."""
        return np.repeat(np.arange(-1, len(self.terms)), [1, *self.widths])

    @cached_property
    def starts(self) -> Indices:
        """Where each term's columns begin, and then where the last term's end."""
        return np.cumsum([1, *self.widths])

    @cached_property
    def identities(self) -> list[tuple[tuple[Expression, int], ...]]:
        """What each column is the product of: factors, each with the number of one of its pieces."""
        by_term = zip(self.terms, self.layout.pieces, strict=True)
        return [(), *(tuple(zip(term, pieces, strict=True)) for term, own in by_term for pieces in own)]

    @cached_property
    def inputs(self) -> list[str]:
        """The table's columns that it reads."""
        others = filter(None, [self.strata.expression if self.strata else None, self.offset])
        return names_in(*(part for term in self.terms for part in term), *others)

    @property
    def curves(self) -> dict[str, Curve]:
        quantities = (factor for factor in self.factors.values() if isinstance(factor, Quantity))
        return {factor.label: factor.curve for factor in quantities if factor.curve}

    @cached_property
    def curved(self) -> set[Expression]:
        return {
            part for part, factor in self.factors.items() if isinstance(factor, Quantity) and factor.curve
        }

    def conventional(self) -> DesignSpec:
        """With each first level as the reference. A narrowed spec keeps its columns."""
        factors = {
            part: f.conventional() if isinstance(f, Category) else f for part, f in self.factors.items()
        }
        return replace(self, factors=factors)

    def extended(self, terms: Sequence[Term], columns: Columns, in_use: Mask) -> DesignSpec:
        """With the columns of more terms after its own. Factors that it has keep their knots and levels."""
        if not terms:
            return self
        everything, factors = [*self.terms, *terms], dict(self.factors)
        pinned = without_margin(everything)
        for part in (part for term in terms for part in term):
            if part not in factors:
                factors[part] = learn_factor(part, columns, in_use, part in pinned)
        added = lay_out(everything, factors)
        pieces = added.pieces[len(self.terms) :]
        names = added.names[len(added.names) - sum(map(len, pieces)) :]
        chosen = Layout([*self.layout.pieces, *pieces], distinct([*self.names, *names]))
        return replace(self, terms=everything, factors=factors, chosen=chosen)

    def narrowed(self, used: Mask) -> DesignSpec:
        """With only the intercept and the used columns, under the same names. Strata and offset stay."""
        if len(used) != len(self.names):
            raise ValueError(f"The mask has {len(used)} entries for {len(self.names)} columns.")
        kept = (np.flatnonzero(used[1:]) + 1).tolist()
        pieces = [own for columns in self.layout.pieces for own in columns]
        by_term: dict[Term, list[Pieces]] = {}
        for column in kept:
            by_term.setdefault(self.terms[self.owners[column]], []).append(pieces[column - 1])
        factors = {part: self.factors[part] for term in by_term for part in term} if self.factors else {}
        chosen = Layout(list(by_term.values()), [self.names[column] for column in [0, *kept]])
        return replace(self, terms=list(by_term), factors=factors, chosen=chosen)


@dataclass(frozen=True, eq=False)
class Design(Remembers):
    spec: DesignSpec
    columns: Columns
    source: pd.DataFrame  # the same rows and columns as the user gave them
    is_array: bool = False

    def __len__(self) -> int:
        return len(self.source)

    def take(self, rows: Indices | Mask) -> Design:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, source=self.source.iloc[rows])

    @cached_property
    def matrix(self) -> Matrix:
        """One column of the design to a row, the intercept's first."""
        width = 1 + sum(self.spec.widths)
        limits.refuse_above(limits.CELLS, width * len(self), "cells in the design matrix", "Use fewer terms.")
        matrix, row = np.ones((width, len(self))), 1
        for term, own in zip(self.spec.terms, self.spec.layout.pieces, strict=True):
            block = matrix[row : row + len(own)]
            for part, pieces in zip(term, zip(*own, strict=True), strict=False):  # a term may have no columns
                block *= self.spec.factors[part].encode(self.columns, pieces)
            row += len(own)
        return matrix

    @cached_property
    def offset(self) -> Vector:
        offset = self.spec.offset
        return np.array(evaluate(offset, self.columns).numbers()) if offset else np.zeros(len(self))

    @cached_property
    def strata(self) -> Indices:
        strata = self.spec.strata
        return (strata.positions(self.columns) if strata else np.zeros(len(self))).astype(np.intp)

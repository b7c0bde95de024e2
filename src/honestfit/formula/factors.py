"""The factors that terms are made of. Each is learned once, and then turns any rows into columns."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.formula.curves import SIZE_KEYWORD, Polynomial, Spline, learn_curve
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.syntax import Call, Expression, names_in, quote
from honestfit.tables.column import Column, unseen_category


@dataclass(frozen=True, eq=False)
class Quantity:
    expression: Expression
    curve: Spline | Polynomial | None = None

    def names(self, every_level: bool) -> list[str]:
        return self.curve.names(str(self.expression)) if self.curve else [str(self.expression)]

    def encode(self, columns: Columns, every_level: bool) -> Matrix:
        x = evaluate(self.expression, columns).numbers()
        return self.curve(x) if self.curve else x[None]


@dataclass(frozen=True, eq=False)
class Category:
    expression: Expression
    known: Column  # its levels, without rows
    order: Indices  # the levels that occur, the reference first

    def names(self, every_level: bool) -> list[str]:
        return [f"{self.known.name}={self.known.levels[i]}" for i in self.order[0 if every_level else 1 :]]

    def positions(self, columns: Columns) -> Vector:
        column = evaluate(self.expression, columns).like(self.known)
        seen = [self.known.levels[i] for i in self.order]
        if unseen := [level for level in column.present() if level not in seen]:
            raise unseen_category(self.known.name, unseen, sorted(seen))
        return column.values

    def encode(self, columns: Columns, every_level: bool) -> Matrix:
        return (self.positions(columns) == self.order[0 if every_level else 1 :, None]).astype(np.float64)

    def conventional(self) -> "Category":
        """With the first level as the reference, as readers of a coefficient table expect."""
        return replace(self, order=np.sort(self.order))


Factor = Quantity | Category


def learn_factor(expression: Expression, columns: Columns) -> Factor:
    if not names_in(expression):
        evaluate(expression, columns)
        raise InputError(f"The term {expression} uses no column.")
    if isinstance(expression, Call) and expression.function in SIZE_KEYWORD and expression.arguments:
        x = evaluate(expression.arguments[0], columns).numbers()
        return Quantity(expression.arguments[0], learn_curve(expression, x[~np.isnan(x)]))
    column = evaluate(expression, columns)
    if column.unfit:
        raise InputError(
            f"Column {column.name!r} {column.unfit}, so it cannot be a predictor. Leave it out, turn it into "
            f"numbers, or write factor({quote(column.name)}) if its values really are categories."
        )
    return learn_category(expression, column) if column.levels else Quantity(expression)


def learn_category(expression: Expression, column: Column) -> Category:
    """Levels are ordered by the data and never by name, so that renaming them cannot change a fit.

    A level that is absent from a resample gets no coefficient, and so is scored as the reference: the most
    frequent level. Should that one be absent, the last column is the one dropped, so the runner-up goes last.
    """
    present, first_row, counts = np.unique(
        column.values[column.observed], return_index=True, return_counts=True
    )
    limits.refuse_above(limits.LEVELS, len(present), f"categories in {column.name!r}", "Group them.")
    commonest_first = present[np.lexsort((first_row, -counts))].astype(np.intp)
    order = np.append(commonest_first[:1], commonest_first[:0:-1])
    return Category(expression, column.take(np.arange(0)), order)

"""The factors that terms are made of. Each is learned once, and then turns any rows into columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeGuard

import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Indices, Mask, Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.formula.curves import SIZE_KEYWORD, Curve, learn_curve, minus
from honestfit.formula.evaluate import Columns, evaluate, is_condition
from honestfit.formula.syntax import Call, Constant, Expression, Name, is_call, names_in, quote
from honestfit.tables.column import Column

# A factor has numbered pieces: a category's levels, a curve's columns, false and true, or just a number.


@dataclass(frozen=True, eq=False)
class Quantity:
    expression: Expression
    label: str
    curve: Curve | None = None

    @property
    def names(self) -> list[str]:
        return self.curve.names(self.label) if self.curve else [self.label]

    def pieces(self, every_level: bool) -> Sequence[int]:
        return range(len(self.names))

    def encode(self, columns: Columns, pieces: Sequence[int]) -> Matrix:
        x = evaluate(self.expression, columns).numbers()
        return self.curve(x)[list(pieces)] if self.curve else x[None]


@dataclass(frozen=True, eq=False)
class Condition:
    expression: Expression
    label: str

    @property
    def names(self) -> list[str]:
        return [f"!{self.label}", self.label]

    def pieces(self, every_level: bool) -> Sequence[int]:
        return [0, 1] if every_level else [1]

    def encode(self, columns: Columns, pieces: Sequence[int]) -> Matrix:
        holds = evaluate(self.expression, columns).values
        return np.array([1 - holds, holds])[list(pieces)]


@dataclass(frozen=True, eq=False)
class Category:
    expression: Expression
    known: Column  # the levels that occur, without rows
    order: Indices  # their positions, the reference first

    @cached_property
    def names(self) -> list[str]:
        return [f"{self.known.name}={level}" for level in self.known.levels]

    def pieces(self, every_level: bool) -> Sequence[int]:
        return self.order[0 if every_level else 1 :].tolist()

    def positions(self, columns: Columns) -> Vector:
        return evaluate(self.expression, columns).like(self.known).values

    def encode(self, columns: Columns, pieces: Sequence[int]) -> Matrix:
        return (self.positions(columns) == np.array(pieces)[:, None]).astype(np.float64)

    def conventional(self) -> Category:
        """With the first level as the reference, as readers of a coefficient table expect."""
        return replace(self, order=np.sort(self.order))


Factor = Quantity | Condition | Category


def is_curve(expression: Expression) -> TypeGuard[Call]:
    return is_call(expression, *SIZE_KEYWORD) and bool(expression.arguments)


def label_of(part: Expression) -> str:
    """A curve's columns are named after what it curves."""
    return str(part.arguments[0] if is_curve(part) else part)


def learn_factor(part: Expression, columns: Columns, in_use: Mask | None, pinned: bool) -> Factor:
    """As in R, curves and scales are learned from all rows, and categories from those in use."""
    if isinstance(part, Name) and not (columns[part.name].levels or columns[part.name].unfit):
        return Quantity(part, part.name)
    if not names_in(part):
        evaluate(part, columns)
        raise InputError(f"The term {part} uses no column.")
    expression = with_fixed_scales(part, columns, in_use)
    if is_curve(part) and is_curve(expression):
        x = _observed(expression.arguments[0], columns, in_use)
        return Quantity(expression.arguments[0], label_of(part), learn_curve(part, x, pinned))
    column = evaluate_in_use(expression, columns, in_use)
    if column.unfit:
        raise InputError(
            f"Column {column.name!r} {column.unfit}, so it cannot be a predictor. Leave it out, turn it into "
            f"numbers, or write factor({quote(column.name)}) if its values really are categories."
        )
    if column.levels:
        return learn_category(expression, column)
    return Condition(expression, str(part)) if is_condition(part) else Quantity(expression, str(part))


def learn_offset(offset: Expression, columns: Columns, in_use: Mask | None) -> Expression:
    expression = with_fixed_scales(offset, columns, in_use)
    evaluate_in_use(expression, columns, in_use).numbers()  # refuses text, and values that are undefined
    return expression


def evaluate_in_use(expression: Expression, columns: Columns, in_use: Mask | None) -> Column:
    if in_use is not None:
        columns = {name: columns[name].take(in_use) for name in names_in(expression)}
    return evaluate(expression, columns)


def with_fixed_scales(expression: Expression, columns: Columns, in_use: Mask | None) -> Expression:
    """Each scale(x) becomes (x - mean) / sd, so that new rows are scaled as these were."""
    if not isinstance(expression, Call):
        return expression
    arguments = tuple(with_fixed_scales(part, columns, in_use) for part in expression.arguments)
    if expression.function != "scale":
        return replace(expression, arguments=arguments)
    switches = {
        key: value.value
        for key, value in expression.keywords
        if key in ("center", "scale") and isinstance(value, Constant) and value.is_logical
    }
    if len(arguments) != 1 or len(switches) != len(expression.keywords):
        raise InputError(
            f"Cannot use {expression}. Write scale(x), scale(x, scale = FALSE) or I((x - 50) / 10)."
        )
    x = _observed(arguments[0], columns, in_use)
    x = x[np.abs(x) <= limits.MAGNITUDE]
    if not len(x) or x.min() == x.max():
        raise InputError(f"{expression} needs at least two different values. Leave the term out.")
    centre = float(x.mean()) if switches.get("center", True) else 0.0
    centred = minus(arguments[0], centre)
    spread = float(np.sqrt(np.sum((x - centre) ** 2) / (len(x) - 1)))
    return Call("/", (centred, Constant(spread))) if switches.get("scale", True) else centred


def _observed(expression: Expression, columns: Columns, in_use: Mask | None) -> Vector:
    x = evaluate(expression, columns, True if in_use is None else in_use).numbers()
    return x[~np.isnan(x)]


def learn_category(expression: Expression, column: Column) -> Category:
    """Levels are ordered by the data and never by name, so that renaming them cannot change a fit.

    A level that is absent from a resample gets no coefficient, and so is scored as the reference: the most
    frequent level. Should that one be absent, the last column is the one dropped, so the runner-up goes last.
    """
    met = column.in_order_of_appearance()
    limits.refuse_above(limits.LEVELS, len(met), f"categories in {column.name!r}", "Group them.")
    present = np.sort(met)
    commonest_first = np.searchsorted(present, met[np.argsort(-column.counts()[met], kind="stable")])
    order = np.append(commonest_first[:1], commonest_first[:0:-1])
    levels, codes = (tuple(texts[i] for i in present) for texts in (column.levels, column.codes))
    return Category(expression, Column(column.name, np.empty(0), levels, codes), order)

"""Computing an expression of a formula, such as log(size) or status == 2, from the columns."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError, unknown
from honestfit.formula.syntax import Call, Constant, Expression, Name, walk
from honestfit.tables.cells import text_of
from honestfit.tables.column import Column

Columns = Mapping[str, Column]

CATEGORY_MAKERS = ("factor", "as.factor", "C", "strata", "strat")
SPECIAL = ("I", "factor", "poly", "rcs", "ns", "strata", "Surv")
ONE_ARGUMENT: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")},
    "-": np.negative,
    "!": np.logical_not,
}
TWO_ARGUMENTS: dict[str, Callable[..., Any]] = {
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "pmin": np.minimum,
    "pmax": np.maximum,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}


def evaluate(expression: Expression, columns: Columns) -> Column:
    """A missing value gives a missing value. A constant gives a column of one row."""
    match expression:
        case Name(name):
            return columns[name]
        case Constant(float(value)):
            return Column(str(expression), np.array([value]))
        case Call("I" | "(", (inside,), ()):
            return replace(evaluate(inside, columns), name=str(expression))
        case Call(maker, (inside,), ()) if maker in CATEGORY_MAKERS:
            return replace(evaluate(inside, columns).as_category(), unfit="")
        case Call("strata", parts, ()) if parts:
            return _crossed(str(expression), [evaluate(part, columns).as_category() for part in parts])
        case Call("==" | "!=" as operator, (inside, Constant(str()) as level)):
            is_level = _among(evaluate(inside, columns), [level])
            return Column(str(expression), is_level if operator == "==" else 1 - is_level)
        case Call("%in%", (inside, Call("c", levels))):
            return Column(str(expression), _among(evaluate(inside, columns), list(levels)))
        case Call("+", parts):
            return _apply(lambda *parts: functools.reduce(np.add, parts), expression, parts, columns)
        case Call(function, (_,) as arguments, ()) if function.removeprefix("np.") in ONE_ARGUMENT:
            return _apply(ONE_ARGUMENT[function.removeprefix("np.")], expression, arguments, columns)
        case Call(function, (_, _) as arguments, ()) if function in TWO_ARGUMENTS:
            return _apply(TWO_ARGUMENTS[function], expression, arguments, columns)
        case Call("offset" | "weights" as function):
            raise InputError(f"{function}() is not supported: models with weights or an offset are refused.")
        case Call(function) if function[0].isalpha():
            known = [name for name in (*SPECIAL, *ONE_ARGUMENT, *TWO_ARGUMENTS) if name[0].isalpha()]
            if function not in known:
                raise unknown("function", function, known)
    raise InputError(
        f"Cannot compute {expression} here. Check its arguments, or add it to the data as a column."
    )


def wanted_as_categories(*expressions: Expression) -> set[str]:
    parts = (part for expression in expressions for part in walk(expression))
    calls = (part for part in parts if isinstance(part, Call) and part.function in CATEGORY_MAKERS)
    return {inside.name for call in calls for inside in call.arguments if isinstance(inside, Name)}


def _crossed(name: str, categories: list[Column]) -> Column:
    """One category for each combination that occurs. Strata have no missing values."""
    cells = np.column_stack([category.values for category in categories]).astype(np.intp)
    combinations, positions = np.unique(cells, axis=0, return_inverse=True)
    levels = tuple(
        ", ".join(c.levels[i] for c, i in zip(categories, row, strict=True)) for row in combinations
    )
    return Column(name, positions.ravel().astype(np.float64), levels, levels)


def _among(column: Column, levels: list[Expression]) -> Vector:
    category = column.as_category()
    chosen = np.zeros(len(category.levels))
    for level in levels:
        if not isinstance(level, Constant):
            raise InputError(f"List only numbers or quoted text in c(), not {level}.")
        if (position := category.find(level.value)) is not None:
            chosen[position] = 1
        elif isinstance(level.value, str):
            raise unknown(f"value of {column.name}:", level.value, category.levels)
    return category.by_level(chosen)


def _apply(
    function: Callable[..., Any], expression: Expression, arguments: tuple[Expression, ...], columns: Columns
) -> Column:
    inputs = np.broadcast_arrays(*(evaluate(argument, columns).numbers() for argument in arguments))
    missing = np.isnan(inputs).any(axis=0)
    with np.errstate(all="ignore"):
        result = np.where(missing, np.nan, function(*inputs))
    if (undefined := ~(np.abs(result) <= limits.MAGNITUDE) & ~missing).any():
        example = " and ".join(text_of(values[undefined.argmax()]) for values in inputs)
        raise InputError(
            f"{expression} is too large, infinite or undefined in {undefined.sum():,} rows, such as "
            f"for {example}. "
            "Change the term, as in log(x + 1), or correct those rows."
        )
    return Column(str(expression), result)

"""Computing an expression of a formula, such as log(size) or status == 2, from the columns."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Mask, Vector, cloglog, logit
from honestfit.core.errors import InputError, unknown
from honestfit.formula.syntax import COMPARISONS, Call, Constant, Expression, Name, is_call, literal_of, walk
from honestfit.tables.cells import number_in, text_of
from honestfit.tables.column import Column

Columns = Mapping[str, Column]

CATEGORY_MAKERS = ("factor", "as.factor", "C", "strata", "strat")
SPECIAL = ("I", "factor", "poly", "rcs", "ns", "scale", "ifelse", "offset", "strata", "Surv")
INSTEAD = {
    "cbind": "Give one row to each case, with an outcome of 0 or 1, and write y ~ ...",
    "cluster": "Take it out of the formula, and name its column in cluster=.",
    "weights": "Take it out of the formula.",
    "offset": "It takes one argument and stands alone, as in y ~ x + offset(log(z)).",
    "min": "For the smaller of two values in each row write pmin(a, b).",
    "max": "For the larger of two values in each row write pmax(a, b).",
}
ONE_ARGUMENT: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")},
    "logit": lambda risk: logit(_a_risk(risk)),
    "cloglog": lambda risk: cloglog(_a_risk(risk)),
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


def evaluate(expression: Expression, columns: Columns, checked: Mask | bool = True) -> Column:
    """A missing value gives a missing value. A constant gives a column of one row.

    An infinite or undefined result is refused in the rows that are `checked`.
    """
    match expression:
        case Name(name):
            return columns[name]
        case Constant(float(value)):
            return Column(str(expression), np.array([value]))
        case Call("I" | "(", (inside,), ()):
            return replace(evaluate(inside, columns, checked), name=str(expression))
        case Call(maker, (inside,), ()) if maker in CATEGORY_MAKERS:
            return replace(evaluate(inside, columns, checked).as_category(), unfit="")
        case Call("strata", parts, ()) if parts:
            return _crossed(str(expression), [evaluate(part, columns).as_category() for part in parts])
        case Call("==" | "!=" as operator, (left, Constant() as right)) if _is_level(right, left, columns):
            is_level = _among(evaluate(left, columns, checked), [right])
            return Column(str(expression), is_level if operator == "==" else 1 - is_level)
        case Call("%in%", (inside, Call("c", levels))):
            return Column(str(expression), _among(evaluate(inside, columns, checked), list(levels)))
        case Call("ifelse", (condition, if_true, if_false), ()):
            test = evaluate(condition, columns, checked).numbers()
            yes = evaluate(if_true, columns, checked & (np.abs(test) > 0)).numbers()
            no = evaluate(if_false, columns, checked & (test == 0)).numbers()
            return Column(str(expression), np.where(np.isnan(test), np.nan, np.where(test == 0, no, yes)))
        case Call("+", parts):
            addends = (evaluate(part, columns, checked).numbers() for part in parts)
            with np.errstate(invalid="ignore"):
                return Column(str(expression), functools.reduce(np.add, addends))
        case Call(function, (_,), ()) if function.removeprefix("np.") in ONE_ARGUMENT:
            return _apply(ONE_ARGUMENT[function.removeprefix("np.")], expression, columns, checked)
        case Call(function, (_, _), ()) if function in TWO_ARGUMENTS:
            return _apply(TWO_ARGUMENTS[function], expression, columns, checked)
        case Call(function) if function in INSTEAD:
            raise InputError(f"Cannot use {expression} here. {INSTEAD[function]}")
        case Call(function) if function[0].isalpha():
            known = [name for name in (*SPECIAL, *ONE_ARGUMENT, *TWO_ARGUMENTS) if name[0].isalpha()]
            if function not in known:
                raise unknown("function", function, known)
    raise InputError(
        f"Cannot compute {expression} here. Check its arguments, or add it to the data as a column."
    )


def is_condition(expression: Expression) -> bool:
    """Whether R would make it TRUE or FALSE, and so code it as two categories."""
    match expression:
        case Call("I" | "(", (inside,)):
            return is_condition(inside)
        case Call("ifelse", (_, yes, no)):
            return is_condition(yes) and is_condition(no)
        case Constant():
            return expression.is_logical
    return is_call(expression, *COMPARISONS, "!", "&", "|", "%in%")


def wanted_as_categories(*expressions: Expression) -> set[str]:
    parts = (part for expression in expressions for part in walk(expression))
    calls = (part for part in parts if is_call(part, *CATEGORY_MAKERS))
    return {inside.name for call in calls for inside in call.arguments if isinstance(inside, Name)}


def levels_named_in(*expressions: Expression) -> dict[str, list[str]]:
    """By column: the text that it is compared with."""
    named: dict[str, list[str]] = {}
    for part in (part for expression in expressions for part in walk(expression)):
        match part:
            case Call("==" | "!=" | "%in%", (Name(name), other)):
                texts = [c.value for c in walk(other) if isinstance(c, Constant) and isinstance(c.value, str)]
                named[name] = list(dict.fromkeys([*named.get(name, []), *texts]))
    return named


def _crossed(name: str, categories: list[Column]) -> Column:
    """One category for each combination that occurs. Strata have no missing values."""
    cells = np.column_stack([category.values for category in categories]).astype(np.intp)
    combinations, positions = np.unique(cells, axis=0, return_inverse=True)
    levels = tuple(
        ", ".join(c.levels[i] for c, i in zip(categories, row, strict=True)) for row in combinations
    )
    return Column(name, positions.ravel().astype(np.float64), levels, levels)


def _is_level(constant: Constant, compared: Expression, columns: Columns) -> bool:
    """Text names a category, and so does a numeral that is one, as the 2 among the stages 1, 2 and 3a."""
    if isinstance(constant.value, str):
        return True
    if not isinstance(compared, Name):
        return False
    column = columns[compared.name]
    return column.levels == column.codes and text_of(constant.value) in column.levels


def _among(column: Column, levels: list[Expression]) -> Vector:
    category = column.as_category()
    chosen = np.zeros(len(category.levels))
    for level in levels:
        if (value := literal_of(level)) is None:
            raise InputError(f"List only numbers or quoted text in c(), not {level}.")
        if (position := category.find(value)) is not None:
            chosen[position] = 1
        elif isinstance(value, str) and (column.levels or number_in(value, ".") is None):
            raise unknown(f"value of {column.name}:", value, category.levels)
    return category.by_level(chosen)


def _apply(function: Callable[..., Any], expression: Call, columns: Columns, checked: Mask | bool) -> Column:
    arguments = [evaluate(part, columns, checked).numbers() for part in expression.arguments]
    inputs = np.broadcast_arrays(*arguments)
    missing = np.isnan(inputs).any(axis=0)
    with np.errstate(all="ignore"):
        result = np.where(missing, np.nan, function(*inputs))
    if (undefined := ~(np.abs(result) <= limits.MAGNITUDE) & ~missing & checked).any():
        values = (np.resize(part, len(undefined))[undefined.argmax()] for part in inputs)
        raise InputError(
            f"{expression} is too large, infinite or undefined in {undefined.sum():,} rows, such as for "
            f"{' and '.join(map(text_of, values))}. Change the term, as in log(x + 1), or correct those rows."
        )
    return Column(str(expression), result)


def _a_risk(values: Vector) -> Vector:
    if (outside := (values < 0) | (values > 1)).any():
        raise InputError(
            f"A risk must lie between 0 and 1, and {outside.sum():,} do not, such as {values[outside][0]:g}. "
            "Divide percentages by 100, as in risk='percent / 100'. For points that only rank use score=."
        )
    return values

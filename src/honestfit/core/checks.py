"""Checks of single values. Each takes an option's name and what was given, and returns it in one form."""

import math
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core import limits
from honestfit.core.errors import InputError, unknown

Check = Callable[[str, Any], Any]

MODELS = ("logistic", "cox", "linear", "multinomial", "ordinal")


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if str(value).lower() not in choices:
            raise unknown(name, value, choices)
        return str(value).lower()

    return check


def whole(least: int, most: int = limits.RESAMPLES) -> Check:
    def check(name: str, value: Any) -> int:
        if not re.fullmatch(r"-?\d{1,30}", str(value)) or int(value) < least:
            raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        limits.refuse_above(most, int(value), name, "Ask for fewer.")
        return int(value)

    return check


def number(low: float, high: float = math.inf, ends: bool = False) -> Check:
    def check(name: str, value: Any) -> float:
        try:
            found = float(value)
        except TypeError, ValueError:
            found = math.nan
        if not (low <= found <= high if ends else low < found < high):
            span = f"above {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
            raise InputError(f"{name} must be a number {span}, not {value!r}.")
        return found

    return check


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def several(name: str, value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str) or not np.iterable(value) else tuple(value)


def names(name: str, value: Any) -> tuple[str, ...]:
    return tuple(str(item) for item in several(name, value))


def text(name: str, value: Any) -> str:
    return str(value)


def anything(name: str, value: Any) -> Any:
    return value


def missing_codes(name: str, value: Any) -> tuple[Any, ...] | dict[str, tuple[Any, ...]]:
    """Codes for every column, or for each named one. "none" is no code, and so settles the question."""
    if isinstance(value, Mapping):
        return {str(column): _codes(name, codes) for column, codes in value.items()}
    codes = _codes(name, value)
    pairs = [code.rpartition("=") for code in codes if isinstance(code, str) and "=" in code]
    if not pairs:
        return codes
    if len(pairs) < len(codes):
        raise InputError(f"{name} must name a column for every code, as in bmi=999, or for none of them.")
    return {column: _codes(name, [c for own, _, c in pairs if own == column]) for column, _, _ in pairs}


def _codes(name: str, value: Any) -> tuple[Any, ...]:
    return tuple(code for code in several(name, value) if code != "none")


def a_model(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return one_of(*MODELS)(name, value)
    if isinstance(value, type) or not (hasattr(value, "fit") or callable(value)):
        raise InputError(
            f"model must be {', '.join(map(repr, MODELS))}, a scikit-learn estimator such as "
            f"LogisticRegression(), or a function(X_train, y_train, X_test), not {value!r}."
        )
    return value


def a_lambda(name: str, value: Any) -> str | float:
    rule = str(value).removeprefix("lambda.")
    return rule if rule in ("min", "1se") else number(0)("lambda, if not 'min' or '1se',", value)


def a_selection(name: str, value: Any) -> str:
    if not re.fullmatch(r"backward|top-[1-9]\d{0,8}", str(value).lower()):
        raise unknown(name, value, ["backward", "top-20"])
    return str(value).lower()


def count_or_array(least: int, dimensions: int, shape: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, numbers.Number | str):
            return whole(least)(name, value)
        try:
            array = np.asarray(value)
        except ValueError:
            array = np.empty(0)
        is_whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and (array == array.round()).all())
        if array.ndim != dimensions or not array.size or not is_whole:
            raise InputError(f"{name} must be a count, or whole numbers with {shape}.")
        limits.refuse_above(limits.CELLS, array.size, f"cells in {name}", "Give a count instead.")
        return array.astype(np.intp)

    return check


@dataclass(frozen=True)
class Rule:
    """By which a threshold is chosen."""

    name: str
    target: float = 0

    def __str__(self) -> str:
        return f"{self.name}={self.target:g}" if self.target else self.name


def a_threshold(name: str, value: Any) -> float | Rule:
    rule, _, target = (part.strip() for part in str(value).lower().partition("="))
    if rule == "youden" and not target:
        return Rule(rule)
    if rule in ("sensitivity", "specificity"):
        return Rule(rule, number(0, 1)(f"The {rule} of a threshold, as in '{rule}=0.9',", target))
    return number(0, 1)(f"{name}, if not 'youden', 'sensitivity=0.9' or 'specificity=0.9',", value)


def times(name: str, value: Any) -> tuple[float, ...]:
    found = sorted({number(0)(name, item) for item in several(name, value)})
    limits.refuse_above(limits.HORIZONS, len(found), "horizons", "Ask for fewer.")
    return tuple(found)

"""A column's typed numbers, as measurements or as the names of categories."""

import re
from collections import Counter
from typing import Any

import numpy as np

from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import EXACT_BELOW, MISSING_AMONG_NUMBERS, exact, number_in, split_unit, text_of
from honestfit.tables.column import Column

EMPTY_FRACTION = re.compile(r"(?<=\d)\.0*$")


def numbers_in(name: str, cells: list[Any], decimal: str | None, categorical: bool) -> Vector:
    """Each cell's number, or NaN. Percentages and sums of money are numbers if they share their unit."""
    numbers = _under_best_mark(name, cells, decimal)
    amounts = {int(i): split_unit(text_of(cells[i])) for i in np.flatnonzero(np.isnan(numbers))}
    units = Counter(unit for _, unit in amounts.values() if unit)
    if not units:
        return numbers
    # Beside 60%, a bare 0.5 may be a half or half a percent.
    has_fractions = "%" in units and ((np.abs(numbers) <= 1) & (numbers != 0)).any()
    if len(units) > 1 or has_fractions:
        if categorical or not all(unit for _, unit in amounts.values()):
            return numbers
        found = listing([*units, "bare fractions"] if has_fractions else units)
        raise InputError(f"Column {name!r} mixes units: {found}. Give all its numbers one unit.", column=name)
    bare = [amounts[i][0] if i in amounts else cell for i, cell in enumerate(cells)]
    return _under_best_mark(name, bare, decimal or ("." if set(units) <= set("$£¥") else None))


def _under_best_mark(name: str, cells: list[Any], decimal: str | None) -> Vector:
    """The decimal mark is the one that reads the most cells."""
    by_point, by_comma = (np.array([number_in(cell, mark) for cell in cells], dtype=float) for mark in ".,")
    lead = np.isnan(by_comma).sum() - np.isnan(by_point).sum()
    differ = (by_point != by_comma) & ~np.isnan(by_point) & ~np.isnan(by_comma)
    is_unclear = lead == 0 and decimal is None and differ.any()
    if is_unclear and "," in (cell := text_of(cells[differ.argmax()])):
        raise InputError(
            f"Column {name!r} has numbers such as {cell!r}, where the comma could mark decimals or "
            "thousands. Say which mark is the decimal one: decimal=',' or decimal='.'.",
            column=name,
            option="decimal",
            answers=(",", "."),
        )
    return by_comma if lead < 0 or (lead == 0 and decimal == ",") else by_point


def stands_for_no_number(text: str) -> bool:
    return bool(MISSING_AMONG_NUMBERS.fullmatch(text))


def numeral_categories(name: str, cells: list[Any], numbers: Vector) -> Column:
    """A row for each cell, and a last one that is missing. The levels are as typed, in numeric order.

    250.1 and 250.10 are two codes. Only where all are whole are 1 and 1.0 one.
    """
    known = np.flatnonzero(~np.isnan(numbers))
    floats = (cells[i] for i in known if isinstance(cells[i], float | np.floating))
    if any(EXACT_BELOW <= abs(cell) < np.inf for cell in floats):
        raise InputError(
            f"Column {name!r} holds floating-point numbers of 16 digits or more, whose last digits are lost, "
            "so different values may have become equal. Export or load it as text.",
            column=name,
        )
    codes = {i: _code(cells[i], numbers[i]) for i in known}
    all_whole = (numbers[known] == np.floor(numbers[known])).all()
    names = {i: EMPTY_FRACTION.sub("", code) for i, code in codes.items()} if all_whole else codes
    in_order = sorted(known, key=lambda i: (numbers[i], len(names[i]), names[i]))
    code_of = {names[i]: codes[i] for i in in_order}
    place = {level: position for position, level in enumerate(code_of)}
    values = np.full(len(cells) + 1, np.nan)
    values[known] = [place[names[i]] for i in known]
    return Column(name, values, tuple(code_of), tuple(code_of.values()))


def _code(cell: Any, number: float) -> str:
    """The cell's own digits with a decimal point, unless it has a unit or a mark for thousands."""
    text = text_of(cell).replace(",", ".")
    return text if exact(text) is not None and float(text) == number else text_of(number)

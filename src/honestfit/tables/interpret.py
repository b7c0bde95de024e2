"""Deciding what a table's column is: numbers, categories, or something that needs the user."""

import datetime
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.arrays import Indices, Vector
from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import DATE, DECORATED_NUMBER, MISSING, number_in, text_of
from honestfit.tables.column import Column
from honestfit.tables.missing_codes import refuse_unsettled_codes, without_codes
from honestfit.tables.table import Table

FEW_LEVELS = 10


def interpret(table: Table, name: str, letter_case: str | None, categorical: bool = False) -> Column:
    """`categorical` says that the user asked for categories, whatever the cells look like."""
    series = without_codes(table, name)
    labels = table.labels.get(name, {})
    if labels and not series.dropna().isin(labels).all():
        labels = {}  # a few labelled values, such as the ends of a scale, leave it a number
    if series.dtype.kind in "iuf" and not labels and not categorical:
        column = Column(name, series.to_numpy(np.float64, na_value=np.nan), as_given=True)
    else:
        column = _from_cells(table, series, labels, letter_case, categorical)
    if (infinite := np.abs(column.values) > limits.MAGNITUDE).any():
        raise InputError(
            f"Column {name!r} is infinite, or beyond {limits.MAGNITUDE:g}, in "
            f"{table.where(int(infinite.argmax()))}. Correct or empty such cells ({infinite.sum():,} in all)."
        )
    refuse_unsettled_codes(table, column)
    return column


def _from_cells(
    table: Table, series: pd.Series, labels: Any, letter_case: str | None, categorical: bool
) -> Column:
    """Each distinct cell is read once, and `positions` spreads the answers over the rows."""
    name = str(series.name)
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    try:
        positions, distinct = pd.factorize(series, sort=declared or bool(labels))
    except TypeError:
        raise InputError(f"Column {name!r} holds lists or the like. Give one value to a cell.") from None
    stored = list(distinct)
    cells = [labels[cell] for cell in stored] if labels else stored
    texts = _without_stray_stops([text_of(cell) for cell in cells])
    counts = np.bincount(positions + 1, minlength=len(cells) + 1)[1:] * [t not in MISSING for t in texts]
    used = np.flatnonzero(counts)
    tidy = not labels and len(used) == len(cells)
    if series.dtype.kind == "b":
        return Column(name, series.to_numpy(np.float64, na_value=np.nan), ("False", "True"), ("0", "1"), True)

    numbers = _numbers(table, name, [cell if count else 0 for cell, count in zip(cells, counts, strict=True)])
    if not declared and not np.isnan(numbers).any():
        column = Column(name, np.append(np.where(counts > 0, numbers, np.nan), np.nan)[positions])
        # Where cells have types, a few numerals kept as text are names of categories.
        named = (
            table.first_line is None
            and tidy
            and len(cells) <= FEW_LEVELS
            and all(isinstance(cell, str) and cell.isdigit() for cell in cells)
        )
        if named or categorical:
            return replace(column.as_category(), as_given=named or (tidy and series.dtype.kind in "iuf"))
        return column

    spelling = _one_spelling_each(name, texts, counts, letter_case)
    in_order = [spelling[texts[i]] for i in used]
    levels = tuple(dict.fromkeys(in_order if declared or labels else sorted(in_order, key=str.casefold)))
    place = {level: position for position, level in enumerate(levels)}
    per_cell = [place[spelling[text]] if count else np.nan for text, count in zip(texts, counts, strict=True)]
    code = {spelling[texts[i]]: text_of(stored[i]) for i in used} if labels else {}
    column = Column(
        name,
        np.append(per_cell, np.nan)[positions],
        levels,
        tuple(code.get(level, level) for level in levels),
        as_given=tidy and len(levels) == len(cells),
    )
    if declared or labels or categorical:
        return column
    if all(isinstance(cells[i], datetime.date | datetime.time) or DATE.fullmatch(texts[i]) for i in used):
        return replace(column, unfit="holds dates")
    _refuse_stray_cells(table, name, texts, counts, numbers, positions)
    if len(levels) > 2 * FEW_LEVELS and len(levels) > 0.25 * counts.sum():
        return replace(
            column, unfit=f"looks like free text or an identifier ({len(levels):,} different values)"
        )
    return column


def _without_stray_stops(texts: list[str]) -> list[str]:
    words = set(texts) - MISSING
    return [text[:-1] if text.endswith(".") and text[:-1] in words else text for text in texts]


def _numbers(table: Table, name: str, cells: list[Any]) -> Vector:
    """Each cell's number, or NaN, under the decimal mark that reads the most of them."""
    by_point, by_comma = (np.array([number_in(cell, mark) for cell in cells], dtype=float) for mark in ".,")
    lead = np.isnan(by_comma).sum() - np.isnan(by_point).sum()
    differ = np.abs(by_point - by_comma) > 0 if np.isfinite(by_point).all() else np.zeros(1, bool)
    is_unclear = lead == 0 and table.decimal is None and differ.any()
    if is_unclear and "," in (cell := text_of(cells[differ.argmax()])):
        raise InputError(
            f"Column {name!r} has numbers such as {cell!r}, where the comma could mark decimals or "
            "thousands. Say which mark is the decimal one: decimal=',' or decimal='.'."
        )
    return by_comma if lead < 0 or (lead == 0 and table.decimal == ",") else by_point


def _refuse_stray_cells(
    table: Table, name: str, texts: list[str], counts: Indices, numbers: Vector, positions: Indices
) -> None:
    numeric, stray = (counts > 0) & ~np.isnan(numbers), (counts > 0) & np.isnan(numbers)
    mostly_numbers = counts[numeric].sum() >= 0.8 * counts.sum() or numeric.sum() > max(
        FEW_LEVELS, stray.sum()
    )
    with_units = stray.sum() > FEW_LEVELS and all(
        DECORATED_NUMBER.fullmatch(texts[i]) for i in np.flatnonzero(stray)
    )
    if mostly_numbers or with_units:
        row = int(np.append(stray, False)[positions].argmax())
        raise InputError(
            f"Column {name!r} holds numbers, but {table.where(row)} has {texts[positions[row]]!r}; "
            f"{counts[stray].sum():,} of its cells are not plain numbers. Correct or empty them, leave the "
            "column out, or put it in factor() if its values are categories."
        )


def _one_spelling_each(
    name: str, texts: list[str], counts: Indices, letter_case: str | None
) -> dict[str, str]:
    """Map each spelling of a word to its commonest one."""
    spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for text, count in zip(texts, counts, strict=True):
        if count:
            spellings[text.casefold()][text] += count
    chosen: dict[str, str] = {}
    for word, variants in spellings.items():
        is_word = word == "no" or set(spellings) <= {"y", "n"} or _is_word(word, list(variants))
        if len(variants) > 1 and not is_word and letter_case is None:
            raise InputError(
                f"Column {name!r} has codes that differ only in case: {listing(map(repr, variants))}. Use "
                "letter_case='keep' if they differ in meaning, as genotypes do, or letter_case='merge'."
            )
        commonest = max(variants, key=variants.__getitem__)
        chosen |= {text: commonest if is_word or letter_case == "merge" else text for text in variants}
    return chosen


def _is_word(word: str, variants: list[str]) -> bool:
    """Not a code such as Aa, AaBb or Aaa, whose letters are few or come in pairs."""
    letters = re.sub(r"[\W\d_]", "", word)
    return len(letters) > 2 and len(set(letters)) > 1 and letters[::2] != letters[1::2]

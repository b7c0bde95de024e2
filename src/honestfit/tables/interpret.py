"""Deciding what a table's column is: numbers, categories, or something that needs the user."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.arrays import Indices, Vector
from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import DATE, DAY, DECORATED_NUMBER, MISSING, Unusable, is_number, text_of
from honestfit.tables.column import FEW_LEVELS, Column
from honestfit.tables.missing_codes import refuse_unsettled_codes, without_codes
from honestfit.tables.numerals import numbers_in, numeral_categories, stands_for_no_number
from honestfit.tables.table import Table


def interpret(table: Table, name: str, letter_case: str | None, categorical: bool = False) -> Column:
    """`categorical` says that the user asked for categories, whatever the cells look like."""
    series = without_codes(table, name)
    if series.dtype.kind == "m":
        days = Column(name, _floats(series / DAY))
        column = days.as_category() if categorical else days
    elif labels := _labels(series, table.labels.get(name, {})):
        column = _from_labels(name, series, labels)
    elif series.dtype.kind == "b":
        column = _from_booleans(name, series)
    elif series.dtype.kind in "iuf" and not categorical:
        column = Column(name, _floats(series), as_given=True)
    else:
        column = _from_cells(table, name, series, letter_case, categorical)
    if (infinite := np.abs(column.values) > limits.MAGNITUDE).any():
        raise InputError(
            f"Column {name!r} is infinite, or beyond {limits.MAGNITUDE:g}, in "
            f"{table.where(int(infinite.argmax()))}. Correct or empty such cells ({infinite.sum():,} in all)."
        )
    refuse_unsettled_codes(table, column)
    return column


def _floats(series: pd.Series) -> Vector:
    """A copy, as the user may go on to change their frame."""
    return np.array(series.array.to_numpy(np.float64, na_value=np.nan))


def _from_booleans(name: str, series: pd.Series) -> Column:
    return Column(name, _floats(series), ("False", "True"), ("0", "1"), as_given=True)


def _labels(series: pd.Series, labels: Mapping[Any, str]) -> dict[Any, str]:
    """A name of its own for each code, if every value has a label: a scale's two ends leave it a number."""
    if not labels or not (series.isna() | series.isin([*labels, *MISSING])).all():
        return {}
    codes = {code: text_of(code) for code in labels}
    names = {code: text_of(label) or codes[code] for code, label in labels.items()}
    if names == codes:
        return {}
    uses = Counter([*names.values(), *codes.values()])
    return {
        code: name if name == codes[code] or uses[name] == 1 else f"{name} ({codes[code]})"
        for code, name in names.items()
    }


def _from_labels(name: str, series: pd.Series, labels: dict[Any, str]) -> Column:
    positions, codes = pd.factorize(series.where(series.isin(labels)), sort=True)
    values = np.where(positions < 0, np.nan, positions)
    return Column(name, values, tuple(labels[code] for code in codes), tuple(map(text_of, codes)))


def _distinct(table: Table, name: str, series: pd.Series, categorical: bool) -> tuple[Indices, list[Any]]:
    """The different cells, and each row's position among them; -1 where it is missing."""
    try:
        positions, distinct = pd.factorize(series, sort=isinstance(series.dtype, pd.CategoricalDtype))
    except TypeError:
        raise InputError(f"Column {name!r} holds lists or the like. Give one value to a cell.") from None
    cells = list(distinct)
    if cells and isinstance(cells[0], Unusable):
        raise InputError(cells[0].reason, column=name)
    # A parser's number may have lost digits or zeros. Single digits, as in outcomes, are spared the check.
    may_be_changed = (categorical or name in table.retype) and table.frame[name].dtype.kind in "iufO"
    if may_be_changed and any(is_number(cell) and cell not in range(10) for cell in cells):
        typed = table.as_typed(name)
        known = positions >= 0
        positions[known], distinct = pd.factorize(typed[known])
        cells = list(distinct)
    return positions, cells


def _from_cells(
    table: Table, name: str, series: pd.Series, letter_case: str | None, categorical: bool
) -> Column:
    """Each distinct cell is read once, and `positions` spreads the answers over the rows."""
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    positions, cells = _distinct(table, name, series, categorical)
    if cells and not declared and all(isinstance(cell, bool) for cell in cells):
        return _from_booleans(name, series)
    texts = _without_stray_stops([text_of(cell) for cell in cells])
    counts = np.bincount(positions + 1, minlength=len(cells) + 1)[1:]
    counts[[i for i, text in enumerate(texts) if text in MISSING]] = 0
    used = np.flatnonzero(counts)
    tidy = len(used) == len(cells)

    numbers = np.full(len(cells), np.nan)
    if not declared:
        numbers[used] = numbers_in(name, [cells[i] for i in used], table.decimal, categorical)
        words = [texts[i] for i in used[np.isnan(numbers[used])]]
        if not words or (len(words) < len(used) and all(map(stands_for_no_number, words))):
            # Where cells have types, a few numerals kept as text are names of categories.
            named = table.first_line is None and tidy and _are_few_numerals(cells)
            if not (named or categorical):
                return Column(name, np.append(numbers, np.nan)[positions])
            as_given = named or (tidy and series.dtype.kind in "iuf")
            return replace(numeral_categories(name, cells, numbers).take(positions), as_given=as_given)

    spelling = _one_spelling_each(name, texts, counts, letter_case)
    in_order = [spelling[texts[i]] for i in used]
    levels = tuple(dict.fromkeys(in_order if declared else sorted(in_order, key=str.casefold)))
    place = {level: position for position, level in enumerate(levels)}
    per_cell = np.full(len(cells) + 1, np.nan)  # a missing cell's position, -1, finds the last
    per_cell[used] = [place[level] for level in in_order]
    column = Column(name, per_cell[positions], levels, levels, as_given=tidy and len(levels) == len(cells))
    if declared or categorical:
        return replace(column, is_ordered=declared and series.cat.ordered)
    if all(isinstance(cells[i], datetime.date | datetime.time) or DATE.fullmatch(texts[i]) for i in used):
        return replace(column, unfit="holds dates")
    _refuse_stray_cells(table, name, texts, counts, numbers, positions)
    if len(levels) > 2 * FEW_LEVELS and len(levels) > 0.25 * counts.sum():
        unfit = f"looks like free text or an identifier ({len(levels):,} different values)"
        return replace(column, unfit=unfit)
    return column


def _are_few_numerals(cells: list[Any]) -> bool:
    return len(cells) <= FEW_LEVELS and all(isinstance(cell, str) and cell.isdigit() for cell in cells)


def _without_stray_stops(texts: list[str]) -> list[str]:
    words = set(texts) - MISSING
    return [text[:-1] if text.endswith(".") and text[:-1] in words else text for text in texts]


def _refuse_stray_cells(
    table: Table, name: str, texts: list[str], counts: Indices, numbers: Vector, positions: Indices
) -> None:
    numeric, stray = (counts > 0) & ~np.isnan(numbers), (counts > 0) & np.isnan(numbers)
    words = [texts[i] for i in np.flatnonzero(stray)]
    mostly_numbers = counts[numeric].sum() >= 0.8 * counts.sum()
    many_numbers = numeric.sum() > max(FEW_LEVELS, len(words))
    with_units = len(words) > FEW_LEVELS and all(map(DECORATED_NUMBER.fullmatch, words))
    # A dash among numbers may mean missing, zero or negative.
    only_marks = numeric.sum() > 1 and not any(re.search(r"[^\W_]", word) for word in words)
    if mostly_numbers or many_numbers or with_units or only_marks:
        row = int(np.append(stray, False)[positions].argmax())
        raise InputError(
            f"Column {name!r} holds numbers, but {table.where(row)} has {texts[positions[row]]!r}; "
            f"{counts[stray].sum():,} of its cells are not plain numbers. Correct or empty them, leave the "
            "column out, or put it in factor() if its values are categories.",
            column=name,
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
                "letter_case='keep' if they differ in meaning, as genotypes do, or letter_case='merge'.",
                column=name,
                option="letter_case",
                answers=("keep", "merge"),
            )
        commonest = max(variants, key=variants.__getitem__)
        chosen |= {text: commonest if is_word or letter_case == "merge" else text for text in variants}
    return chosen


def _is_word(word: str, variants: list[str]) -> bool:
    """Not a code such as Aa, AaBb or Aaa, whose letters are few or come in pairs."""
    letters = re.sub(r"[\W\d_]", "", word)
    return len(letters) > 2 and len(set(letters)) > 1 and letters[::2] != letters[1::2]

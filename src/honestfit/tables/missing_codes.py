"""Values, such as 999, that stand for a missing one."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices, Mask, Vector
from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import number_in, text_of
from honestfit.tables.column import Column
from honestfit.tables.table import Table

NINES = {10**digits - 1 for digits in range(2, 11)} | {99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99}
NEAR_NINES = {10**digits - less for digits in range(2, 8) for less in (2, 3)} | {77, 88, 777, 888, 7777, 8888}
PLAINEST = frozenset(sign * code for code in NINES for sign in (1, -1))
USUAL = PLAINEST | {sign * code for code in NEAR_NINES for sign in (1, -1)} | {-1, -7, -8, -9}
AT_AN_END = USUAL | {9}
LABEL = re.compile(
    r"(system |user )?missing( values?| data)?|unknown|do(n.?t| not) know|dk|refus(ed|al)( to answer)?"
    r"|no (answer|response|data|information)|prefer not to (say|answer)"
    r"|not (answered|applicable|ascertained|asked|available|known|measured|recorded|reported|stated)"
)
FEWEST_ROWS = 20  # fewer do not show where a column's values lie
PILE = 3  # this many rows with one value are no stray measurement
MANY_VALUES = 10


def without_codes(table: Table, name: str) -> pd.Series:
    """The column's cells, with those that missing_codes= names made missing."""
    series = table.frame[name]
    if not table.missing_codes or not (coded := _coded(table, series)).any():
        return series
    exact = series.convert_dtypes() if series.dtype.kind in "iu" else series  # floats would round long ones
    return exact.mask(coded)


def with_codes_counted(table: Table, names: Iterable[str]) -> Table:
    """Note what is blanked in each of these columns, since one column's code can be another's value."""
    if not table.missing_codes:
        return table
    counts = {name: int(_coded(table, table.frame[name]).sum()) for name in names}
    found = [f"{count:,} in {name!r}" for name, count in counts.items() if count]
    if not found:
        return table
    total = sum(counts.values())
    return table.noting(f"Cells that held a code for missing, {total:,} in all: {listing(found, 20)}.")


def refuse_unsettled_codes(table: Table, column: Column, is_outcome: bool = False) -> None:
    """Raise if the column seems to hold such a code, and missing_codes= has not said whether it does.

    As a predictor's category a code distorts nothing, so there only its label can raise the question.
    """
    name, given = column.name, table.missing_codes
    if given == () or (isinstance(given, dict) and name in given):
        return
    labels = _labelled_as_missing(table, name) if name in table.labels else {}
    far = far_codes(_numbers(column)) if is_outcome or not column.levels else []
    if not far and not labels:
        return
    codes = [int(code) if number_in(code, ".") and float(code) % 1 == 0 else code for code in [*labels, *far]]
    codes = list(dict.fromkeys(codes))
    rows = _coded(replace(table, missing_codes=codes), table.frame[name])
    why = f"labelled {listing(map(repr, labels.values()))}" if labels else "far from its other values"
    raise InputError(
        f"Column {name!r} has {listing(map(text_of, codes))}, {why}, in {rows.sum():,} of its rows. If that "
        f"means missing, use missing_codes={codes}, or missing_codes={ {name: codes} } for this column "
        f"alone. If it is a real value, use missing_codes={ {name: 'none'} }.",
        column=name,
        option="missing_codes",
        answers=[codes, "none"],
    )


def far_codes(values: Vector) -> list[float]:
    """The usual codes for missing that lie far from the other values."""
    if len(values) < FEWEST_ROWS:
        return []
    ends = np.fmin.reduce(values), np.fmax.reduce(values)
    if not any(round(float(end), 3) in AT_AN_END for end in ends):  # all that most columns cost
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    rounded = distinct.round(3)  # 999.9 may have been stored in single precision
    is_usual = np.isin(rounded, list(USUAL))
    others = distinct[~is_usual]
    if counts.sum() < FEWEST_ROWS or not len(others):
        return []
    usual = zip(rounded[is_usual].tolist(), counts[is_usual], strict=True)
    far = [code for code, count in usual if _is_far(code, count, others)]
    rest = ~np.isin(rounded, far)
    return sorted(far + _beyond_a_short_scale(distinct[rest], counts[rest]))


def _is_far(code: float, count: int, others: Vector) -> bool:
    low, high = others[0], others[-1]
    gap, span = max(low - code, code - high), high - low
    if gap <= 0.2 * abs(code):
        return False
    if count >= PILE and len(others) > MANY_VALUES:
        is_the_only_negative = code < 0 <= low and gap > 3 * np.median(np.diff(others))
        return bool(is_the_only_negative or gap > span / 4)
    if code == -1:  # also a contrast, or the step before 0
        return False
    if count == 1:  # among thousands of skewed columns, some outlier will hit a code
        return bool(gap > (2 if code in PLAINEST else 5) * span)
    return bool(gap > span)


def _beyond_a_short_scale(distinct: Vector, counts: Indices) -> list[float]:
    """9, and any 7 or 8 beside it, after answers that run from 0 or 1 to at most 5."""
    if distinct[-1] != 9 or counts[-1] < PILE:
        return []
    is_code = np.isin(distinct, (7, 8, 9))
    scale = distinct[~is_code]
    is_short = len(scale) > 1 and scale[0] in (0, 1) and scale[-1] <= 5 and (np.diff(scale) == 1).all()
    return distinct[is_code].tolist() if is_short else []


def _numbers(column: Column) -> Vector:
    if not column.levels:
        return column.values
    return column.by_level(np.array([number_in(code, ".") for code in column.codes], dtype=float))


def _labelled_as_missing(table: Table, name: str) -> dict[Any, str]:
    """The values in use whose label, or a part of it as in "Refused / don't know", says missing."""
    return {
        value: label
        for value, label in table.labels[name].items()
        if any(LABEL.fullmatch(part.strip(" .")) for part in re.split(r"[/,;:()]| or ", _folded(label)))
        and without_codes(table, name).isin([value]).any()
    }


def _coded(table: Table, series: pd.Series) -> Mask:
    """Which cells hold one of the column's codes: as a number, as text in any case, or by their label."""
    given = table.missing_codes
    codes = given.get(series.name, ()) if isinstance(given, dict) else given
    words = set(map(_folded, codes))
    if not words:
        return np.zeros(len(series), bool)
    labels = table.labels.get(series.name, {})
    words |= {_folded(value) for value, label in labels.items() if _folded(label) in words}
    numbers = [number for word in words if (number := number_in(word, ".")) is not None]
    if series.dtype.kind in "iuf":
        precision = np.float32 if series.dtype.itemsize == 4 and series.dtype.kind == "f" else np.float64
        return np.isin(series.to_numpy(precision, na_value=np.nan), np.array(numbers, precision))
    positions, cells = pd.factorize(series.astype(str))
    matches = [_folded(cell) in words or number_in(cell, table.decimal or ".") in numbers for cell in cells]
    return np.append(np.array(matches, bool), False)[positions] & series.notna().to_numpy()


def _folded(cell: Any) -> str:
    return text_of(cell).casefold()

"""The rows of a file that are not cases: comments, descriptions, totals and footnotes."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core.errors import listing
from honestfit.tables.cells import MISSING, number_in, split_unit, text_of

HEAD_CELLS = 30  # of each row, enough to tell a header from data
MOST_ROWS = 6  # of descriptions, or of totals and footnotes
COMMENT = re.compile(r"#(?!\s*\d).*")  # not a patient's number, as in #12
SUMMARY = re.compile(
    r"((grand|overall) )?(totals?|totaal|totale|sum|summe|suma|gesamt|mean|average|median|sd|min|max|count)"
    r"( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
# What is typed for a patient where a measurement should be.
NO_RESULT = re.compile(
    r"[<>≤≥~]=? ?[\d.,]+.*|[-\u2013\u2014*?]+|n\.?[dk]\.?|not .*|unk(nown)?|missing|null|none"
    r"|refused|declined|pending|withdr[ae]wn?|excluded|lost.*",
    re.IGNORECASE,
)

Rows = Sequence[Sequence[Any]]


def is_numeral(text: str) -> bool:
    bare = split_unit(text)[0]
    return number_in(bare, ".") is not None or number_in(bare, ",") is not None


def comments(rows: Mapping[int, Sequence[str]]) -> list[int]:
    """The first rows that start with #, less the last of them if it is the header."""
    marked = list(itertools.takewhile(lambda i: rows[i][0].startswith("#"), rows))
    numbered = list(itertools.takewhile(lambda i: not COMMENT.match(rows[i][0]), reversed(marked)))
    if len(numbered) > 1:
        marked = marked[: -len(numbered)]
    rest = list(rows.values())[len(marked) :]
    if not marked or not rest:
        return []
    last, following = rows[marked[-1]], rest[0]
    fits = sum(map(bool, last)) >= sum(map(bool, following)) and len(last) <= len(following)
    return marked[:-1] if fits and _is_data(following, rest[1:]) else marked


def _is_data(row: Sequence[str], below: Rows) -> bool:
    """Whether it has numbers above numbers, or, in a table of words, a value that recurs below."""
    pairs = _over(row[:HEAD_CELLS], _columns(below))
    if over_numbers := [is_numeral(cell) for cell, column in pairs if _is_numeric(column)]:
        return 2 * sum(over_numbers) >= len(over_numbers)
    return any(cell in column for cell, column in pairs)


def descriptions(rows: Rows) -> int:
    """How many of the first rows describe the columns.

    Such a row has words above numbers, no number, and no value that a case has: so it has no outcome either.
    """
    texts = [[text_of(cell) for cell in row[:HEAD_CELLS]] for row in rows]
    first_case = next((i for i, row in enumerate(texts) if any(map(is_numeral, row))), 0)
    if not 0 < first_case <= MOST_ROWS:
        return 0
    below = _columns(texts[first_case:])
    for i, row in enumerate(texts[:first_case]):
        pairs = _over(row, below)
        describes = any(_is_numeric(column) and not NO_RESULT.fullmatch(cell) for cell, column in pairs)
        is_shared = any(cell in column for cell, column in pairs)
        if pairs and (is_shared or not describes or any(is_numeral(text_of(cell)) for cell in rows[i])):
            return i
    return first_case


def _columns(rows: Rows) -> list[list[str]]:
    columns = itertools.zip_longest(*(row[:HEAD_CELLS] for row in rows), fillvalue="")
    return [[cell for cell in column if cell not in MISSING] for column in columns]


def _over(row: Sequence[str], columns: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Each cell that is not missing, with the column below it."""
    return [(cell, column) for cell, column in zip(row, columns, strict=False) if cell not in MISSING]


def _is_numeric(column: Sequence[Any]) -> bool:
    return sum(is_numeral(text_of(cell)) for cell in column) > 0.8 * len(column)


def other_rows(frame: pd.DataFrame, headers: list[str], decimal: str) -> dict[str, list[int]]:
    """The index of each row among or below the cases that is not one, by what it is."""
    found: dict[str, list[int]] = {"comments": [], "the header again": [], "totals or footnotes": []}
    first = frame.iloc[:, 0]
    if first.dtype.kind == "O":
        marks = [c for c in first.unique() if isinstance(c, str) and (c == headers[0] or COMMENT.match(c))]
        suspects = frame[first.isin(marks)]
        is_alone = suspects.iloc[:, 1:].isna().all(axis=1) & (suspects.iloc[:, 0] != headers[0])
        found["comments"] = list(suspects.index[is_alone])
        found["the header again"] = list(suspects.index[(suspects == headers).all(axis=1)])
    if among := found["comments"] + found["the header again"]:
        frame = frame.drop(among)
    last = len(frame) - 1
    while last > max(MOST_ROWS, len(frame) - 1 - MOST_ROWS) and _is_footer(frame, last, decimal):
        found["totals or footnotes"].insert(0, frame.index[last])
        last -= 1
    return found


def _is_footer(frame: pd.DataFrame, row: int, decimal: str) -> bool:
    cells = {j: cell for j, cell in enumerate(frame.iloc[row].tolist()) if not pd.isna(cell)}
    j, label = next(iter(cells.items()))
    if isinstance(label, str) and not is_numeral(label):
        above = frame.iloc[:row, j].dropna()
        sample = above[: 10 * MOST_ROWS].tolist()
        is_sentence = j == 0 and len(cells) == 1 and (" " in text_of(label) or label == "```")
        if is_sentence and not NO_RESULT.fullmatch(text_of(label)):
            return not any(" " in text_of(cell) for cell in sample[:-MOST_ROWS]) and label not in set(above)
        if not SUMMARY.fullmatch(text_of(label)) or (above == label).any():
            return False
        # Among numbers or identifiers the word cannot be a value. Among categories the sums must show it.
        if _is_numeric(sample) or above.is_unique:
            return True
        del cells[j]
    return _holds_sums(frame, row, cells, decimal)


def _holds_sums(frame: pd.DataFrame, row: int, cells: dict[int, Any], decimal: str) -> bool:
    """Whether each cell is the sum or the mean of its column, and two could not be so by chance."""
    telling = 0
    for j, cell in cells.items():
        if (number := number_in(cell, decimal)) is None or not np.isfinite(number):
            return False
        above = frame.iloc[:row, j].dropna()
        if above.dtype.kind not in "iuf":
            above = above.map(lambda cell: number_in(cell, decimal)).astype(float).dropna()
        if abs(above.astype(float).sum() - number) <= 1e-4 * abs(number):
            telling += (above > 0).sum() > MOST_ROWS and number > above.max()
        elif abs(above.mean() - number) <= 1e-4 * abs(number):
            telling += number % 1 > 0 and not (above == number).any()
        else:
            return False
    return telling > 1


def passed_over(lines: Mapping[str, list[int]]) -> tuple[str, ...]:
    """A note that gives the lines by number, and never what they hold."""
    parts = [
        f"{what} ({'line' if len(numbers) == 1 else 'lines'} {listing(numbers, 5)})"
        for what, numbers in lines.items()
        if numbers
    ]
    return (f"Passed over in the file: {'; '.join(parts)}.",) if parts else ()

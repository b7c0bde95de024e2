"""Finding the table in a grid of typed cells, as delimited text and spreadsheets hold it."""

import csv
import functools
import io
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from honestfit.core import limits
from honestfit.core.errors import InputError
from honestfit.tables.cells import MISSING, number_in, split_unit, text_of
from honestfit.tables.margins import (
    COMMENT,
    HEAD_CELLS,
    Rows,
    comments,
    descriptions,
    is_numeral,
    other_rows,
    passed_over,
)
from honestfit.tables.table import Table, column_name, name_columns, row_names_of

HEAD_LINES = 60
SEPARATORS = "\t;|, "  # on a tie the earlier wins: decimal commas are as regular as separators
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # the last has the five bytes that Windows-1252 lacks
GEO_END = b"!series_matrix_table_end"
GEO_START = "!series_matrix_table_begin"
NO_TABLE = "The file has no table of two or more columns."


def read_delimited(raw: bytes, decimal: str | None) -> Table:
    raw, encoding = _encoded(raw)
    if (end := raw.find(GEO_END, -2 * len(GEO_END))) >= 0:
        raw = raw[:end]
    lines, remarks = _first_lines(raw, encoding, is_geo=end >= 0)
    separator = max(SEPARATORS, key=lambda separator: _regularity(lines, separator))
    reader = _split(lines, separator)
    head, last_lines = zip(*((row, reader.line_num) for row in reader), strict=True)
    start, headers = _find_header(head)
    body = start + 1 + descriptions(head[start + 1 :])
    limits.check_table(max(raw.count(b"\n"), raw[:10_000].count(b"\r")), len(headers))
    decimal = decimal or _decimal_mark(head[body:], separator)

    first_line = last_lines[body - 1] + 1
    width = max(len(headers), *map(len, head[start:]))
    parse = functools.partial(_parse, raw, encoding, first_line, sep=separator, names=range(width))
    frame = parse(decimal=decimal or ".")
    if width > len(headers):
        beyond = frame.iloc[:, len(headers) :].notna().any(axis=1)
        if beyond.any():
            raise _too_many_cells(first_line + beyond.argmax())
        frame = frame.iloc[:, : len(headers)]
    read_again = functools.cache(lambda j: parse(usecols=[j], dtype=object)[j])
    retype = {column_name(header, j): functools.partial(read_again, j) for j, header in enumerate(headers)}
    above = _above(head, start, body, last_lines, remarks)
    return _table(frame, headers, first_line, above, decimal=decimal, retype=retype)


def read_sheet(rows: Rows, decimal: str | None) -> Table:
    head = rows[:HEAD_LINES]
    start, headers = _find_header(head)
    body = start + 1 + descriptions(head[start + 1 :])
    frame = pd.DataFrame(rows[body:], columns=range(len(headers)), dtype=object)
    above = _above(head, start, body, range(1, HEAD_LINES + 1))
    return _table(frame.mask(frame.isin(MISSING)), headers, body + 1, above, decimal=decimal)


def _encoded(raw: bytes) -> tuple[bytes, str]:
    """The bytes after any byte-order mark, and their encoding."""
    from bs4 import UnicodeDammit

    if len(raw) < 4:
        raise InputError(NO_TABLE)
    decoded = UnicodeDammit(raw, user_encodings=ENCODINGS)
    text = decoded.unicode_markup or ""
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(
            f"Line {line} holds NUL bytes: the file is damaged, or is not text. Save it as CSV in UTF-8."
        )
    return decoded.markup, str(decoded.original_encoding)


def _first_lines(raw: bytes, encoding: str, is_geo: bool) -> tuple[list[str], int]:
    """The head of the file, with the remarks that open it left blank, and how many those are."""
    text = io.TextIOWrapper(io.BytesIO(raw), encoding)
    # The last of the comments may be the header, and is left to be judged.
    remarks = max(0, sum(1 for _ in itertools.takewhile(COMMENT.match, text)) - 1)
    text.seek(0)
    if is_geo:
        remarks = next((i + 1 for i, line in enumerate(text) if line.startswith(GEO_START)), remarks)
        text.seek(0)
    return ["\n"] * remarks + list(itertools.islice(text, remarks, remarks + HEAD_LINES)), remarks


def _parse(raw: bytes, encoding: str, first_line: int, **how: Any) -> pd.DataFrame:
    text = io.TextIOWrapper(io.BytesIO(raw), encoding)
    for _ in range(first_line - 1):
        text.readline()
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            return pd.read_csv(
                text,
                na_values=MISSING,
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                **how,
            )
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):
                raise _too_many_cells(first_line + int(line[1]) - 1) from None
            raise


def _above(head: Rows, start: int, body: int, lines: Sequence[int], remarks: int = 0) -> dict[str, list[int]]:
    """The lines before the data that hold something besides the header."""
    filled = [i for i in range(body) if i != start and (i < remarks or any(map(text_of, head[i])))]
    return {
        "a title or comments above the header": [lines[i] for i in filled if i < start],
        "descriptions or units below the header": [lines[i] for i in filled if i > start],
    }


def _table(
    frame: pd.DataFrame, headers: list[str], first_line: int, above: dict[str, list[int]], **known: Any
) -> Table:
    maybe_empty = frame[frame.iloc[:, -1].isna()]
    empty = maybe_empty.index[maybe_empty.isna().all(axis=1)]
    frame = frame.drop(empty) if len(empty) else frame
    others = other_rows(frame, headers, known["decimal"] or ".")
    if dropped := [row for rows in others.values() for row in rows]:
        frame = frame.drop(dropped)
    notes = passed_over(above | {what: [first_line + row for row in rows] for what, rows in others.items()})
    return Table(
        name_columns(frame, headers),
        first_line=first_line,
        notes=notes,
        row_names=row_names_of(frame, headers),
        **known,
    )


def _too_many_cells(line: int) -> InputError:
    return InputError(
        f"Line {line} has more cells than the header. Put quotes round any cell that holds the separator."
    )


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _regularity(lines: list[str], separator: str) -> float:
    """How many lines this separator cuts into the same number of cells."""
    rows = _split((line[:100_000] for line in lines), separator)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    weight = {" ": 0.5, ",": 0.9}.get(separator, 1)  # these two also turn up inside cells
    return weight * max(widths.values(), default=0)


def _find_header(head: Rows) -> tuple[int, list[str]]:
    """The first row that is about as full as the table, unless a fuller row of words follows it."""
    rows = {i: texts for i, row in enumerate(head) if any(texts := [text_of(cell) for cell in row])}
    for i in comments(rows):
        del rows[i]
    filled = {i: sum(map(bool, row)) for i, row in rows.items()}
    if max(filled.values(), default=0) < 2:
        raise InputError(NO_TABLE)
    typical = sorted(filled.values())[len(filled) // 2]
    start, *later = [i for i in rows if filled[i] >= max(2, 0.6 * typical)]
    while later and filled[later[0]] > filled[start] and _numbers(rows[later[0]]) == 0:
        if not any(_numbers(rows[i]) for i in later):
            break
        start = later.pop(0)
    headers = rows[start]
    is_all_numbers = _numbers(headers) == sum(map(bool, headers[:HEAD_CELLS]))
    if is_all_numbers and not _counts_up(headers) and not _numbers_samples(headers, [rows[i] for i in later]):
        raise InputError(
            f"Line {start + 1} holds numbers where the column names should be. Add a header row."
        )
    if later and all(len(rows[i]) == len(headers) + 1 and rows[i][-1] for i in later[:3]):
        first_cells = [rows[i][0] for i in later]
        if len(set(first_cells)) == len(first_cells):
            headers = ["", *headers]  # R's write.table gives the row names no header
    return start, headers


def _numbers(row: Sequence[str]) -> int:
    return sum(map(is_numeral, row[:HEAD_CELLS]))


def _counts_up(headers: Sequence[str]) -> bool:
    """Whether these are the names that pandas gives an array's columns."""
    names = [name for name in headers if name]
    return len(names) > 2 and names == [str(i) for i in range(len(names))]


def _numbers_samples(headers: Sequence[str], below: Rows) -> bool:
    """Whether these are distinct whole numbers, with no header over the words that name the rows."""
    names = [name for name in headers if name]
    are_names = len(set(names)) == len(names) > 2 and all(map(str.isdigit, names))
    is_named = all(len(row) == len(names) + 1 and row[0] and not is_numeral(row[0]) for row in below)
    return are_names and bool(below) and is_named and headers[-1] != ""


def _decimal_mark(rows: Rows, separator: str) -> str | None:
    """The mark that the first rows show beyond doubt; failing that, a comma goes with semicolons."""
    cells = {split_unit(cell)[0] for row in rows for cell in row[:HEAD_CELLS]}
    readable = {mark: {cell for cell in cells if number_in(cell, mark) is not None} for mark in ".,"}
    only_point, only_comma = readable["."] - readable[","], readable[","] - readable["."]
    if bool(only_point) != bool(only_comma):
        return "." if only_point else ","
    has_commas = any("," in cell for cell in readable[","])
    return "," if separator == ";" and has_commas and not only_point else None

"""Finding the table in a grid of typed cells, as delimited text and spreadsheets hold it."""

import csv
import io
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import charset_normalizer
import pandas as pd

from honestfit.core import limits
from honestfit.core.errors import InputError
from honestfit.tables.cells import MISSING, number_in, text_of
from honestfit.tables.table import Table, name_columns

HEAD_LINES = 60
HEAD_CELLS = 30  # of each row, enough to tell a header from data
SEPARATORS = "\t;|, "  # on a tie the earlier wins: decimal commas are as regular as separators

Rows = Sequence[Sequence[Any]]


def read_delimited(raw: bytes, decimal: str | None) -> Table:
    match = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    del match  # it holds a decoded copy of the file
    text = io.TextIOWrapper(io.BytesIO(raw), encoding)
    lines = list(itertools.islice(text, HEAD_LINES))
    separator = max(SEPARATORS, key=lambda separator: _regularity(lines, separator))
    head = list(_split(lines, separator))
    start, headers = _find_header(head)
    limits.check_table(max(raw.count(b"\n"), raw[:10_000].count(b"\r")), len(headers))
    decimal = decimal or _decimal_mark(head[start + 1 :], separator)

    text.seek(0)
    first_line = _skip(text, separator, start + 1)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            frame = pd.read_csv(
                text,
                sep=separator,
                names=range(max(len(headers), *map(len, head[start:]))),
                decimal=decimal or ".",
                na_values=MISSING,
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):
                raise _too_many_cells(first_line + int(line[1]) - 1) from None
            raise
    beyond = frame.iloc[:, len(headers) :].notna().any(axis=1)
    if beyond.any():
        raise _too_many_cells(first_line + beyond.argmax())
    return _table(frame.iloc[:, : len(headers)], headers, first_line, decimal)


def read_sheet(cells: pd.DataFrame, decimal: str | None) -> Table:
    start, headers = _find_header(cells.head(HEAD_LINES).to_numpy().tolist())
    body = cells.iloc[start + 1 :].reset_index(drop=True)
    return _table(body.mask(body.isin(MISSING)), headers, start + 2, decimal)


def _table(frame: pd.DataFrame, headers: list[str], first_line: int, decimal: str | None) -> Table:
    maybe_empty = frame[frame.iloc[:, -1].isna()]
    empty = maybe_empty.index[maybe_empty.isna().all(axis=1)]
    frame = frame.drop(empty) if len(empty) else frame
    return Table(name_columns(frame, headers), first_line=first_line, decimal=decimal)


def _too_many_cells(line: int) -> InputError:
    return InputError(
        f"Line {line} has more cells than the header. Put quotes round any cell that holds the separator."
    )


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _skip(text: io.TextIOWrapper, separator: str, rows: int) -> int:
    """Read past some rows, and return the number of the next line."""
    reader = _split(iter(text.readline, ""), separator)
    for _ in range(rows):
        next(reader)
    return int(reader.line_num) + 1


def _regularity(lines: list[str], separator: str) -> float:
    """How many lines this separator cuts into the same number of cells."""
    widths = Counter(
        len(row) for row in _split((line[:100_000] for line in lines), separator) if len(row) > 1
    )
    weight = {" ": 0.5, ",": 0.9}.get(separator, 1)  # these two also turn up inside cells
    return weight * max(widths.values(), default=0)


def _find_header(head: Rows) -> tuple[int, list[str]]:
    """The first row that is about as full as the table, unless a fuller row of words follows it."""
    rows = {i: texts for i, row in enumerate(head) if any(texts := [text_of(cell) for cell in row])}
    filled = {i: sum(map(bool, row)) for i, row in rows.items()}
    if max(filled.values(), default=0) < 2:
        raise InputError("The file has no table of two or more columns.")
    typical = sorted(filled.values())[len(filled) // 2]
    start, *later = [i for i in rows if filled[i] >= max(2, 0.6 * typical)]
    while later and filled[later[0]] > filled[start] and _numbers(rows[later[0]]) == 0:
        if not any(_numbers(rows[i]) for i in later):
            break
        start = later.pop(0)
    headers = rows[start]
    if _numbers(headers) == sum(map(bool, headers[:HEAD_CELLS])) and not _counts_up(headers):
        raise InputError(
            f"Line {start + 1} holds numbers where the column names should be. Add a header row."
        )
    if later and all(len(rows[i]) == len(headers) + 1 and rows[i][-1] for i in later[:3]):
        first_cells = [rows[i][0] for i in later]
        if len(set(first_cells)) == len(first_cells):
            headers = ["", *headers]  # R's write.table gives the row names no header
    return start, headers


def _numbers(row: Sequence[str]) -> int:
    return sum(
        number_in(cell, ".") is not None or number_in(cell, ",") is not None for cell in row[:HEAD_CELLS]
    )


def _counts_up(headers: Sequence[str]) -> bool:
    """Whether these are the names that pandas gives an array's columns."""
    names = [name for name in headers if name]
    return len(names) > 2 and names == [str(i) for i in range(len(names))]


def _decimal_mark(rows: Rows, separator: str) -> str | None:
    """The mark that the first rows show beyond doubt; failing that, a comma goes with semicolons."""
    cells = {cell for row in rows for cell in row[:HEAD_CELLS]}
    readable = {mark: {cell for cell in cells if number_in(cell, mark) is not None} for mark in ".,"}
    only_point, only_comma = readable["."] - readable[","], readable[","] - readable["."]
    if bool(only_point) != bool(only_comma):
        return "." if only_point else ","
    has_commas = any("," in cell for cell in readable[","])
    return "," if separator == ";" and has_commas and not only_point else None

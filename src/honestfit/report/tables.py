"""Exported tables, in which users' text stays text: CSV for programs, Markdown and Word for readers."""

import re
from typing import Any

import pandas as pd

from honestfit.core.text import printable
from honestfit.models.coefficients import coefficient_table
from honestfit.models.model import Model
from honestfit.report.blocks import Document, Grid
from honestfit.report.decimals import even_spans, evenly
from honestfit.report.grids import transposed
from honestfit.report.sections import sections


def as_csv(table: pd.DataFrame) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe goes first."""
    safe = table.apply(lambda own: own if own.dtype.kind in "iuf" else own.map(_inert)).rename(columns=_inert)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _inert(cell: Any) -> Any:
    return re.sub(r"^(?=\s*[-+=@]|[\t\r])", "'", cell) if isinstance(cell, str) else cell


def for_readers(study: object, format: str) -> bytes:
    """The study's main table, as it is printed. A model's has every coefficient, however many."""
    if isinstance(study, Model):
        grid = _coefficients(coefficient_table(study))
    else:
        grid = Grid(next(section.grid for section in sections(study) if section.grid))
    if format == "md":
        return as_markdown(grid).encode()
    from honestfit.report.word import as_word

    return as_word(Document("", [grid]))


def _coefficients(table: pd.DataFrame) -> Grid:
    columns = [["Term", *map(str, table.index)]]
    for name in table.columns:
        if name.endswith("low"):
            highs = table[name.removesuffix("low") + "high"]
            columns.append(["95% interval", *even_spans(table[name], highs)])
        elif not name.endswith("high"):
            columns.append([name.capitalize().replace("_", " "), *evenly(table[name])])
    return Grid(transposed(columns))


def as_markdown(grid: Grid) -> str:
    def written(cell: str) -> str:
        text = printable(" ".join(cell.split()))
        return re.sub(r"([\\`*\[\]<>|$~&!#]|(?<!\w)_|_(?!\w))", r"\\\1", text)

    header, *rows = ([*map(written, row)] for row in grid.rows)
    rule = ["---" if is_words else "---:" for is_words in grid.holds_words]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))

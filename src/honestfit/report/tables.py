"""Tables as CSV and Markdown, in which users' text stays text."""

import re
from typing import Any

import pandas as pd

from honestfit.core.text import printable
from honestfit.report.phrases import figure


def as_csv(table: pd.DataFrame) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe goes first."""
    safe = table.map(_inert).rename(columns=_inert)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _inert(cell: Any) -> Any:
    return re.sub(r"^(?=\s*[-+=@]|[\t\r])", "'", cell) if isinstance(cell, str) else cell


def as_markdown(table: pd.DataFrame) -> str:
    def written(cell: Any) -> str:
        if isinstance(cell, float):
            return "" if pd.isna(cell) else figure(cell) if not 1e-9 < abs(cell) < 0.01 else f"{cell:.2g}"
        text = printable(" ".join(str(cell).split()))
        return re.sub(r"([\\`*\[\]<>|$~&!#]|(?<!\w)_|_(?!\w))", r"\\\1", text)

    rule = ["---:" if table[name].dtype.kind == "f" else "---" for name in table.columns]
    rows = [map(written, table.columns), rule, *(map(written, row) for row in table.itertuples(index=False))]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)

"""What one typed cell means: missing, a number, a date or a word."""

import numbers
import re
import unicodedata
from typing import Any

import numpy as np

# Not "None" or "null", which are real categories: no reactive pupil, a null genotype.
MISSING = frozenset(["", ".", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "#NULL!"])

DATE = re.compile(
    r"\d{1,4}([-/. ])(\d{1,2}|[^\W\d]{3,9})\1\d{1,4}\b.*|[^\W\d]{3,9} \d{1,2},? \d{4}|\d\d\w{3}\d{4}"
)
DECORATED_NUMBER = re.compile(r"[$€£¥]? ?-?[\d.,]+ ?(%|[$€£¥]| [^\W\d]\S*)|[$€£¥] ?-?[\d.,]+")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+"
    return re.compile(rf"[-+]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?", re.ASCII)


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
PLAIN_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x200B: None}
INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def text_of(cell: Any) -> str:
    """A cell without padding, and a number spelled one way whatever its type: 2.0 is "2"."""
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", cell).translate(PLAIN_WIDTH).split())
    if isinstance(cell, float | np.floating):
        return f"{cell + 0.0:.15g}"
    return str(cell)


def is_number(cell: Any) -> bool:
    return isinstance(cell, numbers.Number) and not isinstance(cell, bool)


def number_in(cell: Any, decimal: str) -> float | None:
    """The cell's value if it is a number with this decimal mark."""
    if is_number(cell):
        return float(cell)
    text = text_of(cell).replace("\u2212", "-")
    if INFINITY.fullmatch(text):
        return float(text)
    if not NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))

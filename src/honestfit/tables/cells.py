"""What one typed cell means: missing, a number, a date or a word."""

import datetime
import numbers
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

# Not "None" or "null", which are real categories: no reactive pupil, a null genotype.
MISSING = frozenset(
    ["", ".", "?", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "<NA>"]
    + [f"#{error}" for error in ("N/A", "NULL!", "DIV/0!", "VALUE!", "NUM!", "REF!", "NAME?")]
)
MISSING_AMONG_NUMBERS = re.compile(r"null|missing|n[./]?a\.?|nan|\\N|\?+", re.IGNORECASE)
EXACT_BELOW = 2**53  # larger whole numbers lose digits in a float
DAY = datetime.timedelta(days=1)

DATE = re.compile(
    r"\d{1,4}([-/. ])(\d{1,2}|[^\W\d]{3,9})\1\d{1,4}\b.*|[^\W\d]{3,9} \d{1,2},? \d{4}|\d\d\w{3}\d{4}"
)
DECORATED_NUMBER = re.compile(r"[$€£¥]? ?-?[\d.,]+ ?(%|[$€£¥]| [^\W\d]\S*)|[$€£¥] ?-?[\d.,]+")
UNIT = r"%|[A-Z]{0,2}[$€£¥₹₩₽₺₪₦₱₫]|USD|EUR|GBP|CHF"
DIGITS = r"[-+\u2212]?[\d.,](?:[\d.,' ]*\d)?"
AMOUNT = re.compile(rf"([-+\u2212]?)(?:({UNIT}) ?({DIGITS})|({DIGITS}) ?({UNIT}))")
NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)


@dataclass(frozen=True)
class Unusable:
    """Fills a column that could not be read, so that only its use is an error."""

    reason: str


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+"
    return re.compile(rf"[-+]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?", re.ASCII)


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
PLAIN_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x200B: None}
INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def text_of(cell: Any) -> str:
    """A cell without padding, and a number spelled one way whatever its type: 2.0 is "2"."""
    if isinstance(cell, str):
        plain = cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(PLAIN_WIDTH)
        return " ".join(plain.split())
    if isinstance(cell, float | np.floating):
        is_whole = abs(float(cell)) < EXACT_BELOW and cell % 1 == 0
        return str(int(cell)) if is_whole else f"{cell:.15g}"
    return str(cell)


def is_number(cell: Any) -> bool:
    return isinstance(cell, numbers.Number) and not isinstance(cell, bool)


def number_in(cell: Any, decimal: str) -> float | None:
    """The cell's value if it is a number with this decimal mark."""
    if isinstance(cell, datetime.timedelta):
        return cell / DAY
    if (isinstance(cell, str) and cell.isascii() and cell.isdigit()) or is_number(cell):
        return float(cell)
    text = text_of(cell).replace("\u2212", "-")
    if INFINITY.fullmatch(text):
        return float(text)
    if not NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))


def exact(text: str) -> Decimal | None:
    """A plain numeral's value, with every digit."""
    return Decimal(text) if NUMERAL.fullmatch(text) else None


def split_unit(text: str) -> tuple[str, str]:
    """The number and the unit of a percentage or a sum of money. Other text has no unit."""
    is_debit = text.startswith("(") and text.endswith(")")  # as accountants write it
    if not (match := AMOUNT.fullmatch(f"-{text[1:-1]}" if is_debit else text)):
        return text, ""
    return match[1] + (match[3] or match[4]), match[2] or match[5]

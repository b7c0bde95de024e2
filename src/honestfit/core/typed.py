"""An option's value as one word of a command line, and back."""

import csv
import io
from collections.abc import Mapping
from typing import Any


def as_word(value: Any) -> str:
    """A list is a row of CSV, so an item that holds a comma goes in double quotes."""
    if isinstance(value, Mapping):
        return as_word([f"{column}={item}" for column, items in value.items() for item in _items(items)])
    if isinstance(value, list | tuple):
        csv.writer(row := io.StringIO(), lineterminator="").writerow(_items(value))
        return row.getvalue()
    return str(value)


def split_list(word: str) -> list[str]:
    rows = csv.reader(io.StringIO(word), skipinitialspace=True)
    return [item.strip() for row in rows for item in row]


def _items(value: Any) -> list[Any]:
    return (list(value) or ["none"]) if isinstance(value, list | tuple) else [value]

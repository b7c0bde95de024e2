"""A table as the user gave it, before any column is interpreted."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from honestfit.core.errors import InputError, listing, unknown
from honestfit.tables.cells import text_of

UNNAMED = re.compile(r"|Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # value labels, by column
    first_line: int | None = None  # where a file's cells are typed text: the line of index 0
    decimal: str | None = None  # the decimal mark, if known
    missing_codes: Any = None  # the option, as checked
    is_array: bool = False
    notes: tuple[str, ...] = ()
    path: str | None = None

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.frame.columns:
                raise InputError(" ".join([str(unknown("column", name, self.names)), *self.notes]))

    def respelled(self, wanted: Collection[str]) -> "Table":
        """A file's headers in the spelling that the user wrote, where only one of them can be meant."""
        if self.path is None or not (strangers := set(wanted) - set(self.names)):
            return self
        alike = defaultdict(list)
        for name in self.names:
            alike[text_of(name).casefold()].append(name)
        matches = {name: alike[text_of(name).casefold()] for name in sorted(strangers)}
        new = {
            found[0]: name for name, found in matches.items() if len(found) == 1 and found[0] not in wanted
        }
        labels = {new.get(name, name): named for name, named in self.labels.items()}
        return replace(self, frame=self.frame.rename(columns=new), labels=labels) if new else self

    def where(self, row: int) -> str:
        if self.first_line is None:
            return f"row {row + 1}"
        return f"row {row + 1} (line {self.first_line + self.frame.index[row]} of the file)"

    def attach(self, values: Any, name: str) -> tuple["Table", str]:
        """Add a column that was passed beside the table, under a name that is free."""
        if len(values) != len(self.frame):
            raise InputError(
                f"{name} has {len(values):,} values, but the data have {len(self.frame):,} rows."
            )
        index = self.frame.index
        if isinstance(values, pd.Series):
            if not values.index.equals(index) and values.index.sort_values().equals(index.sort_values()):
                raise InputError(f"{name} has the data's index in another order. Put both in one order.")
            values = values.array
        while name in self.frame.columns:
            name += "_"
        column = pd.Series(values, index=index, name=name)
        return replace(self, frame=pd.concat([self.frame, column], axis=1)), name


def name_columns(frame: pd.DataFrame, headers: Sequence[Any]) -> pd.DataFrame:
    """Apply the headers, less the row names that R and pandas write and any empty unnamed column."""
    names = {}
    for position, header in enumerate(map(str, headers)):
        if UNNAMED.fullmatch(header):
            cells = frame.iloc[:, position]
            is_row_names = position == 0 and cells.dropna().is_unique and not _has_fractions(cells)
            if is_row_names or cells.isna().all():
                continue
            header = f"column {position + 1}"
        names[position] = header
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InputError(f"Duplicate column names: {listing(map(repr, repeated))}. Give each its own name.")
    if not names or not len(frame):
        raise InputError("The table has no rows of data.")
    kept = frame if len(names) == len(headers) else frame.iloc[:, list(names)]
    kept = kept.copy(deep=False)
    kept.columns = pd.Index(names.values())
    return kept


def _has_fractions(cells: pd.Series) -> bool:
    return cells.dtype.kind == "f" and bool((cells % 1 > 0).any())

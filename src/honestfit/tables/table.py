"""A table as the user gave it, before any column is interpreted."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from honestfit.core.errors import InputError, unknown
from honestfit.tables.cells import Unusable, text_of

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
    attached: tuple[str, ...] = ()  # columns that were passed beside the table
    descriptions: Mapping[str, str] = field(default_factory=dict)  # variable labels, by column
    # Reads a text file's column again, as text. It is matched to the frame by index, which must be kept.
    retype: Mapping[str, Callable[[], pd.Series]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.frame.columns:
                raise InputError(" ".join([str(unknown("column", name, self.names)), *self.notes]))

    def as_typed(self, name: str) -> pd.Series:
        """The column's cells before any became a number, as far as the source has them."""
        if name not in self.retype:
            return self.frame[name]
        return self.retype[name]().loc[self.frame.index]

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
        if not new:
            return self
        return replace(
            self,
            frame=self.frame.rename(columns=new),
            labels=_renamed(self.labels, new),
            descriptions=_renamed(self.descriptions, new),
            retype=_renamed(self.retype, new),
        )

    def where(self, row: int) -> str:
        if self.first_line is None:
            return f"row {row + 1}"
        return f"row {row + 1} (line {self.first_line + self.frame.index[row]} of the file)"

    def attach(self, values: pd.Series, name: str) -> tuple["Table", str]:
        """Add a column that was passed beside the table, under a name that is free."""
        while name in self.frame.columns:
            name += "_"
        frame = pd.concat([self.frame, values.rename(name)], axis=1)
        retype = {other: read for other, read in self.retype.items() if other != name}
        return replace(self, frame=frame, attached=(*self.attached, name), retype=retype), name


def _renamed(by_column: Mapping[str, Any], new: Mapping[str, str]) -> dict[str, Any]:
    return {new.get(name, name): value for name, value in by_column.items()}


def column_name(header: str, position: int) -> str:
    return f"column {position + 1}" if UNNAMED.fullmatch(header) else header


def name_columns(frame: pd.DataFrame, headers: Sequence[Any]) -> pd.DataFrame:
    """Apply the headers, less the row names that R and pandas write and any empty unnamed column."""
    positions: dict[str, int] = {}
    repeated = set()
    for position, header in enumerate(map(str, headers)):
        if (name := column_name(header, position)) != header:
            cells = frame.iloc[:, position]
            is_row_names = position == 0 and cells.dropna().is_unique and not _has_fractions(cells)
            if is_row_names or cells.isna().all():
                continue
        if positions.setdefault(name, position) != position:
            repeated.add(name)
    if not positions or not len(frame):
        raise InputError("The table has no rows of data.")
    kept = frame if len(positions) == len(headers) else frame.iloc[:, list(positions.values())]
    kept = kept.copy(deep=False)
    kept.columns = pd.Index(list(positions))
    for name in repeated:
        kept[name] = Unusable(f"Duplicate column names: {name!r}. Give each its own name, or leave them out.")
    return kept


def _has_fractions(cells: pd.Series) -> bool:
    return cells.dtype.kind == "f" and bool((cells % 1 > 0).any())

"""A table as the user gave it, before any column is interpreted."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core.arrays import Mask
from honestfit.core.errors import InputError, unknown
from honestfit.tables.cells import Unusable, text_of
from honestfit.tables.origin import Origin

UNNAMED = re.compile(r"|Unnamed: \d+")
FEWEST_IN_MATRIX = 5  # rows and columns
ASK_FOR_SHEET = (
    "If this is a matrix of genes or the like, give the file that describes its samples as samples=."
)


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
    set_aside: tuple[tuple[str, int], ...] = ()  # why rows have been taken out of the frame, and how many
    # Reads a text file's column again, as text. It is matched to the frame by index, which must be kept.
    retype: Mapping[str, Callable[[], pd.Series]] = field(default_factory=dict)
    row_names: pd.Series | pd.Index | None = None  # as the source had them, before any row was left out
    from_sheet: tuple[str, ...] = ()  # a sample sheet's columns, which `.` leaves out
    moved_from: Origin | None = None  # once the rows are no longer those that were given

    @property
    def origin(self) -> Origin:
        rows = len(self.frame)
        labels = pd.RangeIndex(1, rows + 1, name="row") if self.path else self.frame.index
        return self.moved_from or Origin(labels, np.arange(rows))

    def take(self, rows: Mask) -> Table:
        return replace(self, frame=self.frame[rows], moved_from=self.origin.take(rows))

    @property
    def looks_like_matrix(self) -> bool:
        """Whether it has only names at the side and measurements, and so no outcome."""
        head = self.frame.iloc[:100, :100]
        is_named = self.row_names is not None or head.iloc[:, 0].astype(str).nunique() > len(head) / 2
        rest = head.iloc[:, 2:]
        is_measured = all(dtype.kind in "iuf" for dtype in rest.dtypes) and (rest.nunique() > 2).all()
        has_words = self.row_names is not None or head.dtypes.iloc[0].kind == "O"
        is_large = min(head.shape) >= FEWEST_IN_MATRIX
        return bool(is_large and has_words and is_named and is_measured and not self.from_sheet)

    @property
    def names(self) -> list[str]:
        return self.frame.columns.tolist()

    def noting(self, note: str) -> Table:
        return replace(self, notes=(*self.notes, note))

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.frame.columns:
                hint = [ASK_FOR_SHEET] if self.looks_like_matrix else []
                raise InputError(" ".join([str(unknown("column", name, self.names)), *self.notes, *hint]))

    def as_typed(self, name: str) -> pd.Series:
        """The column's cells before any became a number, as far as the source has them."""
        if name not in self.retype:
            return self.frame[name]
        return self.retype[name]().loc[self.frame.index]

    def respelled(self, wanted: Collection[str]) -> Table:
        """A file's headers in the spelling that the user wrote, where only one of them can be meant."""
        is_from_file = self.path or self.origin.sheet_path
        if not is_from_file or not (strangers := set(wanted) - set(self.names)):
            return self
        alike = defaultdict(list)
        for name in self.names:
            alike[text_of(name).casefold()].append(name)
        new = {}
        for name in sorted(strangers):
            found = alike[text_of(name).casefold()]
            if len(found) == 1 and found[0] not in wanted:
                new[found[0]] = name
        if not new:
            return self
        return replace(
            self,
            frame=self.frame.rename(columns=new),
            labels=_renamed(self.labels, new),
            descriptions=_renamed(self.descriptions, new),
            retype=_renamed(self.retype, new),
            from_sheet=tuple(new.get(name, name) for name in self.from_sheet),
        )

    def where(self, row: int) -> str:
        if (origin := self.origin).is_joined:
            return f"sample {origin.labels[origin.places[row]]!r}"
        if self.first_line is None:
            return f"row {row + 1}"
        return f"row {row + 1} (line {self.first_line + self.frame.index[row]} of the file)"

    def attach(self, values: pd.Series, name: str) -> tuple[Table, str]:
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
            if (position == 0 and _are_row_names(cells)) or cells.isna().all():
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


def row_names_of(frame: pd.DataFrame, headers: Sequence[Any]) -> pd.Series | pd.Index | None:
    """The first column if name_columns leaves it out, or else an index that is more than row numbers."""
    if UNNAMED.fullmatch(str(headers[0])) and _are_row_names(frame.iloc[:, 0]):
        return frame.iloc[:, 0].copy()
    is_plain = frame.index.nlevels == 1
    return frame.index if is_plain and (frame.index.name or frame.index.dtype.kind == "O") else None


def has_fractions(cells: pd.Series) -> bool:
    return cells.dtype.kind == "f" and bool((cells % 1 > 0).any())


def _are_row_names(cells: pd.Series) -> bool:
    return cells.dropna().is_unique and not has_fractions(cells)

"""R's data frames, read column by column from rdata's parse tree, so that an odd one spoils no other."""

import codecs
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.errors import InputError, listing, unknown
from honestfit.tables.cells import Unusable
from honestfit.tables.table import Table, name_columns

ENCODINGS = {8: "utf-8", 4: "windows-1252"}  # by a string's flag
SECONDS = {"Date": 86_400, "POSIXct": 1}
FIRST_SECOND, LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 to 9999


def read_r(raw: bytes, path: Path, name: str | None) -> Table:
    """`name` chooses among the data frames of a workspace."""
    import rdata

    with warnings.catch_warnings(action="ignore"):  # of an extension that belies the contents
        parsed = rdata.parser.parse_data(raw, extension=path.suffix.lower())
    native = codecs.lookup(parsed.extra.encoding or "utf-8").name
    reader = _Reader("utf-8" if native == "ascii" else native)
    objects = reader.pairs(parsed.object) or {path.stem: parsed.object}
    frames = {
        key: found for key, found in objects.items() if "data.frame" in reader.attribute(found, "class")
    }
    if not frames:
        raise InputError(f"{path.name!r} does not hold a data frame. Save it with saveRDS(as.data.frame(x)).")
    if name and name not in frames:
        raise unknown("data frame", name, frames)
    if not name and len(frames) > 1:
        raise InputError(
            f"{path.name!r} holds several data frames: {listing(map(repr, frames))}. Choose one with sheet=.",
            option="sheet",
            answers=frames,
        )
    return reader.table(frames[name or next(iter(frames))])


class _Reader:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding  # of strings that do not state their own

    def table(self, frame: Any) -> Table:
        names, row_names = self.attribute(frame, "names"), self.attribute(frame, "row.names")
        is_compact = len(row_names) == 2 and row_names[0] is None
        rows = abs(row_names[1]) if is_compact else len(row_names)
        limits.check_table(rows, len(names))
        columns, labels, descriptions = {}, {}, {}
        for position, (name, column) in enumerate(zip(names, frame.value, strict=True)):
            columns[position] = self.column(name, column, rows)
            if codes := self.pairs(column.attributes).get("labels"):
                texts = [text or "" for text in self.attribute(codes, "names")]
                labels[name] = dict(zip(self.values(codes), texts, strict=False))
            if len(label := self.attribute(column, "label")) == 1 and label[0]:
                descriptions[name] = str(label[0])
        named = name_columns(pd.DataFrame(columns), [name or "" for name in names])
        own = None if is_compact else pd.Index(row_names)
        return Table(named, labels=labels, descriptions=descriptions, row_names=own)

    def column(self, name: str, column: Any, rows: int) -> pd.Series:
        kind, classes = column.info.type.name, self.attribute(column, "class")
        if kind not in ("LGL", "INT", "REAL", "STR") or len(column.value) != rows:
            reason = f"Column {name!r} holds a matrix, lists or the like. Give one value to a cell."
            return pd.Series([Unusable(reason)] * rows)
        if kind == "STR":
            return self.without_declared(pd.Series(self.values(column), dtype="string"), column)
        stored, missing = np.ma.getdata(column.value), np.ma.getmaskarray(column.value)
        if "factor" in classes:
            levels = self.attribute(column, "levels")
            cells = np.array([None, *levels], dtype=object)[np.where(missing, 0, stored)]
            categories = [level for level in dict.fromkeys(levels) if level is not None]
            return pd.Series(pd.Categorical(cells, categories, ordered="ordered" in classes))
        if "integer64" in classes:  # whole numbers, kept in the bits of doubles
            whole = stored.astype(np.float64).view(np.int64)
            return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
        if kind == "REAL":
            stored = np.where(np.isnan(stored), np.nan, stored)  # R's NA is a NaN that makes arithmetic warn
        if unit := next((SECONDS[each] for each in classes if each in SECONDS), None):
            seconds = np.where(missing, np.nan, stored).clip(FIRST_SECOND / unit, LAST_SECOND / unit) * unit
            return pd.Series(seconds.astype("datetime64[s]"))
        dtype = {"LGL": "boolean", "INT": "Int32", "REAL": "float64"}[kind]
        return self.without_declared(pd.Series(stored).astype(dtype).mask(missing), column)

    def without_declared(self, cells: pd.Series, column: Any) -> pd.Series:
        """The haven package keeps SPSS's missing codes among the values."""
        if codes := self.attribute(column, "na_values"):
            cells = cells.mask(cells.isin(codes))
        if ends := self.attribute(column, "na_range"):
            cells = cells.mask(cells.between(*ends).fillna(False))
        return cells

    def attribute(self, holder: Any, name: str) -> list[Any]:
        found = self.pairs(holder.attributes).get(name)
        return [] if found is None else self.values(found)

    def values(self, vector: Any) -> list[Any]:
        """With None for NA."""
        if vector.info.type.name == "STR":
            return [self.text(string) for string in vector.value]
        return vector.value.tolist() if isinstance(vector.value, np.ndarray) else []

    def pairs(self, node: Any) -> dict[str, Any]:
        """A pairlist, as attributes and workspaces are."""
        found = {}
        while node is not None and node.info.type.name == "LIST":
            if node.tag is not None:
                found[str(self.text((node.tag.referenced_object or node.tag).value))] = node.value[0]
            node = node.value[1]
        return found

    def text(self, string: Any) -> str | None:
        if string.value is None:
            return None
        stated = (encoding for flag, encoding in ENCODINGS.items() if string.info.gp & flag)
        return str(string.value, next(stated, self.encoding), "backslashreplace")

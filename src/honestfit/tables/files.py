"""Opening whatever holds the data: a file of any supported kind, a frame or an array."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.errors import InputError, listing, unknown
from honestfit.core.options import Options
from honestfit.tables.bounded import read_bytes, read_stream, read_workbook
from honestfit.tables.cells import EXACT_BELOW
from honestfit.tables.grid import read_delimited, read_sheet
from honestfit.tables.r_data import read_r
from honestfit.tables.samples import join
from honestfit.tables.table import Table, name_columns, row_names_of

EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
R_WORKSPACE = (".rdata", ".rda")
PACKAGES = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def load(data: Any, options: Options, sheet_option: str = "samples") -> Table:
    """`sheet_option` is what messages call the option that gives this table its sample sheet."""
    if isinstance(data, Table):
        return data
    table = _open(data, options)
    if options.samples is not None:
        table = join(table, _open(options.samples, replace(options, sheet=None)), sheet_option)
    return replace(table, missing_codes=options.missing_codes)


def _open(data: Any, options: Options) -> Table:
    is_file = isinstance(data, str | os.PathLike)
    if options.sheet and not (is_file and Path(data).suffix.lower() in EXCEL + R_WORKSPACE):
        raise InputError("The option sheet needs an Excel or .RData file.")
    if is_file:
        return replace(_read_file(Path(data).expanduser(), options), path=os.fspath(data))
    if isinstance(data, dict):
        data = pd.DataFrame(data)
    if hasattr(data, "columns"):
        return _from_frame(data, options)
    if hasattr(data, "toarray"):
        limits.check_table(*data.shape)
        data = data.toarray()
    if np.ndim(data) != 2:
        raise InputError("data must be a file's path, a pandas or polars frame, or a 2-dimensional array.")
    limits.check_table(*np.shape(data))
    names = [f"x{j + 1}" for j in range(np.shape(data)[1])]
    return Table(name_columns(pd.DataFrame(data), names), decimal=options.decimal, is_array=True)


def _from_frame(frame: Any, options: Options) -> Table:
    if not isinstance(frame, pd.DataFrame):
        import narwhals

        frame = _from_arrow(narwhals.from_native(frame).lazy().collect().to_arrow())
    limits.check_table(*frame.shape)
    named = name_columns(frame, frame.columns)
    return Table(named, decimal=options.decimal, row_names=row_names_of(frame, frame.columns))


def _from_arrow(table: Any) -> pd.DataFrame:
    """pandas would make floats of whole numbers with gaps, and so merge long identifiers."""
    frame = table.to_pandas(ignore_metadata=True)
    for position, column in enumerate(table.columns):
        has_gaps = column.null_count and column.type in ("int64", "uint64")
        if has_gaps and frame.iloc[:, position].abs().max() >= EXACT_BELOW:
            frame.isetitem(position, column.to_pandas(integer_object_nulls=True))
    return frame


def _read_file(path: Path, options: Options) -> Table:
    if str(path) != "-" and (not path.exists() or path.is_dir()):
        raise InputError(f"There is no file {str(path)!r}.")
    try:
        return READERS.get(path.suffix.lower(), _text)(path, options)
    except InputError:
        raise
    except Exception as error:  # each format's library has exceptions of its own
        reason = str(error).strip() or type(error).__name__
        raise InputError(f"Cannot read {path.name!r}: {reason}") from error


def _text(path: Path, options: Options) -> Table:
    raw = read_stream(sys.stdin.buffer) if str(path) == "-" else read_bytes(path)
    return read_delimited(raw, options.decimal)


def _excel(path: Path, options: Options) -> Table:
    names, rows = read_workbook(path, options.sheet)
    if options.sheet and options.sheet not in names:
        raise unknown("sheet", options.sheet, names)
    limits.check_table(len(rows), len(rows[0]) if rows else 0)
    others = [] if options.sheet else names[1:]
    note = f"The first sheet, {names[0]!r}, was read; sheet= chooses {listing(map(repr, others))}."
    notes = (note,) if others else ()
    try:
        table = read_sheet(rows, options.decimal)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None
    return replace(table, notes=notes + table.notes)


def _statistical_package(path: Path, options: Options) -> Table:
    """SPSS, Stata and SAS. Their declared missing codes arrive as missing values."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{PACKAGES[path.suffix.lower()]}")
    _, about = read(str(path), metadataonly=True)
    limits.check_table(about.number_rows or 0, about.number_columns)
    frame, about = read(str(path))
    descriptions = {name: label for name, label in about.column_names_to_labels.items() if label}
    return replace(_from_frame(frame, options), labels=about.variable_value_labels, descriptions=descriptions)


def _parquet(path: Path, options: Options) -> Table:
    """An index that pandas saved is a column if it has a name, as it would be in a CSV file."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        limits.check_table(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    unnamed = [index for index in indexes if isinstance(index, str) and index.startswith("__index_level_")]
    frame = _from_arrow(table.drop_columns(unnamed))
    for index in indexes:
        if isinstance(index, dict) and index["name"] and index["name"] not in frame:  # saved as a range
            frame[index["name"]] = range(index["start"], index["stop"], index["step"])
    return _from_frame(frame, options)


def _r(path: Path, options: Options) -> Table:
    return replace(read_r(read_bytes(path), path, options.sheet), decimal=options.decimal)


READERS: dict[str, Callable[[Path, Options], Table]] = {
    **dict.fromkeys(EXCEL, _excel),
    **dict.fromkeys(PACKAGES, _statistical_package),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".rds", *R_WORKSPACE], _r),
}

"""Opening whatever holds the data: a file of any supported kind, a frame or an array."""

import gzip
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.errors import InputError, listing, unknown
from honestfit.core.options import Options
from honestfit.tables.grid import read_delimited, read_sheet
from honestfit.tables.table import Table, name_columns

EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")


def load(data: Any, options: Options) -> Table:
    return (
        data
        if isinstance(data, Table)
        else replace(_open(data, options), missing_codes=options.missing_codes)
    )


def _open(data: Any, options: Options) -> Table:
    is_file = isinstance(data, str | os.PathLike)
    if options.sheet and not (is_file and Path(data).suffix.lower() in EXCEL):
        raise InputError("The option sheet needs an Excel file.")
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

        frame = narwhals.from_native(frame).lazy().collect().to_pandas()
    limits.check_table(*frame.shape)
    return Table(name_columns(frame, frame.columns), decimal=options.decimal)


def _read_file(path: Path, options: Options) -> Table:
    if str(path) != "-" and (not path.exists() or path.is_dir()):
        raise InputError(f"There is no file {str(path)!r}.")
    try:
        return READERS.get(path.suffix.lower(), _text)(path, options)
    except InputError:
        raise
    except Exception as error:  # each format's library has exceptions of its own
        raise InputError(
            f"Cannot read {path.name!r}: {str(error).strip() or type(error).__name__}"
        ) from error


def _text(path: Path, options: Options) -> Table:
    advice = "Keep only the rows and columns in use."
    if str(path) == "-":
        raw = _read_within_limit(sys.stdin.buffer)
    else:
        limits.refuse_above(limits.TEXT_BYTES, path.stat().st_size, "bytes in the file", advice)
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            raw = _read_within_limit(stream)
    return read_delimited(raw, options.decimal)


def _read_within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(2**26):
        chunks.append(chunk)
        size += len(chunk)
        limits.refuse_above(
            limits.TEXT_BYTES, size, "bytes of text", "Keep only the rows and columns in use."
        )
    return b"".join(chunks)


def _excel(path: Path, options: Options) -> Table:
    with pd.ExcelFile(path, engine="calamine") as book:
        name = options.sheet or book.sheet_names[0]
        if name not in book.sheet_names:
            raise unknown("sheet", name, book.sheet_names)
        cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
        others = [] if options.sheet else book.sheet_names[1:]
    limits.check_table(*cells.shape)
    note = f"The first sheet, {name!r}, was read; sheet= chooses {listing(map(repr, others))}."
    notes = (note,) if others else ()
    try:
        return replace(read_sheet(cells, options.decimal), notes=notes)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None


def _statistical_package(path: Path, options: Options) -> Table:
    """SPSS, Stata and SAS. Their declared missing codes arrive as missing values."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{path.suffix.lower()[1:].replace('zsav', 'sav')}")
    _, about = read(str(path), metadataonly=True)
    limits.check_table(about.number_rows or 0, about.number_columns)
    frame, about = read(str(path))
    return replace(_from_frame(frame, options), labels=about.variable_value_labels)


def _parquet(path: Path, options: Options) -> Table:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(path)
    limits.check_table(about.num_rows, about.num_columns)
    return _from_frame(pd.read_parquet(path), options)


def _rds(path: Path, options: Options) -> Table:
    import rdata

    labelled: list[tuple[Any, dict[Any, str]]] = []

    def from_haven(values: Any, attributes: Any) -> Any:
        """A column that R's haven package read from SPSS or Stata."""
        cells = pd.Series(np.ma.filled(np.ma.asarray(values, dtype=object), None)).infer_objects()
        cells = cells.mask(cells.isin(attributes.get("na_values", [])))
        if "na_range" in attributes:
            cells = cells.mask(cells.between(*attributes["na_range"]))
        codes = attributes.get("labels")
        names = [] if codes is None else next(iter(codes.coords.values())).values.tolist()
        labelled.append((cells.to_numpy(), dict(zip(np.ravel(codes).tolist(), names, strict=False))))
        return labelled[-1][0]

    def data_frame(columns: Any, attributes: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
        labels = {name: named for name in columns for cells, named in labelled if cells is columns[name]}
        return rdata.conversion.dataframe_constructor(columns, attributes), labels

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": data_frame,
        "haven_labelled": from_haven,
        "Date": lambda days, _: pd.to_datetime(days, unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s"),
    }
    with warnings.catch_warnings(action="ignore"):  # of classes, such as tibble, that add nothing here
        found = rdata.read_rds(path, constructor_dict=classes, default_encoding="utf_8")
    if not isinstance(found, tuple):
        raise InputError(f"{path.name!r} does not hold a data frame. Save it with saveRDS(as.data.frame(x)).")
    return replace(_from_frame(found[0], options), labels=found[1])


READERS: dict[str, Callable[[Path, Options], Table]] = {
    **dict.fromkeys(EXCEL, _excel),
    **dict.fromkeys([".sav", ".zsav", ".dta", ".sas7bdat"], _statistical_package),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    ".rds": _rds,
}

"""Writing results to files: whole or not at all, and never over an input."""

import os
import re
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from honestfit.core.errors import InputError, listing
from honestfit.findings import Findings, PathLike
from honestfit.report.phrases import figure

FORMATS = {"plot": (".png", ".svg", ".pdf"), "report": (".html", ".htm"), "table": (".csv", ".md")}
FORMATS["coefficients"] = FORMATS["table"]


def check_targets(targets: Mapping[str, PathLike], inputs: Iterable[str]) -> dict[str, Path]:
    """Quick, so that a long run is not wasted on a file that cannot be written."""
    paths = {what: Path(target).expanduser().resolve() for what, target in targets.items()}
    sources = [path for source in inputs if (path := Path(source).expanduser()).exists()]
    for what, path in paths.items():
        name = os.fspath(targets[what])
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{name!r} is an input, and will not be overwritten. Choose another name.")
        if Path(name).suffix.lower() not in FORMATS[what]:
            raise InputError(f"The {what} file {name!r} must end in one of: {listing(FORMATS[what])}.")
        if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(
                f"Cannot write {name!r}. It must be a file in a folder that exists and is writable."
            )
        if list(paths.values()).count(path) > 1:
            raise InputError(f"{name!r} is named for two outputs. Give each its own file.")
    return paths


def save(targets: Mapping[str, PathLike], findings: Findings, kind: str | None = None) -> None:
    paths = check_targets(targets, findings.inputs)
    contents = {
        path: _content(what, findings, kind, Path(targets[what]).suffix.lower()[1:])
        for what, path in paths.items()
    }
    for path, content in contents.items():
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            partial.write_bytes(content)
            partial.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write {path.name!r}: {error.strerror}.") from error
        finally:
            partial.unlink(missing_ok=True)


def _content(what: str, findings: Any, kind: str | None, format: str) -> bytes:
    if what == "plot":
        from honestfit.report.figures import render

        return render(findings, kind, format)
    if what == "report":
        from honestfit.report.html import as_page

        return as_page(findings).encode()
    table = (findings.model if what == "coefficients" else findings).table().reset_index()
    return _as_csv(table).encode("utf-8-sig") if format == "csv" else _as_markdown(table).encode()


def _as_csv(table: pd.DataFrame) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe goes first."""
    safe = table.map(
        lambda cell: re.sub(r"^(?=\s*[-+=@]|[\t\r])", "'", cell) if isinstance(cell, str) else cell
    )
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _as_markdown(table: pd.DataFrame) -> str:
    def written(cell: Any) -> str:
        if isinstance(cell, float):
            return "" if pd.isna(cell) else figure(cell) if not 1e-9 < abs(cell) < 0.01 else f"{cell:.2g}"
        return re.sub(r"([\\`*\[\]<>|$~&!#]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(cell).split()))

    rule = ["---:" if table[name].dtype.kind == "f" else "---" for name in table.columns]
    rows = [map(written, table.columns), rule, *(map(written, row) for row in table.itertuples(index=False))]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)

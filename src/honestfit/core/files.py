"""Writing files: whole or not at all, and never over an input."""

import contextlib
import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from honestfit.core.errors import InputError, listing

PathLike = str | os.PathLike[str]

FORMATS = {
    "plot": (".png", ".svg", ".pdf", ".tiff", ".tif"),
    "report": (".html", ".htm", ".docx"),
    "table": (".csv", ".md", ".docx"),
}
FORMATS["coefficients"] = FORMATS["table"]
FORMATS |= {"save_model": (".json",), "predictions": (".csv",), "calculator": (".html", ".htm")}


def check_targets(targets: Mapping[str, PathLike], inputs: Iterable[str]) -> dict[str, tuple[Path, str]]:
    """Each output's path and format. Quick, so that no run is wasted on a file that cannot be written."""
    paths = {what: Path(target).expanduser().resolve() for what, target in targets.items()}
    sources = [path for source in inputs if (path := Path(source).expanduser()).exists()]
    for what, path in paths.items():
        name = os.fspath(targets[what])
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{name!r} is an input, and will not be overwritten. Choose another name.")
        if Path(name).suffix.lower() not in FORMATS[what]:
            raise InputError(
                f"The {what.removeprefix('save_')} file {name!r} must end in one of: "
                f"{listing(FORMATS[what])}."
            )
        if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(
                f"Cannot write {name!r}. It must be a file in a folder that exists and is writable."
            )
        if list(paths.values()).count(path) > 1:
            raise InputError(f"{name!r} is named for two outputs. Give each its own file.")
    return {what: (path, Path(targets[what]).suffix.lower()[1:]) for what, path in paths.items()}


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are on the disk."""
    partials = {path: path.with_name(f".{secrets.token_hex(8)}.partial") for path in contents}
    try:
        for path, partial in partials.items():
            partial.write_bytes(contents[path])
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path.name!r}: {error.strerror}.") from error
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()

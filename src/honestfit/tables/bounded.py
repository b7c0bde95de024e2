"""Reading files within limits, however damaged they are or however far they unpack."""

import bz2
import gzip
import lzma
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from honestfit.core import limits
from honestfit.core.errors import InputError

CHUNK = 2**20
UNMEASURED = 2**27  # bytes that a file may unpack to before it is first measured, and then read again
UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def read_bytes(path: Path) -> bytes:
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        unpack = next((way for start, way in UNPACKERS.items() if file.peek(8).startswith(start)), None)
        if unpack is None:
            return file.read() if path.is_file() else read_stream(file)
        with unpack(file) as stream:
            raw: bytes = stream.read(UNMEASURED)
            if len(raw) < UNMEASURED:
                return raw
            del raw
            while stream.read(CHUNK):
                _check_size(stream.tell())
            size = stream.tell()
            stream.seek(0)
            return stream.read(size)


def read_stream(stream: Any) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(CHUNK):
        chunks.append(chunk)
        size += len(chunk)
        _check_size(size)
    return b"".join(chunks)


def _check_size(size: int) -> None:
    limits.refuse_above(limits.TEXT_BYTES, size, "bytes of data", "Keep only the rows and columns in use.")


def read_workbook(path: Path, sheet: str | None) -> tuple[list[str], list[list[Any]]]:
    """The sheets' names, and the rows of the one asked for or else of the first.

    A process of its own reads them: one wrong address in a file can make the reader loop, or take all memory
    and abort, and neither can be caught from within.
    """
    size = path.stat().st_size
    growth = 50 if path.suffix.lower() == ".xls" else 500  # the others are zipped
    memory = limits.SHEET_MEMORY + growth * size
    script = Path(__file__).with_name("sheet_process.py")
    command = [sys.executable, "-P", str(script), str(path), sheet or "", str(memory)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"}
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.SHEET_SECONDS + size / 20_000,
            check=True,
        )
    except subprocess.SubprocessError:
        raise InputError(
            f"Cannot read {path.name!r}: it is damaged, or has cells far outside its table. Save it as CSV."
        ) from None
    answer = pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise InputError(f"Cannot read {path.name!r}: {answer}")
    return answer

"""A progress bar that appears only for long work, on a terminal or in a notebook."""

import sys
import time
import warnings
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 0.5  # seconds


def tracked(results: Iterator[T], total: int, label: str, wanted: bool) -> Iterator[T]:
    visible = wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    started = time.perf_counter()
    for done, result in enumerate(results, start=1):
        yield result
        if visible and done < total and time.perf_counter() - started > PATIENCE:
            from rich.console import Console
            from rich.progress import track

            warnings.filterwarnings("ignore", 'install "ipywidgets"')
            yield from track(
                results, label, total=total, completed=done, console=Console(stderr=True), transient=True
            )
            return

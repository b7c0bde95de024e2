"""A progress bar that appears only for long work, on a terminal or in a notebook."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 0.5  # seconds
LAYOUT = "{desc} {bar} {percentage:3.0f}%, {remaining} left"


def tracked(results: Iterable[T], total: int, label: str, wanted: bool) -> Iterable[T]:
    if not (wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        return results
    from tqdm import tqdm

    return tqdm(results, label, total, leave=False, delay=PATIENCE, bar_format=LAYOUT)

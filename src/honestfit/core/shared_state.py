"""Changing a setting of the whole process from several threads."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any


class Shared:
    """A context that the first thread in enters and the last one out leaves.

    Threads that each saved and restored a setting could leave another's temporary value in place for good.
    """

    def __init__(self, context: Callable[[], contextlib.AbstractContextManager[Any]]) -> None:
        self._context, self._entered = context, contextlib.ExitStack()
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._entered.enter_context(self._context())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.close()

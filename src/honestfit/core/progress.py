"""One line of progress, which appears only for long work, on a terminal or in a notebook.

A thread of its own draws it, so it moves even while a single fit takes minutes.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator

from honestfit.core.text import printable

PATIENCE = 0.5  # seconds
TICK = 0.2
BAR = 20  # characters


class Stage:
    """Work of `total` steps that should take `expected` seconds, or one step with `repeats` to follow."""

    def __init__(self, label: str, total: int = 0, expected: float = 0, repeats: float = 0) -> None:
        self.label, self.total, self.expected, self.repeats = label, total, expected, repeats
        self.done, self.started = 0, time.monotonic()

    def advance(self) -> None:
        self.done += 1
        self.expected = (time.monotonic() - self.started) * self.total / self.done

    def describe(self, elapsed: float) -> str:
        if not self.total:
            rest = f"; at this pace the refits will take over {_duration(elapsed * self.repeats)}"
            return f"{self.label}: {_duration(elapsed)}{rest if self.repeats and elapsed > 1 else ''}"
        share = self.done / self.total
        if elapsed < self.expected:
            timing = f"about {_duration(self.expected - elapsed)} left"
        else:
            timing = f"{_duration(elapsed)} so far"
        return f"{self.label} [{'#' * int(BAR * share):{BAR}}] {share:.0%}, {timing}"


class _Line:
    """Shows the stage that began last."""

    def __init__(self) -> None:
        self.lock, self.shown = threading.RLock(), 0
        self.stages: list[Stage] = []
        self.over = threading.Event()

    def begin(self, stage: Stage) -> None:
        with self.lock:
            self.stages.append(stage)
            if len(self.stages) == 1:
                self.over = threading.Event()
                threading.Thread(target=self._keep_drawing, args=[self.over], daemon=True).start()

    def end(self, stage: Stage) -> None:
        with self.lock:
            self.stages.remove(stage)
            if not self.stages:
                self.over.set()
                self.clear()

    def clear(self) -> None:
        if self.shown:
            _write(f"\r{' ' * self.shown}\r")
            self.shown = 0

    def _keep_drawing(self, over: threading.Event) -> None:
        over.wait(PATIENCE - TICK)
        while not over.wait(TICK):
            with self.lock:
                if not over.is_set():
                    stage = self.stages[-1]
                    text = printable(stage.describe(time.monotonic() - stage.started))[: _columns() - 1]
                    _write(f"\r{text:{self.shown}}")
                    self.shown = len(text)


_line = _Line()
under_way: list[Stage] = []  # for the local page, which shows progress in its own way


@contextlib.contextmanager
def stage(
    label: str, wanted: bool, total: int = 0, expected: float = 0, repeats: float = 0
) -> Iterator[Stage]:
    current = Stage(label, total, expected, repeats)
    with contextlib.ExitStack() as ending:
        if wanted:
            under_way.append(current)
            ending.callback(under_way.remove, current)
        if wanted and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            _line.begin(current)
            ending.callback(_line.end, current)
        yield current


def tracked[T](
    results: Iterable[T], total: int, label: str, wanted: bool, expected: float = 0
) -> Iterator[T]:
    with stage(label, wanted, total, expected) as current:
        for result in results:
            current.advance()
            yield result


def say(message: str) -> None:
    """A line on standard error, clear of the progress."""
    with _line.lock:
        _line.clear()
        _write(f"honestfit: {printable(message)}\n")


def _write(text: str) -> None:
    if sys.stderr:
        with contextlib.suppress(OSError):  # no reason to lose a run
            print(text, end="", file=sys.stderr, flush=True)


def _columns() -> int:
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except OSError, ValueError:
        return 100


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"

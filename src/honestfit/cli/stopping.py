"""Ending on Ctrl-C or SIGTERM: at once, in one line, and with no process left behind."""

import atexit
import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

from honestfit.core.progress import say

SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def stopping_plainly() -> Iterator[None]:
    heard: list[int] = []

    def hear(number: int, frame: object) -> NoReturn:
        heard.append(number)
        for each in SIGNALS:
            signal.signal(each, signal.SIG_IGN)  # a second one would cut the tidying short
        raise KeyboardInterrupt

    def swallowed(error: Any) -> None:
        """An exception cannot leave a destructor, or a callback from C."""
        if heard:
            _stop(heard[0])
        usual_hook(error)

    usual_hook, sys.unraisablehook = sys.unraisablehook, swallowed
    usual_handlers = {number: signal.signal(number, hear) for number in SIGNALS}
    try:
        yield
    finally:
        if heard:  # whatever a library has made of the exception
            _stop(heard[0])
        sys.unraisablehook = usual_hook
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)


def _stop(number: int) -> NoReturn:
    import multiprocessing

    say("stopped")
    for worker in multiprocessing.active_children():
        worker.terminate()
    atexit._run_exitfuncs()  # joblib's locks and folders, which would be reported as leaked
    os._exit(128 + number)  # Python would wait for the fits that are still running

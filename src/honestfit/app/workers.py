"""Long work, each piece in a process of its own, so that it can be cancelled and a crash ends only itself."""

import contextlib
import importlib
import multiprocessing
import os
import re
import shutil
import signal
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import honestfit
from honestfit.core import progress
from honestfit.core.errors import InputError

EXAMPLE = Path(__file__).with_name("simulated_patients.csv")
WARM_UPS: list[tuple[str, dict[str, Any]]] = [
    ("relapse ~ .", {}),
    ("Surv(size, relapse) ~ age + marker", {"horizon": 20}),
    ("relapse ~ age + marker", {"penalty": "lasso"}),
    ("size ~ age + marker", {"model": "linear"}),
]
CANCELLED = "Cancelled. Your choices are as you left them."
CRASHED = "The work stopped unexpectedly. The file may be damaged, or too large for this computer's memory."


class Progress(NamedTuple):
    words: str = "Working"
    share: float | None = None


class Task:
    def __init__(self, worker: _Worker) -> None:
        self.worker, self.progress = worker, Progress()
        self.cancelled = False
        self.answer: Any = None
        self.refusal: InputError | None = None
        self.over = threading.Event()


class Workers:
    """One is kept warm. Another starts when two tabs work at once."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.lock, self.closed = folder, threading.Lock(), False
        self.idle = [_Worker(folder)]
        self.tasks: set[Task] = set()

    def start(self, work: Callable[[], Any]) -> Task:
        with self.lock:
            task = Task(self.idle.pop() if self.idle else _Worker(self.folder))
            self.tasks.add(task)
        threading.Thread(target=self._follow, args=[task, work], daemon=True).start()
        return task

    def cancel(self, task: Task) -> None:
        with self.lock:
            if task in self.tasks:  # or its worker may have gone on to another
                task.cancelled = True
                task.worker.process.kill()
        task.over.wait()

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for worker in [*self.idle, *(task.worker for task in self.tasks)]:
                worker.stop()

    def _follow(self, task: Task, work: Callable[[], Any]) -> None:
        connection, is_sound = task.worker.connection, True
        try:
            connection.send(work)
            while isinstance(message := connection.recv(), Progress):
                task.progress = message
        except EOFError, OSError:
            message, is_sound = InputError(CANCELLED if task.cancelled else CRASHED), False
        if isinstance(message, InputError):
            task.refusal = message
        else:
            task.answer = message
        with self.lock:
            self.tasks.remove(task)
            if is_sound and not task.cancelled and not self.idle:
                self.idle.append(task.worker)
            else:
                task.worker.stop()
            if not self.idle and not self.closed:
                self.idle.append(_Worker(self.folder))
        task.over.set()


class _Worker:
    def __init__(self, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the server's held locks
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=[theirs, folder])
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def _serve(connection: Connection, folder: Path) -> None:
    """All that a worker does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server stops it
    threading.Thread(target=_end_with_server, args=[folder], daemon=True).start()
    importlib.import_module("honestfit.api")
    threading.Thread(target=_warm_up, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            answer: Future[Any] = Future()
            threading.Thread(target=_attempt, args=[connection.recv(), answer], daemon=True).start()
            while wait([answer], progress.TICK).not_done:
                connection.send(_progress())
            connection.send(answer.result())
    _end_with_server(folder)


def _attempt(work: Callable[[], Any], answer: Future[Any]) -> None:
    try:
        answer.set_result(work())
    except InputError as error:
        answer.set_result(error)
    except MemoryError:
        answer.set_result(InputError("There is not enough memory. Use fewer rows or columns, or jobs=1."))
    except Exception as error:
        traceback.print_exc()
        answer.set_result(InputError(f"honestfit failed: {error!r}. Its window has the details."))


def _progress() -> Progress:
    for stage in progress.under_way[-1:]:  # a slice, as another thread may end the stage meanwhile
        words = re.sub(r" \[[# ]*\]", ",", stage.describe(time.monotonic() - stage.started))
        return Progress(words, stage.done / stage.total if stage.total else None)
    return Progress()


def _warm_up() -> None:
    """Compiles the kernels, or loads them, while the user is choosing."""
    for formula, options in WARM_UPS:
        honestfit.validate(EXAMPLE, formula, resamples=10, repeats=1, jobs=1, progress=False, **options)


def _end_with_server(folder: Path) -> None:
    """A server that was killed could not remove the uploads."""
    if server := multiprocessing.parent_process():
        server.join()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)

"""Running independent tasks on several cores or machines, with results in order."""

import contextlib
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from typing import Any

import joblib
import threadpoolctl
from joblib.parallel import LokyBackend, MultiprocessingBackend, get_active_backend

from honestfit.core.shared_state import Shared

WORTH_PROCESSES = 2.5  # seconds of work left; starting the processes takes about half of that


def cores(jobs: int | None) -> int:
    if jobs is not None and jobs > 0:
        return jobs
    return _cores_allowed()


@functools.cache
def _cores_allowed() -> int:
    """It heeds a container's quota."""
    return int(joblib.cpu_count())


def in_threads[T, R](work: Callable[[T], R], tasks: Sequence[T], jobs: int | None) -> Iterator[R]:
    """For compiled work. The main thread only waits, so it hears Ctrl-C during a long kernel."""
    if cores(jobs) == 1 and threading.current_thread() is not threading.main_thread():
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(cores(jobs))
    try:
        with _one_library_thread():
            yield from pool.map(work, tasks)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_processes[T, R](work: Callable[[T], R], tasks: Sequence[T], jobs: int | None) -> Iterator[R]:
    """For Python work, through joblib. Tasks run here until it is clear that processes will pay."""
    alone = functools.partial(_alone, work)
    done, started = 0, time.perf_counter()
    while done < len(tasks) and (jobs == 1 or not cluster_in_use()):
        left = (time.perf_counter() - started) / max(done, 1) * (len(tasks) - done)
        if cores(jobs) > 1 and left > WORTH_PROCESSES and len(tasks) - done > 1:
            break
        yield alone(tasks[done])
        done += 1
    if done < len(tasks):
        # The data travel inside the function: Dask cannot recover arguments that a lost worker held.
        calls = (joblib.delayed(functools.partial(alone, task))() for task in tasks[done:])
        yield from _on_cluster(calls, jobs) if cluster_in_use() else _on_this_machine(calls, jobs)


def cluster_in_use() -> bool:
    """Whether the user chose a joblib back end, such as Dask's, other than processes on this machine.

    Those are always loky's: multiprocessing's are forked, and can then hang in OpenMP or on a thread's lock.
    """
    return type(get_active_backend()[0]) not in (LokyBackend, MultiprocessingBackend)


def _on_cluster(calls: Iterator[Any], jobs: int | None) -> Iterator[Any]:
    return_as = "generator" if get_active_backend()[0].supports_return_generator else "list"
    yield from joblib.Parallel(n_jobs=jobs or -1, return_as=return_as, max_nbytes=None)(calls)


def _on_this_machine(calls: Iterator[Any], jobs: int | None) -> Iterator[Any]:
    parallel = joblib.Parallel(
        n_jobs=cores(jobs),
        backend="loky",
        return_as="generator",
        max_nbytes=None,
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    try:
        with _deaf_to_ctrl_c():
            results = parallel(calls)
        yield from results
    except BrokenExecutor as error:
        raise ChildProcessError(
            "A worker process was killed or failed, perhaps for lack of memory. Ask for fewer with jobs=."
        ) from error


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile stay deaf, or each would print a traceback. This process stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _end_with(parent: int) -> None:
    """In a worker, which would outlive a parent that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # elsewhere the parent's number outlives it
        threading.Thread(target=watch, daemon=True).start()


def _alone[T, R](work: Callable[[T], R], task: T) -> R:
    with _one_library_thread():
        return work(task)


@contextlib.contextmanager
def _one_library_thread() -> Iterator[None]:
    """BLAS's own threads would compete with ours, and make the rounding depend on `jobs`."""
    with _one_blas_thread, _thread_pools(len(sys.modules)).limit(limits=1):  # OpenMP's limit is each thread's
        yield


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> threadpoolctl.ThreadpoolController:
    """Finding the libraries is slow, so it is done again only after an import."""
    return threadpoolctl.ThreadpoolController()


_one_blas_thread = Shared(lambda: _thread_pools(len(sys.modules)).select(user_api="blas").limit(limits=1))

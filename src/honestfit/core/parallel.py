"""Running independent tasks on several cores or machines, with results in order."""

import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import threadpoolctl

T = TypeVar("T")
R = TypeVar("R")

WORTH_PROCESSES = 2.5  # seconds of work left; starting the processes takes about half of that


def cores(jobs: int | None) -> int:
    if jobs is not None and jobs > 0:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[T], R], tasks: Sequence[T], jobs: int | None) -> Iterator[R]:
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


def in_processes(work: Callable[[T], R], tasks: Sequence[T], jobs: int | None) -> Iterator[R]:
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
        import joblib

        # The data travel inside the function: Dask cannot recover arguments that a lost worker held.
        parallel = joblib.Parallel(n_jobs=jobs or -1, return_as="generator", max_nbytes=None)
        yield from parallel(joblib.delayed(functools.partial(alone, task))() for task in tasks[done:])


def cluster_in_use() -> bool:
    """Whether the user chose a joblib back end, such as Dask's."""
    if "joblib" not in sys.modules:
        return False
    from joblib.parallel import LokyBackend, get_active_backend

    return not isinstance(get_active_backend()[0], LokyBackend)


def _alone(work: Callable[[T], R], task: T) -> R:
    with _one_library_thread():
        return work(task)


def _one_library_thread() -> Any:
    """BLAS's own threads would compete with ours, and make the rounding depend on `jobs`."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> threadpoolctl.ThreadpoolController:
    """Finding the libraries is slow, so it is done again only after an import."""
    return threadpoolctl.ThreadpoolController()

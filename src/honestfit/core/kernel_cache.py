"""Where compiled kernels are kept between runs."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache, NullCache

from honestfit.core.progress import say

KERNEL_MARKS = (b"honestfit.core.compiled", b"CALLEE_FLAGS")  # in each file that decides what is compiled


@functools.cache
def _cache_folder() -> str:
    """A writable folder named after all the kernels' source, or "" if there is none.

    numba notices a change only to a kernel's own file, not to the kernels that it calls.
    """
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if any(mark in text for mark in KERNEL_MARKS)))
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("honestfit"))
    folder /= digest.hexdigest()[:16]
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder) if os.access(folder, os.W_OK) else ""


class Cache(NullCache):
    """numba's cache, but a file that cannot be read or written only means compiling again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.files: Any = NullCache()
        if not (folder := _cache_folder()):
            return
        others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder  # type: ignore[attr-defined]
        try:
            with contextlib.suppress(RuntimeError):  # numba found nowhere to write
                files = FunctionCache(function)
                if Path(files.cache_path).is_relative_to(folder):  # its other places would go stale
                    self.files = files
        finally:
            numba.config.CACHE_DIR = others  # type: ignore[attr-defined]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            if (compiled := self.files.load_overload(sig, target_context)) is not None:
                return compiled
        except Exception:  # a damaged pickle can raise anything
            with contextlib.suppress(OSError):
                self.files.flush()
        _say_why_it_is_slow()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with contextlib.suppress(Exception):  # saving reads the index too
            self.files.save_overload(sig, cres)


@functools.cache
def _say_why_it_is_slow() -> None:
    say("compiling for this machine (first use only, a few seconds)")

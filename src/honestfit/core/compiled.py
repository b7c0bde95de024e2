"""How the numerical kernels are compiled, cached and specialised."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core.caching import FunctionCache, NullCache
from numba.extending import overload

from honestfit.core.progress import say

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
FLAGS: Any = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "no_cfunc_wrapper": True}
# A callee left out of line is optimised twice. The run that compiles it uses one copy and runs that load
# the cache use the other, and the two round differently.
CALLEE_FLAGS: Any = FLAGS | {"no_cpython_wrapper": True, "forceinline": True}


@functools.cache
def _cache_folder() -> str:
    """A writable folder named after all the kernels' source, or "" if there is none.

    numba notices a change only to a kernel's own file, not to the kernels that it calls.
    """
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"honestfit.core.compiled" in source))
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("honestfit"))
    folder /= digest.hexdigest()[:16]
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder) if os.access(folder, os.W_OK) else ""


class _Cache(NullCache):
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


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, so threads share the resamples."""
    dispatcher: Any = numba.njit(function, nogil=True, **FLAGS)
    dispatcher._cache = _Cache(function)  # where cache=True would put numba's own
    return dispatcher


def inner(function: F) -> F:
    """Compile a function that only kernels call, which is quicker to do."""
    return numba.njit(function, **CALLEE_FLAGS)  # type: ignore[return-value]


def implements(generic: Callable[..., Any], family: type) -> Callable[[F], F]:
    """Use this function where a kernel calls `generic` on an outcome of this family.

    The choice is made when compiling, so a logistic run never compiles the Cox code.
    """

    def register(function: F) -> F:
        @functools.wraps(function)
        def choose(outcome: Any, *_: Any) -> F | None:
            return function if outcome.instance_class is family else None

        overload(generic, jit_options=CALLEE_FLAGS, strict=False)(choose)
        return function

    return register

"""How the numerical kernels are compiled, cached and specialised."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event
from numba.extending import overload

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


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, so threads share the resamples."""
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()  # type: ignore[attr-defined]
    try:
        return numba.njit(function, nogil=True, cache=bool(_cache_folder()), **FLAGS)  # type: ignore[return-value]
    finally:
        numba.config.CACHE_DIR = others  # type: ignore[attr-defined]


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


class _CompileNotice(event.Listener):
    """Says, once, why a first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("honestfit."):
            self.said = True
            print("honestfit: compiling for this machine (first use only, a few seconds)", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())

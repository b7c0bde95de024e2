"""How the numerical kernels are compiled and specialised. numba is imported only when one first runs."""

import functools
import threading
from collections.abc import Callable
from typing import Any, cast

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
FLAGS: Any = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "no_cfunc_wrapper": True}
# A callee left out of line is optimised twice. The run that compiles it uses one copy and runs that load
# the cache use the other, and the two round differently.
CALLEE_FLAGS: Any = FLAGS | {"no_cpython_wrapper": True, "forceinline": True}

_lock = threading.RLock()
_unregistered: list[
    tuple[Callable[..., Any], Callable[..., Any]]
] = []  # generic functions and their choosers


class _Deferred:
    """Stands for what numba makes of a function, to Python and to other kernels."""

    def __init__(self, function: Callable[..., Any], make: Callable[[Any], Any]) -> None:
        functools.update_wrapper(self, function)
        self._make, self._made = make, None

    def __call__(self, *arguments: Any) -> Any:
        return self.made()(*arguments)

    @property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        made = self.made()
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(made)

    def made(self) -> Any:
        if self._made is None or _unregistered:
            import numba.extending

            with _lock:
                while _unregistered:
                    generic, choose = _unregistered[-1]
                    numba.extending.overload(generic, jit_options=CALLEE_FLAGS, strict=False)(choose)
                    _unregistered.pop()
                self._made = self._made or self._make(numba)
        return self._made


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, so threads share the resamples."""

    def make(numba: Any) -> Any:
        from honestfit.core.kernel_cache import Cache

        dispatcher = numba.njit(function, nogil=True, **FLAGS)
        dispatcher._cache = Cache(function)  # where cache=True would put numba's own
        return dispatcher

    return cast(F, _Deferred(function, make))


def inner[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, which is quicker to do."""
    return cast(F, _Deferred(function, lambda numba: numba.njit(function, **CALLEE_FLAGS)))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    return _Deferred(function, lambda numba: numba.extending.intrinsic(function))


def chooses[F: Callable[..., Any]](generic: Callable[..., Any]) -> Callable[[F], F]:
    """Given the types that a kernel calls `generic` with, this function returns the one to compile."""

    def register(choose: F) -> F:
        with _lock:
            _unregistered.append((generic, choose))
        return choose

    return register


def implements[F: Callable[..., Any]](generic: Callable[..., Any], family: type) -> Callable[[F], F]:
    """Use this function where a kernel calls `generic` on an outcome of this family.

    The choice is made when compiling, so a logistic run never compiles the Cox code.
    """

    def register(function: F) -> F:
        @chooses(generic)
        @functools.wraps(function)
        def choose(outcome: Any, *_: Any) -> F | None:
            return function if outcome.instance_class is family else None

        return function

    return register

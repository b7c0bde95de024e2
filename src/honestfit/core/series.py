"""An exponential and a logarithm for kernels.

The C library's take one number at a time. These series are as exact, and vectorise.
"""

import math
from typing import Any

import numpy as np

from honestfit.core.compiled import inner, intrinsic

EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
ATANH_SERIES = tuple(1 / k for k in range(31, 0, -2))


@inner
def _series(terms: tuple[float, ...], x: float) -> float:
    """Highest power first. Odd and even powers are summed apart, so that neither waits for the other."""
    odd, even = terms[0], terms[1]
    for k in range(2, len(terms), 2):
        odd, even = odd * (x * x) + terms[k], even * (x * x) + terms[k + 1]
    return odd * x + even


@intrinsic
def _float_from_bits(_: Any, bits: Any) -> Any:
    from numba import types

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), build


@inner
def decay(distance: float) -> float:
    """exp(-distance), for a distance of 0 or more."""
    distance = min(distance, 200.0)
    halvings = np.int32(distance * (1 / math.log(2)) + 0.5)
    rest = halvings * math.log(2) - distance
    return _series(EXP_SERIES, rest) * _float_from_bits((1023 - np.int64(halvings)) << 52)


@inner
def log_one_plus(small: float) -> float:
    """log(1 + small), for 0 to 1."""
    tangent = small / (2 + small)
    return 2 * tangent * _series(ATANH_SERIES, tangent * tangent)

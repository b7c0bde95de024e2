"""An event that did or did not happen, and the logistic likelihood."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from honestfit.core.arrays import Indices, Matrix, Vector, expit
from honestfit.core.compiled import implements, inner
from honestfit.families import family


class Binary(NamedTuple):
    y: Vector  # 1 for the event, else 0

    @property
    def classes(self) -> Vector:
        """What folds are stratified by."""
        return self.y

    def take(self, rows: Indices) -> "Binary":
        return Binary(self.y[rows])

    def expected(self, link: Matrix) -> Matrix:
        return expit(link)

    def deviance(self, loss: float, rows: float) -> float:
        return 2 * loss


# The C library's exp and log take one number at a time. These series are as exact, and vectorise.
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
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), build


@inner
def _decay(distance: float) -> float:
    """exp(-distance), for a distance of 0 or more."""
    distance = min(distance, 200.0)
    halvings = np.int32(distance * (1 / math.log(2)) + 0.5)
    rest = halvings * math.log(2) - distance
    return _series(EXP_SERIES, rest) * _float_from_bits((1023 - np.int64(halvings)) << 52)  # type: ignore[call-arg]


@inner
def _log_one_plus(small: float) -> float:
    """log(1 + small), for 0 to 1."""
    tangent = small / (2 + small)
    return 2 * tangent * _series(ATANH_SERIES, tangent * tangent)


@implements(family.likelihood, Binary)
def _likelihood(outcome: Binary, weights: Vector, link: Vector, residual: Vector, curvature: Vector) -> float:
    y = outcome.y
    for i in range(len(link)):  # on its own, since the processor overlaps short rounds better
        curvature[i] = _decay(abs(link[i]))
    loss = 0.0
    for i in range(len(link)):
        sign, odds = 2 * y[i] - 1, curvature[i]
        margin = sign * link[i]
        likelier = 1 / (1 + odds)
        loss += weights[i] * (_log_one_plus(odds) + max(-margin, 0.0))
        residual[i] = weights[i] * sign * likelier * (odds if margin > 0 else 1.0)
        curvature[i] = weights[i] * odds * likelier * likelier
    return loss


@implements(family.add_coupling, Binary)
def _no_coupling(
    outcome: Binary, weights: Vector, link: Vector, columns: Matrix, information: Matrix
) -> None:
    pass


@implements(family.held_out_loss, Binary)
def _held_out_loss(outcome: Binary, weights: Vector, held_out: Vector, link: Vector) -> float:
    y = outcome.y
    loss = 0.0
    for i in range(len(link)):
        margin = (2 * y[i] - 1) * link[i]
        miss = _log_one_plus(_decay(abs(margin))) + max(-margin, 0.0)
        loss += held_out[i] * min(miss, -math.log(1e-5))
    return loss

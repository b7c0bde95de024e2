"""The order of many numbers, found about twice as fast as by argsort."""

import numpy as np

from honestfit.core.arrays import Indices, Matrix
from honestfit.core.compiled import kernel


def order_of(values: Matrix) -> Indices:
    """That of each row. Sorting numbers is quicker than sorting positions, so each carries its own."""
    values = np.ascontiguousarray(values, np.float64)
    position_bits = (1 << values.shape[1].bit_length()) - 1
    keys = _keys(values.view(np.int64), position_bits)
    keys.sort(axis=1)
    keys &= position_bits
    for row in np.flatnonzero(_out_of_order(values, keys)):  # some differ only in the bits that were given up
        keys[row] = keys[row, values[row, keys[row]].argsort(kind="stable")]
    return keys


@kernel
def _keys(bits: Indices, position_bits: int) -> Indices:
    keys = np.empty(bits.shape, np.int64)
    for row in range(len(bits)):
        for i in range(bits.shape[1]):
            rising = bits[row, i] ^ ((bits[row, i] >> 63) & (2**63 - 1))  # negative floats run backwards
            keys[row, i] = (rising & ~position_bits) | i
    return keys


@kernel
def _out_of_order(values: Matrix, orders: Indices) -> Indices:
    falls = np.zeros(len(values), np.intp)
    for row in range(len(values)):
        last, count = -np.inf, 0
        for i in orders[row]:
            count += not values[row, i] >= last
            last = values[row, i]
        falls[row] = count
    return falls

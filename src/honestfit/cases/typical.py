"""What is usual in a column, rounded so that it tells of no one patient."""

import math
from typing import Annotated

import msgspec
import numpy as np

from honestfit.formula.stored import Stored
from honestfit.tables.column import Column

STEPS = 10  # at least, between the quartiles, at the precision to which they are rounded


class Typical(Stored, frozen=True):
    """A number's rounded quartiles, or the position of a category's commonest level."""

    quartiles: tuple[float, float, float] | None = None
    is_whole: bool = False  # whether it held only whole numbers
    commonest: Annotated[int, msgspec.Meta(ge=0)] = 0

    @property
    def value(self) -> float:
        return self.quartiles[1] if self.quartiles else self.commonest


def typical_of(column: Column) -> Typical:
    if column.levels:
        return Typical(commonest=int(column.counts().argmax()))
    values = np.sort(column.values[column.observed])
    low, middle, high = (float(values[(len(values) - 1) * quarter // 4]) for quarter in (1, 2, 3))
    spread = high - low or float(values[-1] - values[0]) or abs(middle) or 1.0
    digits = -math.floor(math.log10(spread / STEPS))
    first, median, third = (round(value, digits) + 0.0 for value in (low, middle, high))  # never -0.0
    if low > 0:  # or log() would be undefined at a quartile that was rounded to 0
        first, median = first or float(f"{low:.1g}"), median or float(f"{middle:.1g}")
    return Typical((first, median, third), bool((values == values.round()).all()))

"""A column of figures whose decimal points line up."""

import math
from collections.abc import Collection

FEWEST_DECIMALS, MOST_DECIMALS = 3, 6


def evenly(values: Collection[float]) -> list[str]:
    """With one number of decimals, enough for two figures of the smallest. Extremes take an exponent."""

    def needs(value: float) -> int:
        return 1 - math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0

    decimals = max([FEWEST_DECIMALS, *(own for own in map(needs, values) if own <= MOST_DECIMALS)])

    def written(value: float) -> str:
        if math.isnan(value):
            return ""
        return f"{value:.2e}" if needs(value) > decimals or abs(value) >= 1e6 else f"{value:z.{decimals}f}"

    return list(map(written, values))


def even_spans(lows: Collection[float], highs: Collection[float]) -> list[str]:
    ends = evenly([*lows, *highs])
    pairs = zip(ends[: len(lows)], ends[len(lows) :], strict=True)
    return [f"{low} to {high}" if low else "" for low, high in pairs]

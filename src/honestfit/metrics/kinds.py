"""The kinds of quantity that a metric can be. The kind decides its interval, and how centres are pooled.

Each function here is given the `Scored` cases that the metric looks at, with one row of weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mean:
    """A mean over the cases, or a smooth function of some."""

    bad_case: Callable[[Any], Any] | None = None  # what one badly predicted case adds to the cases' total


@dataclass(frozen=True)
class Tally:
    """A mean to which most cases add nothing, so that a sample may hold none that do."""

    one_case: Callable[[Any], Any]  # what one that counts adds to the total


@dataclass(frozen=True)
class Share:
    """A proportion of some of the cases."""

    among: Callable[[Any], Any]  # how many, in effect


@dataclass(frozen=True)
class Ranking:
    """The share of pairs that are ranked rightly, stretched over the metric's bounds."""

    sides: Callable[[Any], tuple[float, float]]  # in effect, the cases that should rank higher and lower


@dataclass(frozen=True)
class Ratio:
    """A count of events over what was expected."""

    expected: Callable[[Any], Any]


@dataclass(frozen=True)
class Distance:
    """How far a fitted curve lies from a given one. Noise adds to it, and its true value may be 0."""

    dimensions: int  # the ways in which the curve can stray
    bad_case: Callable[[Any], Any] | None = None


Kind = Mean | Tally | Share | Ranking | Ratio | Distance

"""The ways of resampling. Resample number i is the same whichever thread or machine makes it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core import limits
from honestfit.core.arrays import Indices, Matrix, renumber
from honestfit.core.compiled import kernel
from honestfit.core.errors import InputError
from honestfit.core.folds import deal_folds
from honestfit.core.options import Options
from honestfit.core.streams import stream


class Scheme(Protocol):
    @property
    def name(self) -> str:
        """For readers."""

    @property
    def with_replacement(self) -> bool:
        """Whether its fits are also scored on their own resample and on all rows, for Harrell's method."""

    def __len__(self) -> int: ...

    def training(self, block: range) -> Matrix:
        """How often each row is in each of these resamples."""

    def testing(self, block: range, training: Matrix) -> Matrix:
        """Which rows each is then tested on."""


class _TestsOnTheRest:
    def testing(self, block: range, training: Matrix) -> Matrix:
        return (training == 0).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Bootstrap(_TestsOnTheRest):
    units: Indices
    count: int
    seed: int
    name, with_replacement = "bootstrap", True

    def __len__(self) -> int:
        return self.count

    def training(self, block: range) -> Matrix:
        size, rng = int(self.units.max()) + 1, stream(self.seed, "bootstrap")
        rng.bit_generator.advance(block.start * size)  # type: ignore[attr-defined]
        counts = _tally(rng.random((len(block), size)), size, size)
        return counts if size == len(self.units) else counts.take(self.units, axis=1)


@dataclass(frozen=True, eq=False)
class Supplied(_TestsOnTheRest):
    """The user's own bootstrap resamples, which are never regrouped."""

    resamples: Indices
    rows: int
    name, with_replacement = "bootstrap", True

    def __post_init__(self) -> None:
        limits.refuse_above(limits.RESAMPLES, len(self), "resamples", "Supply fewer.")
        if self.resamples.min() < 0 or self.resamples.max() >= self.rows:
            raise InputError(
                f"resamples holds row numbers from {self.resamples.min()} to {self.resamples.max()}, but "
                f"they must run from 0 to {self.rows - 1}, counting only the {self.rows} rows in use."
            )

    def __len__(self) -> int:
        return len(self.resamples)

    def training(self, block: range) -> Matrix:
        return _tally(self.resamples[block.start : block.stop].astype(np.float64), 1, self.rows)


@dataclass(frozen=True, eq=False)
class Folds(_TestsOnTheRest):
    """Each row is left out once in every repeat, so a repeat's predictions can be pooled."""

    name: str
    assignments: Indices  # each row's fold, one repeat to a row
    rankable: bool = False  # whether every fold has cases to rank, so that a ranking need not pool the folds
    with_replacement = False

    @classmethod
    def repeated(cls, cases: Cases, folds: int, repeats: int, seed: int) -> Folds:
        classes, rng = cases.outcome.classes, stream(seed, "folds")
        folds = min(folds, max(2, cases.outcome.most_folds(cases.units)))
        limits.refuse_above(limits.RESAMPLES, folds * repeats, "folds times repeats", "Ask for fewer.")
        limits.refuse_above(limits.CELLS, repeats * len(cases), "rows times repeats", "Ask for fewer.")
        return cls(
            "cross-validation",
            np.array([deal_folds(cases.units, classes, folds, rng) for _ in range(repeats)]),
            rankable=True,
        )

    @classmethod
    def one_each(cls, name: str, groups: Indices) -> Folds:
        limits.refuse_above(limits.RESAMPLES, int(groups.max()) + 1, f"fits for {name}", "Use method='cv'.")
        return cls(name, groups[None])

    @cached_property
    def folds(self) -> int:
        return int(self.assignments.max()) + 1

    def __len__(self) -> int:
        return self.folds * len(self.assignments)

    def training(self, block: range) -> Matrix:
        repeat, fold = np.divmod(block, self.folds)
        return (self.assignments[repeat] != fold[:, None]).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Leave out a case with the event and one that it should outrank, each with its cluster."""

    units: Indices
    pairs: Indices
    name, with_replacement = "leave-pair-out", False

    @classmethod
    def of(cls, cases: Cases, most: int, seed: int) -> Pairs:
        outcome = cases.outcome
        time, strata = outcome.rank_keys()
        # In this order a case outranks exactly the rows from `first` to the end of its stratum.
        order = np.lexsort((-outcome.y, time, strata))
        rank = np.cumsum(np.any(np.diff(np.stack([strata, time, outcome.y])[:, order], prepend=-1), axis=0))
        events = np.flatnonzero(outcome.y[order])
        first = np.searchsorted(rank, rank[events], side="right")
        ends = np.cumsum(np.searchsorted(strata[order], strata[order][events], side="right") - first)
        chosen = np.sort(stream(seed, "pairs").choice(ends[-1], min(most, ends[-1]), replace=False))
        which = np.searchsorted(ends, chosen, side="right")
        partners = first[which] + chosen - np.append(0, ends)[which]
        return cls(cases.units, np.column_stack([order[events[which]], order[partners]]))

    def __len__(self) -> int:
        return len(self.pairs)

    def training(self, block: range) -> Matrix:
        left_out = self.units[self.pairs[block.start : block.stop]]
        return ((self.units != left_out[:, :1]) & (self.units != left_out[:, 1:])).astype(np.float64)

    def testing(self, block: range, training: Matrix) -> Matrix:
        return _tally(self.pairs[block.start : block.stop].astype(np.float64), 1, len(self.units))


def _bootstrap(cases: Cases, options: Options) -> Scheme:
    if isinstance(options.resamples, int):
        return Bootstrap(cases.units, options.resamples, options.seed)
    return Supplied(options.resamples, len(cases))


def _cross_validation(cases: Cases, options: Options) -> Scheme:
    return Folds.repeated(cases, options.folds, options.repeats or enough_repeats(cases), options.seed)


def _leave_one_out(cases: Cases, options: Options) -> Scheme:
    return Folds.one_each("leave-one-out", cases.units)


def _leave_pair_out(cases: Cases, options: Options) -> Scheme:
    return Pairs.of(cases, options.pairs, options.seed)


def _leave_centre_out(cases: Cases, options: Options) -> Scheme:
    return Folds.one_each("leave-one-centre-out", renumber(cases.extras[str(options.by)].values))


SCHEMES: dict[str, Callable[[Cases, Options], Scheme]] = {
    "bootstrap": _bootstrap,
    "cv": _cross_validation,
    "loo": _leave_one_out,
    "pairs": _leave_pair_out,
    "centres": _leave_centre_out,
}


def enough_repeats(cases: Cases) -> int:
    """10, or fewer where more would not move the third decimal."""
    events = len(cases) / 2 if cases.events is None else max(1, min(cases.events, len(cases) - cases.events))
    one_repeat_varies_by = (
        0.3 * math.sqrt(sum(cases.design.spec.widths)) / events * len(cases) / cases.unit_count
    )
    return min(10, math.ceil((one_repeat_varies_by / 0.00025) ** 2))


@kernel
def _tally(draws: Matrix, scale: int, size: int) -> Matrix:
    """How often each row is drawn. A draw times `scale`, rounded down, is a row."""
    counts = np.zeros((len(draws), size))
    for b in range(len(draws)):
        for drawn in draws[b]:
            counts[b, int(drawn * scale)] += 1
    return counts

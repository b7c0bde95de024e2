"""What fitted models say of some rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Remembers, cached

PARTS = ("score", "link", "expected", "aligned", "cutoff")


@dataclass(frozen=True, eq=False)
class Predictions(Remembers):
    """Each part runs by fit and by row, and then by output if it has several, such as horizons or classes."""

    score: Matrix  # ranks the cases: higher means the event
    link: Matrix | None = None  # log odds, log hazard or mean, if the model gives it
    expected: Matrix | None = None  # the risk or the mean, if the model gives it
    aligned: Matrix | None = None  # of pooled fits: the links, made comparable
    cutoff: Matrix | None = None  # the threshold that the fit chose, if a rule chooses it

    @cached
    def order(self) -> Indices:
        """One sort of the scores serves every way of weighting the cases."""
        return np.argsort(self.score, axis=1)

    def gives(self, part: str) -> bool:
        return getattr(self, part) is not None and bool(np.isfinite(getattr(self, part)).all())

    def take(self, rows: Indices) -> "Predictions":
        return self.map(lambda values: values.take(rows, axis=1))

    def output(self, position: int) -> "Predictions":
        """One of several outputs. A part that all of them share stays as it is."""
        return self.map(lambda values: values if values.ndim == 2 else values[:, :, position].copy())

    def map(self, change: Callable[[Matrix], Matrix]) -> "Predictions":
        return Predictions.merge([self], lambda arrays: change(arrays[0]))

    @staticmethod
    def merge(pieces: Sequence["Predictions"], join: Callable[[list[Any]], Matrix]) -> "Predictions":
        by_part = {name: [getattr(piece, name) for piece in pieces] for name in PARTS}
        return Predictions(
            **{name: join(arrays) for name, arrays in by_part.items() if arrays[0] is not None}
        )

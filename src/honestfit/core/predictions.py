"""What fitted models say of some rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Remembers
from honestfit.core.sorting import order_of

PARTS = ("score", "link", "expected", "aligned", "cutoff")


@dataclass(frozen=True, eq=False)
class Predictions(Remembers):
    """Each part runs by fit and by row, and then by output if it has several, such as horizons or classes."""

    score: Matrix  # ranks the cases: higher means the event
    link: Matrix | None = None  # log odds, log hazard or mean, if the model gives it
    expected: Matrix | None = None  # the risk or the mean, if the model gives it
    aligned: Matrix | None = None  # of pooled fits: the links, made comparable
    cutoff: Matrix | None = None  # the threshold that the fit chose, if a rule chooses it

    @cached_property
    def order(self) -> Indices:
        """One sort of the scores serves every way of weighting the cases."""
        if self.score.ndim == 2:
            return order_of(self.score)
        return np.dstack([order_of(self.score[:, :, k]) for k in range(self.score.shape[2])])

    def gives(self, part: str) -> bool:
        return getattr(self, part) is not None and bool(np.isfinite(getattr(self, part)).all())

    def take(self, rows: Indices) -> Predictions:
        return self.map(lambda values: values.take(rows, axis=1))

    def output(self, position: int) -> Predictions:
        """One of several outputs. A part that all of them share stays as it is."""
        return self.map(lambda values: values if values.ndim == 2 else values[:, :, position].copy())

    def map(self, change: Callable[[Matrix], Matrix]) -> Predictions:
        return Predictions.merge([self], lambda arrays: change(arrays[0]))

    @staticmethod
    def merge(pieces: Sequence[Predictions], join: Callable[[list[Any]], Matrix]) -> Predictions:
        """Parts that are one array, as a linear predictor may be both score and link, stay one."""
        joined: dict[tuple[int, ...], Matrix] = {}
        parts = {}
        for name in PARTS:
            if (arrays := [getattr(piece, name) for piece in pieces])[0] is not None:
                if (identity := tuple(map(id, arrays))) not in joined:
                    joined[identity] = join(arrays)
                parts[name] = joined[identity]
        return Predictions(**parts)

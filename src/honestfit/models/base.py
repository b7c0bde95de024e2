"""What the resampling loop asks of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Remembers, cached
from honestfit.formula.design import Design


@dataclass(frozen=True, eq=False)
class Predictions(Remembers):
    """One fit to a row, one case to a column."""

    score: Matrix  # ranks the cases: higher means the event
    link: Matrix | None = None  # log odds, log hazard or mean, if the model gives it
    expected: Matrix | None = None  # the risk or the mean, if the model gives it
    aligned: Matrix | None = None  # of pooled fits: the links, made comparable

    @cached
    def order(self) -> Indices:
        """One sort of the scores serves every way of weighting the cases."""
        return np.argsort(self.score, axis=1)

    def gives(self, part: str) -> bool:
        return getattr(self, part) is not None and bool(np.isfinite(getattr(self, part)).all())

    def map(self, change: Callable[[Matrix], Matrix]) -> "Predictions":
        return Predictions.merge([self], lambda arrays: change(arrays[0]))

    @staticmethod
    def merge(parts: Sequence["Predictions"], join: Callable[[list[Any]], Matrix]) -> "Predictions":
        by_field = (
            [getattr(part, name) for part in parts] for name in ("score", "link", "expected", "aligned")
        )
        return Predictions(*(None if arrays[0] is None else join(arrays) for arrays in by_field))  # type: ignore[arg-type]


class Fit(Protocol):
    """One fitted model."""

    @property
    def error(self) -> str | None: ...

    @property
    def regression(self) -> Any:
        """The Solution, for a built-in model."""

    def predict(self, design: Design) -> Predictions: ...


class Model(Protocol):
    @property
    def compiled(self) -> bool:
        """Whether its work releases the GIL, so that threads will do."""

    def fit(self, counts: Any, seed: int) -> Fit:
        """Fit to the rows, each taken as often as `counts` says."""


def predict_all(fits: Sequence[Fit], design: Design) -> Predictions:
    return Predictions.merge([fit.predict(design) for fit in fits], np.concatenate)

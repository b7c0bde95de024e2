"""A user's own metric."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError
from honestfit.metrics.base import Metric, Scored, constant
from honestfit.metrics.kinds import Mean, Tally


def metric(
    function: Callable[[Any, Vector], float],
    name: str | None = None,
    *,
    higher_is_better: bool | None = None,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Metric:
    """Make a metric of `function(y_true, y_predicted)`, such as one of sklearn.metrics.

    It gets the predicted risks or means, or the scores of a model that has none. A resample on which it
    raises is left out and counted.
    """
    title = name or getattr(function, "__name__", "custom").strip("<>")
    better = None if higher_is_better is None else "higher" if higher_is_better else "lower"
    least, most = bounds
    kind = Tally(constant(most - least)) if math.isfinite(most - least) else Mean()
    return Metric(title, title, _Own(function, title), "score", better, (least, most), kind=kind)


@dataclass(frozen=True, eq=False)
class _Own:
    function: Callable[..., float]
    title: str

    def __call__(self, scored: Scored) -> Vector:
        predicted = scored.expected if scored.predictions.gives("expected") else scored.predictions.score
        return np.array(
            [self._one(scored, predicted[b % len(predicted)], w) for b, w in enumerate(scored.weights)]
        )

    def _one(self, scored: Scored, predicted: Vector, weights: Vector) -> float:
        """A count repeats its row. Sampling weights cannot be given in that way."""
        rows, extra = np.repeat(np.arange(len(weights)), weights.astype(np.intp)), {}
        if (weights % 1).any():
            if "sample_weight" not in inspect.signature(self.function).parameters:
                raise InputError(
                    f"The rows are weighted, so the metric {self.title!r} must take sample_weight."
                )
            rows = np.flatnonzero(weights)
            extra = {"sample_weight": weights[rows]}
        try:
            return float(self.function(scored.outcome.target(rows), predicted[rows], **extra))
        except Exception as error:  # whatever a user's function raises
            if weights.all():
                raise InputError(
                    f"The metric {self.title!r} failed: {type(error).__name__}: {error}"
                ) from error
            return math.nan

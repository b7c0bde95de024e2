"""The smooth calibration curve: the outcome's fit on a spline of the predictions."""

from collections.abc import Callable

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.linear_algebra import orthonormalise
from honestfit.formula.curves import Spline
from honestfit.metrics.base import Metric, Scored
from honestfit.models.newton import newton

KNOTS_FOR_FEW, KNOTS_FOR_MANY = np.array([0.1, 0.5, 0.9]), np.array([0.05, 0.35, 0.65, 0.95])
MANY = 100  # cases in the rarer class


def _curves(scored: Scored) -> list[Callable[[Vector], Vector]]:
    """For each fit, the function from a predicted value to the observed one."""
    scored = scored.plain
    shares = KNOTS_FOR_MANY if scored.outcome.effective_size >= MANY else KNOTS_FOR_FEW
    scale = scored.outcome.link

    def curve(predicted: Vector, weights: Vector) -> Callable[[Vector], Vector]:
        rows = np.flatnonzero(weights)
        if not len(rows) or not np.isfinite(predicted).all():
            return lambda values: values * np.nan
        knots = np.unique(scale(np.sort(predicted)[(shares * len(predicted)).astype(int)]).round(9))

        def columns(values: Vector) -> Matrix:
            x = scale(values)
            return np.vstack([np.ones(len(x)), Spline(tuple(knots))(x) if len(knots) > 2 else x])

        basis, recipe = orthonormalise(columns(predicted[rows]), weights[rows])
        moves = newton(
            basis[None], scored.outcome.take(rows), weights[None, rows], np.zeros((1, len(rows))), False
        )[0]
        return lambda values: scored.outcome.expected(moves @ recipe @ columns(values))[0]

    return [
        curve(scored.expected[b % len(scored.expected)], weights) for b, weights in enumerate(scored.weights)
    ]


def integrated_calibration_index(scored: Scored) -> Vector:
    predicted = np.broadcast_to(scored.expected, scored.weights.shape)
    observed = np.array(
        [curve(values) for curve, values in zip(scored.once(_curves), predicted, strict=True)]
    )
    return scored.mean(np.abs(observed - predicted))


def calibration_curve(grid: Vector, bounds: tuple[float, float]) -> Metric:
    def observed(scored: Scored) -> Matrix:
        return np.array([curve(grid) for curve in scored.once(_curves)])

    def flat(scored: Scored) -> Matrix:
        return np.repeat(scored.plain.mean(scored.plain.outcome.y)[:, None], len(grid), axis=1)

    return Metric(
        "calibration_curve", "Observed", observed, bounds=bounds, no_information=flat, has_interval=True
    )


ICI = Metric(
    "ici", "Integrated calibration index", integrated_calibration_index, "expected", "lower", (0, np.inf)
)

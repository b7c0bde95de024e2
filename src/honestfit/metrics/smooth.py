"""The smooth calibration curve: the outcome's fit on a spline of the predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.linear_algebra import orthonormalise
from honestfit.formula.curves import Spline
from honestfit.metrics.base import Metric, Scored, bind, effective_count
from honestfit.metrics.kinds import Distance, Mean, Share
from honestfit.models.newton import newton

KNOTS_FOR_FEW, KNOTS_FOR_MANY = np.array([0.1, 0.5, 0.9]), np.array([0.05, 0.35, 0.65, 0.95])
MANY = 100  # cases in the rarer class
MOST_GROUPS, ROWS_TO_A_GROUP = 10, 100  # for the censoring weights
NEAR = 0.15  # of the curve's length: a point rests on no more cases than lie this close


def _plain_by_group(scored: Scored) -> Scored:
    """With censoring weights from the cases of like risk, as censoring often goes with the risk.

    The weighted share of events in each group is then its Kaplan-Meier estimate.
    """
    plain, rows = scored.plain, scored.weights.shape[1]
    if plain is scored:
        return scored
    groups = np.clip(rows // ROWS_TO_A_GROUP, 1, MOST_GROUPS)
    weights = np.empty(scored.expected.shape)
    for own, predicted in zip(weights, scored.expected, strict=True):
        group_of = np.searchsorted(np.sort(predicted)[np.arange(1, groups) * rows // groups], predicted)
        for group in np.unique(group_of):
            members = np.flatnonzero(group_of == group)
            own[members] = _censoring_weights(scored.outcome.take(members))
    return Scored(plain.outcome, plain.predictions, scored.weights * weights, scored.size)


def _censoring_weights(outcome: Any) -> Vector:
    """Where nobody was followed to the horizon, the censored stand for those who were left."""
    weights, sampling = outcome.plain()[1], outcome.weights
    censored = weights == 0
    if not censored.any() or outcome.time.max() >= outcome.horizon:
        return weights
    return weights + censored * max(sampling @ (1 - weights), 0) / sampling[censored].sum()


def _curves(scored: Scored) -> list[Callable[[Vector], Matrix]]:
    """For each fit, the function from predicted values to the observed ones under each of its weightings."""
    scored = _plain_by_group(scored)
    shares = KNOTS_FOR_MANY if scored.outcome.effective_size >= MANY else KNOTS_FOR_FEW
    scale = scored.outcome.link

    def curve(predicted: Vector, weights: Matrix) -> Callable[[Vector], Matrix]:
        if not weights.any() or not np.isfinite(predicted).all():
            return lambda values: np.full((len(weights), len(values)), np.nan)
        knots = np.unique(scale(np.sort(predicted)[(shares * len(predicted)).astype(int)]).round(9))

        def columns(values: Vector) -> Matrix:
            x = scale(values)
            return np.vstack([np.ones(len(x)), Spline(tuple(knots))(x) if len(knots) > 2 else x])

        basis, recipe = orthonormalise(columns(predicted), np.ones(len(predicted)))
        moves = newton(basis[None], scored.outcome, weights, np.zeros((1, len(predicted))), False)[0]
        moves[~weights.any(axis=1)] = np.nan
        # einsum, since a matrix product rounds differently for each number of weightings
        return lambda values: scored.outcome.expected(np.einsum("bk,kr->br", moves, recipe @ columns(values)))

    by_fit = scored.weights.reshape(len(scored.expected), -1, scored.weights.shape[1])
    return [curve(predicted, weights) for predicted, weights in zip(scored.expected, by_fit, strict=True)]


def integrated_calibration_index(scored: Scored) -> Vector:
    curves = zip(scored.once(_curves), scored.expected, strict=True)
    return scored.mean(np.vstack([np.abs(curve(predicted) - predicted) for curve, predicted in curves]))


def _observed(scored: Scored, grid: tuple[float, ...]) -> Matrix:
    values = np.array(grid)
    return np.vstack([curve(values) for curve in scored.once(_curves)])


def _flat(scored: Scored, points: int) -> Matrix:
    return np.repeat(scored.plain.mean(scored.plain.outcome.y)[:, None], points, axis=1)


def _cases_near(scored: Scored, grid: tuple[float, ...]) -> Vector:
    reach, weights = NEAR * np.ptp(grid) + 1e-9, scored.plain.weights[0]
    return np.array([effective_count(weights[np.abs(scored.expected[0] - x) <= reach]) for x in grid])


def _bad_case(scored: Scored) -> float:
    """A sure risk that was wrong. A measurement's errors all show in the sample's spread."""
    return 0 if scored.outcome.has_scale else 1


def calibration_curve(grid: Vector, bounds: tuple[float, float]) -> Metric:
    compute, chance = bind(_observed, tuple(grid.tolist())), bind(_flat, len(grid))
    kind = Share(bind(_cases_near, tuple(grid.tolist()))) if bounds == (0, 1) else Mean()
    return Metric("calibration_curve", "Observed", compute, bounds=bounds, no_information=chance, kind=kind)


ICI = Metric(
    "ici",
    "Integrated calibration index",
    integrated_calibration_index,
    "expected",
    "lower",
    (0, np.inf),
    kind=Distance(len(KNOTS_FOR_MANY), _bad_case),
)

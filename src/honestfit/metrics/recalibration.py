"""Fitting the outcome to a model's predictions, on which the measures of calibration rest."""

from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, ratio
from honestfit.core.outliers import tamed
from honestfit.core.predictions import Predictions
from honestfit.core.sorting import order_of
from honestfit.metrics.base import Scored
from honestfit.metrics.moments import Moments, moments
from honestfit.models.newton import CONVERGED, newton

PERFECT = 1e-6  # a loss that no recalibration can better
FLAT = 1e-10  # links that differ by less than this share of their size differ only by rounding


class Recalibration(NamedTuple):
    intercept: Vector
    slope: Vector
    loss: Vector


def recalibrate(scored: Scored) -> Recalibration:
    """The outcome's fit on the link."""
    if scored.outcome.has_scale:
        return _least_squares_line(scored)
    link, outcome, weights = scored.predictions.once(_tame_link), scored.outcome, scored.weights
    columns, middle, span = scored.predictions.once(_link_as_columns, outcome.has_intercept)
    moves, losses, statuses = newton(columns, outcome, weights, link, True)
    slopes = np.ones(len(weights))  # where each fit started
    for b in np.flatnonzero(statuses != CONVERGED):  # a wild fit is a bad place to start from
        fit = b % len(link)
        seen = link[fit, weights[b] > 0]
        is_flat = not len(seen) or not np.ptp(seen) > 1e-9 * span[fit, 0]
        if not is_flat and losses[b] < PERFECT:
            moves[b] = 0
            continue
        again = newton(columns[fit, None], outcome, weights[b, None], np.zeros((1, link.shape[1])), False)
        moves[b], losses[b] = again[0][0], again[1][0]
        slopes[b] = 0 if again[2][0] == CONVERGED and not is_flat else np.nan
    extra = np.where(np.isnan(slopes), np.nan, moves[:, -1] / span[:, 0])
    return Recalibration(moves[:, 0] - extra * middle[:, 0], slopes + extra, losses)


def _tame_link(predictions: Predictions) -> Matrix:
    return tamed(_comparable_link(predictions))


def _link_as_columns(predictions: Predictions, with_intercept: bool) -> tuple[Matrix, Matrix, Matrix]:
    """Each fit's link, less its middle and over its span. A flat link has no span."""
    link = predictions.once(_tame_link)
    low, high = link.min(axis=1, keepdims=True), link.max(axis=1, keepdims=True)
    middle, span = (low + high) / 2, np.where(high - low > FLAT * np.abs(high), high - low, np.nan)
    columns = np.ones((len(link), 1 + with_intercept, link.shape[1]))
    np.multiply(link - middle, np.nan_to_num(1 / span), out=columns[:, -1])
    return columns, middle, span


def _least_squares_line(scored: Scored) -> Recalibration:
    aligned = scored.predictions.aligned
    found = moments(scored) if aligned is None else Moments.of(scored, aligned)
    rounding = np.minimum((FLAT * found.predicted_mean) ** 2, 1e-6 * found.y_variance)
    varies = found.predicted_variance > rounding
    slope = ratio(found.covariance, varies * found.predicted_variance)
    loss = scored.size * (found.y_variance - slope * found.covariance) / 2
    return Recalibration(found.y_mean - slope * found.predicted_mean, slope, loss)


def calibration_intercept(scored: Scored) -> Vector:
    """The shift that the link needs when its slope is held at 1."""
    ones = np.ones((1, 1, scored.link.shape[1]))
    moves, losses, statuses = newton(ones, scored.outcome, scored.weights, scored.link, False)
    shifts = np.where(statuses == CONVERGED, moves[:, 0], np.where(losses < PERFECT, 0, np.nan))
    events = scored.total(scored.outcome.y)
    return np.where((events > 0) & (events < scored.size), shifts, np.nan)


def recalibrated_link(scored: Scored) -> Matrix:
    fit = scored.once(recalibrate)
    return fit.intercept[:, None] + fit.slope[:, None] * _link_fitted_to(scored)


def order_of_links(scored: Scored) -> Indices:
    link = _link_fitted_to(scored)
    return scored.predictions.order if link is scored.predictions.score else order_of(link)


def _link_fitted_to(scored: Scored) -> Matrix:
    return scored.predictions.once(_comparable_link if scored.outcome.has_scale else _tame_link)


def _comparable_link(predictions: Predictions) -> Matrix:
    assert predictions.link is not None
    return predictions.link if predictions.aligned is None else predictions.aligned

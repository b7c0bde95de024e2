"""How far the predicted risks or means fall from the outcomes."""

import math

import numpy as np

from honestfit.core.arrays import Vector, ratio
from honestfit.metrics.base import Metric, Scored, by_chance
from honestfit.metrics.moments import moments


def squared_error(scored: Scored) -> Vector:
    return moments(scored).squared_error


def absolute_error(scored: Scored) -> Vector:
    return moments(scored).absolute_error


def variance(scored: Scored) -> Vector:
    """The squared error of predicting these cases' own mean for all."""
    return moments(scored).y_variance


def explained(scored: Scored) -> Vector:
    return 1 - ratio(squared_error(scored), variance(scored))


def log_loss(scored: Scored) -> Vector:
    return scored.mean(np.logaddexp(0, (1 - 2 * scored.outcome.y) * scored.link))


def null_log_loss(scored: Scored) -> Vector:
    rate = scored.mean(scored.outcome.y)
    rate = np.where((rate > 0) & (rate < 1), rate, np.nan)
    return -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)


def nagelkerke(scored: Scored) -> Vector:
    null = null_log_loss(scored)
    return np.expm1(np.minimum(2 * (log_loss(scored) - null), 700)) / np.expm1(-2 * null)


def _squared_error_by_chance(scored: Scored) -> Vector:
    found = moments(scored)
    return found.y_variance + found.predicted_variance + (found.y_mean - found.predicted_mean) ** 2


def _absolute_error_by_chance(scored: Scored) -> Vector:
    y, predicted = np.sort(scored.outcome.y), scored.expected[0]
    below, sums = np.searchsorted(y, predicted), np.append(0, y.cumsum())
    return np.mean(predicted * (2 * below - len(y)) + sums[-1] - 2 * sums[below], keepdims=True) / len(y)


def _explained_by_chance(scored: Scored) -> Vector:
    return 1 - ratio(_squared_error_by_chance(scored), variance(scored))


LOSS, GAIN = (0, math.inf), (-math.inf, 1)
BRIER = Metric(
    "brier",
    "Brier score",
    squared_error,
    "expected",
    "lower",
    (0, 1),
    by_chance(squared_error),
    has_interval=True,
)
SCALED_BRIER = Metric(
    "scaled_brier", "Scaled Brier score", explained, "expected", "higher", GAIN, by_chance(explained)
)
LOG_LOSS = Metric("log_loss", "Log loss", log_loss, "link", "lower", LOSS, by_chance(log_loss))
NAGELKERKE = Metric("r2", "Nagelkerke's R2", nagelkerke, "link", "higher", GAIN, by_chance(nagelkerke))
R2 = Metric("r2", "R2", explained, "expected", "higher", GAIN, _explained_by_chance, has_interval=True)
MSE = Metric(
    "mse",
    "Mean squared error",
    squared_error,
    "expected",
    "lower",
    LOSS,
    _squared_error_by_chance,
    has_interval=True,
)
MAE = Metric(
    "mae",
    "Mean absolute error",
    absolute_error,
    "expected",
    "lower",
    LOSS,
    _absolute_error_by_chance,
    has_interval=True,
)

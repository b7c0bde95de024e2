"""How far the predicted risks or means fall from the outcomes."""

import math
from dataclasses import replace

import numpy as np

from honestfit.core.arrays import Vector, ratio
from honestfit.metrics.base import Compute, Metric, Scored, by_chance, constant
from honestfit.metrics.kinds import Mean
from honestfit.metrics.moments import moments

ABSURD = -100  # Nagelkerke's R2 falls exponentially, so one separated fit's would decide any mean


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
    return scored.once(_log_loss)


def _log_loss(scored: Scored) -> Vector:
    against = (1 - 2 * scored.outcome.y) * scored.link
    return scored.mean(np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))


def null_log_loss(scored: Scored) -> Vector:
    rate = scored.mean(scored.outcome.y)
    rate = np.where((rate > 0) & (rate < 1), rate, np.nan)
    return -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)


def nagelkerke(scored: Scored) -> Vector:
    null = null_log_loss(scored)
    found = np.expm1(np.minimum(2 * (log_loss(scored) - null), 700)) / np.expm1(-2 * null)
    return np.where(found > ABSURD, found, np.nan)


def _squared_error_by_chance(scored: Scored) -> Vector:
    found = moments(scored)
    return found.y_variance + found.predicted_variance + (found.y_mean - found.predicted_mean) ** 2


def _absolute_error_by_chance(scored: Scored) -> Vector:
    y, predicted = np.sort(scored.outcome.y), scored.expected[0]
    below, sums = np.searchsorted(y, predicted), np.append(0, y.cumsum())
    return np.mean(predicted * (2 * below - len(y)) + sums[-1] - 2 * sums[below], keepdims=True) / len(y)


def _explained_by_chance(scored: Scored) -> Vector:
    return 1 - ratio(_squared_error_by_chance(scored), variance(scored))


# What one badly predicted case costs: a sure risk that was wrong, or a miss by three standard deviations.
BAD_LOG_LOSS = -math.log(0.001)


def _bad_squared_error(scored: Scored) -> Vector:
    return 9 * squared_error(scored)[0]


def _bad_absolute_error(scored: Scored) -> Vector:
    return 3 * np.sqrt(squared_error(scored)[0])


def _bad_for_r2(scored: Scored) -> Vector:
    return ratio(_bad_squared_error(scored), variance(scored)[0])


def _bad_for_scaled_brier(scored: Scored) -> Vector:
    return ratio(1, variance(scored)[0])


def _bad_for_nagelkerke(scored: Scored) -> Vector:
    return -2 * BAD_LOG_LOSS * np.exp(-2 * null_log_loss(scored)[0]) / np.expm1(-2 * null_log_loss(scored)[0])


def _loss(name: str, label: str, compute: Compute, chance: Compute, bad_case: Compute) -> Metric:
    return Metric(name, label, compute, "expected", "lower", (0, math.inf), chance, kind=Mean(bad_case))


def _gain(name: str, label: str, compute: Compute, chance: Compute, bad_case: Compute) -> Metric:
    return Metric(name, label, compute, "expected", "higher", (-math.inf, 1), chance, kind=Mean(bad_case))


BRIER = replace(
    _loss("brier", "Brier score", squared_error, by_chance(squared_error), constant(1)), bounds=(0, 1)
)
SCALED_BRIER = _gain(
    "scaled_brier", "Scaled Brier score", explained, by_chance(explained), _bad_for_scaled_brier
)
LOG_LOSS = replace(
    _loss("log_loss", "Log loss", log_loss, by_chance(log_loss), constant(BAD_LOG_LOSS)), needs="link"
)
NAGELKERKE = replace(
    _gain("r2", "Nagelkerke's R2", nagelkerke, by_chance(nagelkerke), _bad_for_nagelkerke), needs="link"
)
R2 = _gain("r2", "R2", explained, _explained_by_chance, _bad_for_r2)
MSE = _loss("mse", "Mean squared error", squared_error, _squared_error_by_chance, _bad_squared_error)
MAE = _loss("mae", "Mean absolute error", absolute_error, _absolute_error_by_chance, _bad_absolute_error)

"""The weighted means that the errors and a linear model's calibration are made of, found together."""

from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import kernel
from honestfit.metrics.base import Scored


class Moments(NamedTuple):
    y_mean: Vector
    predicted_mean: Vector
    y_variance: Vector
    predicted_variance: Vector
    covariance: Vector
    squared_error: Vector
    absolute_error: Vector

    @classmethod
    def of(cls, scored: Scored, predicted: Matrix) -> Moments:
        return cls(*_moments(scored.outcome.y, predicted, scored.weights, scored.size))


def moments(scored: Scored) -> Moments:
    """Of the predicted risks or means."""
    return scored.plain.once(_of_expected)


def _of_expected(scored: Scored) -> Moments:
    return Moments.of(scored, scored.expected)


@kernel
def _moments(y: Vector, predictions: Matrix, weights: Matrix, sizes: Vector) -> Matrix:
    found = np.zeros((7, len(weights)))
    for b in range(len(weights)):
        predicted, weight, size = predictions[b % len(predictions)], weights[b], sizes[b]
        y_sum = predicted_sum = 0.0
        for i in range(len(y)):
            y_sum += weight[i] * y[i]
            predicted_sum += weight[i] * predicted[i]
        y_mean, predicted_mean = y_sum / size, predicted_sum / size
        y_squares = predicted_squares = products = squared_errors = absolute_errors = 0.0
        for i in range(len(y)):
            dy, dp, error = y[i] - y_mean, predicted[i] - predicted_mean, abs(y[i] - predicted[i])
            y_squares += weight[i] * dy * dy
            predicted_squares += weight[i] * dp * dp
            products += weight[i] * dy * dp
            squared_errors += weight[i] * error * error
            absolute_errors += weight[i] * error
        sums = y_sum, predicted_sum, y_squares, predicted_squares, products, squared_errors, absolute_errors
        for k in range(len(sums)):
            found[k, b] = sums[k] / size
    return found

"""The other indexes that R's rms::validate prints."""

import numpy as np

from honestfit.core.arrays import Matrix, Vector, expit, ratio
from honestfit.metrics.accuracy import BAD_LOG_LOSS, log_loss, null_log_loss
from honestfit.metrics.base import Metric, Scored, constant
from honestfit.metrics.kinds import Distance, Mean, Tally
from honestfit.metrics.recalibration import recalibrate, recalibrated_link

RISK_GRID = np.linspace(0, 1, 2001)[1:-1]


def _recalibrated_deviance(scored: Scored) -> Vector:
    return 2 * scored.once(recalibrate).loss / scored.size


def discrimination(scored: Scored) -> Vector:
    return 2 * null_log_loss(scored) - _recalibrated_deviance(scored) - 1 / scored.size


def unreliability(scored: Scored) -> Vector:
    return 2 * log_loss(scored) - _recalibrated_deviance(scored) - 2 / scored.size


def largest_error(scored: Scored) -> Vector:
    fit = scored.once(recalibrate)
    recalibrated = expit(fit.intercept[:, None] + fit.slope[:, None] * np.log(RISK_GRID / (1 - RISK_GRID)))
    return np.abs(recalibrated - RISK_GRID).max(axis=1)


def _gini(scored: Scored, values: Matrix) -> Vector:
    """The mean absolute difference between two of the cases."""
    order = values.argsort(axis=1)
    values, weights = np.take_along_axis(values, order, 1), np.take_along_axis(scored.weights, order, 1)
    below_less_above = 2 * weights.cumsum(axis=1) - weights - scored.size[:, None]
    return ratio(2 * np.vecdot(weights * values, below_less_above), scored.size * (scored.size - 1))


def quality(scored: Scored) -> Vector:
    return discrimination(scored) - unreliability(scored)


def gini_of_links(scored: Scored) -> Vector:
    return _gini(scored, recalibrated_link(scored))


def gini_of_risks(scored: Scored) -> Vector:
    return _gini(scored, expit(recalibrated_link(scored)))


DEVIANCE = Mean(constant(2 * BAD_LOG_LOSS))
EMAX = Metric(
    "emax",
    "Emax",
    largest_error,
    "link",
    "lower",
    (0, 1),
    kind=Distance(2, constant(1)),
    needs_variation=True,
)
D = Metric("d", "Discrimination D", discrimination, "link", "higher", kind=Tally(constant(4)))
U = Metric("u", "Unreliability U", unreliability, "link", "lower", kind=DEVIANCE)
Q = Metric("q", "Quality Q", quality, "link", "higher", kind=DEVIANCE)
G = Metric(
    "g", "Gini index g", gini_of_links, "link", "higher", (0, np.inf), kind=Distance(1), long_tails=True
)
GP = Metric("gp", "Gini index gp", gini_of_risks, "link", "higher", (0, 1), kind=Tally(constant(2)))

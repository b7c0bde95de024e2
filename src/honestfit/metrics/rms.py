"""The other indexes that R's rms::validate prints."""

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, expit, ratio
from honestfit.core.compiled import kernel
from honestfit.metrics.accuracy import BAD_LOG_LOSS, log_loss, null_log_loss
from honestfit.metrics.base import Metric, Scored, constant
from honestfit.metrics.kinds import Distance, Mean, Tally
from honestfit.metrics.recalibration import order_of_links, recalibrate, recalibrated_link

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
    """The mean absolute difference between two of the cases. The values rise or fall with the link."""
    differences = _signed_differences(values, order_of_links(scored), scored.weights)
    return ratio(2 * np.abs(differences), scored.size * (scored.size - 1))


@kernel
def _signed_differences(values: Matrix, orders: Indices, weights: Matrix) -> Vector:
    """The sum, over all pairs, of the later value less the earlier."""
    found = np.zeros(len(weights))
    for b in range(len(weights)):
        total = weight_before = sum_before = 0.0
        for i in orders[b % len(orders)]:
            total += weights[b, i] * (values[b, i] * weight_before - sum_before)
            weight_before += weights[b, i]
            sum_before += weights[b, i] * values[b, i]
        found[b] = total
    return found


def quality(scored: Scored) -> Vector:
    return discrimination(scored) - unreliability(scored)


def gini_of_links(scored: Scored) -> Vector:
    return _gini(scored, scored.once(recalibrated_link))


def gini_of_risks(scored: Scored) -> Vector:
    return _gini(scored, expit(scored.once(recalibrated_link)))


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

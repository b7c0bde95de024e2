"""What comes of treating the cases whose predicted risk is at or above a threshold."""

from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Matrix, Vector, ratio
from honestfit.metrics.base import Compute, Metric, Scored, by_chance


class Shares(NamedTuple):
    """Of all cases, one fit to a row and one threshold to a column."""

    true_positive: Matrix
    false_positive: Matrix
    false_negative: Matrix
    true_negative: Matrix


def _shares(scored: Scored, thresholds: Vector) -> Shares:
    scored = scored.plain
    bins = len(thresholds) + 1
    cells = np.searchsorted(thresholds, scored.expected, side="right") + bins * scored.outcome.y.astype(
        np.intp
    )
    tallies = [
        np.bincount(cells[b % len(cells)], weights, 2 * bins) for b, weights in enumerate(scored.weights)
    ]
    below = ratio(np.reshape(tallies, (-1, 2, bins)).cumsum(axis=2), scored.size[:, None, None])
    below[np.isnan(scored.expected[:, 0]).repeat(len(below) // len(cells))] = np.nan
    above = below[:, :, -1:] - below[:, :, :-1]
    return Shares(above[:, 1], above[:, 0], below[:, 1, :-1], below[:, 0, :-1])


def decision_curve(thresholds: Vector) -> Metric:
    def net_benefit(scored: Scored) -> Matrix:
        shares = _shares(scored, thresholds)
        return shares.true_positive - shares.false_positive * thresholds / (1 - thresholds)

    return Metric("decision_curve", "Net benefit", net_benefit, no_information=by_chance(net_benefit))


def at_threshold(threshold: float) -> list[Metric]:
    thresholds = np.array([threshold])

    def share(right: str, wrong: str) -> Compute:
        def compute(scored: Scored) -> Vector:
            shares = _shares(scored, thresholds)._asdict()
            return ratio(shares[right], shares[right] + shares[wrong])[:, 0]

        return compute

    computes = {
        ("sensitivity", "Sensitivity"): share("true_positive", "false_negative"),
        ("specificity", "Specificity"): share("true_negative", "false_positive"),
        ("ppv", "Positive predictive value"): share("true_positive", "false_positive"),
        ("npv", "Negative predictive value"): share("true_negative", "false_negative"),
        ("net_benefit", "Net benefit"): lambda scored: decision_curve(thresholds).compute(scored)[:, 0],
    }
    return [
        Metric(
            name,
            f"{label} at {threshold:g}",
            compute,
            "expected",
            "higher",
            (-np.inf if name == "net_benefit" else 0, 1),
            by_chance(compute),
        )
        for (name, label), compute in computes.items()
    ]

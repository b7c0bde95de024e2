"""What comes of treating the cases whose predicted risk is at or above a threshold."""

from typing import Any, NamedTuple

import numpy as np

from honestfit.core.arrays import Matrix, Vector, ratio
from honestfit.core.checks import Rule
from honestfit.metrics.base import (
    Compute,
    Metric,
    Scored,
    bind,
    by_chance,
    effective_count,
    events,
    events_and_others,
)
from honestfit.metrics.kinds import Kind, Share, Tally


class Shares(NamedTuple):
    """Of all cases, one fit to a row and one threshold to a column."""

    true_positive: Matrix
    false_positive: Matrix
    false_negative: Matrix
    true_negative: Matrix


def _shares(scored: Scored, thresholds: tuple[float, ...]) -> Shares:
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


def _net_benefits(scored: Scored, thresholds: tuple[float, ...]) -> Matrix:
    shares = scored.once(_shares, thresholds)
    return shares.true_positive - shares.false_positive * _odds(thresholds)


def _net_benefit(scored: Scored, threshold: float) -> Vector:
    return _net_benefits(scored, (threshold,))[:, 0]


def _positive(scored: Scored, threshold: float | None) -> Any:
    """With no threshold, each fit has chosen its own."""
    return scored.expected >= np.asarray(threshold or scored.predictions.cutoff)


def _cells(scored: Scored, threshold: float | None) -> dict[str, Vector]:
    plain, positive = scored.plain, _positive(scored, threshold)
    y, known = plain.outcome.y, np.where(np.isnan(scored.expected), np.nan, 1)
    cells = (y * positive, (1 - y) * positive, y * ~positive, (1 - y) * ~positive)
    return {name: plain.total(known * cell) for name, cell in zip(Shares._fields, cells, strict=True)}


def _share(scored: Scored, threshold: float | None, right: str, wrong: str) -> Vector:
    cells = scored.once(_cells, threshold)
    return ratio(cells[right], cells[right] + cells[wrong])


def _odds(thresholds: Any) -> Vector:
    return np.divide(thresholds, np.subtract(1, thresholds))


def _one_positive(scored: Scored, thresholds: Any) -> Vector:
    """The larger of a true one's gain and a false one's cost."""
    return np.maximum(1, _odds(thresholds))


def _others(scored: Scored) -> float:
    return events_and_others(scored)[1]


def _called(scored: Scored, threshold: float | None, positive: bool) -> float:
    """As many cases of equal weight as would fix the odds of an event among them equally well."""
    weights = scored.plain.weights[0] * (_positive(scored, threshold)[0] == positive)
    with_event, without = weights * scored.plain.outcome.y, weights * (1 - scored.plain.outcome.y)
    if not (with_event.any() and without.any()):
        return effective_count(weights)
    share = with_event.sum() / weights.sum()
    log_odds_variance = 1 / effective_count(with_event) + 1 / effective_count(without)
    return float(1 / (share * (1 - share) * log_odds_variance))


def decision_curve(thresholds: Vector) -> Metric:
    grid = tuple(thresholds.tolist())
    compute, kind = bind(_net_benefits, grid), Tally(bind(_one_positive, grid))
    return Metric("decision_curve", "Net benefit", compute, no_information=by_chance(compute), kind=kind)


def at_threshold(given: float | Rule) -> list[Metric]:
    """A rule gets no net benefit, which needs a threshold that states a preference."""
    threshold = None if isinstance(given, Rule) else given

    def metric(name: str, label: str, compute: Compute, least: float, kind: Kind) -> Metric:
        label = f"{label} at {threshold:g}" if threshold else f"{label} at the chosen threshold"
        return Metric(name, label, compute, "expected", "higher", (least, 1), by_chance(compute), kind=kind)

    def share(name: str, label: str, right: str, wrong: str, among: Compute) -> Metric:
        return metric(name, label, bind(_share, threshold, right, wrong), 0, Share(among))

    positives, negatives = bind(_called, threshold, True), bind(_called, threshold, False)
    shares = [
        share("sensitivity", "Sensitivity", "true_positive", "false_negative", events),
        share("specificity", "Specificity", "true_negative", "false_positive", _others),
        share("ppv", "Positive predictive value", "true_positive", "false_positive", positives),
        share("npv", "Negative predictive value", "true_negative", "false_negative", negatives),
    ]
    if threshold is None:
        return shares
    tally = Tally(bind(_one_positive, threshold))
    return [*shares, metric("net_benefit", "Net benefit", bind(_net_benefit, threshold), -np.inf, tally)]

"""How well the scores rank the cases. A higher score always means the event, and a tie counts half."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, ratio
from honestfit.core.compiled import inner, kernel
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
from honestfit.metrics.kinds import Ranking, Share
from honestfit.metrics.ranks import insert, new_tree, ranks_within, weight_below


@kernel
def _auc(scores: Matrix, orders: Indices, y: Vector, weights: Matrix) -> Vector:
    aucs, signed = np.zeros(len(weights)), np.empty(len(y))
    for b in range(len(weights)):
        score, weight = scores[b % len(scores)], weights[b]
        for i in range(len(y)):  # reading out of order is slow, so one number says both
            signed[i] = weight[i] * (2 * y[i] - 1)
        wins = events = others = tied_events = tied_others = 0.0
        last = np.nan
        for i in orders[b % len(orders)]:
            if score[i] != last:
                last, tied_events, tied_others = score[i], 0.0, 0.0
            event, other = max(signed[i], 0.0), max(-signed[i], 0.0)
            wins += event * (others - tied_others / 2) + other * tied_events / 2
            events, tied_events = events + event, tied_events + event
            others, tied_others = others + other, tied_others + other
        aucs[b] = wins / (events * others)
    return aucs


@inner
def _turns(outcome: Any) -> tuple[Indices, Vector]:
    """The rows as time runs back, and whether each is then ranked (1) or joins those who outlast (0).

    The censored outlast the events at their own time, and those events do not outlast each other.
    """
    rows, is_ranked, count = np.zeros(2 * len(outcome.y) + 1, np.intp), np.zeros(2 * len(outcome.y) + 1), 0
    for tie in range(len(outcome.opens)):
        for status, ranked in ((0, 0), (1, 1), (1, 0)):
            for k in range(outcome.bounds[tie], outcome.bounds[tie + 1]):
                rows[count], is_ranked[count] = outcome.order[k], ranked
                count += outcome.y[outcome.order[k]] == status
    return rows[:count], is_ranked[:count]


@kernel
def _concordance(scores: Matrix, orders: Indices, outcome: Any, weights: Matrix, emphasis: Vector) -> Matrix:
    """Each event against all in its stratum who outlasted it.

    Returns the share of pairs ranked rightly, and that share with each event given its emphasis.
    """
    results, tree, (rows, is_ranked) = np.zeros((2, len(weights))), new_tree(0), _turns(outcome)
    present = np.zeros(len(rows) + 1, np.intp)
    for b in range(len(weights)):
        weight, count = weights[b], 0
        ranks, highest = ranks_within(outcome.strata, scores[b % len(scores)], orders[b % len(orders)])
        for turn, i in enumerate(rows):  # these loops have no branch that a resample would make unforeseeable
            present[count] = turn
            count += weight[i] > 0
        wins = pairs = stressed_wins = stressed_pairs = at_risk = 0.0
        stratum = -1
        for turn in present[:count]:
            i = rows[turn]
            if outcome.strata[i] != stratum:
                stratum = outcome.strata[i]
                tree, at_risk = new_tree(highest[stratum]), 0.0
            events = weight[i] * is_ranked[turn]
            won, met = events * weight_below(tree, ranks[i]), events * at_risk
            wins, stressed_wins = wins + won, stressed_wins + emphasis[i] * won
            pairs, stressed_pairs = pairs + met, stressed_pairs + emphasis[i] * met
            insert(tree, ranks[i], weight[i] - events)
            at_risk += weight[i] - events
        results[0, b], results[1, b] = wins / pairs, stressed_wins / stressed_pairs
    return results


def auc(scored: Scored) -> Vector:
    scored = scored.plain
    return _auc(scored.predictions.score, scored.predictions.order, scored.outcome.y, scored.weights)


def _concordances(scored: Scored) -> Matrix:
    outcome: Any = scored.outcome
    ranked = scored.predictions
    emphasis = np.nan_to_num(ratio(~(outcome.time > outcome.horizon), outcome.uncensored**2))
    return _concordance(ranked.score, ranked.order, outcome, scored.weights, emphasis)


def harrell_c(scored: Scored) -> Vector:
    return scored.once(_concordances)[0]


def uno_c(scored: Scored) -> Vector:
    return scored.once(_concordances)[1]


def dxy(scored: Scored) -> Vector:
    return 2 * auc(scored) - 1


def concordance_dxy(scored: Scored) -> Vector:
    return 2 * harrell_c(scored) - 1


def _cutoffs(scored: Scored) -> Iterator[tuple[Vector, Vector]]:
    """For each fit, the true and false positives at every distinct cutoff, from the highest down."""
    scored = scored.plain
    for b, weights in enumerate(scored.weights):
        fit = b % len(scored.predictions.score)
        order = scored.predictions.order[fit, ::-1]
        order = order[weights[order] > 0]
        ends = np.diff(scored.predictions.score[fit, order], append=-np.inf) != 0
        true = weights[order] * scored.outcome.y[order]
        yield np.append(0, true.cumsum()[ends]), np.append(0, (weights[order] - true).cumsum()[ends])


@kernel
def _average_precision(scores: Matrix, orders: Indices, y: Vector, weights: Matrix) -> Vector:
    found = np.zeros(len(weights))
    for b in range(len(weights)):
        score, weight = scores[b % len(scores)], weights[b]
        total = true = positives = tied_events = 0.0
        last = np.nan
        for i in orders[b % len(orders), ::-1]:
            if score[i] != last:
                total += tied_events * true / max(positives, 1e-300)
                last, tied_events = score[i], 0.0
            tied_events += weight[i] * y[i]
            true += weight[i] * y[i]
            positives += weight[i]
        found[b] = (total + tied_events * true / positives) / true
    return found


def average_precision(scored: Scored) -> Vector:
    scored = scored.plain
    return _average_precision(
        scored.predictions.score, scored.predictions.order, scored.outcome.y, scored.weights
    )


def _sensitivities(scored: Scored, false_rates: tuple[float, ...]) -> Matrix:
    curves, grid = np.full((len(scored.weights), len(false_rates)), np.nan), np.array(false_rates)
    for b, (true, false) in enumerate(_cutoffs(scored)):
        if true[-1] and false[-1]:
            curves[b] = np.interp(grid, false / false[-1], true / true[-1])
    return curves


def _for_one_fit(scored: Scored, value: Any) -> Vector:
    return np.array([value])


def roc_curve(false_rates: Vector) -> Metric:
    """Folds are pooled: one with three controls says nothing of a specificity of 95%."""
    grid = tuple(false_rates.tolist())
    compute, chance = bind(_sensitivities, grid), bind(_for_one_fit, grid)
    return Metric(
        "roc", "Sensitivity", compute, "score", None, (0, 1), chance, reads_order=True, kind=Share(events)
    )


def _events_and_rivals(scored: Scored) -> tuple[float, float]:
    weights, outcome = scored.weights[0], scored.outcome
    return effective_count(weights * outcome.y), outcome.rivals * effective_count(weights) / len(weights)


def _sides_by_horizon(scored: Scored) -> tuple[float, float]:
    outcome: Any = scored.outcome
    weights, counted = scored.weights[0], outcome.y * ~(outcome.time > outcome.horizon)
    return effective_count(weights * counted), outcome.rivals * effective_count(weights) / len(weights)


def _ranking(name: str, label: str, compute: Compute, sides: Compute, least: float = 0) -> Metric:
    chance = bind(_for_one_fit, (least + 1) / 2)
    return Metric(
        name,
        label,
        compute,
        "score",
        "higher",
        (least, 1),
        chance,
        pooled=False,
        reads_order=True,
        kind=Ranking(sides),
    )


AUC = _ranking("auc", "AUC", auc, events_and_others)
C_INDEX = _ranking("c_index", "Harrell's C", harrell_c, _events_and_rivals)
UNO_C = _ranking("uno_c", "Uno's C", uno_c, _sides_by_horizon)
DXY = _ranking("dxy", "Somers' Dxy", dxy, events_and_others, least=-1)
CONCORDANCE_DXY = _ranking("dxy", "Somers' Dxy", concordance_dxy, _events_and_rivals, least=-1)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "Average precision",
    average_precision,
    "score",
    "higher",
    (0, 1),
    by_chance(average_precision),
    kind=Share(events),
)

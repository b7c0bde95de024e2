"""The metrics that take another form where events compete. The rest see the plain outcome at the horizon."""

from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, ratio
from honestfit.core.compiled import kernel
from honestfit.metrics.base import Scored
from honestfit.metrics.calibration import SLOPE
from honestfit.metrics.discrimination import C_INDEX, UNO_C
from honestfit.metrics.ranks import insert, new_tree, ranks_within, weight_below


@kernel
def _concordance(
    scores: Matrix, orders: Indices, ended: Any, cause: Indices, weights: Matrix, stress: Vector, until: float
) -> Vector:
    """Each event against those in its stratum who outlasted it, and those with an earlier competing event.

    A pair counts the event's `stress`, times that of the same time or of the competing event.
    """
    results, later, earlier = np.zeros(len(weights)), new_tree(0), new_tree(0)
    for b in range(len(weights)):
        weight = weights[b]
        ranks, highest = ranks_within(ended.strata, scores[b % len(scores)], orders[b % len(orders)])
        wins = pairs = outlasting = competed = 0.0
        for tie in range(len(ended.opens)):
            start, stop = ended.bounds[tie], ended.bounds[tie + 1]
            if ended.opens[tie]:
                stratum = ended.strata[ended.order[start]]
                later, earlier = new_tree(highest[stratum]), new_tree(highest[stratum])
                outlasting = competed = 0.0
                for i in ended.order[start:]:
                    if ended.strata[i] != stratum:
                        break
                    if cause[i] > 1:
                        insert(earlier, ranks[i], weight[i] * stress[i])
                        competed += weight[i] * stress[i]
            for i in ended.order[start:stop]:
                if cause[i] != 1 and weight[i] > 0:
                    insert(later, ranks[i], weight[i])
                    outlasting += weight[i]
                    if cause[i] > 1:
                        insert(earlier, ranks[i], -weight[i] * stress[i])
                        competed -= weight[i] * stress[i]
            for i in ended.order[start:stop]:
                if cause[i] == 1 and weight[i] > 0 and ended.time[i] <= until:
                    below = stress[i] * weight_below(later, ranks[i]) + weight_below(earlier, ranks[i])
                    wins += weight[i] * stress[i] * below
                    pairs += weight[i] * stress[i] * (stress[i] * outlasting + competed)
            for i in ended.order[start:stop]:
                if cause[i] == 1:
                    insert(later, ranks[i], weight[i])
                    outlasting += weight[i]
        results[b] = min(max(wins / pairs, 0.0), 1.0) if pairs > 0 else np.nan
    return results


def _ranked(scored: Scored, stress: Vector, until: float) -> Vector:
    outcome: Any = scored.outcome
    ranked = scored.predictions
    return _concordance(
        ranked.score, ranked.order, outcome.ended, outcome.cause, scored.weights, stress, until
    )


def wolbers_c(scored: Scored) -> Vector:
    return _ranked(scored, np.ones(len(scored.outcome.y)), np.inf)


def weighted_c(scored: Scored) -> Vector:
    """Up to the horizon, with weights that take out the pattern of censoring."""
    ended = scored.outcome.ended  # type: ignore[attr-defined]
    return _ranked(scored, np.nan_to_num(ratio(1, ended.uncensored)), np.fmin(ended.horizon, np.inf))


def slope_at_horizon(scored: Scored) -> Vector:
    """Of the event by the horizon on the log odds of its risk, which no one linear predictor gives."""
    plain = scored.plain
    return SLOPE.compute(Scored(plain.outcome, scored.predictions, plain.weights, plain.size))


WOLBERS_C = replace(C_INDEX, label="Wolbers's C", compute=wolbers_c)
WEIGHTED_C = replace(UNO_C, label="Censoring-weighted C", compute=weighted_c)
SLOPE_AT_HORIZON = replace(SLOPE, compute=slope_at_horizon)

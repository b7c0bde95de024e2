"""A threshold that is chosen by a rule. Each fit chooses its own, from the rows that it was fitted to."""

from dataclasses import replace

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.checks import Rule
from honestfit.core.predictions import Predictions
from honestfit.families import Outcome
from honestfit.metrics.base import Scored

ROUNDING = 1e-9
LEAST = 1e-12  # so that a threshold is always a risk between 0 and 1


def with_cutoffs(predictions: Predictions, outcome: Outcome, training: Matrix, rule: object) -> Predictions:
    """`training` holds the weights of each fit's own rows. A fixed threshold, or none, changes nothing."""
    if not isinstance(rule, Rule) or not predictions.gives("expected"):
        return predictions
    plain = Scored(outcome, predictions, training).plain
    chosen = [
        _chosen(risks, plain.outcome.y, weights, rule)
        for risks, weights in zip(plain.expected, plain.weights, strict=True)
    ]
    return replace(predictions, cutoff=np.broadcast_to(np.array(chosen)[:, None], plain.expected.shape))


def _chosen(risks: Vector, y: Vector, weights: Vector, rule: Rule) -> float:
    """Halfway between two neighbouring risks, so that it is no patient's own, and leans neither way."""
    seen = weights > 0
    distinct, positions = np.unique(risks[seen], return_inverse=True)
    events, others = (
        np.append(0, np.bincount(positions, (weights * share)[seen]).cumsum()) for share in (y, 1 - y)
    )
    if not (events[-1] and others[-1]):
        return np.nan
    ends = np.concatenate([[0], distinct, [1]])
    cuts, sensitivity, specificity = (ends[:-1] + ends[1:]) / 2, 1 - events / events[-1], others / others[-1]
    if rule.name == "sensitivity":
        best = np.flatnonzero(sensitivity >= rule.target - ROUNDING)[-1]
    elif rule.name == "specificity":
        best = np.flatnonzero(specificity >= rule.target - ROUNDING)[0]
    else:
        sums = sensitivity + specificity
        equals = np.flatnonzero(sums >= sums.max() - ROUNDING)
        best = equals[len(equals) // 2]
    return float(np.clip(cuts[best], LEAST, 1 - LEAST))

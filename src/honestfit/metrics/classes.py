"""Metrics of an outcome with several classes, whose risks run by fit, row and class.

One that treats the classes alike is undefined where a class is absent: its chance level would be another.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, ratio
from honestfit.core.compiled import inner, kernel
from honestfit.core.predictions import Predictions
from honestfit.metrics.accuracy import BAD_LOG_LOSS
from honestfit.metrics.base import Compute, Metric, Scored, constant, effective_count
from honestfit.metrics.kinds import Mean, Ranking, Share

DIGITS = 12  # so that a perfect ranking is exactly 1
LEAST_RISK = 1e-8  # for a class that a fit never saw, or that a tree rules out


@inner
def _shares(y: Vector, weight: Vector, classes: int) -> Vector:
    """Each row's share of its class's weight."""
    totals, shares = np.zeros(classes), np.zeros(len(y))
    for i in range(len(y)):
        totals[int(y[i])] += weight[i]
    for i in range(len(y)):
        shares[i] = weight[i] / totals[int(y[i])]
    for total in totals:
        if not total > 0:
            return shares[:0]
    return shares


@inner
def _credit(below: Vector, tied: Vector, own: int, terms: Vector) -> float:
    """The credit against one case of each other class. terms[m] is the chance of m ties and no loss."""
    terms[0], degree = 1.0, 0
    for c in range(len(below)):
        if c != own:
            if tied[c] > 0:
                degree += 1
                terms[degree] = 0.0
            for m in range(degree, 0, -1):
                terms[m] = terms[m] * below[c] + terms[m - 1] * tied[c]
            terms[0] *= below[c]
    credit = 0.0
    for m in range(degree + 1):
        credit += terms[m] / (m + 1)
    return credit


@kernel
def _pdi(risks: Matrix, orders: Indices, y: Vector, weights: Matrix) -> Vector:
    classes, found = risks.shape[2], np.zeros(len(weights))
    terms = np.zeros(classes)
    for b in range(len(weights)):
        shares = _shares(y, weights[b], classes)
        if not len(shares):
            found[b] = np.nan
            continue
        for own in range(classes):
            risk, order = risks[b % len(risks), :, own], orders[b % len(orders), :, own]
            below, tied, total, is_tie = np.zeros(classes), np.zeros(classes), 0.0, False
            for place, i in enumerate(order):
                its, is_last = int(y[i]), place == len(y) - 1 or risk[order[place + 1]] != risk[i]
                if is_last and not is_tie:
                    wins = shares[i] * (its == own)
                    for c in range(classes):
                        wins *= 1.0 if c == own else below[c]
                    total += wins
                    below[its] += shares[i]
                    continue
                tied[its], is_tie = tied[its] + shares[i], not is_last
                if is_last:
                    total += tied[own] * _credit(below, tied, own, terms)
                    for c in range(classes):
                        below[c], tied[c] = below[c] + tied[c], 0.0
            found[b] += total / classes
    return found


@kernel
def _ordinal_c(scores: Matrix, orders: Indices, y: Vector, weights: Matrix, classes: int) -> Vector:
    found = np.zeros(len(weights))
    for b in range(len(weights)):
        shares, score, order = (
            _shares(y, weights[b], classes),
            scores[b % len(scores)],
            orders[b % len(orders)],
        )
        if not len(shares):
            found[b] = np.nan
            continue
        wins, below, tied = 0.0, np.zeros(classes), np.zeros(classes)
        for place, i in enumerate(order):
            tied[int(y[i])] += shares[i]
            if place == len(y) - 1 or score[order[place + 1]] != score[i]:
                beaten = 0.0
                for c in range(classes):
                    wins += tied[c] * beaten
                    beaten += below[c] + tied[c] / 2
                    below[c], tied[c] = below[c] + tied[c], 0.0
        found[b] = wins / (classes * (classes - 1) / 2)
    return found


@kernel
def _tally(all_risks: Matrix, y: Vector, weights: Matrix) -> tuple[Vector, Vector, Matrix]:
    fits, classes = len(weights), all_risks.shape[2]
    squares, logs, confusion = np.zeros(fits), np.zeros(fits), np.zeros((fits, classes, classes))
    for b in range(fits):
        risks = all_risks[b % len(all_risks)]
        for i in range(len(y)):
            if weights[b, i] > 0:
                own, likeliest, square = int(y[i]), 0, 0.0
                for c in range(classes):
                    square += (risks[i, c] - (c == own)) ** 2
                    likeliest = c if risks[i, c] > risks[i, likeliest] else likeliest
                squares[b] += weights[b, i] * square
                logs[b] -= weights[b, i] * math.log(max(risks[i, own], LEAST_RISK))
                confusion[b, own, likeliest] += weights[b, i]
    return squares, logs, confusion


class _Totals(NamedTuple):
    squared_error: Vector
    log_loss: Vector
    confusion: Matrix  # by fit, observed class and likeliest class


def _totals(scored: Scored) -> _Totals:
    return _Totals(*_tally(scored.expected, scored.outcome.y, scored.weights))


def pdi(scored: Scored) -> Vector:
    ranked = scored.predictions if scored.predictions.score.ndim == 3 else scored.predictions.once(_by_risks)
    return _pdi(ranked.score, ranked.order, scored.outcome.y, scored.weights).round(DIGITS)


def _by_risks(predictions: Predictions) -> Predictions:
    """An ordinal model has one score for all the classes."""
    return Predictions(np.asarray(predictions.expected))


def ordinal_c(scored: Scored) -> Vector:
    """The linear predictor ranks the cases as their expected class does."""
    ranked = scored.predictions
    found = _ordinal_c(ranked.score, ranked.order, scored.outcome.y, scored.weights, class_count(scored))
    return found.round(DIGITS)


def brier(scored: Scored) -> Vector:
    return ratio(scored.once(_totals).squared_error, scored.size)


def log_loss(scored: Scored) -> Vector:
    return ratio(scored.once(_totals).log_loss, scored.size)


def accuracy(scored: Scored) -> Vector:
    return ratio(np.trace(scored.once(_totals).confusion, axis1=1, axis2=2), scored.size)


def confusion(scored: Scored) -> Matrix:
    """For one observed class after another, the share of its cases that each class is likeliest for."""
    counts = scored.once(_totals).confusion
    return ratio(counts, counts.sum(axis=2, keepdims=True)).reshape(len(counts), -1)


def balanced_accuracy(scored: Scored) -> Vector:
    return confusion(scored)[:, :: class_count(scored) + 1].mean(axis=1)


def class_count(scored: Scored) -> int:
    return scored.outcome.size  # type: ignore[attr-defined]


def class_sizes(scored: Scored) -> Vector:
    """In effect, given the weights."""
    weights, y = scored.weights[0], scored.outcome.y
    return np.array([effective_count(weights[y == c]) for c in range(class_count(scored))])


# What each is worth when the predictions have nothing to do with the outcome


def _by_chance(scored: Scored, values: Matrix) -> Vector:
    """The mean, over all pairs of cases, of one's value for the other's class."""
    shares = scored.weights[0] / scored.size[0]
    return np.array([shares @ (shares @ values)[scored.outcome.y.astype(np.intp)]])


def _one_in_all(scored: Scored) -> Vector:
    return np.array([1 / class_count(scored)])


def _brier_by_chance(scored: Scored) -> Vector:
    risks = scored.expected[0]
    return _by_chance(scored, 1 - 2 * risks + np.vecdot(risks, risks)[:, None])


def _log_loss_by_chance(scored: Scored) -> Vector:
    return _by_chance(scored, -np.log(np.maximum(scored.expected[0], LEAST_RISK)))


def _accuracy_by_chance(scored: Scored) -> Vector:
    return _by_chance(scored, np.eye(class_count(scored))[scored.expected[0].argmax(axis=1)])


def _confusion_by_chance(scored: Scored) -> Matrix:
    chosen = scored.once(_totals).confusion.sum(axis=1)
    return np.tile(chosen / chosen.sum(), class_count(scored))


# How many cases each rests on, for its interval


def _rows(scored: Scored) -> float:
    return effective_count(scored.weights[0])


def _rows_if_balanced(scored: Scored) -> float:
    sizes = class_sizes(scored)
    return float(len(sizes) ** 2 / (1 / sizes).sum()) if sizes.all() else 0.0


def _rows_of_each_cell(scored: Scored) -> Vector:
    return np.repeat(class_sizes(scored), class_count(scored))


def _pdi_sides(scored: Scored) -> tuple[float, float]:
    """Those of an AUC that varies about as much."""
    side = _rows_if_balanced(scored) * (1 - 1 / class_count(scored))
    return side, side


def _ordinal_c_sides(scored: Scored) -> tuple[float, float]:
    """Those of an AUC that varies as much on noise. The classes at the ends count most."""
    sizes, k = class_sizes(scored), class_count(scored)
    leverage = np.linspace(-2 / k, 2 / k, k)
    side = float(2 / (leverage**2 / sizes).sum()) if sizes.all() else 0.0
    return side, side


def _of_risks(name: str, label: str, compute: Compute, chance: Compute, kind: Share | Ranking) -> Metric:
    return Metric(name, label, compute, "expected", "higher", (0, 1), chance, kind=kind)


PDI = replace(
    _of_risks("pdi", "Polytomous discrimination index", pdi, _one_in_all, Ranking(_pdi_sides)),
    needs="score",
    pooled=False,
)
ORDINAL_C = replace(
    PDI,
    name="ordinal_c",
    label="Ordinal C",
    compute=ordinal_c,
    no_information=constant((0.5,)),
    reads_order=True,
    kind=Ranking(_ordinal_c_sides),
)
BRIER = Metric(
    "brier", "Brier score", brier, "expected", "lower", (0, 2), _brier_by_chance, kind=Mean(constant(2))
)
LOG_LOSS = Metric(
    "log_loss",
    "Log loss",
    log_loss,
    "expected",
    "lower",
    (0, math.inf),
    _log_loss_by_chance,
    kind=Mean(constant(BAD_LOG_LOSS)),
)
ACCURACY = _of_risks("accuracy", "Accuracy", accuracy, _accuracy_by_chance, Share(_rows))
BALANCED_ACCURACY = _of_risks(
    "balanced_accuracy", "Balanced accuracy", balanced_accuracy, _one_in_all, Share(_rows_if_balanced)
)
CONFUSION = replace(
    _of_risks("confusion", "Share", confusion, _confusion_by_chance, Share(_rows_of_each_cell)), better=None
)

"""The multinomial likelihood.

Its links are orthonormal contrasts of the classes' log risks. So no class is the reference, and the length
of a column's coefficients is what glmnet's grouped penalty shrinks.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import implements, inner
from honestfit.core.linear_algebra import add_gram, add_scaled
from honestfit.core.series import decay
from honestfit.families import likelihood
from honestfit.families.class_labels import ClassLabels

WORST_MISS = -math.log(1e-5)  # in a tuning fold, as glmnet counts it


class _MultinomialFields(NamedTuple):
    y: Vector  # each row's class, counted from 0
    links: int
    contrasts: Matrix  # by class and link


class Multinomial(ClassLabels, _MultinomialFields):
    __slots__ = ()
    has_intercept = True

    @classmethod
    def of(cls, y: Vector, classes: int) -> Multinomial:
        return cls(y, classes - 1, contrasts(classes))

    @property
    def size(self) -> int:
        """The number of classes."""
        return self.links + 1

    @property
    def effective_size(self) -> int:
        return int(np.unique(self.y, return_counts=True)[1].min())


class _Risks(NamedTuple):
    loss: float
    risks: Matrix  # by class and row


@functools.cache
def contrasts(classes: int) -> Matrix:
    """Helmert's: each class against those before it."""
    later = np.arange(1, classes)
    plain = later * np.eye(classes, classes - 1, -1) - np.triu(np.ones((classes, classes - 1)))
    return plain / np.sqrt(later * (later + 1))


@inner
def _risks(outcome: Multinomial, link: Vector) -> tuple[Matrix, Vector]:
    """By class and row; and each row's loss."""
    classes, rows = len(outcome.contrasts), len(outcome.y)
    risks, top, total, losses = np.zeros((classes, rows)), np.zeros(rows), np.zeros(rows), np.zeros(rows)
    for c in range(classes):
        own = risks[c]
        for k in range(outcome.links):
            if outcome.contrasts[c, k] != 0:
                add_scaled(own, outcome.contrasts[c, k], link[k * rows :])
        for i in range(rows):
            top[i] = max(top[i], own[i])  # they sum to 0, so the highest is not below it
    for c in range(classes):
        own = risks[c]
        for i in range(rows):
            losses[i] += (top[i] - own[i]) * (outcome.y[i] == c)
            own[i] = decay(top[i] - own[i])
            total[i] += own[i]
    for i in range(rows):
        losses[i] += math.log(total[i])
    for c in range(classes):
        for i in range(rows):
            risks[c, i] /= total[i]
    return risks, losses


@implements(likelihood.likelihood, Multinomial)
def _likelihood(
    outcome: Multinomial, weights: Vector, link: Vector, residual: Vector, curvature: Vector
) -> _Risks:
    (risks, losses), rows = _risks(outcome, link), len(weights)
    loss, miss, highest = 0.0, losses, np.zeros(rows)
    for i in range(rows):
        loss += weights[i] * losses[i]
    for i in range(len(residual)):
        residual[i] = 0.0
    for c in range(len(risks)):
        for i in range(rows):
            miss[i] = weights[i] * ((outcome.y[i] == c) - risks[c, i])
            highest[i] = max(highest[i], risks[c, i])
        for k in range(outcome.links):
            if outcome.contrasts[c, k] != 0:
                add_scaled(residual[k * rows : (k + 1) * rows], outcome.contrasts[c, k], miss)
    for i in range(rows):  # two bounds on the largest eigenvalue of diag(p) - pp'
        curvature[i] = weights[i] * highest[i] * min(1.0, 2 * (1 - highest[i]))
    return _Risks(loss, risks)


@implements(likelihood.add_coupling, Multinomial)
def _information(
    outcome: Multinomial, weights: Vector, found: _Risks, columns: Matrix, information: Matrix
) -> None:
    """Each pair of links weights the columns by its covariance over a row's classes."""
    risks, contrast, width = found.risks, outcome.contrasts, len(columns)
    means = np.zeros((outcome.links, len(weights)))
    for a in range(outcome.links):
        for c in range(len(risks)):
            add_scaled(means[a], contrast[c, a], risks[c])
        for b in range(a + 1):
            covariance, block = np.zeros(len(weights)), np.zeros((width, width))
            for c in range(len(risks)):
                first, second = contrast[c, a], contrast[c, b]
                for i in range(len(weights)):
                    covariance[i] += weights[i] * risks[c, i] * (first - means[a, i]) * (second - means[b, i])
            add_gram(block, columns, covariance)
            for j in range(width):
                for k in range(width):
                    information[a * width + j, b * width + k] += block[max(j, k), min(j, k)]


@implements(likelihood.held_out_loss, Multinomial)
def _held_out_loss(outcome: Multinomial, weights: Vector, held_out: Vector, link: Vector) -> float:
    losses, loss = _risks(outcome, link)[1], 0.0
    for i in range(len(losses)):
        loss += held_out[i] * min(losses[i], WORST_MISS)
    return loss

"""The kernels of imputation: a small ridge regression for each column, and its guesses.

A feature is a column of numbers or one level of a category. Column c's features begin at starts[c].
"""

from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector
from honestfit.core.compiled import inner, kernel
from honestfit.core.linear_algebra import add_gram, cholesky, dot, multiply, solve

MOST_HELPERS = 20  # the features that each imputation regresses on: those most correlated with it
ROWS_A_HELPER = 5
RIDGE = 1.0  # on standardised helpers, against a sum of squares


class Regressions(NamedTuple):
    sizes: Indices  # by column: how many helpers it has
    helpers: Indices  # by column
    slopes: Matrix  # by feature and helper
    intercepts: Vector  # by feature
    centres: Vector  # by feature: what stands for its own holes when it is a helper


@kernel
def regress(
    values: Matrix, weights: Vector, starts: Indices, wanted: Indices, candidates: Indices
) -> tuple[Indices, Indices, Matrix, Vector, Vector]:
    """The fields of Regressions for the wanted columns, each on the best of its row of candidates."""
    rows = np.flatnonzero(weights)
    standard, centres, scales = _standardised(values, weights, rows)
    most = min(MOST_HELPERS, candidates.shape[1])
    sizes, helpers = np.zeros(len(starts) - 1, np.intp), np.zeros((len(starts) - 1, most), np.intp)
    slopes, intercepts = np.zeros((len(values), most)), centres.copy()
    seen, target, strengths = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(candidates.shape[1])
    known, means, pulls = np.zeros((most, len(rows))), np.zeros(most), np.zeros(most)
    for c in wanted:
        first, stop, own = starts[c], starts[c + 1], candidates[c % len(candidates)]
        count, total = 0, 0.0
        for i in range(len(rows)):
            seen[i] = 0.0 if np.isnan(values[first, rows[i]]) else weights[rows[i]]
            count += seen[i] > 0
            total += seen[i]
        for k in range(len(own)):
            strengths[k] = -1.0 if first <= own[k] < stop else 0.0
        for feature in range(first, stop):
            multiply(target, standard[feature], seen)
            for k in range(len(own)):
                if strengths[k] >= 0:
                    strengths[k] = max(strengths[k], scales[feature] * abs(dot(standard[own[k]], target)))
        size = sizes[c] = _strongest(strengths, own, helpers[c, : min(most, count // ROWS_A_HELPER)])

        for h in range(size):
            helper, centred = standard[helpers[c, h]], known[h]
            means[h] = mean = dot(helper, seen) / total
            for i in range(len(rows)):
                centred[i] = helper[i] - mean
        factor = np.zeros((size, size))
        add_gram(factor, known[:size], seen)
        for h in range(size):
            factor[h, h] += RIDGE
        cholesky(factor)
        for feature in range(first, stop):
            multiply(target, standard[feature], seen)
            for h in range(size):
                pulls[h] = scales[feature] * dot(known[h], target)
            solve(factor, pulls[:size], slopes[feature, :size])
            for h in range(size):
                intercepts[feature] -= means[h] * slopes[feature, h]
                slopes[feature, h] /= scales[helpers[c, h]] or np.inf
    return sizes, helpers, slopes, intercepts, centres


@inner
def _standardised(values: Matrix, weights: Vector, rows: Indices) -> tuple[Matrix, Vector, Vector]:
    """Some rows of the features, with 0 in the holes; their centres; and their scales, 0 for a constant."""
    standard = np.empty((len(values), len(rows)))
    centres, scales = np.zeros(len(values)), np.zeros(len(values))
    counts, everyone = weights[rows], weights.sum()
    for j in range(len(values)):
        feature, own = values[j], standard[j]
        for i in range(len(rows)):
            own[i] = feature[rows[i]]
        total = seen = squares = 0.0
        for i in range(len(rows)):
            total += 0.0 if np.isnan(own[i]) else counts[i] * own[i]
            seen += 0.0 if np.isnan(own[i]) else counts[i]
        centres[j] = centre = total / seen if seen else 0.0
        for i in range(len(rows)):
            own[i] = 0.0 if np.isnan(own[i]) else own[i] - centre
            squares += counts[i] * own[i] * own[i]
        scale = np.sqrt(squares / everyone)
        scales[j] = scale if scale > 1e-13 * abs(centre) else 0.0
        inverse = 1 / scale if scales[j] else 0.0
        for i in range(len(rows)):
            own[i] *= inverse
    return standard, centres, scales


@inner
def _strongest(strengths: Vector, candidates: Indices, chosen: Indices) -> int:
    """Choose the strongest, none below 0, and say how many. Of equals up to rounding, the first."""
    largest, allowed = 1e-300, 0
    for strength in strengths:
        largest = max(largest, strength)
        allowed += strength >= 0
    for k in range(len(strengths)):  # no two are alike after this
        rounded = np.floor(strengths[k] / largest * 1e10 + 0.5) if strengths[k] >= 0 else -1.0
        strengths[k] = rounded * len(strengths) - k
    size = min(len(chosen), allowed)
    for k in range(len(strengths)):
        place, strength = 0, strengths[k]
        for other in range(len(strengths)):
            place += strengths[other] > strength
        if place < size:
            chosen[place] = candidates[k]
    return size


@kernel
def guess(
    values: Matrix, found: Regressions, starts: Indices, wanted: Indices, is_category: Mask, bounds: Matrix
) -> Matrix:
    """The features, with the wanted columns' holes filled in."""
    sizes, helpers, slopes, intercepts, centres = found
    filled = values.copy()
    for c in wanted:
        first, stop = starts[c], starts[c + 1]
        for i in range(values.shape[1]):
            if not np.isnan(values[first, i]):
                continue
            best, highest = first, -np.inf
            for feature in range(first, stop):
                value = 0.0
                for h in range(sizes[c]):
                    distance = values[helpers[c, h], i] - centres[helpers[c, h]]
                    value += 0.0 if np.isnan(distance) else slopes[feature, h] * distance
                value += intercepts[feature]
                filled[feature, i] = 0.0
                if value > highest + 1e-10:
                    best, highest = feature, value
            filled[best, i] = 1.0 if is_category[c] else min(max(highest, bounds[c, 0]), bounds[c, 1])
    return filled

"""The kernels of multiple imputation: chained equations, with predictive mean matching.

A feature is a column of numbers or one level of a category. Incomplete column c's features begin at
starts[c]. The complete features follow, and the last is the intercept's.
"""

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector
from honestfit.core.compiled import inner, kernel
from honestfit.core.linear_algebra import add_combination, add_gram, cholesky, dot, multiply, solve
from honestfit.models.guessing import RIDGE

CYCLES = 10
NEAREST = 5  # the rows among which a donor is drawn


@kernel
def chain(values: Matrix, weights: Vector, starts: Indices, rng: np.random.Generator) -> Indices:
    """One imputation: by incomplete column and row, the row whose value it takes."""
    table, rows = values.copy(), len(weights)
    donors = np.empty((len(starts) - 1, rows), np.intp)
    for cycle in range(CYCLES + 1):
        for c in range(len(donors)):
            first, stop = starts[c], starts[c + 1]
            pool, waiting = np.empty(rows), np.empty(rows, np.bool_)
            for i in range(rows):
                waiting[i] = np.isnan(values[first, i])
                pool[i], donors[c, i] = 0.0 if waiting[i] else weights[i], i
            # A category is drawn level by level: this one or a later one, among the rows that are left.
            for feature in range(first, max(first + 1, stop - 1)):
                if not dot(pool, pool):
                    break
                fitted, drawn = np.zeros(rows), np.zeros(rows)  # all alike, so the chain starts at random
                if cycle:
                    _predict(table, pool, first, stop, feature, fitted, drawn, rng)
                _match(fitted, drawn, pool, waiting, donors[c], rng)
                for i in range(rows):
                    if values[feature, donors[c, i]] == 1:
                        pool[i], waiting[i] = 0.0, False
            for feature in range(first, stop):
                for i in range(rows):
                    value = values[feature, donors[c, i]]
                    table[feature, i] = 0.0 if np.isnan(value) else value  # these rows may have no donor
    return donors


@inner
def _predict(
    table: Matrix,
    pool: Vector,
    first: int,
    stop: int,
    target: int,
    fitted: Vector,
    drawn: Vector,
    rng: np.random.Generator,
) -> None:
    """Regress a feature on the other columns. Predict by the estimate, and by a draw from its posterior."""
    width = len(table)
    factor, pulls, weighted = np.zeros((width, width)), np.zeros(width), np.zeros(len(pool))
    add_gram(factor, table, pool)
    multiply(weighted, table[target], pool)
    degrees = max(factor[-1, -1] - (width - (stop - first)), 1.0)
    noise = np.zeros(width)
    for j in range(width):
        if first <= j < stop:  # the column's own features get no coefficient
            for k in range(width):
                factor[j, k] = factor[k, j] = 0.0
        else:
            pulls[j], noise[j] = dot(table[j], weighted), rng.standard_normal()
        factor[j, j] += RIDGE * (j < width - 1)
    cholesky(factor)
    slopes = np.zeros(width)
    solve(factor, pulls, slopes)
    add_combination(fitted, slopes, table)

    squares = max(dot(table[target], weighted) - dot(slopes, pulls), 0.0)
    spread = np.sqrt(squares / rng.chisquare(degrees))
    for j in range(width):  # so that the slopes' covariance is spread ** 2 times the gram matrix's inverse
        pulls[j] += spread * dot(factor[j, : j + 1], noise)
    solve(factor, pulls, slopes)
    add_combination(drawn, slopes, table)


@inner
def _match(
    fitted: Vector, drawn: Vector, pool: Vector, waiting: Mask, donors: Indices, rng: np.random.Generator
) -> None:
    """Give each waiting row a donor from the pool, whose fitted value is near its own drawn one."""
    order = np.flatnonzero(pool)
    order = order[np.argsort(fitted[order])]
    ranked, running, shaken = fitted[order], np.zeros(len(order) + 1), np.zeros(len(order) + 1)
    for k in range(len(order)):
        running[k + 1] = running[k] + pool[order[k]]
        shaken[k + 1] = shaken[k] + pool[order[k]] * rng.standard_exponential()
    for i in range(len(pool)):
        if not waiting[i]:
            continue
        low = high = _count_below(ranked, drawn[i])
        for _ in range(min(NEAREST, len(order))):
            if high == len(order) or (low > 0 and drawn[i] - ranked[low - 1] < ranked[high] - drawn[i]):
                low -= 1
            else:
                high += 1
        near = ranked[_pick(running, low, high, rng)]
        # Any donor that ties is as near. No drawn slope reaches among those, so a Bayesian bootstrap does.
        low, high = _count_below(ranked, near), _count_below(ranked, np.nextafter(near, np.inf))
        donors[i] = order[_pick(shaken, low, high, rng)]


@inner
def _pick(running: Vector, low: int, high: int, rng: np.random.Generator) -> int:
    """A place from low to before high, by the weights whose running total is given."""
    point = running[low] + rng.random() * (running[high] - running[low])
    return low + _count_below(running[low + 1 : high], point)


@inner
def _count_below(rising: Vector, value: float) -> int:
    """np.searchsorted takes seconds longer to compile."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low

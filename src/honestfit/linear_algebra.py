"""Small dense kernels. A matrix holds one column of the design to a row, so every loop is contiguous.

Unlike a library's matrix product, they treat all rows alike: equal rows get exactly equal results.
"""

import numpy as np

from honestfit.arrays import Matrix, Vector
from honestfit.compiled import inner, kernel

TILE = 512  # rows worked on at a time, to stay in the first-level cache
DEPENDENT = 1e-10  # a column that keeps less of its length than this depends on earlier ones
SMALLEST_PIVOT = 1e-13


@inner
def dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def add_scaled(target: Vector, factor: float, source: Vector) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@inner
def multiply(target: Vector, a: Vector, b: Vector) -> None:
    for i in range(len(target)):
        target[i] = a[i] * b[i]


@inner
def add_combination(target: Vector, coefficients: Vector, columns: Matrix) -> None:
    for start in range(0, len(target), 4 * TILE):
        stop = start + 4 * TILE
        for j in range(len(columns)):
            if coefficients[j] != 0:
                add_scaled(target[start:stop], coefficients[j], columns[j, start:stop])


@kernel
def combine(coefficients: Matrix, columns: Matrix) -> Matrix:
    """coefficients @ columns."""
    result = np.zeros((len(coefficients), columns.shape[1]))
    for b in range(len(coefficients)):
        add_combination(result[b], coefficients[b], columns)
    return result


@inner
def add_gram(gram: Matrix, columns: Matrix, weights: Vector) -> None:
    """Add columns @ diag(weights) @ columns.T, of which only the lower triangle is to be read."""
    last = len(columns) - 1
    buffer = np.zeros(TILE)
    for start in range(0, len(weights), TILE):
        stop = min(start + TILE, len(weights))
        weighted = buffer[: stop - start]
        for j in range(len(columns)):
            multiply(weighted, columns[j, start:stop], weights[start:stop])
            for k in range(0, j + 1, 2):
                first, second = columns[k, start:stop], columns[min(k + 1, last), start:stop]
                with_first = with_second = 0.0
                for i in range(len(weighted)):
                    with_first += weighted[i] * first[i]
                    with_second += weighted[i] * second[i]
                gram[j, k] += with_first
                if k < j:
                    gram[j, k + 1] += with_second


@inner
def cholesky(matrix: Matrix) -> float:
    """Factor in place, in the lower triangle, and return the smallest pivot."""
    smallest = np.inf
    for j in range(len(matrix)):
        row = matrix[j]
        for k in range(j):
            row[k] = (row[k] - dot(row[:k], matrix[k])) / matrix[k, k]
        pivot = row[j] - dot(row[:j], row)
        smallest = min(smallest, pivot)
        row[j] = np.sqrt(max(pivot, SMALLEST_PIVOT))
    return smallest


@inner
def solve(factor: Matrix, right: Vector, solution: Vector) -> None:
    """Solve the system that `cholesky` factored."""
    for j in range(len(right)):
        solution[j] = (right[j] - dot(solution[:j], factor[j])) / factor[j, j]
    for j in range(len(right) - 1, -1, -1):
        solution[j] /= factor[j, j]
        add_scaled(solution[:j], -solution[j], factor[j])


@kernel
def orthonormalise(columns: Matrix, weights: Vector) -> tuple[Matrix, Matrix]:
    """A basis that is orthonormal under the weights, and the recipe with basis = recipe @ columns.

    A column that depends on earlier ones is passed over, as in R's glm, so no recipe uses it.
    """
    most = 0
    for weight in weights:
        most += weight > 0
    most = min(most, len(columns))
    basis, recipe = np.zeros((most, len(weights))), np.zeros((most, len(columns)))
    weighted = np.zeros(len(weights))
    rank = 0
    for j in range(len(columns)):
        if rank == most:
            break
        new, steps = basis[rank], recipe[rank, : j + 1]
        add_scaled(new, 1.0, columns[j])
        steps[j] = 1.0
        multiply(weighted, new, weights)
        before = dot(weighted, new)
        for _ in range(2):  # the second round removes what rounding left of the first
            for k in range(rank):
                overlap = dot(weighted, basis[k])
                add_scaled(new, -overlap, basis[k])
                add_scaled(steps, -overlap, recipe[k])
            multiply(weighted, new, weights)
        after = dot(weighted, new)
        independent = after > DEPENDENT**2 * before
        scale = 1 / np.sqrt(after) if independent else 0.0
        for i in range(len(new)):
            new[i] *= scale
        for i in range(len(steps)):
            steps[i] *= scale
        rank += independent
    return basis[:rank], recipe[:rank]

"""Small dense kernels. A matrix holds one column of the design to a row, so every loop is contiguous.

Unlike a library's matrix product, they treat all rows alike: equal rows get exactly equal results.
"""

import numpy as np

from honestfit.core.arrays import Matrix, Vector
from honestfit.core.compiled import inner, kernel

TILE = 512  # rows worked on at a time, to stay in the first-level cache
DEPENDENT = 1e-10  # a column that keeps less of its spread than this depends on earlier ones
ROUNDING = 1e-14  # so does one whose remainder is within the rounding of the numbers that it comes from
LITTLE_LOST = 0.1  # a column that keeps this much of its length is orthogonal after one round
SMALLEST_PIVOT = 1e-13


@inner
def dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def sum_of(values: Vector) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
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


def combine(coefficients: Matrix, columns: Matrix) -> Matrix:
    """coefficients @ columns. It is no kernel, so that a saved model predicts without loading numba."""
    return np.einsum("kj,jn->kn", coefficients, np.ascontiguousarray(columns))


@inner
def add_gram(gram: Matrix, columns: Matrix, weights: Vector) -> None:
    """Add columns @ diag(weights) @ columns.T, of which only the lower triangle is to be read."""
    weighted, in_threes = np.zeros((3, min(TILE, len(weights)))), len(columns) // 3 * 3
    for start in range(0, len(weights), TILE):
        tile = slice(start, min(start + TILE, len(weights)))
        size = tile.stop - start
        for j in range(len(columns)):
            multiply(weighted[j % 3, :size], columns[j, tile], weights[tile])
            if j >= in_threes:
                for k in range(j + 1):
                    gram[j, k] += dot(weighted[j % 3, :size], columns[k, tile])
            elif j % 3 == 2:
                for k in range(0, j, 3):
                    x, y, z = columns[k, tile], columns[k + 1, tile], columns[k + 2, tile]
                    _add_nine_dots(gram, j - 2, k, weighted, x, y, z)


@inner
def _add_nine_dots(
    gram: Matrix, row: int, column: int, left: Matrix, x: Vector, y: Vector, z: Vector
) -> None:
    """Loading a number costs more than multiplying it, so each serves three products."""
    a, b, c = left[0], left[1], left[2]
    ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
    for i in range(len(x)):
        ax, ay, az = ax + a[i] * x[i], ay + a[i] * y[i], az + a[i] * z[i]
        bx, by, bz = bx + b[i] * x[i], by + b[i] * y[i], bz + b[i] * z[i]
        cx, cy, cz = cx + c[i] * x[i], cy + c[i] * y[i], cz + c[i] * z[i]
    totals = (ax, ay, az, bx, by, bz, cx, cy, cz)
    for n in range(9):
        gram[row + n // 3, column + n % 3] += totals[n]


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

    A column that depends on earlier ones is passed over, as in R's glm, so no recipe uses it. The first
    column is taken to be the intercept's, so that the others' origins do not count as spread.
    """
    most = 0
    for weight in weights:
        most += weight > 0
    most = min(most, len(columns))
    basis, recipe = np.zeros((most, len(weights))), np.zeros((most, len(columns)))
    weighted, lengths = np.zeros(len(weights)), np.zeros(len(columns))
    rank = 0
    for j in range(len(columns)):
        if rank == most:
            break
        new, steps = basis[rank], recipe[rank, : j + 1]
        add_scaled(new, 1.0, columns[j])
        steps[j] = 1.0
        multiply(weighted, new, weights)
        lengths[j], explained = np.sqrt(dot(weighted, new)), 0.0
        for _ in range(2):  # the second round removes what rounding left of the first
            for k in range(rank):
                overlap = dot(weighted, basis[k])
                explained += overlap * overlap * (k > 0)
                add_scaled(new, -overlap, basis[k])
                add_scaled(steps, -overlap, recipe[k])
            multiply(weighted, new, weights)
            after = dot(weighted, new)
            if after > (LITTLE_LOST * lengths[j]) ** 2:
                break
        noise = 0.0
        for k in range(j + 1):
            noise += ROUNDING * abs(steps[k]) * lengths[k]
        independent = after > max(DEPENDENT**2 * explained, noise * noise)
        scale = 1 / np.sqrt(after) if independent else 0.0
        for i in range(len(new)):
            new[i] *= scale
        for i in range(len(steps)):
            steps[i] *= scale
        rank += independent
    return basis[:rank], recipe[:rank]

"""Curved effects of one number: restricted cubic splines and polynomials, fixed once on all rows."""

from dataclasses import dataclass

import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.formula.syntax import Call, Constant, Expression

SIZE_KEYWORD = {"rcs": "parms", "ns": "df", "poly": "degree"}
DEFAULT_SIZE = {"rcs": Constant(5.0), "poly": Constant(1.0)}


@dataclass(frozen=True)
class Spline:
    """Linear beyond the outer knots, with the columns and scale that rms uses."""

    knots: tuple[float, ...]

    def __call__(self, x: Vector) -> Matrix:
        knots = np.array(self.knots)
        beyond = np.maximum(x - knots[:, None], 0)
        cubes = beyond * beyond * beyond / (knots[-1] - knots[0]) ** 2
        share = ((knots[-1] - knots[:-2]) / (knots[-1] - knots[-2]))[:, None]
        return np.vstack([x, cubes[:-2] - share * cubes[-2] + (share - 1) * cubes[-1]])

    def names(self, x: str) -> list[str]:
        return [x + "'" * j for j in range(len(self.knots) - 1)]

    def definitions(self, x: str) -> list[str]:
        *early, before_last, last = self.knots

        def cube(knot: float) -> str:
            return f"max({x} - {knot:.8g}, 0)^3".replace("- -", "+ ")

        shares = [(last - knot) / (last - before_last) for knot in early]
        return [
            f"{name} = ({cube(knot)} - {share:.8g} * {cube(before_last)} + {share - 1:.8g} * {cube(last)})"
            f" / {(last - early[0]) ** 2:.8g}"
            for name, knot, share in zip(self.names(x)[1:], early, shares, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Polynomial:
    centre: float
    weights: Matrix  # of the powers of x - centre, one polynomial to a row

    def __call__(self, x: Vector) -> Matrix:
        return np.asarray(np.polynomial.polynomial.polyval(x - self.centre, self.weights.T), np.float64)

    def names(self, x: str) -> list[str]:
        return [f"poly({x}){j + 1}" for j in range(len(self.weights))]

    def definitions(self, x: str) -> list[str]:
        def written(weights: Vector) -> str:
            parts = (f"{w:.8g} * ({x} - {self.centre:.8g})^{k}" for k, w in enumerate(weights) if w)
            return " + ".join(parts).replace("+ -", "- ").replace("- -", "+ ")

        return [f"{name} = {written(row)}" for name, row in zip(self.names(x), self.weights, strict=True)]


def learn_curve(call: Call, x: Vector) -> Spline | Polynomial:
    """From rcs(x, 4), rcs(x, c(20, 40, 60)), ns(x, 3) or poly(x, 2), and the observed values of x."""
    keywords = dict(call.keywords)
    raw = call.function == "poly" and keywords.pop("raw", None) == Constant(1.0)
    size = keywords.pop(SIZE_KEYWORD[call.function], DEFAULT_SIZE.get(call.function))
    size = call.arguments[1] if len(call.arguments) == 2 else size
    if keywords or size is None or len(call.arguments) > 2:
        raise InputError(
            f"Cannot use {call}. Write rcs(x, 4), rcs(x, c(20, 40, 60)), ns(x, 3) or poly(x, 2)."
        )
    if call.function == "rcs" and isinstance(size, Call) and size.function == "c":
        _whole(call, Constant(float(len(size.arguments))), least=3)
        knots = np.array([_number(call, knot) for knot in size.arguments])
    elif call.function == "rcs":
        knots = _rms_knots(x, _whole(call, size, least=3))
    elif call.function == "ns":
        knots = np.quantile(x, np.linspace(0, 1, _whole(call, size, least=1) + 1))
    else:
        return _polynomial(call, x, _whole(call, size, least=1), raw)
    if len(set(knots)) < (3 if call.function == "rcs" else 2):
        raise InputError(f"{call} finds too few different values for its knots. List them, or use factor().")
    return Spline(tuple(np.unique(knots).tolist()))


def _rms_knots(x: Vector, count: int) -> Vector:
    distinct, times = np.unique(x, return_counts=True)
    if len(distinct) <= count + 2:
        return distinct[1:-1]
    # Where only an end value is common, such as a dose of 0, its neighbour takes one of the knots.
    common = times >= 0.05 * len(x)
    low, high = (common[0], common[-1]) if not common[1:-1].any() else (False, False)
    rest = np.sort(x[(x > (distinct[1] if low else -np.inf)) & (x < (distinct[-2] if high else np.inf))])
    free, edge = count - low - high, 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    knots = np.quantile(rest, np.linspace(edge if free > 2 else 0.5, 1 - edge, free))
    if free > 1 and 5 <= len(rest) < 100:
        knots[0], knots[-1] = knots[0] if low else rest[4], knots[-1] if high else rest[-5]
    return np.concatenate([distinct[1 : 1 + low], knots, distinct[-2:-1][: int(high)]])


def _polynomial(call: Call, x: Vector, degree: int, raw: bool) -> Polynomial:
    if len(np.unique(x)) <= degree:
        raise InputError(f"{call} needs more than {degree} different values. Lower the degree.")
    if raw:
        return Polynomial(0.0, np.eye(degree + 1)[1:])
    triangle = np.linalg.qr(np.vander((x - x.mean()) / x.std(), degree + 1, increasing=True)).R
    scales = x.std() ** np.arange(degree + 1)
    weights = np.linalg.inv(triangle * np.sign(triangle.diagonal())[:, None]).T / scales
    return Polynomial(float(x.mean()), weights[1:])


def _number(call: Call, expression: Expression) -> float:
    match expression:
        case Constant(float(value)) if np.isfinite(value):
            return value
        case Call("-", (inside,)):
            return -_number(call, inside)
    raise InputError(f"{call} needs a number where it has {expression}.")


def _whole(call: Call, expression: Expression, least: int) -> int:
    size = _number(call, expression)
    if size not in range(least, limits.SPLINE_SIZE + 1):
        raise InputError(
            f"{call} needs a whole number from {least} to {limits.SPLINE_SIZE}, not {expression}."
        )
    return int(size)

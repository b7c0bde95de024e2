"""Curved effects of one number: restricted cubic splines and polynomials, fixed once on all rows."""

import math
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.formula.syntax import Call, Constant, Expression, is_call, number_of

SIZE_KEYWORD = {"rcs": "parms", "ns": "df", "poly": "degree"}
DEFAULT_SIZE = {"rcs": Constant(5.0), "poly": Constant(1.0)}

Weights = tuple[tuple[float, ...], ...]  # one column of the design to a row


class _Curve(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    """A model file holds these as they are, so their fields are part of its format."""


class Spline(_Curve, frozen=True, tag="rcs"):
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

    def expressions(self, x: Expression) -> list[Expression]:
        *early, before_last, last = self.knots
        columns = [x]
        for knot in early:
            share = (last - knot) / (last - before_last)
            cubes = [_hinge(x, start, 3) for start in (knot, before_last, last)]
            total = _weighted([1, -share, share - 1], cubes)
            columns.append(Call("/", (total, Constant((last - early[0]) ** 2))))
        return columns


class NaturalSpline(_Curve, frozen=True, tag="ns"):
    """The cubic pieces of R's ns(), without its end knots, which are single patients' values.

    The pieces run on to the round numbers `low` and `high`, and straight lines from there.
    """

    low: float
    knots: tuple[float, ...]  # the inner ones, which tied values may repeat
    high: float
    weights: Weights  # of 1, of each hinge, and of the distances below `low` and above `high`
    starts_with_x: bool  # whether x itself is a column, before those of the weights

    @property
    def hinges(self) -> list[tuple[float, int]]:
        return _hinges([self.low] * 3 + list(self.knots))

    def __call__(self, x: Vector) -> Matrix:
        inside = (np.maximum(np.minimum(x, self.high) - knot, 0) ** power for knot, power in self.hinges)
        parts = [np.ones(len(x)), *inside, np.minimum(x - self.low, 0), np.maximum(x - self.high, 0)]
        columns = [sum(w * part for w, part in zip(row, parts, strict=True) if w) for row in self.weights]
        return np.array([x, *columns] if self.starts_with_x else columns)

    def names(self, x: str) -> list[str]:
        stem = x if self.starts_with_x else f"ns({x})"
        return [stem + "'" * j for j in range(len(self.knots) + 1)]

    def expressions(self, x: Expression) -> list[Expression]:
        inside = (_hinge(Call("pmin", (x, Constant(self.high))), *hinge) for hinge in self.hinges)
        below = Call("pmin", (minus(x, self.low), Constant(0.0)))
        parts = [Constant(1.0), *inside, below, _hinge(x, self.high, 1)]
        columns = [_weighted(row, parts) for row in self.weights]
        return [x, *columns] if self.starts_with_x else columns


class Polynomial(_Curve, frozen=True, tag="poly"):
    centre: float
    weights: Weights  # of the powers of x - centre

    def __call__(self, x: Vector) -> Matrix:
        return np.asarray(np.polynomial.polynomial.polyval(x - self.centre, np.array(self.weights).T))

    def names(self, x: str) -> list[str]:
        return [f"poly({x}){j + 1}" for j in range(len(self.weights))]

    def expressions(self, x: Expression) -> list[Expression]:
        powers = [_power(minus(x, self.centre), k + 1) for k in range(len(self.weights))]
        return [_weighted(row, [Constant(1.0), *powers]) for row in self.weights]


Curve = Spline | NaturalSpline | Polynomial


def minus(x: Expression, number: float) -> Expression:
    return _weighted([1, -number], [x, Constant(1.0)]) if number else x


def _power(x: Expression, power: int) -> Expression:
    return x if power == 1 else Call("^", (x, Constant(float(power))))


def _hinge(x: Expression, knot: float, power: int) -> Expression:
    return _power(Call("pmax", (minus(x, knot), Constant(0.0))), power)


def _weighted(weights: Iterable[float], parts: Iterable[Expression]) -> Expression:
    addends: list[Expression] = []
    for weight, part in zip(weights, parts, strict=True):
        if weight < 0 and addends:
            addends.append(Call("-", (_times(-weight, part),)))
        elif weight:
            addends.append(_times(weight, part))
    return Call("+", tuple(addends)) if len(addends) > 1 else addends[0]


def _times(number: float, part: Expression) -> Expression:
    if part == Constant(1.0):
        return Constant(float(number))
    return part if number == 1 else Call("*", (Constant(float(number)), part))


def _hinges(knots: Sequence[float]) -> list[tuple[float, int]]:
    """Each knot with its power: a cube, then a square and a line where the knot is repeated."""
    return [(knot, 3 - knots[:i].count(knot)) for i, knot in enumerate(knots)]


def learn_curve(call: Call, x: Vector, pinned: bool) -> Curve:
    """From rcs(x, 4), rcs(x, c(20, 40, 60)), ns(x, 3) or poly(x, 2), and the observed values of x.

    `pinned` says that no other term takes up a shift of the curve, so that it matters where it is 0.
    """
    finite = x[np.abs(x) <= limits.MAGNITUDE]
    if not len(finite):
        raise InputError(f"{call} has no values to work on.")
    keywords = dict(call.keywords)
    raw = call.function == "poly" and keywords.pop("raw", None) == Constant(1.0)
    size = keywords.pop(SIZE_KEYWORD[call.function], DEFAULT_SIZE.get(call.function))
    size = call.arguments[1] if len(call.arguments) == 2 else size
    if keywords or size is None or len(call.arguments) > 2:
        raise InputError(
            f"Cannot use {call}. Write rcs(x, 4), rcs(x, c(20, 40, 60)), ns(x, 3) or poly(x, 2)."
        )
    if call.function == "rcs" and is_call(size, "c"):
        _whole(call, Constant(float(len(size.arguments))), least=3)
        knots = np.array([_number(call, knot) for knot in size.arguments])
    elif call.function == "rcs":
        # An infinite value, which only a dropped row can hold, still counts towards the quantiles.
        knots = _rms_knots(x.clip(finite.min(), finite.max()), _whole(call, size, least=3))
    elif call.function == "ns":
        return _natural_spline(call, finite, _whole(call, size, least=1), pinned)
    else:
        return _polynomial(call, finite, _whole(call, size, least=1), raw)
    if len(set(knots)) < 3:
        raise _too_few_values(call)
    return Spline(tuple(np.unique(knots).tolist()))


def _too_few_values(call: Call) -> InputError:
    return InputError(
        f"{call} finds too few different values for its knots. "
        "List them, as in rcs(x, c(20, 40, 60)), or use factor()."
    )


def _natural_spline(call: Call, x: Vector, size: int, pinned: bool) -> NaturalSpline:
    first, last = float(x.min()), float(x.max())
    quantiles = np.quantile(x, np.linspace(0, 1, size + 1)[1:-1])
    if first == last or (size > 1 and (quantiles[-1] == first or quantiles[0] == last)):
        raise _too_few_values(call)
    # As in R, a knot that falls on an end moves an eighth of the way to the next one.
    if first in quantiles:
        quantiles[quantiles == first] += (quantiles[quantiles > first][0] - first) / 8
    if last in quantiles:
        quantiles[quantiles == last] -= (last - quantiles[quantiles < last][-1]) / 8
    knots = quantiles.tolist()
    if any(knots.count(knot) > 3 or not first < knot < last for knot in knots):
        raise _too_few_values(call)
    low = -_round_above(-first, min([*knots, last]) - first)
    high = _round_above(last, last - max([*knots, first]))

    hinges = _hinges([low] * 3 + knots)
    starts, powers = np.array(hinges).T
    slopes = powers * (high - starts) ** (powers - 1)
    bends = powers * (powers - 1) * (last - starts) ** (powers - 2)
    gap, span, unit = first - low, last - first, np.eye(len(hinges))

    def row(constant: float, weights: Vector, power: float) -> tuple[float, ...]:
        return tuple((np.r_[constant, weights, weights[2], weights @ slopes] / span**power).tolist())

    rows = [row(-gap, unit[2], 1)] if pinned else []
    if knots:
        # The last knot's cube is spent on making each other column straight at the largest value.
        spent = hinges.index((knots[-1], 3))
        from_first = unit[0] - 3 * gap * unit[1] + 3 * gap**2 * unit[2]
        others = [(0.0, unit[j], powers[j]) for j in range(3, len(hinges)) if j != spent]
        for constant, weights, power in [(-(gap**3), from_first, 3), *others]:
            rows.append(row(constant, weights - weights @ bends / bends[spent] * unit[spent], power - 1))
    return NaturalSpline(low, tuple(knots), high, tuple(rows), not pinned)


def _round_above(value: float, width: float) -> float:
    """A round number above the value, by at most a third of the width."""
    digits = -math.floor(math.log10(width / 3))
    nearest = round(value, digits)
    return nearest if nearest > value else round(nearest + 10.0**-digits, digits)


def _rms_knots(x: Vector, count: int) -> Vector:
    distinct, times = np.unique(x, return_counts=True)
    if len(distinct) <= count + 2:
        return distinct[1:-1]
    # Where only an end value is common, such as a dose of 0, its neighbour takes one of the knots.
    common = times >= 0.05 * len(x)
    low, high = (common[0], common[-1]) if not common[1:-1].any() else (False, False)
    before = [distinct[1]] if low else []
    after = [distinct[-2]] if high else []
    rest = np.sort(x[(x > max(before, default=-np.inf)) & (x < min(after, default=np.inf))])
    free, edge = count - len(before) - len(after), _outer_quantile(count)
    knots = np.quantile(rest, np.linspace(edge if free > 2 else 0.5, 1 - edge, free))
    if len(set(knots)) < min(free, 3):  # ties: rms tries twice as many quantiles
        knots = np.quantile(rest, np.linspace(edge, 1 - edge, 2 * free))
        if len(set(knots)) < 3:
            return knots
    if free > 1 and 5 <= len(rest) < 100:  # with few rows, the outer knots are the fifth values from the ends
        if not low:
            knots[0] = rest[4]
        if not high:
            knots[free - 1] = rest[-5]
    return np.concatenate([before, knots, after])


def _outer_quantile(knots: int) -> float:
    if knots == 3:
        return 0.1
    return 0.05 if knots <= 6 else 0.025


def _polynomial(call: Call, x: Vector, degree: int, raw: bool) -> Polynomial:
    if len(np.unique(x)) <= degree:
        raise InputError(f"{call} needs more than {degree} different values. Lower the degree.")
    if raw:
        return Polynomial(0.0, tuple(map(tuple, np.eye(degree + 1)[1:].tolist())))
    triangle = np.linalg.qr(np.vander((x - x.mean()) / x.std(), degree + 1, increasing=True)).R
    scales = x.std() ** np.arange(degree + 1)
    weights = np.linalg.inv(triangle * np.sign(triangle.diagonal())[:, None]).T / scales
    return Polynomial(float(x.mean()), tuple(map(tuple, weights[1:].tolist())))


def _number(call: Call, expression: Expression) -> float:
    value = number_of(expression)
    if value is None or not abs(value) <= limits.MAGNITUDE:
        raise InputError(f"{call} needs a number where it has {expression}.")
    return value


def _whole(call: Call, expression: Expression, least: int) -> int:
    size = _number(call, expression)
    if size not in range(least, limits.SPLINE_SIZE + 1):
        raise InputError(
            f"{call} needs a whole number from {least} to {limits.SPLINE_SIZE}, not {expression}."
        )
    return int(size)

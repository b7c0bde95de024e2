"""A DesignSpec as a model file holds it. Expressions are text, which is parsed and never run as code."""

import itertools
import math

import msgspec
import numpy as np

from honestfit.core import limits
from honestfit.core.errors import InputError
from honestfit.formula.curves import Curve, NaturalSpline, Polynomial, Spline
from honestfit.formula.design import DesignSpec
from honestfit.formula.evaluate import is_condition
from honestfit.formula.factors import Category, Condition, Factor, Quantity, is_curve, label_of
from honestfit.formula.layout import Layout
from honestfit.formula.syntax import Expression, Name, is_call, names_in, parse_expression, source
from honestfit.tables.column import Column


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class StoredFactor(Stored, frozen=True):
    """A plain number or a condition needs none of these."""

    value: str | None = None  # what is computed, where that is not the factor's own text
    curve: Curve | None = None
    name: str | None = None  # a category's label
    levels: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()  # where they differ from the levels
    order: tuple[int, ...] = ()  # positions in `levels`, the reference first


class StoredTerm(Stored, frozen=True):
    factors: tuple[str, ...]
    columns: dict[str, tuple[int, ...]]  # in order: each one's label, and its piece of each factor


class StoredSpec(Stored, frozen=True):
    terms: tuple[StoredTerm, ...]
    factors: dict[str, StoredFactor]  # empty if the columns go to an outside model as they are
    strata: StoredFactor | None = None
    offset: str | None = None


def to_stored(spec: DesignSpec) -> StoredSpec:
    names = iter(spec.names[1:])
    terms = tuple(
        StoredTerm(tuple(map(source, term)), {next(names): pieces for pieces in own})
        for term, own in zip(spec.terms, spec.layout.pieces, strict=True)
    )
    return StoredSpec(
        terms,
        {source(part): _stored_factor(factor, part) for part, factor in spec.factors.items()},
        _stored_factor(spec.strata, None) if spec.strata else None,
        source(spec.offset) if spec.offset else None,
    )


def from_stored(stored: StoredSpec) -> DesignSpec:
    """The spec has exactly the stored columns, as a narrowed one has."""
    parts = {text: parsed(text) for term in stored.terms for text in term.factors}
    if stored.factors:
        require(parts.keys() == stored.factors.keys(), "its terms and its factors do not match")
    factors = {parts[text]: _factor(factor, parts[text]) for text, factor in stored.factors.items()}
    terms = [tuple(parts[text] for text in term.factors) for term in stored.terms]
    require(all(terms) and len(set(map(frozenset, terms))) == len(terms), "a term is empty or repeated")
    for term, own in zip(terms, stored.terms, strict=True):
        require(bool(factors) or (len(term) == 1 and isinstance(term[0], Name)), "its factors are missing")
        counts = [len(factors[part].names) if factors else 1 for part in term]
        require(len(set(own.columns.values())) == len(own.columns), f"{own.factors} repeats a column")
        for name, pieces in own.columns.items():
            exist = len(pieces) == len(term) and all(0 <= i < n for i, n in zip(pieces, counts, strict=True))
            require(exist, f"the column {name!r} uses a level or piece that does not exist")
    names = ["Intercept", *(name for term in stored.terms for name in term.columns)]
    require(len(set(names)) == len(names), "two columns have one name")
    return DesignSpec(
        terms,
        factors,
        _category(stored.strata, parsed(stored.strata.value or "")) if stored.strata else None,
        parsed(stored.offset) if stored.offset is not None else None,
        Layout([list(term.columns.values()) for term in stored.terms], names),
    )


def _stored_factor(factor: Factor, part: Expression | None) -> StoredFactor:
    value = None if factor.expression == part else source(factor.expression)
    if not isinstance(factor, Category):
        return StoredFactor(value, factor.curve if isinstance(factor, Quantity) else None)
    known = factor.known
    codes = () if known.codes == known.levels else known.codes
    return StoredFactor(value, None, known.name, known.levels, codes, tuple(factor.order.tolist()))


def _factor(stored: StoredFactor, part: Expression) -> Factor:
    expression = part if stored.value is None else parsed(stored.value)
    require(set(names_in(expression)) == set(names_in(part)), f"{part} is computed from other columns")
    require(is_curve(part) == (stored.curve is not None), f"{part} and its curve do not match")
    if stored.levels or stored.order or stored.codes or stored.name is not None:
        return _category(stored, expression)
    if stored.curve:
        is_of_kind = is_call(part, str(stored.curve.__struct_config__.tag))
        require(is_of_kind and _is_sound(stored.curve), f"the knots or weights of {part} are impossible")
    if is_condition(part):
        return Condition(expression, label_of(part))
    return Quantity(expression, label_of(part), stored.curve)


def _category(stored: StoredFactor, expression: Expression) -> Category:
    levels, codes = stored.levels, stored.codes or stored.levels
    agree = 0 < len(set(levels)) == len(levels) == len(codes)
    has_order = sorted(stored.order) == list(range(len(levels)))
    require(agree and has_order and bool(stored.name), f"the levels of {expression} disagree")
    return Category(expression, Column(str(stored.name), np.empty(0), levels, codes), np.array(stored.order))


def _is_sound(curve: Curve) -> bool:
    match curve:
        case Spline(knots):
            return len(knots) >= 3 and _rise(knots)
        case NaturalSpline(low, knots, high, weights, starts_with_x):
            return (
                list(knots) == sorted(knots)
                and _rise((low, *dict.fromkeys(knots), high))
                and len(knots) < limits.SPLINE_SIZE
                and all(power > 0 for _, power in curve.hinges)
                and _has_shape(weights, len(knots) if starts_with_x else len(knots) + 1, len(knots) + 6)
            )
        case Polynomial(centre, weights):
            degree = len(weights)
            return degree > 0 and math.isfinite(centre) and _has_shape(weights, degree, degree + 1)


def _rise(numbers: tuple[float, ...]) -> bool:
    farthest = 10 * limits.MAGNITUDE
    return all(a < b for a, b in itertools.pairwise((-farthest, *numbers, farthest)))


def _has_shape(weights: tuple[tuple[float, ...], ...], rows: int, width: int) -> bool:
    return len(weights) == rows and all(len(w) == width and any(w) and np.isfinite(w).all() for w in weights)


def parsed(text: str) -> Expression:
    try:
        expression = parse_expression(text)
    except InputError:
        raise InputError(f"The saved model is damaged: {text[:200]!r} cannot be read.") from None
    require(bool(names_in(expression)), f"{text[:200]!r} uses no column")
    return expression


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InputError(f"The saved model is damaged: {otherwise}.")

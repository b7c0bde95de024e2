"""Design columns and linear predictors as text, which parse_equation reads back to the same numbers."""

import re

import numpy as np

from honestfit.core.arrays import Mask, Vector
from honestfit.formula.design import DesignSpec
from honestfit.formula.evaluate import CATEGORY_MAKERS, is_condition
from honestfit.formula.factors import Category, Condition, Quantity
from honestfit.formula.layout import distinct
from honestfit.formula.syntax import BINDING, Call, Constant, Expression, Name, bare, source

Piece = tuple[Expression, int]  # a factor, and the number of one of its pieces

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def written_columns(spec: DesignSpec) -> list[str]:
    """Each design column, bracketed so that it can follow `2 * `. The intercept's is "1"."""
    defined = _defined(spec)
    return [_column(spec, identity, defined) for identity in spec.identities]


def definitions(spec: DesignSpec, used: Mask) -> list[str]:
    """The lines `name = expression` that the used columns need."""
    needed = {piece for column in np.flatnonzero(used) for piece in spec.identities[column]}
    lines = (line for piece, line in _defined(spec).items() if piece in needed)
    return [f"{source(name)} = {source(expression)}" for name, expression in lines]


def written_sum(
    spec: DesignSpec, coefficients: Vector, name: str = "lp", with_definitions: bool = True
) -> str:
    """The definitions, then `lp = ` with one addend to a line. There is a coefficient to each column."""
    addends = []
    for position, (value, column) in enumerate(zip(coefficients, written_columns(spec), strict=True)):
        if value:
            number = f"{'-' if value < 0 else '+'} {source(Constant(abs(value)))}"
            addends.append(number if position == 0 else f"{number} * {column}")
    if spec.offset:
        addends.append(f"+ {source(bare(spec.offset), BINDING['+'])}")
    total = re.sub(r"^\+ |(?<=^-) ", "", "\n     ".join(addends))
    needed = definitions(spec, np.asarray(coefficients) != 0) if with_definitions else []
    return "\n".join([*needed, f"{name} = {total or 0}"])


def _defined(spec: DesignSpec) -> dict[Piece, tuple[Name, Expression]]:
    """The pieces of curves, under their labels as far as no column of the table is called so."""
    pieces, labels = {}, []
    for part, factor in spec.factors.items():
        if isinstance(factor, Quantity) and factor.curve:
            x = bare(factor.expression)
            for number, expression in enumerate(factor.curve.expressions(x)):
                if expression != x:
                    pieces[part, number] = expression
                    labels.append(factor.names[number])
    names = distinct([*spec.inputs, *labels])[len(spec.inputs) :]
    return {piece: (Name(name), pieces[piece]) for piece, name in zip(pieces, names, strict=True)}


def _column(
    spec: DesignSpec, identity: tuple[Piece, ...], defined: dict[Piece, tuple[Name, Expression]]
) -> str:
    parts = (defined[piece][0] if piece in defined else _piece(spec, *piece) for piece in identity)
    return " * ".join(source(part, BINDING["*"], BINDING["*"]) for part in parts) or "1"


def _piece(spec: DesignSpec, part: Expression, number: int) -> Expression:
    factor = spec.factors[part]
    expression = bare(factor.expression)
    if isinstance(factor, Category):
        levels = factor.known.levels
        are_numbers = levels == factor.known.codes and WHOLE_NUMBER.fullmatch(levels[number])
        compared = bare(expression, *CATEGORY_MAKERS)
        # A computed number may miss its level in the last digit, which comparing as text forgives.
        is_exact = are_numbers and (isinstance(compared, Name) or is_condition(compared))
        return Call("==", (compared, Constant(float(levels[number]) if is_exact else levels[number])))
    if isinstance(factor, Condition) and number == 0:
        return Call("+", (Constant(1.0), Call("-", (expression,))))
    return expression

"""Someone else's model, from what their paper prints or their software gave. It is never refitted."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.cases.new_rows import Template
from honestfit.core.checks import Rule
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families import Family, check_options, family_for
from honestfit.formula.design import DesignSpec
from honestfit.formula.evaluate import evaluate, is_condition
from honestfit.formula.factors import Condition, Factor, Quantity
from honestfit.formula.syntax import Call, Expression, Name, bare, names_in, parse_equation, source
from honestfit.models.model import Model
from honestfit.models.regression import RegressionFit

FORMS = {"risk": "a published risk", "score": "a published score"}
EQUATION = "a published equation"


def published(outcome: str, forms: Mapping[str, Any], baseline_survival: Any, options: Options) -> Model:
    """`forms` holds each way of stating a model, of which the user has given one."""
    given = {form: text for form, text in forms.items() if text is not None}
    if len(given) != 1:
        raise InputError(
            f"A published model needs exactly one of: {', '.join(f'{form}=' for form in forms)}."
        )
    ((form, text),) = given.items()
    expression = _column_or_expression(outcome)
    asked = replace(options, competing=(), model="linear" if form == "mean" else options.model)
    kind = family_for(expression, asked)  # competing events change only how it is judged
    if form not in kind.stated_as:
        raise InputError(
            f"{form}= does not suit a {kind.name} outcome. Use one of: "
            f"{listing(f'{name}=' for name in kind.stated_as)}."
        )
    check_options(kind, options)
    if isinstance(options.threshold, Rule):
        raise InputError("A published model's threshold is a number.")
    family, baseline = kind.declare(expression, options).stated(form, baseline_survival)

    intercept, weights = _as_sum(_predictor(form, str(text), family))
    if not weights:
        raise InputError(f"{form}={text!r} uses no column.")
    spec = DesignSpec([(part,) for part in weights], {part: _factor(part) for part in weights})
    if both := set(spec.inputs) & set(names_in(expression)):
        raise InputError(f"{listing(map(repr, both))} is both the outcome and a predictor.")
    coefficients = np.array([[intercept, *weights.values()]])
    fit = RegressionFit(family, coefficients, baseline, gives=form if form in FORMS else "link")
    formula = f"{source(expression)} ~ {' + '.join(map(source, weights))}"
    template = Template(formula, family, spec, dict.fromkeys(spec.inputs), {})
    options = replace(options, event=None, horizon=(), competing=())  # the family holds these now
    return Model(
        template,
        fit,
        options,
        FORMS.get(form, EQUATION),
        why_no_intervals="it was not fitted here",
        is_published=True,
    )


def _column_or_expression(text: str) -> Expression:
    """A name such as "30-day death" needs no backticks where it stands alone."""
    try:
        return parse_equation(text)
    except InputError:
        if "(" in text and not text.partition("(")[0].endswith(" "):
            raise
        return Name(text)


def _predictor(form: str, text: str, family: Family) -> Expression:
    if form not in FORMS:
        return parse_equation(text)
    expression = _column_or_expression(text)
    return Call(family.link_function, (expression,)) if form == "risk" else expression


def _as_sum(expression: Expression) -> tuple[float, dict[Expression, float]]:
    """The constant, and each term's coefficient, so that the model can be shown and refitted term by term."""
    constant, weights = 0.0, defaultdict[Expression, float](float)
    for addend in _addends(expression):
        weight, parts = _as_product(addend)
        if not parts:
            constant += weight
            continue
        if len(parts) == 1 and sum(bool(names_in(inner)) for inner in _addends(parts[0])) > 1:
            inner_constant, inner_weights = _as_sum(parts[0])  # a bracket of several terms is opened
            constant += weight * inner_constant
            for term, inner_weight in inner_weights.items():
                weights[term] += weight * inner_weight
            continue
        product = functools.reduce(lambda left, right: Call("*", (left, right)), parts)
        weights[_as_term(product)] += weight
    return constant, dict(weights)


def _addends(expression: Expression) -> list[Expression]:
    match expression:
        case Call("(", (inside,)):
            return _addends(inside)
        case Call("+", parts):
            return list(parts)
    return [expression]


def _as_product(expression: Expression) -> tuple[float, list[Expression]]:
    if not names_in(expression):
        return float(evaluate(expression, {}).numbers()[0]), []
    match expression:
        case Call("-", (inside,)):
            weight, parts = _as_product(inside)
            return -weight, parts
        case Call("*", (left, right)):
            (first, before), (second, after) = _as_product(left), _as_product(right)
            return first * second, before + after
        case Call("/", (left, right)) if not names_in(right) and len(_addends(left)) > 1:
            if divisor := _as_product(right)[0]:
                return 1 / divisor, [left]
        case Call("(", (inside,)) if len(_addends(inside)) == 1:
            return _as_product(inside)
    return 1.0, [expression]


def _as_term(expression: Expression) -> Expression:
    expression = bare(expression)
    is_arithmetic = isinstance(expression, Call) and not expression.function[0].isalpha()
    return parse_equation(f"I({source(expression)})") if is_arithmetic else expression


def _factor(part: Expression) -> Factor:
    return Condition(part, str(part)) if is_condition(part) else Quantity(part, str(part))

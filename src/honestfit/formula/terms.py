"""The algebra of a formula's right side: from `a * b - a:b + .` to a list of terms."""

from collections.abc import Sequence

from honestfit.core import limits
from honestfit.core.errors import InputError
from honestfit.formula.syntax import DOT, Call, Constant, Expression, Name

Term = tuple[Expression, ...]  # the factors that are multiplied together
Terms = dict[frozenset[Expression], Term]  # in order, and a:b is b:a

NEEDS_INTERCEPT = "A prediction model needs its intercept. Take '0 +' or '- 1' out of the formula."


def expand(predictors: Expression, others: Sequence[str]) -> list[Term]:
    """`others` are the columns that `.` stands for. Main effects come first, as in R."""
    return sorted(filter(None, _expand(predictors, others).values()), key=len)


def label(term: Term) -> str:
    return ":".join(map(str, term))


def _expand(expression: Expression, others: Sequence[str]) -> Terms:
    match expression:
        case Call(".") if expression == DOT:
            return {frozenset([name]): (name,) for name in map(Name, others)}
        case Constant(1.0):
            return {frozenset(): ()}
        case Constant(0.0):
            raise InputError(NEEDS_INTERCEPT)
        case Constant():
            raise InputError(
                f"{expression} is not a predictor. Write a column's name bare or in `backticks`."
            )
        case Call("(", (inside,)):
            return _expand(inside, others)
        case Call("+", parts):
            return _sum(parts, others)
        case Call("-"):
            return _sum([expression], others)
        case Call(":", (left, right)):
            return _interact(_expand(left, others), _expand(right, others))
        case Call("*", (left, right)):
            first, second = _expand(left, others), _expand(right, others)
            return first | second | _interact(first, second)
        case Call("/", (left, right)):
            outer = _expand(left, others)
            whole = tuple(dict.fromkeys(factor for term in outer.values() for factor in term))
            return outer | _interact({frozenset(whole): whole}, _expand(right, others))
        case Call("^", (base, Constant(float(power)))) if power in range(1, limits.NESTING):
            terms = single = _expand(base, others)
            if len(single) == 1:
                raise InputError(
                    f"In a formula {expression} only means {base}. For a power write I({expression})."
                )
            for _ in range(int(power) - 1):
                terms = terms | _interact(terms, single)
            return terms
        case Call("^" | "|" | "%in%"):
            raise InputError(
                f"{expression} is not a term. Put arithmetic inside I(); for repeated patients use cluster=."
            )
    return {frozenset([expression]): (expression,)}


def _sum(parts: Sequence[Expression], others: Sequence[str]) -> Terms:
    terms: Terms = {}
    for part in parts:
        match part:
            case Call("-", (Constant(1.0),)):
                raise InputError(NEEDS_INTERCEPT)
            case Call("-", (removed,)):
                for key in _expand(removed, others):
                    terms.pop(key, None)
            case _:
                terms |= _expand(part, others)
    return terms


def _interact(left: Terms, right: Terms) -> Terms:
    count = len(left) * len(right)
    limits.refuse_above(limits.TERMS, count, "terms in the formula", "Use fewer interactions.")
    products: Terms = {}
    for first_key, first in left.items():
        for second_key, second in right.items():
            products.setdefault(first_key | second_key, tuple(dict.fromkeys(first + second)))
    return products

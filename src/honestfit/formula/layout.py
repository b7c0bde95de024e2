"""Which columns each term has, by R's rules, and what they are called."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from honestfit.core import limits
from honestfit.core.errors import InputError
from honestfit.formula.factors import Factor, Quantity
from honestfit.formula.syntax import Expression
from honestfit.formula.terms import Term, label

Pieces = tuple[int, ...]  # a column is the product of one piece of each factor of its term


@dataclass(frozen=True)
class Layout:
    pieces: list[list[Pieces]]  # of each term's columns
    names: list[str]  # of all columns, the intercept's first


def lay_out(terms: Sequence[Term], factors: Mapping[Expression, Factor]) -> Layout:
    if not factors:
        return Layout([[(0,)] for _ in terms], distinct(["Intercept", *map(label, terms)]))
    pieces, names = [], ["Intercept"]
    earlier = _Interactions(terms, factors)
    for term in terms:
        own = [factors[part] for part in term]
        if len(term) == 1:
            choices = [own[0].pieces(False)]
        else:
            choices = [factors[part].pieces(earlier.needs_every_level(term, part)) for part in term]
            earlier.add(term)
        width = len(names) + math.prod(map(len, choices))
        limits.refuse_above(limits.TERMS, width, "columns in the design matrix", "Use fewer interactions.")
        pieces.append(list(itertools.product(*choices)))
        labels = ([factor.names[i] for i in choice] for factor, choice in zip(own, choices, strict=True))
        names += map(":".join, itertools.product(*labels))
    return Layout(pieces, distinct(names))


def without_margin(terms: Sequence[Term]) -> set[Expression]:
    """The factors of interactions whose other factors are no term of their own."""
    interactions = [frozenset(term) for term in terms if len(term) > 1]
    present = set(map(frozenset, terms)) if interactions else set()
    return {part for term in interactions for part in term if term - {part} not in present}


def distinct(names: list[str]) -> list[str]:
    """A name that is met again becomes "x (2)", then "x (3)"."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return result


class _Interactions:
    """Those met so far. R leaves out a category's reference where one of them holds the rest of the term."""

    def __init__(self, terms: Iterable[Term], factors: Mapping[Expression, Factor]) -> None:
        self.factors = factors
        self.present = set(map(frozenset, terms))
        self.holding: dict[Expression, list[Term]] = defaultdict(list)

    def add(self, term: Term) -> None:
        for part in term:
            self.holding[part].append(term)

    def needs_every_level(self, term: Term, part: Expression) -> bool:
        rest = tuple(other for other in term if other != part)
        if isinstance(self.factors[part], Quantity) or frozenset(rest) in self.present:
            return False
        misleading = None
        for wider in min((self.holding[other] for other in rest), key=len):
            if set(rest) <= set(wider):
                if not any(isinstance(self.factors[extra], Quantity) for extra in set(wider) - set(rest)):
                    return False  # its categories add up to the rest
                misleading = wider
        if misleading:
            raise InputError(
                f"After {label(misleading)}, R leaves the first level of {part} out of {label(term)}, so the "
                f"model would depend on the order of the levels. Add the term {label(rest)}."
            )
        return True

"""A formula, resolved against a table: which columns play which part."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.formula.design import DesignSpec
from honestfit.formula.syntax import (
    DOT,
    Call,
    Expression,
    Name,
    is_call,
    mentioned,
    names_in,
    parse_formula,
    walk,
)
from honestfit.formula.terms import Term, expand
from honestfit.tables.column import Column
from honestfit.tables.table import Table

STRATA = ("strata", "strat")


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    outcome: Expression
    terms: list[Term]
    strata: Expression | None
    named: set[str]  # the columns that were written out, and did not come in through `.`
    raw: bool = False  # whether the model encodes plain columns itself
    offset: Expression | None = None  # what stands inside offset(), or the sum of several
    base: DesignSpec | None = None  # an existing model's design, to which the terms are added
    known: Mapping[str, Column | None] = field(default_factory=dict)  # how that model reads its columns

    @classmethod
    def resolve(cls, text: str | None, table: Table, given: Expression | None, options: Options) -> Formula:
        """`given` is the outcome if it was passed as y=."""
        outcome, predictors = _sides(text, table, given)
        named = names_in(outcome, predictors)
        table.require(named)
        if not names_in(outcome):
            raise InputError(f"The outcome {outcome} uses no column.")

        calls = [part for part in walk(predictors) if is_call(part, *STRATA)]
        strata = tuple(part for call in calls for part in call.arguments)
        terms = expand(predictors, _swept_in(table, names_in(outcome, *strata), options))
        if any(len(term) > 1 and any(is_call(part, *STRATA) for part in term) for term in terms):
            raise InputError("strata() cannot be part of an interaction.")
        offset = _offset(predictors, terms)
        is_written_out = text and text not in table.frame.columns and "~" in text[1:]
        formula = cls(
            str(text) if is_written_out else f"{outcome} ~ {predictors}",
            outcome,
            [term for term in terms if not is_call(term[0], *STRATA, "offset")],
            Call("strata", strata) if calls else None,
            set(named),
            options.outside_model,
            offset,
        )
        if not (formula.terms or offset) or not formula.predictors:
            raise InputError("The formula has no predictors.")
        if twice := set(formula.predictors) & set(names_in(outcome)):
            raise InputError(
                f"{listing(map(repr, twice))} is both the outcome and a predictor. Leave it out."
            )
        return formula

    @property
    def stratified_by(self) -> Expression | None:
        return self.base.strata.expression if self.base and self.base.strata else self.strata

    @cached_property
    def parts(self) -> list[Expression]:
        return [*(part for term in self.terms for part in term), *filter(None, [self.strata, self.offset])]

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys([*self.known, *names_in(*self.parts)]))


def _sides(text: str | None, table: Table, given: Expression | None) -> tuple[Expression, Expression]:
    """The outcome and the predictors."""
    outcome: Expression | None
    predictors: Expression
    if text is None or text in table.frame.columns:
        outcome, predictors = (Name(text) if text else None), DOT
    elif isinstance(text, str):
        outcome, predictors = parse_formula(text)
    else:
        raise InputError(
            "The formula must be text, such as 'y ~ age + sex'. Pass an array of outcomes as y=."
        )
    if given and outcome and outcome != given:
        raise InputError(f"The outcome is given twice: as y= and as {outcome}. Start the formula with '~'.")
    return outcome or given or Name(table.names[0]), predictors


def _swept_in(table: Table, taken: list[str], options: Options) -> list[str]:
    """The columns that `.` stands for: those that play no other part."""
    aside = {*taken, *table.attached, *table.from_sheet}
    in_options = {*options.cluster_columns, options.by, options.weights, *mentioned(options.holdout or "")}
    return [name for name in table.names if name not in aside and name not in in_options]


def _offset(predictors: Expression, terms: list[Term]) -> Expression | None:
    addends = []
    for call in dict.fromkeys(part for part in walk(predictors) if is_call(part, "offset")):
        stands_alone = [term for term in terms if call in term] == [(call,)]
        if not stands_alone or len(call.arguments) != 1 or call.keywords or not names_in(call):
            raise InputError(
                f"Cannot use {call} here. An offset is added on its own and uses a column, "
                "as in y ~ x + offset(log(z))."
            )
        addends.append(call.arguments[0])
    return Call("+", tuple(addends)) if len(addends) > 1 else next(iter(addends), None)

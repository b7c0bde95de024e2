"""Coding the outcome: which value is the event, and what a survival time means."""

from dataclasses import dataclass

import numpy as np

from honestfit.core.arrays import Indices, Vector
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families import Binary, Continuous, Outcome, Survival
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.syntax import Call, Expression, quote
from honestfit.tables.column import Column

USUAL_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))  # the second is the event
FEWEST_CASES = 5


@dataclass(frozen=True, eq=False)
class Coding:
    """Learned on the development data, and replayed on any other."""

    expression: Expression
    value: Expression  # the measurement, or the status
    time: Expression | None = None
    known: Column | None = None  # the status's levels, without rows
    event: int = 0  # the event's position among them
    horizon: float = np.nan

    @classmethod
    def learn(cls, expression: Expression, columns: Columns, options: Options) -> "Coding":
        time, value = split_outcome(expression)
        if options.horizon and time is None:
            raise InputError("The option horizon needs a Surv(time, status) outcome.")
        if is_continuous(expression, options):
            if options.event is not None:
                raise InputError("The option event needs an outcome with two values, not a linear model.")
            return cls(expression, value)
        status = evaluate(value, columns).as_category()
        event = _find_event(status, options.event, survival=time is not None)
        return cls(expression, value, time, status.take(np.arange(0)), event, options.horizon or np.nan)

    @property
    def event_name(self) -> str | None:
        return self.known.levels[self.event] if self.known else None

    def outcome(self, columns: Columns, strata: Indices) -> Outcome:
        value = evaluate(self.value, columns)
        if self.known is None:
            return Continuous(np.array(value.numbers()))
        happened = (value.like(self.known).values == self.event).astype(np.float64)
        if self.time is None:
            return Binary(happened)
        time = np.array(evaluate(self.time, columns).numbers())
        self._check_times(time, happened)
        return Survival.of(happened, time, strata, self.horizon)

    def check_enough(self, outcome: Outcome) -> None:
        name, events = str(self.value), int(outcome.y.sum()) if self.known else 0
        if isinstance(outcome, Continuous):
            if len(outcome.y) < 2 * FEWEST_CASES or np.ptp(outcome.y) == 0:
                raise InputError(f"The outcome {name!r} must vary, over {2 * FEWEST_CASES} rows or more.")
        elif (rarer := min(events, len(outcome.y) - events) if self.time is None else events) < FEWEST_CASES:
            raise InputError(
                f"The outcome {name!r} has only {rarer} cases in its rarer class ({events} events in "
                f"{len(outcome.y)} rows). A validation needs at least {FEWEST_CASES}."
            )

    def _check_times(self, time: Vector, happened: Vector) -> None:
        if (time < 0).any():
            raise InputError(
                f"The time {str(self.time)!r} is negative in {(time < 0).sum()} rows, such as "
                f"{time.min():g}. Correct those rows."
            )
        if self.horizon >= time.max():
            raise InputError(
                f"horizon={self.horizon:g} is not within the follow-up, which ends at {time.max():g}."
            )
        if happened.any() and self.horizon < (first := time[happened > 0].min()):
            raise InputError(
                f"horizon={self.horizon:g} is before the first event, at {first:g}. Check its unit."
            )


def split_outcome(expression: Expression) -> tuple[Expression | None, Expression]:
    """The time, if there is one, and the status or measurement."""
    match expression:
        case Call("Surv", (time, status), ()) | Call("Surv", (time,), (("event", status),)):
            return time, status
        case Call("Surv", (), (("time", time), ("event", status))):
            return time, status
        case Call("Surv"):
            raise InputError(
                f"Cannot use {expression}. Write Surv(time, status); only right censoring is known."
            )
    return None, expression


def is_continuous(expression: Expression, options: Options) -> bool:
    survival = split_outcome(expression)[0] is not None
    if isinstance(options.model, str) and survival != (options.model == "cox"):
        raise InputError(
            f"model={options.model!r} does not suit the outcome {expression}. "
            "A Cox model, and only a Cox model, takes Surv(time, status)."
        )
    if survival or not hasattr(options.model, "get_params"):
        return options.model == "linear"
    from sklearn.base import is_regressor

    return bool(is_regressor(options.model))


def _find_event(status: Column, event: object, survival: bool) -> int:
    present = status.present()
    found = listing(f"{level!r} ({count:,})" for level, count in present.items())
    if len(present) > 2 or (len(present) < 2 and not survival):
        advice = (
            "A validation needs rows with and without the event."
            if len(present) < 2
            else "For a measurement use model='linear'."
            if len(present) > 10 and not survival
            else f"Correct it, or name the event in the formula, as in {quote(status.name)} == "
            f"{_written(list(present)[-1])}."
        )
        count = "only one value" if len(present) == 1 else f"{len(present):,} values"
        raise InputError(
            f"The outcome {status.name!r} must have two values, but has {count}: {found}. {advice}"
        )
    if event is not None:
        position = status.find(event)
        if position is None or status.levels[position] not in present:
            raise InputError(f"event={event!r} is not a value of {status.name!r}, which holds {found}.")
        return position
    for names in (status.levels, status.codes):  # labels first: SPSS files often code yes as 1 and no as 2
        words = {name.casefold(): i for i, name in enumerate(names) if status.levels[i] in present}
        for pair in USUAL_PAIRS + ((("1", "2"),) if survival and names == status.levels else ()):
            if set(words) <= set(pair) and pair[1] in words:
                return words[pair[1]]
    raise InputError(
        f"The outcome {status.name!r} holds {found}, which does not say which is the event. "
        f"Name it with event=, as in event={list(present)[-1]!r} (--event on the command line)."
    )


def _written(level: str) -> str:
    return level if level.isdigit() else repr(level)

"""Which value of a column, or which condition, is the event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Vector
from honestfit.core.errors import InputError, listing
from honestfit.families.family import StoredOutcome
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.stored import require
from honestfit.formula.syntax import COMPARISONS, Call, Constant, Expression, Name, names_in, quote
from honestfit.tables.cells import text_of
from honestfit.tables.column import Column

USUAL_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))  # the second is the event
MOST_VALUES = 10  # a column with more is a measurement
MOST_CLASSES = 30
CLASS_MODELS = ("multinomial", "ordinal")
SEVERAL_CLASSES = "model='multinomial', model='ordinal', or a classifier as model="


@dataclass(frozen=True, eq=False)
class Status:
    expression: Expression
    level: str | None = None  # the event's value; None until the user or the data have said
    known: Column | None = None  # all the values, without rows; None until data have been seen

    def under(self, event: object) -> Status:
        """Other data may code the outcome in another way."""
        return self if event is None else Status(self.expression, text_of(event))

    def of_two_values(self, columns: Columns) -> Status:
        if self.known:
            return self
        column = evaluate(self.expression, columns).as_category()
        if (count := len(column.present())) != 2:
            raise InputError(
                f"The outcome {column.name!r} must have two values, but has "
                f"{'only one value' if count == 1 else f'{count:,} values'}: {values_of(column)}. "
                + _advice(column.name, count),
                column.name,
                "model" if count > 2 else None,
                () if count < 2 else CLASS_MODELS if count <= MOST_VALUES else ("linear",),
            )
        return self._learned(column, one_and_two=False)

    def of_follow_up(self, columns: Columns, competing: Sequence[str] = ()) -> Status:
        """All may have had the event, and follow-up may end in several other ways."""
        if self.known:
            return self
        column = evaluate(self.expression, columns).as_category()
        if (count := len(column.present())) > MOST_VALUES:
            raise InputError(
                f"The status {column.name!r} has {count:,} values: {values_of(column)}. "
                "In Surv(time, status) the time comes first."
            )
        if competing and self.level is None and isinstance(self.expression, Name):
            rest = np.where(np.isin(column.values, self._places(column, competing)), np.nan, column.values)
            column = replace(column, values=rest)
        return self._learned(column, one_and_two=not competing)

    def _learned(self, column: Column, one_and_two: bool) -> Status:
        level = column.levels[_find_event(column, self.level, one_and_two)]
        return Status(self.expression, level, Column(column.name, np.zeros(0), column.levels, column.codes))

    def stored(self) -> dict[str, Any]:
        levels, codes = (self.known.levels, self.known.codes) if self.known else ((), ())
        return {"event": self.level, "levels": levels, "codes": () if codes == levels else codes}

    @classmethod
    def restored(cls, expression: Expression, stored: StoredOutcome) -> Status:
        levels, codes = stored.levels, stored.codes or stored.levels
        require(len(codes) == len(levels) and (not levels or stored.event in levels), "its event is unclear")
        return cls(
            expression, stored.event, Column(str(expression), np.zeros(0), levels, codes) if levels else None
        )

    @property
    def words(self) -> str:
        conditions = (*COMPARISONS, "%in%", "&", "|")
        is_condition = isinstance(self.expression, Call) and self.expression.function in conditions
        if self.level is None or (is_condition and self.level.casefold() in ("1", "true")):
            return str(self.expression)
        return f"{self.expression} = {self.level}"

    @property
    def short_name(self) -> str:
        """The event's value alone, where it has one."""
        match self.expression:
            case Name() if self.level:
                return self.level
            case Call("==", (Name(), Constant(value))) if self.words == str(self.expression):
                return text_of(value)
        return self.words

    def spelled(self, columns: Columns, competing: Sequence[str]) -> tuple[str, ...]:
        """Competing events as the data spell them. Each must occur there."""
        column = self._behind(columns)
        return tuple(dict.fromkeys(column.levels[place] for place in self._places(column, competing)))

    def causes(self, columns: Columns, competing: Sequence[str]) -> Indices:
        """0 for censored, 1 for the event, and from 2 for each competing event."""
        column, cause = self._behind(columns), self.happened(columns).astype(np.intp)
        for number, value in enumerate(competing, 2):
            own = column.values == column.find(value)
            if cause[own].any():
                raise InputError(f"competing={value!r} names the event itself, {self.words}.")
            cause[own] = number
        return cause

    def _behind(self, columns: Columns) -> Column:
        if len(names := names_in(self.expression)) != 1:
            raise InputError(
                f"competing= needs a status that is read from one column, and {self.expression} is not."
            )
        return columns[names[0]].as_category()

    @staticmethod
    def _places(column: Column, competing: Sequence[str]) -> list[int]:
        places = []
        for value in competing:
            if (place := column.find(value)) is None or column.levels[place] not in column.present():
                message = (
                    f"competing={value!r} is not a value of {column.name!r}, which holds {values_of(column)}."
                )
                raise InputError(message, column.name, "competing", column.present())
            places.append(place)
        return places

    def happened(self, columns: Columns) -> Vector:
        assert self.known is not None and self.level is not None
        column = evaluate(self.expression, columns).as_category()
        if unseen := [value for value in column.present() if self.known.find(value) is None]:
            message = (
                f"The outcome {column.name!r} holds {listing(map(repr, unseen))}, but the model knows it as "
                f"{listing(map(repr, self.known.levels))}. If these data code it another way, name their "
                "event with event=."
            )
            raise InputError(message, column.name, "event", column.present())
        return (column.like(self.known).values == self.known.levels.index(self.level)).astype(np.float64)

    def other_endings(self, columns: Columns) -> Column | None:
        """The column behind the status, with the events' rows missing, if it is one column of few values."""
        if len(names := names_in(self.expression)) != 1:
            return None
        column = columns[names[0]].as_category()
        others = np.where(self.happened(columns) > 0, np.nan, column.values)
        endings = Column(column.name, others, column.levels, column.codes)
        return endings if len(endings.present()) <= MOST_VALUES else None


def _find_event(column: Column, event: object, one_and_two: bool) -> int:
    present = column.present()
    if event is not None:
        position = column.find(event)
        if position is None or column.levels[position] not in present:
            message = f"event={event!r} is not a value of {column.name!r}, which holds {values_of(column)}."
            raise InputError(message, column.name, "event", present)
        return position
    for names in (column.levels, column.codes):  # labels first: SPSS files often code yes as 1 and no as 2
        words = {name.casefold(): i for i, name in enumerate(names) if column.levels[i] in present}
        as_in_r = [("1", "2")] if one_and_two and names == column.levels else []
        for pair in [*USUAL_PAIRS, *as_in_r]:
            if set(words) <= set(pair) and pair[1] in words:
                return words[pair[1]]
    message = (
        f"The outcome {column.name!r} holds {values_of(column)}, which does not say which is the event. "
        "Name it with event=."
    )
    raise InputError(message, column.name, "event", present)


def values_of(column: Column) -> str:
    return listing(f"{level!r} ({count:,})" for level, count in column.present().items())


def _advice(name: str, values: int) -> str:
    if values < 2:
        return "A validation needs rows with and without the event."
    if values > MOST_VALUES:
        return "For a measurement use model='linear'; for classes, model='multinomial' or model='ordinal'."
    return (
        f"Correct it, or write the event as a condition in the formula: {quote(name)} == VALUE. To predict "
        "every class, use model='multinomial' or model='ordinal', or give your classifier classes='all'."
    )

"""What the outcomes with several classes share: which classes there are, and in what order."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families.family import FEWEST_CASES, Family, Noise, Outcome, StoredOutcome
from honestfit.families.status import MOST_CLASSES, values_of
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.stored import require
from honestfit.formula.syntax import Expression, Name, source
from honestfit.tables.column import Column

IN_NOISE = 3  # classes, of equal size


@dataclass(frozen=True, eq=False)
class ClassesFamily(Family):
    asked: tuple[Any, ...] = ()  # the user's order, if any
    known: Column | None = None  # the classes in order, without rows; None until data have been seen

    asks, ratio = "classes", "odds_ratio"
    takes: ClassVar[tuple[str, ...]] = ("classes",)
    schemes = ("bootstrap", "cv", "loo")
    can_shrink = False

    @classmethod
    def labels(cls, expression: Expression) -> set[str]:
        return {expression.name} if isinstance(expression, Name) else set()

    @classmethod
    def declare(cls, expression: Expression, options: Options) -> Self:
        return cls(expression).under(options)

    def class_headings(self, outcome: Outcome) -> list[str]:
        return [f"{self.subject} = {name}" for name in self.classes]

    def under(self, options: Options) -> Self:
        if options.classes in ((), ("all",)):
            return self
        if self.known and [*map(self.known.find, options.classes)] != [*range(len(self.classes))]:
            raise InputError(f"The model has its own classes, in this order: {listing(self.classes)}.")
        return replace(self, asked=options.classes)

    def coded(self, columns: Columns) -> Self:
        if self.known:
            return self
        column = evaluate(self.expression, columns).as_category()
        _check_count(column)
        order = _as_asked(column, self.asked) if self.asked else self.usual_order(column)
        _check_sizes(column)
        levels, codes = (tuple(names[i] for i in order) for names in (column.levels, column.codes))
        return replace(self, known=Column(column.name, np.zeros(0), levels, codes))

    def usual_order(self, column: Column) -> list[int]:
        """The positions of the levels that occur."""
        return np.flatnonzero(column.counts()).tolist()

    def stored(self) -> StoredOutcome:
        assert self.known is not None
        codes = () if self.known.codes == self.classes else self.known.codes
        return StoredOutcome(self.name, source(self.expression), levels=self.classes, codes=codes)

    @classmethod
    def restored(cls, expression: Expression, stored: StoredOutcome) -> Self:
        levels, codes = stored.levels, stored.codes or stored.levels
        require(2 < len(set(levels)) == len(levels) == len(codes) <= MOST_CLASSES, "its classes are unclear")
        return cls(expression, known=Column(str(expression), np.zeros(0), levels, codes))

    @classmethod
    def noise(cls, rows: int, events: int, rng: np.random.Generator) -> Noise:
        return Noise("y", {"y": rng.permutation(np.arange(rows) % IN_NOISE)}, {})

    def positions(self, columns: Columns) -> Vector:
        """Each row's class, counted from 0."""
        assert self.known is not None
        return np.array(evaluate(self.expression, columns).like(self.known).values)

    def check_enough(self, outcome: Outcome) -> None:
        """Outside data may lack some classes."""
        if (np.bincount(outcome.y.astype(np.intp)) >= FEWEST_CASES).sum() < 2:
            raise InputError(
                f"The outcome {self.subject!r} needs {FEWEST_CASES} cases in each of two classes at least."
            )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.known.levels if self.known else ()

    @property
    def outputs(self) -> list[str]:
        return list(self.classes)

    @property
    def curves(self) -> tuple[str, ...]:
        return ()

    def describe(self, outcome: Outcome) -> dict[str, str]:
        counts = np.bincount(outcome.y.astype(np.intp), minlength=len(self.classes))
        return {
            f"Rows with {self.subject} = {name}": f"{count:,} ({count / counts.sum():.1%})"
            for name, count in zip(self.classes, counts, strict=True)
        }

    def heading(self) -> str:
        """Of the equation."""
        risks = ", ".join(f"p{i + 1}" for i in range(len(self.classes)))
        return f"risks of {self.subject} = {', '.join(self.classes)}: {risks}"


def _check_count(column: Column) -> None:
    if (count := len(column.present())) < 3:
        raise InputError(
            f"A model of several classes needs three or more, but {column.name!r} has only "
            f"{values_of(column)}. For two, use a logistic model, or a classifier without classes=."
        )
    if count > MOST_CLASSES:
        raise InputError(
            f"The outcome {column.name!r} has {count:,} values, and the limit is {MOST_CLASSES} classes. "
            "Group them, or for a measurement use model='linear'.",
            column.name,
        )


def _check_sizes(column: Column) -> None:
    if rare := {level: count for level, count in column.present().items() if count < FEWEST_CASES}:
        raise InputError(
            f"Each class of {column.name!r} needs at least {FEWEST_CASES} cases. Too rare: "
            f"{listing(f'{level!r} ({count})' for level, count in rare.items())}. Merge each with another "
            "class, or leave its rows out with subset=.",
            column.name,
        )


def _as_asked(column: Column, asked: tuple[Any, ...]) -> list[int]:
    order, present = [column.find(name) for name in asked], np.flatnonzero(column.counts()).tolist()
    if len(order) != len(present) or set(order) != set(present):
        raise InputError(
            f"classes= must name each value of {column.name!r} once. It names {listing(map(repr, asked))}, "
            f"and the rows in use hold {values_of(column)}.",
            column.name,
            "classes",
            column.present(),
        )
    return [position for position in order if position is not None]

"""One variable, once its cells are understood: numbers, or categories."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.core.arrays import Indices, Mask, Vector
from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import number_in, text_of


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Vector  # numbers, or positions in `levels`; NaN where missing
    levels: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()  # what the file stores for each level: itself, unless it is a value label
    as_given: bool = False  # whether the table's own cells say the same, with nothing cleaned
    unfit: str = ""  # why it cannot be a predictor as it stands, such as "holds dates"

    @property
    def observed(self) -> Mask:
        return ~np.isnan(self.values)

    def take(self, rows: Indices | Mask | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def counts(self) -> Indices:
        return np.bincount(self.values[self.observed].astype(np.intp), minlength=len(self.levels))

    def present(self) -> dict[str, int]:
        """The levels that occur, and how often."""
        return {level: int(count) for level, count in zip(self.levels, self.counts(), strict=True) if count}

    def by_level(self, per_level: Vector | list[float]) -> Vector:
        """Each row's entry in a list that runs over the levels."""
        return np.append(per_level, np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.intp)]

    def numbers(self) -> Vector:
        if not self.levels:
            return self.values
        numbers = [number_in(code, ".") for code in self.codes]
        if None in numbers:
            raise InputError(
                f"{self.name!r} holds categories ({listing(self.levels)}), where numbers are needed."
            )
        return self.by_level(np.array(numbers))

    def as_category(self) -> "Column":
        if self.levels:
            return self
        distinct = np.unique(self.values[self.observed])
        levels = tuple(map(text_of, distinct))
        positions = np.where(self.observed, np.searchsorted(distinct, self.values), np.nan)
        return replace(self, values=positions, levels=levels, codes=levels)

    def find(self, value: object) -> int | None:
        """The position of a level, given as its label or its code, in the same or else in any case."""
        text = text_of(value)
        for fold in (str, str.casefold):
            for known in (self.levels, self.codes):
                matches = [i for i, level in enumerate(known) if fold(level) == fold(text)]
                if len(matches) == 1:
                    return matches[0]
        return None

    def like(self, known: "Column") -> "Column":
        """This column of new data, in the terms of the one that the model was fitted to."""
        if not known.levels:
            return Column(self.name, self.numbers(), as_given=self.as_given and not self.levels)
        new = self.as_category()
        if new.levels == known.levels:
            return new
        positions = [known.find(level) for level in new.levels]
        if unseen := [level for level in new.present() if known.find(level) is None]:
            raise unseen_category(self.name, unseen, known.levels)
        return replace(known, values=new.by_level(np.array(positions, dtype=float)), as_given=False)


def unseen_category(name: str, unseen: list[str], known: tuple[str, ...] | list[str]) -> InputError:
    return InputError(
        f"{name!r} holds {listing(map(repr, unseen))}, which the model has never seen. "
        f"It knows {listing(map(repr, known))}. Recode those rows or leave them out."
    )

"""One variable, once its cells are understood: numbers, or categories."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from honestfit.core.arrays import Indices, Mask, Vector
from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import exact, number_in, text_of

FEW_LEVELS = 10


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Vector  # numbers, or positions in `levels`; NaN where missing
    levels: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()  # what the file stores for each level: itself, unless it is a value label
    as_given: bool = False  # whether the table's own cells say the same, with nothing cleaned
    unfit: str = ""  # why it cannot be a predictor as it stands, such as "holds dates"
    is_ordered: bool = False  # whether its maker said that the levels rise in this order

    @property
    def observed(self) -> Mask:
        return ~np.isnan(self.values)

    def take(self, rows: Indices | Mask | slice) -> Column:
        return replace(self, values=self.values[rows])

    @property
    def _positions(self) -> Indices:
        return self.values[self.observed].astype(np.intp)

    def counts(self) -> Indices:
        return np.bincount(self._positions, minlength=len(self.levels))

    def present(self) -> dict[str, int]:
        """The levels that occur, and how often."""
        return {level: int(count) for level, count in zip(self.levels, self.counts(), strict=True) if count}

    def in_order_of_appearance(self) -> Indices:
        """The positions of the levels that occur, in an order that their names cannot change."""
        positions = self._positions
        first_row = np.full(len(self.levels), len(positions))
        np.minimum.at(first_row, positions, np.arange(len(positions)))
        return positions[np.sort(first_row[first_row < len(positions)])]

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

    def as_category(self) -> Column:
        if self.levels:
            return self
        distinct = np.unique(self.values[self.observed])
        texts = [text_of(value) for value in distinct]  # as in R, 0.1 + 0.2 and 0.3 are one category
        place = {level: position for position, level in enumerate(dict.fromkeys(texts))}
        places = np.array([*map(place.__getitem__, texts), np.nan])  # NaN is sorted last
        positions = places[np.searchsorted(distinct, self.values)]
        return replace(self, values=positions, levels=tuple(place), codes=tuple(place))

    def find(self, value: object) -> int | None:
        """The position of a level, given as its label or code: as spelled, in any case, or as a number."""
        text = text_of(value)
        keys = (text, text.casefold(), exact(text))
        found = (lookup[key] for lookup, key in zip(self._lookups, keys, strict=True) if key in lookup)
        return next(found, None)

    @cached_property
    def _lookups(self) -> list[dict[Hashable, int]]:
        spelled = _unambiguous(self.codes) | _unambiguous(self.levels)
        folded = _unambiguous([code.casefold() for code in self.codes])
        folded |= _unambiguous([level.casefold() for level in self.levels])
        numbers = [exact(code) for code in self.codes]
        numeric = _unambiguous(numbers)
        spelling_matters = len(numeric) < len(numbers) - numbers.count(None)  # as with 250.1 and 250.10
        return [spelled, folded, {} if spelling_matters else numeric]

    def like(self, known: Column) -> Column:
        """This column of new data, in the terms of the one that the model was fitted to."""
        if not known.levels:
            return Column(self.name, self.numbers(), as_given=self.as_given and not self.levels)
        new = self.as_category()
        if new.levels == known.levels:
            return new
        names = [
            code if exact(code) is not None and exact(code) == exact(level) else level
            for level, code in zip(new.levels, new.codes, strict=True)
        ]
        positions = [known.find(name) for name in names]
        # Numerals that the new data keep apart, as 250.1 and 250.10, cannot be one level of the model.
        claims = Counter(position for name, position in zip(names, positions, strict=True) if exact(name))
        unseen = [
            level
            for level, position, count in zip(new.levels, positions, new.counts(), strict=True)
            if count and (position is None or (claims[position] > 1 and level != known.levels[position]))
        ]
        if unseen:
            raise InputError(
                f"{self.name!r} holds {listing(map(repr, unseen))}, which the model has never seen. "
                f"It knows {listing(map(repr, known.levels))}. Recode or leave out those rows, "
                f"or fit a model without {self.name!r}."
            )
        return replace(known, values=new.by_level(np.array(positions, dtype=float)), as_given=False)


def _unambiguous(keys: Sequence[Hashable]) -> dict[Hashable, int]:
    counts = Counter(keys)
    return {key: position for position, key in enumerate(keys) if key is not None and counts[key] == 1}

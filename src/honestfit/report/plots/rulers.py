"""Where the ticks and labels of a scale go, so that none overlap and reading between them is right.

Places are in printer's points. A reader counts unlabelled ticks as equal steps between two labelled ones.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Vector, round_step
from honestfit.report.plots.panels import width_of

GAP = 4  # between two labels
ROOMY = 12  # between labels that accuracy does not call for
CLOSEST_TICKS = 2
FINEST = 1e-6  # of a scale's values: where ticks this close are not enough, it jumps


class Jump(Exception):
    """No ticks can show a scale that jumps."""


class Tick(NamedTuple):
    place: float
    label: str
    centre: float  # of the label, which is moved in from the edges
    is_below: bool = False
    before: Sequence[float] = ()  # the unlabelled ticks that lead up to it


@dataclass
class Line:
    ticks: list[Tick] = field(default_factory=list)

    def add(self, tick: Tick) -> bool:
        """Above the line if there is room, or else below."""
        for is_below in (False, True):
            rivals = (other for other in self.ticks if other.is_below == is_below)
            if all(_space(tick, other) >= GAP for other in rivals):
                self.ticks.append(tick._replace(is_below=is_below))
                return True
        return False


def tick_at(place: float, label: str, edges: tuple[float, float], before: Sequence[float] = ()) -> Tick:
    half = width_of(label) / 2
    return Tick(place, label, min(max(place, edges[0] + half), edges[1] - half), False, before)


def separate(places: Vector, labels: Sequence[str], edges: tuple[float, float]) -> list[Line]:
    """Values that stand alone, each on the first line that has room."""
    lines: list[Line] = []
    for place, label in sorted(zip(places.tolist(), labels, strict=True)):
        tick = tick_at(place, label, edges)
        if not any(line.add(tick) for line in lines):
            lines.append(Line([tick]))
    return lines


@dataclass(frozen=True)
class Ruler:
    values: Vector  # rising
    places: Vector
    edges: tuple[float, float]
    slack: float  # how far a reading may be off
    reads_values: bool = False  # whether the reader goes from a place to a value, and `slack` is in values
    least_step: float = 0

    def lines(self) -> list[Line]:
        """A new one starts wherever the scale turns back, or its labels run out of room."""
        lines = []
        for start, end in itertools.pairwise(self._turns()):
            inside = self.places[(self.values >= start) & (self.values <= end)]
            if not self.reads_values and np.ptp(np.append(inside, self._place([start, end]))) <= self.slack:
                label = f"{_written(start)} to {_written(end)}"
                lines.append(Line([tick_at(float(self._place((start + end) / 2)), label, self.edges)]))
                continue
            lines.append(Line([self._tick(start)]))
            for a, b in itertools.pairwise([start, *self._labelled(start, end), end]):
                tick = self._tick(b, self._place(self._steps(a, b)[1:-1]).tolist())
                if not lines[-1].add(tick):
                    lines.append(Line([self._tick(a)]))
                    lines[-1].add(tick)
        return lines

    def _place(self, values: float | Sequence[float] | Vector) -> Vector:
        return np.asarray(np.interp(values, self.values, self.places))

    def _tick(self, value: float, before: Sequence[float] = ()) -> Tick:
        return tick_at(float(self._place(value)), _written(value), self.edges, before)

    def _turns(self) -> list[float]:
        """The ends, and round values at which the scale turns back, stops or starts."""
        moves = np.diff(self.places)
        signs = np.sign(moves) * (np.abs(moves) > 1e-11)
        turns = [] if self.reads_values else (np.flatnonzero(np.diff(signs)) + 1).tolist()
        return sorted({self._rounded(turn) for turn in [0, *turns, len(self.values) - 1]})

    def _rounded(self, position: int) -> float:
        """The roundest value near this one that reads the same."""
        value, (low, high) = float(self.values[position]), self.values[[0, -1]]
        is_end = position in (0, len(self.values) - 1)
        for step in self._round_steps(high - low):
            for near in (_tidy(to_whole(value / step) * step) for to_whole in (round, math.floor, math.ceil)):
                if self.reads_values:
                    is_same = abs(near - value) <= self.slack
                else:
                    between = (self.values - near) * (self.values - value) <= 0
                    moved = np.ptp(np.append(self.places[between], self._place(near)))
                    is_same = moved <= self.slack / 2 and abs(near - value) <= (high - low) / 20 * (not is_end)
                if is_same and low <= near <= high:
                    return near
        return _tidy(value)

    def _round_steps(self, width: float) -> Iterator[float]:
        step = round_step(width)
        while step >= max(self.least_step, FINEST * float(self.values[-1] - self.values[0])):
            yield step
            step = round_step(step * 0.9)

    def _labelled(self, a: float, b: float) -> list[float]:
        """Between two labelled values: even steps while there is room, and more where accuracy needs them."""
        chosen: list[float] = []
        for step in self._round_steps(b - a):
            inner = _multiples(step, a, b)
            ticks = [self._tick(value) for value in (a, *inner, b)]
            is_roomy = [_space(*pair) >= ROOMY for pair in itertools.pairwise(ticks)]
            if not all(is_roomy[1:-1]):
                break
            # Next to an end that is not itself on the step, a label may be left out.
            crowded = [end for end, fits in ((a, is_roomy[0]), (b, is_roomy[-1])) if not fits]
            if not any(_is_multiple(end, step) for end in crowded) and _is_orderly(step, a, b):
                chosen = inner[not is_roomy[0] : len(inner) - (not is_roomy[-1])] or chosen
        if not chosen and not self._is_accurate(a, b):
            chosen = [self._middle(a, b)]
        if not chosen:
            return []
        found = []
        for start, end in itertools.pairwise([a, *chosen, b]):
            found += [*self._labelled(start, end), end]
        return found[:-1]

    def _middle(self, a: float, b: float) -> float:
        """The roundest value that is near the middle of the stretch on paper."""
        ends, spare = self._place([a, b]), None
        for step in itertools.islice(self._round_steps(b - a), 9):
            if inner := _multiples(step, a, b):
                off = np.abs(self._place(inner) - ends.mean())
                spare = inner[int(off.argmin())]
                if off.min() <= 0.35 * np.ptp(ends):
                    break
        if spare is None:
            raise Jump
        return spare

    def _steps(self, a: float, b: float) -> Vector:
        """The ticks from one labelled value to the next: as many as can be told apart, up to ten steps."""
        best = np.array([a, b])
        for step in itertools.takewhile(lambda step: (b - a) / step < 10.5, self._round_steps(b - a)):
            values = np.linspace(a, b, round((b - a) / step) + 1)
            is_clear = np.abs(np.diff(self._place(values))).min() >= CLOSEST_TICKS
            if _is_multiple(a, step) and _is_multiple(b, step) and is_clear:
                best = values
        return best

    def _is_accurate(self, a: float, b: float) -> bool:
        ticks, inside = self._steps(a, b), (self.values > a) & (self.values < b)
        values, places = self.values[inside], self.places[inside]
        if self.reads_values:
            errors = np.interp(places, self._place(ticks), ticks) - values
        else:
            errors = np.interp(values, ticks, self._place(ticks)) - places
        return bool((np.abs(errors) <= self.slack).all())


def _space(first: Tick, second: Tick) -> float:
    return abs(first.centre - second.centre) - (width_of(first.label) + width_of(second.label)) / 2


def _multiples(step: float, a: float, b: float) -> list[float]:
    return [_tidy(k * step) for k in range(math.floor(a / step + 1e-6) + 1, math.ceil(b / step - 1e-6))]


def _is_multiple(value: float, step: float) -> bool:
    return abs(value / step - round(value / step)) < 1e-6


def _is_orderly(step: float, a: float, b: float) -> bool:
    """Steps of 2 do not go between 20 and 25."""
    return not (math.isclose(b - a, 2.5 * step) and _is_multiple(a, b - a))


def _tidy(value: float) -> float:
    return float(f"{value:.12g}") + 0.0


def _written(value: float) -> str:
    return f"{value:.12g}"

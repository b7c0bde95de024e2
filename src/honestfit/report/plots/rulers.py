"""Where the ticks and labels of a scale go, so that none overlap and reading between them is right.

Places are in printer's points. A reader counts unlabelled ticks as equal steps between two labelled ones.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from honestfit.core.arrays import Vector, round_step
from honestfit.report.plots.panels import width_of

GAP = 5  # between two labels
ROOMY = 9  # between labels that accuracy does not call for
MOST_FANNED = 240  # the width of the levels' names that may fan out below one line
CLOSEST_TICKS = 2.2
FINEST = 1e-6  # of a scale's values: where ticks this close are not enough, it jumps


Edges = tuple[float, float]  # between which labels must stay


class Unreadable(Exception):
    """The scale jumps, or bends more than its labels have room to show."""


class Tick(NamedTuple):
    place: float
    label: str
    centre: float  # of the label, which may have been moved aside
    is_below: bool = False


class Line(NamedTuple):
    ticks: list[Tick]  # in the order of their values
    small: Sequence[float] = ()  # the places of unlabelled ticks


def separate(places: Vector, labels: Sequence[str], edges: Edges) -> list[Line]:
    """Values that stand alone, on as many lines as their labels need."""
    groups: list[list[Tick]] = [[]]
    for place, label in sorted(zip(places.tolist(), labels, strict=True)):
        tick = Tick(place, label, place)
        if _needed([t for t in _sided([*groups[-1], tick], edges) if t.is_below]) > MOST_FANNED:
            groups.append([])
        groups[-1].append(tick)
    return [Line(arranged(group, edges)) for group in groups]


def arranged(ticks: list[Tick], edges: Edges) -> list[Tick]:
    """Labels go above their ticks where there is room. The others fan out below."""
    ticks = _sided(ticks, edges)
    below = sorted((i for i, tick in enumerate(ticks) if tick.is_below), key=lambda i: ticks[i].place)
    if not below:
        return ticks
    widths = np.array([width_of(ticks[i].label) + GAP for i in below])
    if widths.sum() > edges[1] - edges[0]:
        raise Unreadable
    # Packed side by side, and then each moved as little as keeps their order: halfway between the two bounds.
    packed = widths.cumsum() - widths / 2
    wanted = np.array([ticks[i].place for i in below]) - packed
    shifts = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
    for i, centre in zip(below, packed + shifts.clip(edges[0], edges[1] - widths.sum()), strict=True):
        ticks[i] = ticks[i]._replace(centre=float(centre))
    return ticks


def _sided(ticks: list[Tick], edges: Edges) -> list[Tick]:
    """The roundest labels have the first claim to a place above."""
    above: list[Tick] = []
    for tick in sorted(ticks, key=lambda tick: len(tick.label.strip("-0."))):
        half = width_of(tick.label) / 2
        if edges[0] + half <= tick.place <= edges[1] - half and all(_space(tick, t) >= GAP for t in above):
            above.append(tick)
    return [tick._replace(is_below=tick not in above) for tick in ticks]


def _needed(ticks: list[Tick]) -> float:
    return sum(width_of(tick.label) + GAP for tick in ticks)


@dataclass(frozen=True)
class Ruler:
    values: Vector  # rising
    places: Vector
    edges: Edges
    slack: float  # how far a reading may be off
    reads_values: bool = False  # whether the reader goes from a place to a value, and `slack` is in values
    least_step: float = 0

    def lines(self) -> list[Line]:
        """A new one starts wherever the scale turns back."""
        lines = []
        for start, end in itertools.pairwise(self._turns()):
            inside = self.places[(self.values >= start) & (self.values <= end)]
            if not self.reads_values and np.ptp(np.append(inside, self._place([start, end]))) <= self.slack:
                place = float(self._place((start + end) / 2))
                ticks = [Tick(place, f"{_written(start)} to {_written(end)}", place)]
                lines.append(Line(arranged(ticks, self.edges)))
                continue
            labelled = [start, *self._labelled(start, end), end]
            small = [value for pair in itertools.pairwise(labelled) for value in self._steps(*pair)[1:-1]]
            ticks = arranged([self._tick(value) for value in labelled], self.edges)
            lines.append(Line(ticks, self._place(small).tolist()))
        return lines

    def _place(self, values: float | Sequence[float] | Vector) -> Vector:
        return np.asarray(np.interp(values, self.values, self.places))

    def _tick(self, value: float) -> Tick:
        place = float(self._place(value))
        return Tick(place, _written(value), place)

    def _turns(self) -> list[float]:
        """The ends, and round values at which the scale turns back, stops or starts."""
        moves = np.diff(self.places)
        signs = np.sign(moves) * (np.abs(moves) > 1e-11)
        turns = [] if self.reads_values else (np.flatnonzero(np.diff(signs)) + 1).tolist()
        return sorted({self._rounded(turn) for turn in [0, *turns, len(self.values) - 1]})

    def _rounded(self, position: int) -> float:
        """The roundest value near this one that reads the same."""
        value, (low, high) = float(self.values[position]), self.values[[0, -1]]
        furthest = 0 if position in (0, len(self.values) - 1) else (high - low) / 20  # the ends stay
        for step in self._round_steps(high - low):
            for near in (_tidy(to_whole(value / step) * step) for to_whole in (round, math.floor, math.ceil)):
                if low <= near <= high and self._reads_the_same(near, value, furthest):
                    return near
        return _tidy(value)

    def _reads_the_same(self, near: float, value: float, furthest: float) -> bool:
        if self.reads_values:
            return abs(near - value) <= self.slack
        between = (self.values - near) * (self.values - value) <= 0
        moved = float(np.ptp(np.append(self.places[between], self._place(near))))
        return moved <= self.slack / 2 and abs(near - value) <= furthest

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
                first, last = (0 if is_roomy[0] else 1), (None if is_roomy[-1] else -1)
                chosen = inner[first:last] or chosen
        if not chosen and not self._is_within_slack(self._steps(a, b)):
            chosen = [self._middle(a, b)]
        if not chosen:
            return []
        if self._is_within_slack(np.array([a, b])):  # a straight scale keeps one step throughout
            return chosen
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
            raise Unreadable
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

    def _is_within_slack(self, ticks: Vector) -> bool:
        """Whether reading straight from each of these values to the next is right."""
        inside = (self.values > ticks[0]) & (self.values < ticks[-1])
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
    """Without rounding noise, and never a negative zero."""
    return float(f"{value:z.12g}")


def _written(value: float) -> str:
    return f"{value:.12g}"

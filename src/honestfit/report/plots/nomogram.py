"""The model as scales on paper: points for each predictor, and the prediction at their total."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from honestfit.core.arrays import Vector, round_step
from honestfit.models.model import Model
from honestfit.models.points import (
    MOST_LINES,
    Scale,
    misreading_allowed,
    outcome_scales,
    predictor_scales,
    too_long,
)
from honestfit.models.profiles import Profiles, profiles_for, refusal
from honestfit.report.phrases import labelled
from honestfit.report.plots.panels import FONT, WIDTH, as_sheet, shortened, width_of, wrapped
from honestfit.report.plots.rulers import Line, Ruler, Unreadable, separate
from honestfit.report.plots.style import BLUE

NAMES = 132  # the width of their column
EDGES = (NAMES + 4, WIDTH)  # of the labels
LEFT, LENGTH = NAMES + 30, WIDTH - NAMES - 66  # of the scales
LONGEST_LEVEL = 200
TICK, SMALL_TICK, LEADER, LEADING = 4, 2, 7, 10
RAREST = 0.001  # the risk at which a scale stops, and as far short of 1
POINTS = 2000  # along the total


class Row(NamedTuple):
    name: list[str]  # in lines
    line: Line
    level: float  # down the page
    is_ruler: bool  # whether it is one of the two scales of points


def rows_of(model: Model) -> list[Row]:
    profiles = profiles_for("nomogram", model)
    groups = predictor_scales(profiles)
    lows = [min(scale.links.min() for scale in group) for group in groups]
    reaches = [max(s.links.max() for s in group) - low for group, low in zip(groups, lows, strict=True)]
    if not (widest := max(reaches)) > 0:
        raise refusal("nomogram", "no predictor changes its prediction")
    slack = misreading_allowed(profiles, widest) * LENGTH / widest

    named = [("Points", _straight(0, 100))]
    for group, low in zip(groups, lows, strict=True):
        for scale in group:
            places = LEFT + (scale.links - low) * LENGTH / widest
            named += _predictor(scale._replace(name=labelled(scale.name, model)), places, slack)
    total_row = len(named)
    named += _outcomes(profiles, profiles.coefficients[0, 0] + sum(lows), widest / 100, sum(reaches))
    if len(named) > MOST_LINES:
        raise too_long()

    rows, bottom = [], 0.0
    for position, (name, line) in enumerate(named):
        words = _in_lines(name)
        half = LEADING * len(words) / 2
        space_above = 14 if position == total_row else 4
        space_below = 4 if position == 0 else 0
        level = bottom + max(half, TICK + LEADING + 1) + space_above
        bottom = level + max(half, _depth(line)) + space_below
        rows.append(Row(words, line, level, position in (0, total_row)))
    return rows


def caption(model: Model) -> str:
    words = (
        "Nomogram. Read each predictor's points off the top scale, add them up, and read the prediction "
        "below the total. Small ticks are equal steps between labels."
    )
    profiles = profiles_for("nomogram", model)
    if any(map(profiles.partners, profiles.parts_of)):
        words += (
            ' Of the lines with "if", use those that fit the patient; between two values of a number, read '
            'between their lines. A predictor that is only named after an "if" has no points of its own.'
        )
    return words


def height_of(model: Model) -> float:
    last = model.once(rows_of)[-1]
    return last.level + _depth(last.line) + LEADING * max(1, len(last.name) / 2)


def draw(model: Model, ax: Axes) -> None:
    rows = model.once(rows_of)
    as_sheet(ax, height_of(model))
    lettering: dict[str, Any] = {"fontsize": FONT, "in_layout": False}
    for name, line, level, is_ruler in rows:
        colour, places = BLUE if is_ruler else "black", [tick.place for tick in line.ticks]
        ax.text(0, level, "\n".join(name), va="center", color=colour, linespacing=1.1, **lettering)
        depth = _depth(line)
        strokes = [[(min(places), level), (max(places), level)]]
        strokes += [[(place, level), (place, level - SMALL_TICK)] for place in line.small]
        for place, label, centre, is_below in line.ticks:
            if is_below:
                strokes.append([(place, level), (place, level + TICK), (centre, level + depth - LEADING)])
            else:
                strokes.append([(place, level), (place, level - TICK)])
            baseline = level + (depth - LEADING + FONT if is_below else -TICK - 2.5)
            ax.text(centre, baseline, label, ha="center", color=colour, **lettering)
        ax.add_collection(LineCollection(strokes, colors=colour, linewidths=0.6), autolim=False)


def _depth(line: Line) -> float:
    """Of what hangs below it. Leaders that go far aside also go further down, which keeps them apart."""
    aside = [abs(tick.centre - tick.place) for tick in line.ticks if tick.is_below]
    return TICK + max(LEADER, max(aside) / 4) + LEADING if aside else 0


def _in_lines(name: str) -> list[str]:
    """A condition that does not fit beside the name starts a line of its own."""
    head, joint, condition = name.partition(", if ")
    if not joint or width_of(name) <= NAMES:
        return wrapped(name, NAMES, 4)
    return wrapped(f"{head},", NAMES, 3) + wrapped(f"if {condition}", NAMES, 4)


def _straight(low: float, high: float) -> Line:
    ruler = Ruler(np.array([low, high], float), np.array([LEFT, LEFT + LENGTH], float), EDGES, 0.01)
    return ruler.lines()[0]


def _predictor(scale: Scale, places: Vector, slack: float) -> list[tuple[str, Line]]:
    if scale.labels:
        first, *others = separate(places, [shortened(label, LONGEST_LEVEL) for label in scale.labels], EDGES)
        continued = [(f"{scale.name} (continued){scale.condition}", line) for line in others]
        return [(scale.name + scale.condition, first), *continued]
    are_whole = bool((scale.values == scale.values.round()).all())
    try:
        lines = Ruler(scale.values, places, EDGES, slack, least_step=1 if are_whole else 0).lines()
    except Unreadable:
        reason = f"the scale of {scale.name} bends too sharply to be read. Use save_calculator"
        raise refusal("nomogram", reason) from None
    if len(lines) == 1:
        return [(scale.name + scale.condition, lines[0])]
    ends = (" to ".join(dict.fromkeys([line.ticks[0].label, line.ticks[-1].label])) for line in lines)
    return [(f"{scale.name} ({own}){scale.condition}", line) for own, line in zip(ends, lines, strict=True)]


def _outcomes(profiles: Profiles, start: float, per_point: float, reach: float) -> list[tuple[str, Line]]:
    """The total, as far as it can go or any risk still moves, and the predictions below it."""
    is_risk = profiles.model.family.bounds == (0, 1)
    totals = np.linspace(0, reach / per_point, POINTS)
    values = np.array([scale.values for scale in outcome_scales(profiles, start + totals * per_point)])
    moving = totals[((values > RAREST) & (values < 1 - RAREST)).any(axis=0)] if is_risk else totals
    low, high = (moving if len(moving) > 1 else totals)[[0, -1]]
    step = round_step((high - low) / 6)
    low, high = step * math.floor(low / step), step * math.ceil(high / step)

    named, places = [("Total points", _straight(low, high))], np.linspace(LEFT, LEFT + LENGTH, POINTS)
    for scale in outcome_scales(profiles, start + np.linspace(low, high, POINTS) * per_point):
        named.append((scale.name + scale.condition, _outcome(scale.values, places, is_risk)))
    return named


def _outcome(values: Vector, places: Vector, is_risk: bool) -> Line:
    shown = (values > 0.9 * RAREST) & (values < 1 - 0.9 * RAREST) if is_risk else np.ones(POINTS, bool)
    if shown.sum() < 2:
        label = f"below {RAREST}" if values[0] < 0.5 else f"above {1 - RAREST}"
        return separate(places[[0, -1]], [label, label], EDGES)[0]
    width = float(np.ptp(values[shown]))
    slack = min(RAREST, width / 100) if is_risk else width / 50
    try:
        return Ruler(values[shown], places[shown], EDGES, slack, reads_values=True).lines()[0]
    except Unreadable:
        raise refusal("nomogram", "its risks change too sharply with the total to be read") from None

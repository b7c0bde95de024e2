"""The prediction against each predictor, in panels that share their vertical scale."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from honestfit.core.arrays import Vector
from honestfit.models.effects import Effect, effect, held_at, is_relative, line_names, plotted, strongest
from honestfit.models.model import Model
from honestfit.models.profiles import Profiles, predicted_in_words, ratio_in_words
from honestfit.report.phrases import labelled
from honestfit.report.plots.panels import FONT, WIDTH, as_sheet, shortened, width_of, wrapped
from honestfit.report.plots.style import BLUE, GREY, ORANGE, PALE_GREY, RED

MOST_PANELS, MOST_LEVELS, MOST_NAMED = 12, 12, 20
COLOURS = (BLUE, ORANGE, "#2e7d32", RED, "#7b4fa3", "#00838f", "#795548", GREY)
# Lengths in points
LEFT, GAP = 58, 14  # before the first panel of a row, and after each
TITLE, PANEL, BELOW = 26, 100, 20  # the heights that make up a row
KEY = 14  # the height of a line of the key
LONGEST_UPRIGHT = 62  # of a level's name
KEYS_ACROSS = 4


def caption(model: Model) -> str:
    profiles = plotted(model)
    names = list(profiles.parts_of)
    words = f"{_heading(profiles)}, by each predictor, with the others at their medians or commonest levels"
    if len(names) <= MOST_NAMED:
        typical = (f"{name} = {profiles.in_words(name, profiles.typical(name))}" for name in names)
        words += f" ({', '.join(typical)})"
    sentences = [f"{words}."]
    if len(names) > MOST_PANELS:
        sentences.append(
            f"Of {len(names):,} predictors, these {MOST_PANELS} do most between their quartiles or levels."
        )
    if model.uncertainty:
        sentences.append("Bands and bars are pointwise 95% intervals.")
    else:
        sentences.append(f"There are no intervals, because {model.why_no_intervals}.")
    if any(profiles.choices(name) is None for name in names):
        sentences.append("A grey bar spans the middle half of the rows.")
    return " ".join([*sentences, "These are associations, not causes."])


def height_of(model: Model) -> float:
    profiles = plotted(model)
    count = min(len(profiles.parts_of), MOST_PANELS)
    return _key_height(profiles) + math.ceil(count / _across(count)) * _row_height(profiles)


def draw(model: Model, ax: Axes) -> None:
    profiles = plotted(model)
    found = [effect(model, name) for name in strongest(profiles, MOST_PANELS)]
    height, across = height_of(model), _across(len(found))
    as_sheet(ax, height)
    limits, ticks = _vertical(profiles, found)
    width, row_height = _panel_width(len(found)), _row_height(profiles)
    for position, own in enumerate(found):
        row, column = divmod(position, across)
        left, top = LEFT + column * (width + GAP), _key_height(profiles) + row * row_height + TITLE
        panel = ax.inset_axes((left / WIDTH, 1 - (top + PANEL) / height, width / WIDTH, PANEL / height))
        panel.set_in_layout(False)
        panel.set(yscale="log" if is_relative(profiles) else "linear", ylim=limits, label=own.name)
        panel.minorticks_off()
        panel.tick_params(labelsize=FONT, length=2.5, pad=2)
        shown = ticks if column == 0 else ticks[:0]
        panel.set_yticks(shown, [f"{tick:.6g}" for tick in shown])
        across_panel = panel.get_yaxis_transform()
        panel.hlines(ticks, 0, 1, transform=across_panel, color=PALE_GREY, linewidth=0.6, zorder=0)
        if profiles.choices(own.name) is None:
            _curves(profiles, own, panel, width)
        else:
            _levels(profiles, own, panel, width)
        _title(profiles, own, ax, (left + width / 2, top - 4), width)
    words = wrapped(_heading(profiles), height - _key_height(profiles) - 4, 2)
    middle = (height + _key_height(profiles)) / 2
    ax.text(0, middle, "\n".join(words), rotation=90, va="center", ma="center", size=FONT, in_layout=False)
    _key(profiles, ax)


def _heading(profiles: Profiles) -> str:
    family = profiles.model.family
    if is_relative(profiles):
        return f"{ratio_in_words(family)} against a typical patient"
    return predicted_in_words(family)


def _across(count: int) -> int:
    """Panels to a row."""
    evenly_filled = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}
    return evenly_filled.get(count, 4)


def _panel_width(count: int) -> float:
    return (WIDTH - LEFT) / _across(count) - GAP


def _key_height(profiles: Profiles) -> float:
    lines = len(line_names(profiles))
    return 0 if lines == 1 else KEY * math.ceil(lines / KEYS_ACROSS) + 4


def _row_height(profiles: Profiles) -> float:
    """With room for the names of levels that must be set upright."""
    width = _panel_width(min(len(profiles.parts_of), MOST_PANELS))
    each = {name: profiles.choices(name) for name in profiles.parts_of}
    categories = ([profiles.in_words(n, v) for v in own] for n, own in each.items() if own is not None)
    upright = [max(map(width_of, levels)) for levels in categories if not _lie_flat(levels, width)]
    return TITLE + PANEL + max(BELOW, min(max(upright, default=0), LONGEST_UPRIGHT) + 8)


def _lie_flat(labels: list[str], width: float) -> bool:
    return max(map(width_of, labels)) + 3 <= width / len(labels)


def _vertical(profiles: Profiles, found: list[Effect]) -> tuple[tuple[float, float], Vector]:
    """The limits and ticks. A band is cut off where it would squeeze the curves flat."""
    there, back = (np.log, np.exp) if is_relative(profiles) else (np.asarray, np.asarray)
    estimates = there(np.concatenate([own.estimate.ravel() for own in found]))
    ends = there(np.concatenate([end.ravel() for own in found for end in (own.low, own.high)]))
    least, most = estimates.min(), estimates.max()
    spread = most - least or 1.0
    low = max(np.fmin.reduce(ends, initial=least), least - spread) - spread / 25
    high = min(np.fmax.reduce(ends, initial=most), most + spread) + spread / 25
    if not is_relative(profiles) and profiles.model.family.bounds == (0, 1):
        low, high = -min(high, 1) / 20, min(1.03 * high, 1.02)
    limits = float(back(low)), float(back(high))
    ticks: Vector = np.array(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(*limits))
    if is_relative(profiles) and high - low > math.log(6):
        powers = np.arange(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
        ticks = 10.0 ** powers[powers % math.ceil(len(powers) / 8) == 0]
        if high - low < math.log(300):
            ticks = np.outer(ticks, [1, 2, 5]).ravel()
    return limits, ticks[(ticks >= limits[0]) & (ticks <= limits[1])]


def _curves(profiles: Profiles, own: Effect, panel: Axes, width: float) -> None:
    for i, (estimate, low, high) in enumerate(zip(own.estimate, own.low, own.high, strict=True)):
        colour = COLOURS[i % len(COLOURS)]
        panel.plot(own.values, estimate, color=colour, linewidth=1.4)
        if np.isfinite(low).any():
            panel.fill_between(own.values, low, high, color=colour, alpha=0.18, linewidth=0)
    template = profiles.model.template
    (start, end), quartiles = template.ranges[own.name], template.typical[own.name].quartiles or ()
    along = panel.get_xaxis_transform()
    panel.plot(quartiles[::2], [0, 0], transform=along, color=GREY, linewidth=6, solid_capstyle="butt")
    longest = max(width_of(f"{value:.12g}") for value in (start, end))
    locator = MaxNLocator(int(np.clip(width // (longest + 14), 2, 5)), steps=[1, 2, 5, 10], min_n_ticks=2)
    ticks = [tick for tick in locator.tick_values(start, end) if start <= tick <= end]
    panel.set_xticks(ticks, [f"{tick:z.12g}" for tick in ticks])
    margin = (end - start) * max(1 / 25, (longest - GAP) / 2 / max(width - longest, GAP))  # for the labels
    panel.set_xlim(start - margin, end + margin)


def _levels(profiles: Profiles, own: Effect, panel: Axes, width: float) -> None:
    shown = np.arange(len(own.values))
    if len(shown) > MOST_LEVELS:  # evenly, from the lowest to the highest
        shown = np.argsort(own.estimate[0])[np.linspace(0, len(shown) - 1, MOST_LEVELS).round().astype(int)]
    lines = len(own.estimate)
    for i in range(lines):
        colour, places = COLOURS[i % len(COLOURS)], np.arange(len(shown)) + 0.6 * ((i + 0.5) / lines - 0.5)
        panel.plot(places, own.estimate[i, shown], "o", color=colour, markersize=3.5)
        if np.isfinite(own.low).any():
            panel.vlines(places, own.low[i, shown], own.high[i, shown], color=colour, linewidth=1)
    panel.set(xlim=(-0.5, len(shown) - 0.5), xticks=[])
    labels = [profiles.in_words(own.name, value) for value in own.values[shown]]
    is_flat = _lie_flat(labels, width)
    for place, label in enumerate(labels):  # not as ticks, whose labels would lose their fonts
        words, turn = (label, 0) if is_flat else (shortened(label, LONGEST_UPRIGHT), 90)
        below = panel.get_xaxis_transform()
        panel.text(place, -0.045, words, transform=below, ha="center", va="top", rotation=turn, size=FONT)


def _title(profiles: Profiles, own: Effect, ax: Axes, place: tuple[float, float], width: float) -> None:
    remarks = [f"at {at}"] if (at := held_at(profiles, own.name)) else []
    if profiles.known(own.name).levels and len(own.values) > MOST_LEVELS:
        remarks.insert(0, f"{MOST_LEVELS} of {len(own.values)} levels")
    name = labelled(own.name, profiles.model)
    lines = wrapped(name, width, 1 if remarks else 2) + wrapped(", ".join(remarks), width, 1)
    ax.text(*place, "\n".join(lines), ha="center", va="bottom", size=FONT, in_layout=False)


def _key(profiles: Profiles, ax: Axes) -> None:
    names, width = line_names(profiles), (WIDTH - LEFT) / KEYS_ACROSS
    if len(names) == 1:
        return
    for i, name in enumerate(names):
        left, level = LEFT + width * (i % KEYS_ACROSS), KEY * (i // KEYS_ACROSS + 0.5)
        ax.add_line(Line2D([left, left + 14], [level, level], color=COLOURS[i % len(COLOURS)]))
        ax.text(left + 18, level, shortened(name, width - 24), va="center", size=FONT, in_layout=False)

"""Reading a nomogram as a person with a ruler would: from its strokes and its lettering alone."""

import itertools
import re

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def boxes_of(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    texts = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
    return [(text.get_text(), text.get_window_extent(renderer)) for text in texts]


def assert_legible(figure):
    boxes, page = boxes_of(figure), figure.bbox.padded(0.5)
    assert [words for words, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))] == []
    assert [(a, b) for (a, one), (b, other) in itertools.combinations(boxes, 2) if one.overlaps(other)] == []


def lines_of(figure):
    """Each line's name, and its ticks from left to right: a place, and a label or None."""
    boxes, ax = boxes_of(figure), figure.axes[0]
    strokes = [ax.transData.transform(s) for collection in ax.collections for s in collection.get_segments()]
    reach = 4 * figure.dpi / 72

    def label_at(x, y, is_up):
        near = [(abs((b.y0 if is_up else b.y1) - y), words) for words, b in boxes if b.x0 <= x <= b.x1]
        distance, words = min(near)
        assert distance < reach
        return words

    lines = []
    for (_, level), _ in (stroke for stroke in strokes if stroke[0, 1] == stroke[-1, 1]):
        name = min(boxes, key=lambda found: found[1].x0 + abs(found[1].y0 + found[1].y1 - 2 * level))[0]
        ticks = [stroke for stroke in strokes if stroke[0, 1] == level != stroke[-1, 1]]
        found = [
            (t[0, 0], label_at(*t[-1], t[-1, 1] > level) if abs(t[-1, 1] - level) > 0.75 * reach else None)
            for t in ticks
        ]
        lines.append((name.replace("\n", " "), sorted(found, key=lambda tick: tick[0])))
    return lines


def numbered(ticks):
    """Places and values. Unlabelled ticks are equal steps."""
    if " to " in ticks[0][1]:
        return np.repeat(ticks[0][0], 2), np.array(ticks[0][1].split(" to "), float)
    known = [(i, float(label)) for i, (_, label) in enumerate(ticks) if label]
    return np.array([place for place, _ in ticks]), np.interp(range(len(ticks)), *zip(*known, strict=True))


def said(patient, name):
    """The patient's answer, also to a question such as "x > 1"."""
    if name in patient:
        return patient[name]
    return "yes" if eval(name, {}, dict(patient)) else "no"


def place_on(ticks, value):
    """None if the value is not on this line."""
    if exact := [place for place, label in ticks if label == str(value).removesuffix(".0")]:
        return exact[0]
    if isinstance(value, str):
        return None
    places, values = numbered(ticks)
    order = values.argsort()
    return np.interp(value, values[order], places[order]) if values.min() <= value <= values.max() else None


def fitting(lines, patient):
    """By what each line is of: its ticks, and the value of any number that it is drawn for."""
    found = {}
    for name, ticks in lines:
        head, _, conditions = name.partition(", if ")
        pairs = [condition.rsplit(" = ", 1) for condition in conditions.split(" and ") if condition]
        answers = [(said(patient, key.strip("()")), value) for key, value in pairs]
        if all(isinstance(own, float) or str(own) == value for own, value in answers):
            numbers = [(own, float(value)) for own, value in answers if isinstance(own, float)]
            found.setdefault(re.sub(r" \((continued|\S+ to \S+)\)$", "", head), []).append((ticks, numbers))
    return found


def read(lines, patient):
    """Each prediction, by the name of its line."""
    split = [name for name, _ in lines].index("Total points")
    total = 0
    for name, own in fitting(lines[1:split], patient).items():
        on = [(n, place) for ticks, n in own if (place := place_on(ticks, said(patient, name))) is not None]
        numbers, place = on[0]
        if numbers:
            place = np.interp(numbers[0][0], [n[0][1] for n, _ in on], [place for _, place in on])
        total += np.interp(place, *numbered(lines[0][1]))
    place = np.interp(total, *numbered(lines[split][1])[::-1])
    outcomes = fitting(lines[split + 1 :], patient)
    return {name: np.interp(place, *numbered(ticks)) for name, ((ticks, _),) in outcomes.items()}

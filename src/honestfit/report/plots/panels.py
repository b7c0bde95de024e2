"""For plots that lay themselves out in printer's points, which is much quicker than measuring each label."""

import functools
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INCH = 72
WIDTH = 8 * INCH
MARGIN = 3  # which the figure's layout leaves on each side
FONT = 8


def as_sheet(ax: Axes, height: float) -> None:
    """Blank, with its origin at the top left."""
    ax.set(xlim=(0, WIDTH), ylim=(height, 0), xticks=[], yticks=[])
    ax.set_axis_off()


def inches(length: float) -> float:
    return (length + 2 * MARGIN) / INCH


@functools.lru_cache(4096)
def width_of(text: str) -> float:
    """No less than in matplotlib's own font, which is a wide one."""
    return FONT * sum(map(_ems, text))


def _ems(letter: str) -> float:
    if letter in "ijl.,:;'|!I -":
        return 0.37
    if letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.64 if letter.isascii() and (letter.islower() or letter.isdigit()) else 0.84


def shortened(text: str, width: float) -> str:
    """From the middle, since long names often differ only at their ends."""
    text = short = " ".join(text.split())
    keep = min(len(text), int(width)) // 2
    while width_of(short) > width and keep > 1:
        keep -= 1
        short = f"{text[:keep]}…{text[-keep:]}"
    return short


def wrapped(text: str, width: float, most: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == most or width_of(f"{lines[-1]} {word}") <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [shortened(line, width) for line in lines]

"""Sections, laid out for a terminal."""

import textwrap
import unicodedata

from honestfit.core.text import printable, reworded
from honestfit.report.phrases import Section
from honestfit.report.sections import sections

WIDTH = 100


def as_text(study: object) -> str:
    return printable("\n\n".join(block for section in sections(study) for block in _blocks(section) if block))


def _blocks(section: Section) -> list[str]:
    heading = [section.title, "-" * width_of(section.title)] if section.title else []
    paragraphs = [textwrap.fill(reworded(text), WIDTH, break_on_hyphens=False) for text in section.paragraphs]
    grid = [[printable(cell).replace("\n", " ") for cell in row] for row in section.grid]
    widths = [max(map(width_of, column)) for column in zip(*grid, strict=True)]
    return ["\n".join(heading + paragraphs), "\n".join(_row(row, widths) for row in grid), section.code]


def _row(cells: list[str], widths: list[int]) -> str:
    gaps = [" " * (width - width_of(cell)) for cell, width in zip(cells, widths, strict=True)]
    figures = [gap + cell for gap, cell in zip(gaps[1:], cells[1:], strict=True)]
    return "  ".join([cells[0] + gaps[0], *figures]).rstrip()


def width_of(text: str) -> int:
    """On a terminal, where a Chinese character takes two places and an accent none."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.category(letter) == "Mn" for letter in text)

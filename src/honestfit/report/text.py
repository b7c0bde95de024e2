"""Sections, laid out for a terminal."""

import re
import textwrap

from honestfit.report.phrases import Section
from honestfit.report.sections import sections

WIDTH = 100
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a header must not steer the terminal


def as_text(study: object) -> str:
    return CONTROL.sub(
        "?", "\n\n".join(block for section in sections(study) for block in _blocks(section) if block)
    )


def _blocks(section: Section) -> list[str]:
    heading = [section.title, "-" * len(section.title)] if section.title else []
    paragraphs = [textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in section.paragraphs]
    widths = [max(map(len, column)) for column in zip(*section.grid, strict=True)]
    rows = [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in section.grid
    ]
    return ["\n".join(heading + paragraphs), "\n".join(rows), section.code]

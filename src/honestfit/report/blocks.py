"""What a report is made of. A web page and a Word file each lay out the same blocks in their own way."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from honestfit.core.text import reworded
from honestfit.report.phrases import UNDEFINED, Section

LONGEST_FIGURE = 36  # characters; a column with a longer cell holds words


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: str = "body"  # or "verdict", or "note" for small print
    opener: str = ""  # in bold


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Grid:
    rows: list[list[str]]  # the header first
    caption: str = ""
    indented: frozenset[int] = frozenset()  # the rows that belong to one above
    number: int = 0

    @property
    def holds_words(self) -> list[bool]:
        """For each column, whether it is set to the left. Figures are set to the right."""
        others = ([row[j] for row in self.rows[1:]] for j in range(1, len(self.rows[0])))
        return [True, *map(_are_words, others)]


@dataclass(frozen=True)
class Picture:
    kind: str  # of plot
    caption: str
    number: int = 0


Block = Heading | Paragraph | Code | Grid | Picture


@dataclass(frozen=True)
class Document:
    title: str
    blocks: list[Block]


def blocks_of(section: Section, caption: str = "", role: str = "body") -> Iterator[Block]:
    if section.title:
        yield Heading(section.title, 2)
    for text in section.paragraphs:
        is_reference = re.match(r"\[\d+\] ", text)
        yield Paragraph(reworded(text), "note" if is_reference else role)
    if section.grid:
        yield Grid(section.grid, caption)
    if section.code:
        yield Code(section.code)


def _are_words(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell and cell != UNDEFINED]
    lettered = sum(cell[0].isalpha() for cell in filled)
    return lettered > len(filled) / 2 or any(len(cell) > LONGEST_FIGURE for cell in filled)

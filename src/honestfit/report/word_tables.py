"""Tables in Word: ruled as in a journal, and never wider than the page."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from docx.document import Document as File
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Emu, Length, Pt

from honestfit.core.arrays import Vector
from honestfit.core.text import printable
from honestfit.report.blocks import Grid
from honestfit.report.text import width_of

FONT_SIZE, PADDING, INDENT = 8.5, 4, 10  # points
MARGINS = 2 * PADDING + 2
BOLD = 1.1  # times as wide
NARROW, BROAD = " .,:;()[]ijlft'|", "%@mwMW"
LONGEST_WORD = 110  # points; a longer one is broken
LEAST_FOR_NAMES = 105  # points, for a first column that would take more
MOST_KEPT_TOGETHER = 25  # rows of a table that is not split between pages

RULED = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="Ruled">
  <w:name w:val="Ruled"/>
  <w:tblPr>
    <w:tblBorders>
      <w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/>
      <w:insideH w:val="single" w:sz="2" w:color="D0D0D0"/>
    </w:tblBorders>
    <w:tblCellMar>
      <w:left w:w="{20 * PADDING}" w:type="dxa"/><w:right w:w="{20 * PADDING}" w:type="dxa"/>
    </w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow">
    <w:rPr><w:b/></w:rPr>
    <w:tcPr><w:tcBorders><w:bottom w:val="single" w:sz="6"/></w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr>
  </w:tblStylePr>
</w:style>
"""


def add_table_styles(file: File) -> None:
    file.styles.element.append(parse_xml(RULED))
    for name in ("TableWords", "TableFigures", "TableLevel"):
        style = file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = file.styles["Normal"], Pt(FONT_SIZE)
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(2), Pt(2), 1
    file.styles["TableFigures"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    file.styles["TableLevel"].paragraph_format.left_indent = Pt(INDENT)


def add_table(file: File, grid: Grid, widths: list[Length]) -> None:
    table = file.add_table(0, len(widths), "Ruled")
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    styles = ["TableWords" if is_words else "TableFigures" for is_words in grid.holds_words]
    kept_together = len(grid.rows) - 1 if len(grid.rows) <= MOST_KEPT_TOGETHER else 2
    for i, texts in enumerate(grid.rows):
        row = table.add_row()
        rules = ["w:cantSplit"] if i else ["w:cantSplit", "w:tblHeader"]
        row._tr.get_or_add_trPr().extend(map(OxmlElement, rules))
        for j, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            line = cell.paragraphs[0]
            # python-docx's own setter searches all the styles each time, which takes most of a second in all.
            line._p.style = "TableLevel" if j == 0 and i in grid.indented else styles[j]
            if i < kept_together:
                line.paragraph_format.keep_with_next = True
            line.add_run(printable(text))


def fitted(grid: Grid, room: Length) -> Iterator[tuple[Grid, list[Length]]]:
    """The grid in as few parts as fit, each with the first column, and the widths of their columns."""
    least, wanted = _needs(grid)
    are_words = np.array(grid.holds_words)
    parts = [[0]]
    for j in range(1, len(least)):
        if least[[*parts[-1], j]].sum() > room.pt:
            parts.append([0])
        parts[-1].append(j)
    for own in parts:
        widths = _shared_out(least[own], wanted[own], are_words[own], room.pt)
        header, *rows = ([row[j] for j in own] for row in grid.rows)
        headed = np.maximum(widths, [BOLD * _points(text) + MARGINS for text in header])
        widths = headed if headed.sum() <= room.pt else widths
        rows = [
            [name, *map(_broken, cells, widths[1:], are_words[own][1:], strict=True)] for name, *cells in rows
        ]
        yield replace(grid, rows=[header, *rows]), [Emu(Pt(width)) for width in widths]


def _broken(cell: str, width: float, is_words: bool) -> str:
    """Before an interval that does not fit. Word would break inside it, even after a minus sign."""
    fits = is_words or _points(cell) + MARGINS <= width + 0.01
    return cell if fits else cell.replace(" (", "\n(")


def _needs(grid: Grid) -> tuple[Vector, Vector]:
    """Each column's width if its cells wrap between words, or before an interval, and if none wraps."""
    least, wanted = [], []
    for (header, *cells), is_words in zip(zip(*grid.rows, strict=True), grid.holds_words, strict=True):
        pieces = [part for cell in cells for part in (cell.split() if is_words else cell.split(" ("))]
        headed = BOLD * max(map(_points, header.split()), default=0)
        least.append(min(LONGEST_WORD, max([headed, *(_points(f"({piece}") for piece in pieces)])))
        wanted.append(max([least[-1], *map(_points, cells)]))
    if grid.indented:
        wanted[0] += INDENT
    least[0] = max(least[0], min(wanted[0], LEAST_FOR_NAMES))
    return np.array(least) + MARGINS, np.array(wanted) + MARGINS


def _shared_out(least: Vector, wanted: Vector, are_words: Vector, room: float) -> Vector:
    """Spare room keeps the figures on one line if it can keep them all so; otherwise it goes to the words."""
    unwrapped = np.where(are_words, least, wanted)
    if unwrapped.sum() <= room:
        least = unwrapped
    else:
        wanted = np.where(are_words, wanted, least)
    lacking = wanted - least
    return least + lacking * min(1, (room - least.sum()) / (lacking.sum() or 1))


def _points(text: str) -> float:
    """A little over its width in Arial."""
    narrow, broad = sum(map(text.count, NARROW)), sum(map(text.count, BROAD))
    capitals = sum(map(str.isupper, text))
    return FONT_SIZE * (0.57 * width_of(text) - 0.26 * narrow + 0.33 * broad + 0.15 * capitals)

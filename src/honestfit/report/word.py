"""A report as a Word file, with real headings, tables and numbered captions."""

import datetime
import io
import itertools

import docx
from docx.document import Document as File
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor
from docx.text.paragraph import Paragraph as Line

from honestfit.core.text import printable
from honestfit.report.blocks import Code, Document, Grid, Heading, Paragraph, Picture
from honestfit.report.figures import render
from honestfit.report.word_tables import add_table, add_table_styles, fitted

PAGE, MARGIN = (Cm(21), Cm(29.7)), Cm(2)
TEXT_WIDTH = Cm(17)
TALLEST_PICTURE = Cm(22)
SCALE = 0.875  # of a plot, so that two fit on a page
ROLES = {"body": "Normal", "verdict": "Verdict", "note": "Note"}
STYLES = {  # size, then the space before and after, in points
    "Normal": (10.5, 0, 6),
    "Title": (18, 0, 12),
    "Heading 1": (14, 16, 6),
    "Heading 2": (11.5, 12, 4),
    "Caption": (9.5, 8, 6),
    "Verdict": (11, 6, 6),
    "Note": (8.5, 0, 4),
    "Code": (8.5, 4, 8),
    "Footer": (9, 0, 0),
    "After table": (4, 0, 2),
}


def as_word(found: Document, study: object = None) -> bytes:
    """`study` is what the pictures are drawn from."""
    file = _blank(found.title)
    if found.title:
        file.add_paragraph(printable(found.title), "Title")
    for block, following in itertools.zip_longest(found.blocks, found.blocks[1:]):
        match block:
            case Heading():
                file.add_heading(printable(block.text), block.level)
            case Paragraph():
                line = file.add_paragraph(style=ROLES[block.role])
                if block.opener:
                    line.add_run(printable(block.opener)).bold = True
                line.add_run(printable(block.text))
                if isinstance(following, Grid) and block.role != "note":
                    line.paragraph_format.keep_with_next = True
            case Code():
                file.add_paragraph(printable(block.text), "Code")
            case Grid():
                _add_grid(file, block)
            case Picture():
                _add_picture(file, block, render(study, block.kind, "png"))
    file.save(contents := io.BytesIO())
    return contents.getvalue()


def _blank(title: str) -> File:
    file = docx.Document()
    about = file.core_properties
    about.author = about.last_modified_by = about.comments = ""
    about.title = printable(title)[:255]
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    package = file.part.package
    for key, link in list(package.rels.items()):  # the template's own preview, and its maker's program
        if link.reltype.endswith(("/thumbnail", "/extended-properties")):
            del package.rels[key]

    page = file.sections[0]
    page.page_width, page.page_height = PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    page.footer_distance = Cm(1)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _add_field(footer, "PAGE", "1")
    _set_styles(file)
    return file


def _set_styles(file: File) -> None:
    styles = file.styles
    for name, (size, before, after) in STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        font, spacing = styles[name].font, styles[name].paragraph_format
        styles[name].element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()  # or the theme's font wins
        font.name = "Courier New" if name == "Code" else "Arial"
        font.size, font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if name in ("Normal", "Verdict") else 1
    styles["Caption"].font.bold = False
    styles["Caption"].paragraph_format.keep_together = True
    add_table_styles(file)


def _add_grid(file: File, grid: Grid) -> None:
    """One that is too wide for the page goes on below, under its first column again."""
    for i, (part, widths) in enumerate(fitted(grid, TEXT_WIDTH)):
        if grid.number:
            if i:
                caption = file.add_paragraph(f"Table {grid.number}, continued.", "Caption")
            else:
                caption = _add_caption(file, "Table", grid.number, grid.caption)
            caption.paragraph_format.keep_with_next = True
        add_table(file, part, widths)
        file.add_paragraph(style="After table")


def _add_picture(file: File, picture: Picture, png: bytes) -> None:
    line = file.add_paragraph()
    line.alignment, line.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    line.paragraph_format.space_before, line.paragraph_format.space_after = Pt(8), Pt(0)
    shape = line.add_run().add_picture(io.BytesIO(png))
    scale = min(SCALE, TEXT_WIDTH / shape.width, TALLEST_PICTURE / shape.height)
    shape.width, shape.height = Emu(int(scale * shape.width)), Emu(int(scale * shape.height))
    line._p.xpath(".//wp:docPr")[0].set("descr", printable(picture.caption))  # for a screen reader
    _add_caption(file, "Figure", picture.number, picture.caption)


def _add_caption(file: File, series: str, number: int, words: str) -> Line:
    """Its number is a field, which Word can refer to, and renumber when a table or figure is removed."""
    line = file.add_paragraph(style="Caption")
    line.add_run(f"{series} ").bold = True
    _add_field(line, f"SEQ {series} \\* ARABIC", str(number), bold=True)
    line.add_run(".").bold = True
    line.add_run(f" {printable(words)}")
    return line


def _add_field(line: Line, instruction: str, value: str, bold: bool = False) -> None:
    def add_mark(kind: str) -> None:
        run = line.add_run()
        run.bold = bold
        run.element.append(OxmlElement("w:fldChar", {qn("w:fldCharType"): kind}))

    add_mark("begin")
    line.add_run().element.append(code := OxmlElement("w:instrText"))
    code.text = instruction
    add_mark("separate")
    line.add_run(value).bold = bold
    add_mark("end")

"""The one-file report, and a result's display in a notebook."""

import base64
import functools
from typing import Any

import jinja2

from honestfit.core.text import printable
from honestfit.report.blocks import Block, Picture, blocks_of
from honestfit.report.document import document
from honestfit.report.figures import render
from honestfit.report.plots import plots_of
from honestfit.report.sections import sections


def as_page(study: object) -> str:
    found = document(study)
    return _filled("page.html", study, title=found.title, blocks=found.blocks)


def as_notebook_cell(study: object) -> str:
    blocks: list[Block] = [block for section in sections(study) for block in blocks_of(section)]
    if plots := plots_of(study):
        main = next(iter(plots))
        blocks.append(Picture(main, plots[main].caption))
    return _filled("body.html", study, blocks=blocks)


def _filled(name: str, study: object, **parts: Any) -> str:
    def image(kind: str) -> str:
        """As an image, in which nothing can run and no name can clash with the page's."""
        return base64.b64encode(render(study, kind, "svg")).decode()

    return printable(_template(name).render(image=image, kind_of=lambda block: type(block).__name__, **parts))


@functools.cache
def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader("honestfit.report", "templates")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)

"""The one-file report, and a result's display in a notebook."""

import base64
import functools
from typing import Any

import jinja2

from honestfit.core.text import printable, reworded
from honestfit.report.document import document
from honestfit.report.figures import render
from honestfit.report.plots import plots_of
from honestfit.report.sections import sections


def as_page(study: object) -> str:
    plots = list(plots_of(study))
    opening, later = document(study, plots)
    return _filled("page.html", opening=opening, pictures=_pictures(study, plots), later=later)


def as_notebook_cell(study: object) -> str:
    pictures = _pictures(study, list(plots_of(study))[:1])
    return _filled("body.html", opening=sections(study), pictures=pictures, later=[])


def _pictures(study: object, kinds: list[str]) -> list[dict[str, Any]]:
    """As images, in which nothing can run and no name can clash with the page's."""
    plots = plots_of(study)
    return [
        {"caption": plots[kind].caption, "data": base64.b64encode(render(study, kind, "svg")).decode()}
        for kind in kinds
    ]


def _filled(name: str, **parts: Any) -> str:
    return printable(_template(name).render(reworded=reworded, **parts))


@functools.cache
def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader("honestfit.report", "templates")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)

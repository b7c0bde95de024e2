"""The one-file report, and a result's display in a notebook."""

import base64
import functools
from typing import Any

import jinja2

from honestfit.families import Binary, Survival
from honestfit.findings import Findings
from honestfit.report.figures import render
from honestfit.report.methods import methods
from honestfit.report.phrases import Section, count, event_of
from honestfit.report.plots import plots_of
from honestfit.report.repeat import repeat
from honestfit.report.sections import sections, side_by_side
from honestfit.result import Result
from honestfit.studies.comparison import Comparison


def as_page(findings: Findings) -> str:
    plots, found = list(plots_of(findings)), sections(findings)
    opening, later = (
        [s for s in found if not s.title] or found,
        [s for s in found if s.title and not found[0].title],
    )
    if isinstance(findings, Result):
        methods_table = [] if findings.options.method == "all" else [side_by_side(findings)]
        later = [
            *methods_table,
            *sections(findings.model),
            *later,
            _data(findings),
            methods(findings, plots),
            repeat({"": findings}),
        ]
    elif isinstance(findings, Comparison):
        each = [methods(result, [], f"Methods: {name}") for name, result in findings.results.items()]
        paired = (
            "All models were fitted to the same rows and resamples, so each difference's interval is paired."
        )
        later += [
            _data(findings.first),
            *each,
            Section("Methods: differences", [paired]),
            repeat(findings.results),
        ]
    return _template("page.html").render(opening=opening, pictures=_pictures(findings, plots), later=later)


def as_notebook_cell(findings: Findings) -> str:
    pictures = _pictures(findings, list(plots_of(findings))[:1])
    return _template("body.html").render(opening=sections(findings), pictures=pictures, later=[])


def _data(result: Result) -> Section:
    cases, events = result.cases, result.cases.events
    columns = sum(cases.design.spec.widths)
    rows = {
        "Rows in use": f"{len(cases):,}",
        "Rows left out": f"{cases.rows_dropped:,}",
        **{
            f"Missing in {name}": f"{cells:,}"
            for name, cells in list((cases.dropped_through | cases.imputed).items())[:20]
        },
        **({"Clusters": f"{cases.unit_count:,}"} if cases.clustered else {}),
        **({f"Events ({event_of(cases)})": f"{events:,} ({events / len(cases):.1%})"} if events else {}),
        "Candidate predictors": f"{len(cases.design.columns):,}, making {count(columns, 'parameter')}",
    }
    if events:
        rarer = min(events, len(cases) - events) if isinstance(cases.outcome, Binary) else events
        rows["Events per parameter" if rarer == events else "Non-events per parameter"] = (
            f"{rarer / columns:.3g}"
        )
    else:
        rows["Rows per parameter"] = f"{len(cases) / columns:.3g}"
    if isinstance(cases.outcome, Survival):
        rows["Longest follow-up"] = f"{cases.outcome.time.max():g}"
    return Section("The data", grid=[["", "Count"], *map(list, rows.items())])


def _pictures(findings: Findings, kinds: list[str]) -> list[dict[str, Any]]:
    """As images, in which nothing can run and no name can clash with the page's."""
    plots = plots_of(findings)
    return [
        {"caption": plots[kind].caption, "data": base64.b64encode(render(findings, kind, "svg")).decode()}
        for kind in kinds
    ]


@functools.cache
def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader("honestfit.report", "templates")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)

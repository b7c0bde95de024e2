"""A one-file page that gives a model's prediction for the values typed into it."""

import base64
import hashlib
import math
from importlib import resources
from typing import Any

import jinja2

from honestfit.core.text import printable
from honestfit.core.version import __version__
from honestfit.metrics.catalogue import catalogue
from honestfit.models.model import Model
from honestfit.models.profiles import Profiles, profiles_for, refusal
from honestfit.models.program import output_names, program
from honestfit.report.phrases import count, figure, labelled, span

MOST_INPUTS = 200


def as_calculator(model: Model) -> str:
    profiles = profiles_for("calculator", model)
    model = profiles.model
    if len(model.spec.inputs) > MOST_INPUTS:
        reason = f"it needs {len(model.spec.inputs):,} predictors, and a page takes at most {MOST_INPUTS}"
        raise refusal("calculator", reason)
    style, script = (_file(f"calculator.{kind}") for kind in ("css", "js"))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    page = environment.from_string(_file("calculator.html")).render(
        model=model,
        fields=[_field(profiles, name) for name in model.spec.inputs],
        outputs=output_names(profiles),
        are_risks=profiles.has_level and model.family.bounds == (0, 1),
        program=program(profiles),
        validation=_validation(model),
        figures=_figures(model),
        style=style,
        script=script,
        digest=_digest,
        version=__version__,
    )
    return printable(page)


def _field(profiles: Profiles, name: str) -> dict[str, Any]:
    """A list to choose from, or a number with the range seen."""
    choices, shown = profiles.choices(name), labelled(name, profiles.model)
    if choices is not None and (profiles.known(name).levels or len(choices) <= 2):
        return {"name": shown, "choices": {int(value): profiles.in_words(name, value) for value in choices}}
    low, high = (f"{end:.12g}" for end in profiles.model.template.ranges[name])
    return {"name": shown, "choices": None, "low": low, "high": high}


def _validation(model: Model) -> str:
    if not (found := model.performance):
        return "The performance of this form of the model has not been validated."
    events = "" if found["events"] is None else f" with {count(found['events'], 'event')}"
    words = (
        f"The model was fitted to {count(found['rows'], 'row')}{events}. These figures are for new cases "
        f"like those, estimated by {found['method']}. It may do worse elsewhere."
    )
    if rate := found.get("prevalence"):
        words += f" Its risks and these figures are for a prevalence of {rate:g}."
    return words


def _figures(model: Model) -> list[list[str]]:
    known = {metric.name: metric for group in catalogue(model.family, model.options) for metric in group}
    rows = []
    for name, found in model.performance.get("metrics", {}).items():
        stored = (found.get(part) for part in ("estimate", "low", "high"))
        estimate, low, high = (math.nan if value is None else value for value in stored)
        metric = known.get(name)
        rows.append([metric.label if metric else name, figure(estimate, metric), span(low, high, metric)])
    return rows


def _file(name: str) -> str:
    return (resources.files("honestfit.report") / "templates" / name).read_text("utf-8")


def _digest(text: str) -> str:
    """By which the page's policy lets in its own style and script, and no other."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

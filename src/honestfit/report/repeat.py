"""The command and the versions that repeat a run."""

import platform
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from honestfit.core.checks import Rule, several
from honestfit.core.keywords import MODEL_OPTIONS
from honestfit.core.options import flag
from honestfit.core.typed import as_word
from honestfit.formula.syntax import mentioned
from honestfit.report.phrases import Section
from honestfit.studies.validation import Validation

PACKAGES = ("honestfit", "numpy", "pandas", "numba", "sklearn", "sksurv", "statsmodels")
WITHOUT_EFFECT = ("jobs", "progress")


def repeat(results: Mapping[str, Validation]) -> Section:
    """Of one validation, or of the models of a comparison. Folders are left out, as they may name people."""
    first, *others = results.values()
    own = [_settings(result) for result in results.values()]
    differ = {name for name in MODEL_OPTIONS if len({_literal(settings.get(name)) for settings in own}) > 1}
    shared = {name: value for name, value in own[0].items() if name not in differ}
    data, verb = (
        first.cases.account.path and Path(first.cases.account.path).name,
        "compare" if others else "validate",
    )
    formulas = [result.cases.formula for result in results.values()]
    if first.update:  # the model's file or equation is the user's to name
        verb, formulas = "update", ["MODEL.json"]
    formulas = [
        "MODEL.json" if r.is_fixed else text for r, text in zip(results.values(), formulas, strict=True)
    ]
    attached = first.cases.account.attached
    for name in ("cluster", "by", "subgroups", "weights"):
        if set(several(name, shared.get(name))) & set(attached):
            shared[name] = ...
    if set(attached) & set(mentioned(formulas[0].partition("~")[0])):
        shared["y"] = ...
        formulas = [formula[formula.index("~") :] for formula in formulas]
    if data and not differ and _can_be_typed((data, *formulas, *shared.values())):
        words = [_typed(name, value) for name, value in shared.items()]
        path = f"./{data}" if data.startswith("-") and data != "-" else data
        command = shlex.join(["honestfit", verb, path, *formulas, *words])
    else:
        models = [
            "{"
            + ", ".join(f"{k!r}: {_literal(v)}" for k, v in ({"formula": f} | o).items() if k not in shared)
            + "}"
            for f, o in zip(formulas, own, strict=True)
        ]
        what = f"[{', '.join(models)}]" if others else repr(formulas[0])
        keywords = "".join(f", {name}={_literal(value)}" for name, value in shared.items())
        command = f"honestfit.{verb}({repr(data) if data else 'data'}, {what}{keywords})"
    loaded = [
        name
        for name in PACKAGES
        if name in sys.modules and (name in PACKAGES[:4] or first.options.outside_model)
    ]
    versions = ", ".join(f"{name} {sys.modules[name].__version__}" for name in loaded)
    return Section("To repeat this run", [f"Python {platform.python_version()}, {versions}."], code=command)


def _settings(result: Validation) -> dict[str, Any]:
    settings = {k: v for k, v in result.options.changed().items() if k not in WITHOUT_EFFECT}
    if result.external and not result.options.holdout:
        path = result.external.cases.account.path
        settings["external"] = Path(path).name if path else ...
    if isinstance(result.options.threshold, Rule):
        settings["threshold"] = str(result.options.threshold)
    for name in settings.keys() & {"samples", "external_samples"}:  # a frame's rows are patients
        settings[name] = Path(settings[name]).name if isinstance(settings[name], str | Path) else ...
    return settings | {"seed": result.options.seed}


def _can_be_typed(value: Any) -> bool:
    if isinstance(value, dict):
        return _can_be_typed(tuple(value.items()))
    if isinstance(value, tuple):
        return all(map(_can_be_typed, value))
    return isinstance(value, str | int | float | np.number) and str(value).isprintable()


def _typed(name: str, value: Any) -> str:
    return flag(name) if value is True and name != "event" else f"{flag(name)}={as_word(value)}"


def _literal(value: Any) -> str:
    """Arrays and tables are the user's data, and stay out."""
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, str):
        return repr(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, np.ndarray) or value is ...:
        return "..."
    return getattr(value, "__name__", None) or getattr(value, "name", None) or " ".join(repr(value).split())

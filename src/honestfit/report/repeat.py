"""The command and the versions that repeat a run."""

import platform
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from honestfit.core.checks import Rule, several
from honestfit.core.keywords import MODEL_OPTIONS
from honestfit.core.options import flag
from honestfit.core.typed import as_word
from honestfit.formula.syntax import names_in
from honestfit.report.phrases import Section
from honestfit.studies.validation import Validation

PACKAGES = ("honestfit", "numpy", "pandas", "numba")
OF_OUTSIDE_MODELS = ("sklearn", "sksurv", "statsmodels")
WITHOUT_EFFECT = ("jobs", "progress")
MODEL_FILE = "MODEL.json"  # a fixed model's file or equation is the user's to name


class _Call(NamedTuple):
    """Where the user gave an array or a table, which must stay out of a report, the value is `...`."""

    verb: str
    data: str | None  # the file's name
    models: list[dict[str, Any]]  # each one's formula, and the options in which the models differ
    shared: dict[str, Any]


def repeat(results: Mapping[str, Validation]) -> Section:
    """Of one validation, or of the models of a comparison. Folders are left out, as they may name people."""
    first = next(iter(results.values()))
    call = _call(list(results.values()))
    code = _as_command(call) or _as_python(call)
    return Section("To repeat this run", [_versions(first)], code=code)


def _call(results: list[Validation]) -> _Call:
    account = results[0].cases.account
    own = [_settings(result) for result in results]
    differ = {name for name in MODEL_OPTIONS if len({_literal(settings.get(name)) for settings in own}) > 1}
    shared = {name: value for name, value in own[0].items() if name not in differ}

    attached = set(account.attached)  # columns that were given as arrays
    for name in ("cluster", "by", "subgroups", "weights"):
        if attached & set(several(name, shared.get(name))):
            shared[name] = ...
    if attached & set(names_in(results[0].cases.family.expression)):
        shared["y"] = ...

    formulas = [_formula(result, has_outcome="y" not in shared) for result in results]
    models = [
        {"formula": formula} | {name: value for name, value in settings.items() if name not in shared}
        for formula, settings in zip(formulas, own, strict=True)
    ]
    return _Call(_verb(results), Path(account.path).name if account.path else None, models, shared)


def _formula(result: Validation, has_outcome: bool) -> str:
    if result.is_fixed or result.update:
        return MODEL_FILE
    formula = result.cases.formula
    return formula if has_outcome else formula[formula.index("~") :]


def _verb(results: list[Validation]) -> str:
    if len(results) > 1:
        return "compare"
    return "update" if results[0].update else "validate"


def _as_command(call: _Call) -> str | None:
    """None if only Python can say it."""
    if not call.data or any(model.keys() & MODEL_OPTIONS for model in call.models):
        return None
    formulas = [model["formula"] for model in call.models]
    if not _can_be_typed((call.data, *formulas, *call.shared.values())):
        return None
    path = f"./{call.data}" if call.data.startswith("-") and call.data != "-" else call.data
    flags = [_typed(name, value) for name, value in call.shared.items()]
    return shlex.join(["honestfit", call.verb, path, *formulas, *flags])


def _as_python(call: _Call) -> str:
    data = repr(call.data) if call.data else "data"
    models = _literal(tuple(call.models) if len(call.models) > 1 else call.models[0]["formula"])
    keywords = [f"{name}={_literal(value)}" for name, value in call.shared.items()]
    return f"honestfit.{call.verb}({', '.join([data, models, *keywords])})"


def _versions(result: Validation) -> str:
    names = PACKAGES + OF_OUTSIDE_MODELS if result.options.outside_model else PACKAGES
    versions = [f"{name} {sys.modules[name].__version__}" for name in names if name in sys.modules]
    return f"Python {platform.python_version()}, {', '.join(versions)}."


def _settings(result: Validation) -> dict[str, Any]:
    settings = {name: value for name, value in result.options.changed().items() if name not in WITHOUT_EFFECT}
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

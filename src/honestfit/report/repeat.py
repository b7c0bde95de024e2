"""The command and the versions that repeat a run."""

import platform
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from honestfit.core.options import MODEL_OPTIONS, flag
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
    if data and not differ and all(map(_can_be_typed, shared.values())):
        words = [word for name, value in shared.items() for word in _typed(name, value)]
        command = shlex.join(["honestfit", verb, data, *formulas, *words])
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
    return settings | {"seed": result.options.seed}


def _can_be_typed(value: Any) -> bool:
    return all(
        isinstance(item, str | int | float) for item in (value if isinstance(value, tuple) else [value])
    )


def _typed(name: str, value: Any) -> list[str]:
    if value is True and name != "event":
        return [flag(name)]
    return [f"{flag(name)}={item}" for item in (value if isinstance(value, tuple) else [value])]


def _literal(value: Any) -> str:
    """Arrays and tables are the user's data, and stay out."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, np.ndarray) or value is ...:
        return "..."
    return getattr(value, "__name__", None) or getattr(value, "name", None) or " ".join(repr(value).split())

"""A model as the text of its file."""

import json
from typing import Any

import msgspec
import numpy as np

from honestfit.cases.new_rows import Template
from honestfit.core.errors import InputError
from honestfit.core.version import __version__
from honestfit.formula.stored import to_stored
from honestfit.models import stored
from honestfit.models.imputation import Guess
from honestfit.models.model import Model
from honestfit.tables.column import Column

WIDTH = 100  # of a list or an object that stays on one line


def as_json(model: Model) -> bytes:
    if model.regression is None:
        raise InputError(
            f"An outside model ({model.description[:60]}) cannot be saved as a model file, which runs no "
            "code. Save its fitted object, model.estimator, by its own library's means."
        )
    plain = json.loads(msgspec.json.encode(_stored(model.essential)))  # NaN has become null
    return (_laid_out(plain, "") + "\n").encode()


def _stored(model: Model) -> stored.ModelFile:
    fit, template, uncertainty = model.regression, model.template, model.uncertainty
    assert fit is not None
    baseline = fit.baseline and stored.StoredBaseline(
        fit.baseline.centres.tolist(),
        fit.baseline.times.tolist(),
        fit.baseline.levels.swapaxes(1, 2).tolist(),
    )
    columns = {**template.columns, **template.helpers}
    guesses = model.imputer.guesses if model.imputer else {}
    covariance = degrees = None
    if uncertainty:
        covariance = [row[: i + 1].tolist() for i, row in enumerate(uncertainty.covariance)]
        if np.isfinite(uncertainty.degrees).all():
            degrees = np.asarray(uncertainty.degrees, float).tolist()
    return stored.ModelFile(
        format="honestfit model",
        version=1,
        written_by=f"honestfit {__version__}",
        description=model.description,
        formula=template.formula,
        outcome=model.family.stored(),
        columns={name: _column(name, known, template) for name, known in columns.items()},
        coefficients=[dict(zip(model.spec.names, row.tolist(), strict=True)) for row in fit.coefficients],
        design=to_stored(model.spec),
        gives=fit.gives,  # type: ignore[arg-type]
        baseline=baseline,
        imputer={name: _guess(guess) for name, guess in guesses.items()} or None,
        covariance=covariance,
        degrees_of_freedom=degrees,
        why_no_intervals=model.why_no_intervals,
        penalty_strength=fit.strength,
        shrinkage=model.shrinkage,
        kept=None if model.kept is None else model.kept[model.terms].to_dict(),
        performance=stored.StoredPerformance(**model.performance) if model.performance else None,
        settings=_settings(model),
        array_columns=template.positions if template.is_array else (),
        is_published=model.is_published,
        is_separated=bool(fit.separated),
    )


def _column(name: str, known: Column | None, template: Template) -> stored.StoredColumn | None:
    if known is None:
        return None
    codes = () if known.codes == known.levels else known.codes
    seen = template.ranges.get(name), template.typical.get(name)
    return stored.StoredColumn(known.levels, codes, *seen, template.labels.get(name, ""))


def _guess(guess: Guess) -> stored.StoredGuess:
    arrays = (guess.centres, guess.slopes.T, guess.intercepts, guess.choices)
    return stored.StoredGuess(list(guess.helpers), *(array.tolist() for array in arrays))


def _settings(model: Model) -> stored.StoredSettings:
    """A user's own metric is code, and stays out."""
    options = model.options
    settings = {name: getattr(options, name) for name in stored.StoredSettings.__struct_fields__}
    settings["metrics"] = tuple(metric for metric in options.metrics if isinstance(metric, str))
    return stored.StoredSettings(**msgspec.to_builtins(settings, enc_hook=lambda number: number.item()))


def _laid_out(value: Any, indent: str) -> str:
    """Like JSON with an indent, but a list of numbers, or anything short, stays on one line."""
    flat, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if isinstance(value, dict) and len(flat) > WIDTH:
        lines = (
            f"{inner}{json.dumps(key, ensure_ascii=False)}: {_laid_out(item, inner)}"
            for key, item in value.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and len(flat) > WIDTH and isinstance(value[0], list | dict):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return flat

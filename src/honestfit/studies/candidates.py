"""The models of a comparison, each made ready on the same rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from honestfit.cases.cases import Cases
from honestfit.cases.prepare import prepare
from honestfit.cases.request import open_data
from honestfit.core.checks import Rule
from honestfit.core.errors import InputError, listing
from honestfit.core.keywords import MODEL_OPTIONS
from honestfit.core.options import Options
from honestfit.families import family_for, family_to_fit
from honestfit.formula.formula import Formula
from honestfit.models.choice import choose_learner
from honestfit.models.learner import Learner
from honestfit.models.model import Model
from honestfit.models.parts import name_of
from honestfit.models.updating import Fixed
from honestfit.studies.update import as_text, formula_of


class Candidate(NamedTuple):
    learner: Learner
    cases: Cases
    options: Options


class _Entry(NamedTuple):
    formula: str | None
    options: dict[str, Any]
    fixed: Model | None = None  # a published or saved model, which is never refitted


def candidates(
    data: Any, models: Any, y: Any, given: Mapping[str, Any]
) -> tuple[dict[str, Candidate], Options]:
    """Each model by its name, and the options that they share."""
    entries = {name: _entry(name, model) for name, model in _named(models).items()}
    table, outcome, shared = open_data(data, [entry.formula for entry in entries.values()], y, given)
    each = [_options(entry, given, shared) for entry in entries.values()]
    formulas = [
        formula_of(entry.fixed, table, options, with_helpers=options.missing != "drop")
        if entry.fixed
        else Formula.resolve(entry.formula, table, outcome, options)
        for entry, options in zip(entries.values(), each, strict=True)
    ]
    _check_alike(entries, formulas, each)
    known = (family_to_fit(entry.fixed.family, each[0]) for entry in entries.values() if entry.fixed)
    declared = max(known, key=lambda family: not family.stated_as, default=None)  # competing risks lead
    prepared, ready = prepare(table, formulas, each[0], declared), {}
    for (name, entry), cases, options in zip(entries.items(), prepared, each, strict=True):
        learner = _fixed(name, entry.fixed, cases, options) if entry.fixed else choose_learner(cases, options)
        ready[name] = Candidate(learner, cases, options)
    return ready, shared


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, list | tuple):
        models = dict(zip(_names_for(models), models, strict=True))
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError(
            "compare needs two or more models, as in {'base': 'y ~ age', 'new': 'y ~ age + marker'}."
        )
    return {str(name): model for name, model in models.items()}


def _names_for(models: Iterable[Any]) -> list[str]:
    """A name that is missing or repeated gets the model's number."""
    names = [_short_name(model) for model in models]
    return [
        name if name and names.count(name) == 1 else f"{name or 'model'} {number}"
        for number, name in enumerate(names, 1)
    ]


def _short_name(model: Any) -> str | None:
    """Of an estimator or a function: what a pipeline or a search comes down to."""
    if isinstance(model, Mapping):
        return _short_name(model["model"]) if "model" in model else None
    if hasattr(model, "steps"):
        return _short_name(model.steps[-1][1])
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        return _short_name(model.estimator)
    if not (hasattr(model, "fit") or callable(model)) or isinstance(model, Model):
        return None
    name = name_of(model).strip("<>")
    return name.removesuffix("Classifier").removesuffix("Regressor") or name


def _options(entry: _Entry, given: Mapping[str, Any], shared: Options) -> Options:
    """The shared ones as opening the table left them, and the model's own."""
    own = Options.of({} if entry.fixed else {**given, **entry.options})
    return replace(shared, external=None, **{name: getattr(own, name) for name in MODEL_OPTIONS})


def _entry(name: str, model: Any) -> _Entry:
    if isinstance(model, str):
        return _Entry(model, {})
    if isinstance(model, Model):
        return _Entry(as_text(model.essential), {}, model.essential)
    own = dict(model) if isinstance(model, Mapping) else {"model": model}
    if stray := own.keys() - {"formula", *MODEL_OPTIONS}:
        raise InputError(
            f"Model {name!r} may set only formula, {listing(MODEL_OPTIONS)}; not {listing(stray)}."
        )
    return _Entry(own.pop("formula", None), own)


def _check_alike(entries: Mapping[str, _Entry], formulas: list[Formula], each: list[Options]) -> None:
    kinds = {
        (formula.outcome, (entry.fixed.family if entry.fixed else family_for(formula.outcome, options)).model)
        for entry, formula, options in zip(entries.values(), formulas, each, strict=True)
    }
    if len(kinds) > 1:
        found = listing(f"{name!r} has {f.outcome}" for name, f in zip(entries, formulas, strict=True))
        raise InputError(
            "The models must predict the same outcome, and all as events or all as a measurement, all as "
            f"multinomial or all as ordinal: {found}."
        )
    if len({formula.stratified_by for formula in formulas}) > 1:
        raise InputError(
            "The models must have the same strata(), since only cases in one stratum are ranked."
        )


def _fixed(name: str, model: Model, cases: Cases, options: Options) -> Fixed:
    own, common = model.family.event, cases.family.event
    if own and common and own.casefold() != common.casefold():
        raise InputError(
            f"{name!r} predicts {model.family.subject}, but the event here is {cases.family.subject}."
        )
    if model.family.classes != cases.family.classes:
        raise InputError(f"{name!r} has the classes {listing(model.family.classes)}, unlike another model.")
    if cases.account.imputed and not model.imputer:
        raise InputError(
            f"{name!r} is never refitted, and has no imputer for the holes in "
            f"{listing(cases.account.imputed)}. Use missing='drop'."
        )
    if isinstance(options.threshold, Rule):
        raise InputError(f"{name!r} is never refitted, so it cannot choose a threshold. Give a number.")
    return Fixed(model.under(cases.family))

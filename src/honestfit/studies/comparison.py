"""Several models on the same rows and the same resamples: does the new one add anything?"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from honestfit.cases.cases import Cases
from honestfit.cases.prepare import prepare
from honestfit.cases.request import open_data
from honestfit.core.errors import InputError, listing
from honestfit.core.keywords import MODEL_OPTIONS, CompareOptions, keys
from honestfit.core.options import Options
from honestfit.estimates.differences import Difference, difference
from honestfit.families import family_for
from honestfit.formula.formula import Formula
from honestfit.models.choice import choose_learner
from honestfit.models.model import Model
from honestfit.models.updating import Fixed
from honestfit.resampling.schemes import enough_repeats
from honestfit.studies.assessing import assess, refuse_idle_options, schemes_for
from honestfit.studies.update import as_text, formula_of
from honestfit.studies.validation import Validation, conclude


@dataclass(frozen=True, eq=False)
class Comparison:
    results: Mapping[str, Validation]
    differences: Mapping[str, Mapping[str, Difference]]  # from the first model, by model and metric

    @property
    def baseline(self) -> str:
        return next(iter(self.results))

    @property
    def first(self) -> Validation:
        return self.results[self.baseline]


class _Entry(NamedTuple):
    formula: str | None
    options: dict[str, Any]
    fixed: Model | None = None  # a published or saved model, which is never refitted


def compare(data: Any, models: Any, y: Any, given: Mapping[str, Any]) -> Comparison:
    named = _named(models)
    Options().updated(given, keys(CompareOptions), "compare")
    entries = [_entry(name, model) for name, model in named.items()]
    table, outcome, shared = open_data(data, [entry.formula for entry in entries], y, given)
    common = {name: value for name, value in given.items() if name not in MODEL_OPTIONS}
    each = [
        replace(Options.of(common if entry.fixed else {**given, **entry.options}), cluster=shared.cluster)
        for entry in entries
    ]
    formulas = [
        formula_of(entry.fixed, table, options, with_helpers=options.missing != "drop")
        if entry.fixed
        else Formula.resolve(entry.formula, table, outcome, options)
        for entry, options in zip(entries, each, strict=True)
    ]
    _check_alike(named, entries, formulas, each)
    declared = next((entry.fixed.family for entry in entries if entry.fixed), None)
    prepared = prepare(table, formulas, each[0], declared)
    refuse_idle_options(shared, schemes_for(prepared[0], shared, any(options.selects for options in each)))
    repeats = shared.repeats or max(map(enough_repeats, prepared))
    learners = [
        _fixed(name, entry.fixed, cases) if entry.fixed else choose_learner(cases, options)
        for name, entry, cases, options in zip(named, entries, prepared, each, strict=True)
    ]
    assessments = [
        assess(learner, cases, replace(options, repeats=repeats), options.selects)
        for learner, cases, options in zip(learners, prepared, each, strict=True)
    ]
    if any(assessment.doubts for assessment in assessments):  # one method must serve all
        doubts = ["it fails for another model in the comparison"]
        assessments = [replace(assessment, doubts=assessment.doubts or doubts) for assessment in assessments]
    results = dict(zip(named, map(conclude, learners, assessments), strict=True))
    first, *others = results
    return Comparison(results, {name: _differences(results[name], results[first]) for name in others})


def _differences(new: Validation, old: Validation) -> dict[str, Difference]:
    return {
        name: difference(found, new.assessment, old.metrics[name], old.assessment)
        for name, found in new.metrics.items()
        if name in old.metrics
    }


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, list | tuple):
        models = {f"model {i + 1}": model for i, model in enumerate(models)}
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError(
            "compare needs two or more models, as in {'base': 'y ~ age', 'new': 'y ~ age + marker'}."
        )
    return {str(name): model for name, model in models.items()}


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


def _check_alike(
    named: Iterable[str], entries: list[_Entry], formulas: list[Formula], each: list[Options]
) -> None:
    kinds = {
        (formula.outcome, type(entry.fixed.family) if entry.fixed else family_for(formula.outcome, options))
        for entry, formula, options in zip(entries, formulas, each, strict=True)
    }
    if len(kinds) > 1:
        found = listing(f"{name!r} has {f.outcome}" for name, f in zip(named, formulas, strict=True))
        raise InputError(
            f"The models must predict the same outcome, and all as events or all as a measurement: {found}."
        )
    if len({formula.stratified_by for formula in formulas}) > 1:
        raise InputError(
            "The models must have the same strata(), since only cases in one stratum are ranked."
        )


def _fixed(name: str, model: Model, cases: Cases) -> Fixed:
    own, common = model.family.event, cases.family.event
    if own and common and own.casefold() != common.casefold():
        raise InputError(
            f"{name!r} predicts {model.family.subject}, but the event here is {cases.family.subject}."
        )
    if cases.account.imputed and not model.imputer:
        raise InputError(
            f"{name!r} is never refitted, and has no imputer for the holes in "
            f"{listing(cases.account.imputed)}. "
            "Use missing='drop'."
        )
    return Fixed(model.under(cases.family))

"""Several models on the same rows and the same resamples: does the new one add anything?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from honestfit.cases.prepare import prepare
from honestfit.cases.request import open_data
from honestfit.core.errors import InputError, listing
from honestfit.core.options import MODEL_OPTIONS, Options
from honestfit.estimates.differences import Difference, difference
from honestfit.families import family_for
from honestfit.formula.formula import Formula
from honestfit.models.choice import choose_learner
from honestfit.resampling.schemes import enough_repeats
from honestfit.studies.assessing import assess, refuse_idle_options, schemes_for
from honestfit.studies.validation import Validation, conclude

NOT_FOR_COMPARING = ("by", "subgroups", "permutations", "shrink", "holdout", "external")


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


def compare(data: Any, models: Any, y: Any, given: Mapping[str, Any]) -> Comparison:
    named = _named(models)
    if unused := [name for name in NOT_FOR_COMPARING if name in Options.of(given).changed()]:
        raise InputError(f"The option {unused[0]} belongs to validate, not to compare.")
    texts, own = zip(*(_split(name, model) for name, model in named.items()), strict=True)
    table, outcome, shared = open_data(data, texts, y, given)
    each = [replace(Options.of({**given, **extra}), cluster=shared.cluster) for extra in own]
    formulas = [Formula.resolve(text, table, outcome, o) for text, o in zip(texts, each, strict=True)]
    if len({(f.outcome, family_for(f.outcome, o)) for f, o in zip(formulas, each, strict=True)}) > 1:
        found = listing(f"{name!r} has {f.outcome}" for name, f in zip(named, formulas, strict=True))
        raise InputError(
            f"The models must predict the same outcome, and all as events or all as a measurement: {found}."
        )
    if len({formula.strata for formula in formulas}) > 1:
        raise InputError(
            "The models must have the same strata(), since only cases in one stratum are ranked."
        )

    prepared = prepare(table, formulas, each[0])
    refuse_idle_options(shared, schemes_for(prepared[0], shared, any(options.selects for options in each)))
    repeats = shared.repeats or max(map(enough_repeats, prepared))
    learners = [choose_learner(cases, options) for cases, options in zip(prepared, each, strict=True)]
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


def _split(name: str, model: Any) -> tuple[str | None, dict[str, Any]]:
    """A model's formula, and its own options."""
    if isinstance(model, str):
        return model, {}
    own = dict(model) if isinstance(model, Mapping) else {"model": model}
    if stray := own.keys() - {"formula", *MODEL_OPTIONS}:
        raise InputError(
            f"Model {name!r} may set only formula, {listing(MODEL_OPTIONS)}; not {listing(stray)}."
        )
    return own.pop("formula", None), own

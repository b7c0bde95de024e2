"""Several models on the same rows and resamples: which is best, and does the new one add anything?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases, complete_rows
from honestfit.core.keywords import CompareOptions, keys
from honestfit.core.options import Options
from honestfit.estimates.differences import Difference, difference, outside_difference
from honestfit.estimates.estimate import Assessment
from honestfit.models.learner import Learner
from honestfit.models.model import Model
from honestfit.models.updating import Fixed
from honestfit.resampling.schemes import enough_repeats
from honestfit.studies.assessing import assess, refuse_idle_options, schemes_for
from honestfit.studies.candidates import candidates
from honestfit.studies.choosing import best_of
from honestfit.studies.horizons import chosen_horizon
from honestfit.studies.validation import (
    Validation,
    checked_outside_data,
    conclude,
    final_model,
    outside_cases,
)
from honestfit.tables.table import Table

FEWEST_TO_RANK = 3
Differences = Mapping[str, Mapping[str, Difference]]  # from the first model, by model and metric


@dataclass(frozen=True, eq=False)
class Comparison:
    results: Mapping[str, Validation]
    differences: Differences
    outside_differences: Differences
    best: Validation | None

    @property
    def baseline(self) -> str:
        return next(iter(self.results))

    @property
    def first(self) -> Validation:
        return self.results[self.baseline]

    @cached_property
    def earlier(self) -> dict[float, Comparison]:
        """At each horizon but the longest, without the choice of a winner, which takes fits of its own."""
        found = {}
        for horizon in self.first.earlier:
            each = [result.earlier[horizon] for result in self.results.values()]
            learners = [own.learner for own in each]
            outside = [own.external.cases if own.external else None for own in each]
            assessments = _by_one_method(learners, [own.assessment for own in each])
            validations = map(conclude, learners, assessments, outside, strict=True)
            found[horizon] = _compared(self.results, validations, ranks=False)
        return found

    def at(self, horizon: float) -> Comparison:
        if (found := self.earlier.get(chosen_horizon(self.first.cases, horizon))) is None:
            return self
        return replace(found, best=self.best and best_of(found.results))


def compare(data: Any, models: Any, y: Any, given: Mapping[str, Any]) -> Comparison:
    Options().updated(given, keys(CompareOptions), "compare")
    named, shared = candidates(data, models, y, given)
    each, ranks = list(named.values()), len(named) >= FEWEST_TO_RANK
    schemes = schemes_for(each[0].cases, shared, any(options.selects for _, _, options in each))
    refuse_idle_options(shared, [*schemes, "cv"] if ranks else schemes)
    table = shared.external
    if table is not None:
        for _, cases, options in each:
            table = checked_outside_data(table, cases, options)

    repeats = shared.repeats or max(enough_repeats(cases) for _, cases, _ in each)
    learners = [learner for learner, _, _ in each]
    assessments = _by_one_method(
        learners,
        [assess(learner, cases, replace(own, repeats=repeats), own.selects) for learner, cases, own in each],
    )
    outside: Sequence[Cases | None] = [None] * len(each)
    if table is not None:
        outside = _same_outside_rows(
            table, list(map(final_model, learners, assessments, strict=True)), shared
        )
    return _compared(named, map(conclude, learners, assessments, outside, strict=True), ranks)


def _compared(names: Iterable[str], validations: Iterable[Validation], ranks: bool) -> Comparison:
    results = dict(zip(names, validations, strict=True))
    first, *others = results
    return Comparison(
        results,
        {name: _differences(results[name], results[first]) for name in others},
        {
            name: _outside_differences(results[name], results[first])
            for name in others
            if results[name].external
        },
        best_of(results) if ranks else None,
    )


def _by_one_method(learners: Sequence[Learner], own: Sequence[Assessment]) -> list[Assessment]:
    assessments = []
    for learner, assessment in zip(learners, own, strict=True):
        if isinstance(learner, Fixed):
            assessment = replace(assessment, evidence=replace(assessment.evidence, is_fixed=True), doubts=())
        assessments.append(assessment)
    if not any(assessment.doubts for assessment in assessments):
        return assessments
    doubts = ["it fails for another model in the comparison"]
    return [replace(assessment, doubts=assessment.doubts or doubts) for assessment in assessments]


def _same_outside_rows(table: Table, models: Sequence[Model], options: Options) -> list[Cases]:
    """A row that one model cannot score is left out for all, or their differences would not be paired."""
    models = [model.essential for model in models]
    required = {
        name: column
        for model in models
        for name, column in model.template.read(table, model.options)[1].items()
    }
    complete, missing = complete_rows(required, len(table.frame))
    narrowed, each = table.take(complete), []
    for model in models:
        cases = outside_cases(model, narrowed if complete.any() else table, options)
        account = replace(
            cases.account,
            rows_dropped=int(np.sum(~complete)) + cases.account.rows_dropped,
            dropped_through=missing | cases.account.dropped_through,
        )
        each.append(replace(cases, account=account))
    return each


def _differences(new: Validation, old: Validation) -> dict[str, Difference]:
    return {
        name: difference(found, new.assessment, old.metrics[name], old.assessment)
        for name, found in new.metrics.items()
        if name in old.metrics
    }


def _outside_differences(new: Validation, old: Validation) -> dict[str, Difference]:
    ours, theirs = new.external, old.external
    assert ours and theirs
    return {
        name: outside_difference(found, ours.appraisal, theirs.metrics[name], theirs.appraisal)
        for name, found in ours.metrics.items()
        if name in theirs.metrics
    }

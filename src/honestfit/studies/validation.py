"""The main study: how well a model fitted to these rows will do on new ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from honestfit.cases.cases import Cases
from honestfit.cases.new_rows import Template
from honestfit.cases.prepare import read_responses
from honestfit.core.arrays import cached
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.estimates.methods import METHODS
from honestfit.metrics.calibration import SLOPE
from honestfit.models.finishing import finish, shrinkage_by
from honestfit.models.learner import Learner
from honestfit.models.model import Model
from honestfit.models.updating import Fixed, Test
from honestfit.studies import selection
from honestfit.studies.assessing import assess, reassess, refuse_idle_options, schemes_for
from honestfit.studies.evaluation import Evaluation, evaluate
from honestfit.studies.groups import Centres, Subgroups, corrected_subgroups, unseen_centres
from honestfit.studies.permutation import Permutation, permutation_test
from honestfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Update:
    before: Evaluation  # the original model on these rows
    step: str
    tests: Mapping[str, Test]  # of the full refit against each simpler step, if the closed test chose
    shares: Mapping[str, float]  # of the refits that chose each step


@dataclass(frozen=True, eq=False)
class Validation:
    learner: Learner
    assessment: Assessment
    metrics: Mapping[str, Estimate]
    external: Evaluation | None = None
    external_shrunk: Evaluation | None = None
    centres: Centres | None = None
    subgroups: Subgroups | None = None
    permutation: Permutation | None = None
    update: Update | None = None

    @property
    def cases(self) -> Cases:
        return self.assessment.cases

    @property
    def options(self) -> Options:
        return self.assessment.options

    @property
    def method(self) -> str:
        return self.assessment.method

    @property
    def lead(self) -> Estimate:
        return next(iter(self.metrics.values()))

    @property
    def is_fixed(self) -> bool:
        """Whether it is of a published or saved model in a comparison."""
        return isinstance(self.learner, Fixed)

    @cached
    def model(self) -> Model:
        if isinstance(self.learner, Fixed):
            return self.learner.model
        kept = selection.kept(self.assessment.evidence) if self.options.selects else None
        performance = {
            "method": METHODS[self.method].label,
            "rows": len(self.cases),
            "events": self.cases.events,
            "metrics": {
                name: {key: None if math.isnan(value) else value for key, value in found.figures().items()}
                for name, found in self.metrics.items()
            },
        }
        if self.options.prevalence:
            performance["prevalence"] = self.options.prevalence
        return replace(self.assessment.once(_finished), kept=kept, performance=performance)

    @property
    def shrunk(self) -> Model:
        return self.assessment.once(_shrunk)

    @cached
    def kept_by_chance(self) -> float:
        """It takes fits of its own, so it is found only for a reader who is shown what was kept."""
        return selection.kept_by_chance(self.learner, self.assessment.evidence)


def validate(learner: Learner, cases: Cases, options: Options, with_harrell: bool = False) -> Validation:
    with_bootstrap = with_harrell or options.selects  # whose refits say how often each term is kept
    refuse_idle_options(options, schemes_for(cases, options, with_bootstrap))
    table, options = options.external, replace(options, external=None)
    if table is None:
        return conclude(learner, assess(learner, cases, options, with_bootstrap))
    table = _checked_outside_data(table, cases, options)
    assessment = assess(learner, cases, options, with_bootstrap)
    model = assessment.once(_finished).essential
    reading = replace(model.options, prevalence=options.prevalence if options.holdout else None)
    return conclude(learner, assessment, model.template.cases(table, reading))


def by_other_method(validation: Validation, options: Options) -> Validation:
    learner, evidence = validation.learner, replace(validation.assessment.evidence, options=options)
    outside = validation.external.cases if validation.external else None
    return replace(
        conclude(learner, reassess(learner, evidence, options.selects), outside), update=validation.update
    )


def conclude(learner: Learner, assessment: Assessment, outside: Cases | None = None) -> Validation:
    options = assessment.options

    def on_outside_data(model: Model) -> Evaluation | None:
        return evaluate(model.essential, outside, model.options) if outside else None

    return Validation(
        learner,
        assessment,
        {found.metric.name: found for found in assessment.estimates(assessment.metrics)},
        external=on_outside_data(assessment.once(_finished)) if outside else None,
        external_shrunk=on_outside_data(assessment.once(_shrunk)) if options.shrink else None,
        centres=unseen_centres(assessment, options.by) if options.by else None,
        subgroups=corrected_subgroups(assessment, options.subgroups) if options.subgroups else None,
        permutation=permutation_test(learner, assessment) if options.permutations else None,
    )


def _checked_outside_data(data: Table, cases: Cases, options: Options) -> Table:
    """The table, read before the first fit so that a fault in it wastes no run."""
    template, reading = Template.of(cases), replace(options, sheet=None, by=None, subgroups=None)
    table = template.open(data, reading)
    if options.selects:  # which predictors it must have is not yet known
        read_responses(table, type(cases.family), cases.family.expression, reading)
    else:
        template.cases(table, reading)
    return table


def _finished(assessment: Assessment) -> Model:
    return finish(assessment.cases, assessment.evidence.final, assessment.options)


def _shrunk(assessment: Assessment) -> Model:
    slope = assessment.curve(SLOPE).estimate.item() if not assessment.options.outside_model else 1
    factor = shrinkage_by(slope, assessment.options)
    return finish(assessment.cases, assessment.evidence.final, assessment.options, factor)

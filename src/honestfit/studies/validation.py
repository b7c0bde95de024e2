"""The main study: how well a model fitted to these rows will do on new ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from honestfit.cases.cases import Cases
from honestfit.cases.new_rows import Layout
from honestfit.cases.prepare import read_responses
from honestfit.core.arrays import cached
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.estimates.methods import METHODS
from honestfit.metrics.calibration import SLOPE
from honestfit.models.finishing import finish, shrinkage_by
from honestfit.models.learner import Learner
from honestfit.models.model import Model
from honestfit.studies import selection
from honestfit.studies.assessing import assess, reassess, refuse_idle_options, schemes_for
from honestfit.studies.evaluation import Evaluation, evaluate
from honestfit.studies.groups import Centres, Subgroups, corrected_subgroups, unseen_centres
from honestfit.studies.permutation import Permutation, permutation_test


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

    @cached
    def model(self) -> Model:
        kept = selection.kept(self.assessment.evidence) if self.options.selects else None
        performance = {
            "method": METHODS[self.method].label,
            "rows": len(self.cases),
            "events": self.cases.events,
            "metrics": {name: found.figures() for name, found in self.metrics.items()},
        }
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
    if options.external is not None:
        options = replace(options, external=_checked_outside_data(cases, options))
    return conclude(learner, assess(learner, cases, options, with_bootstrap))


def by_other_method(validation: Validation, options: Options) -> Validation:
    evidence = replace(validation.assessment.evidence, options=options)
    return conclude(validation.learner, reassess(validation.learner, evidence, options.selects))


def conclude(learner: Learner, assessment: Assessment) -> Validation:
    options = assessment.options

    def outside(model: Model) -> Evaluation:
        return evaluate(model, options.external, model.options)

    shrunk = assessment.once(_shrunk) if options.shrink else None
    has_outside_data = options.external is not None
    return Validation(
        learner,
        assessment,
        {found.metric.name: found for found in assessment.estimates(assessment.metrics)},
        external=outside(assessment.once(_finished)) if has_outside_data else None,
        external_shrunk=outside(shrunk) if has_outside_data and shrunk else None,
        centres=unseen_centres(assessment, options.by) if options.by else None,
        subgroups=corrected_subgroups(assessment, options.subgroups) if options.subgroups else None,
        permutation=permutation_test(learner, assessment) if options.permutations else None,
    )


def _checked_outside_data(cases: Cases, options: Options) -> object:
    """The table, read before the first fit so that a fault in it wastes no run."""
    layout, reading = Layout.of(cases), replace(options, sheet=None, by=None, subgroups=None)
    table = layout.open(options.external, reading)
    if options.selects:  # which predictors it must have is not yet known
        read_responses(table, type(cases.family), cases.family.expression, reading)
    else:
        layout.cases(table, reading)
    return table


def _finished(assessment: Assessment) -> Model:
    return finish(assessment.cases, assessment.evidence.final, assessment.options)


def _shrunk(assessment: Assessment) -> Model:
    slope = assessment.curve(SLOPE).estimate.item() if not assessment.options.outside_model else 1
    factor = shrinkage_by(slope, assessment.options)
    return finish(assessment.cases, assessment.evidence.final, assessment.options, factor)

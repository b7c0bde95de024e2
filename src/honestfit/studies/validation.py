"""The main study: how well a model fitted to these rows will do on new ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.cases.new_rows import Template
from honestfit.cases.reading import read_responses
from honestfit.core.arrays import Matrix
from honestfit.core.checks import Rule
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.families import check_options
from honestfit.metrics.calibration import SLOPE
from honestfit.metrics.cutoffs import with_cutoffs
from honestfit.models.finishing import finish, shrinkage_by
from honestfit.models.learner import Learner
from honestfit.models.model import Model
from honestfit.models.multiple import PooledFit
from honestfit.models.updating import Fixed, Test
from honestfit.studies import selection
from honestfit.studies.assessing import assess, reassess, refuse_idle_options, schemes_for
from honestfit.studies.evaluation import Evaluation, evaluate
from honestfit.studies.groups import Centres, Subgroups, corrected_subgroups, unseen_centres
from honestfit.studies.horizons import OverTime, assessment_at, cases_at, chosen_horizon
from honestfit.studies.importance import Importance, importance
from honestfit.studies.learning_curve import LearningCurve, learning_curve
from honestfit.studies.out_of_fold import out_of_fold
from honestfit.studies.permutation import Permutation, permutation_test
from honestfit.studies.proportional_hazards import ProportionalHazards, proportional_hazards, why_untested
from honestfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Update:
    before: Evaluation  # the original model on these rows
    step: str
    tests: Mapping[str, Test]  # of the full refit against each simpler step, if the closed test chose
    shares: Mapping[str, float]  # of the refits that chose each step


@dataclass(frozen=True, eq=False)
class Choice:
    """Among the models of a comparison. Both mappings run from the best down."""

    name: str
    figures: Mapping[str, float]  # each one's own cross-validated leading metric
    wins: Mapping[str, float]  # the share of folds in which it was chosen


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
    choice: Choice | None = None  # if it is of the best of several models
    earlier: Mapping[float, Validation] = field(default_factory=dict)  # at each horizon but the longest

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
        return self.assessment.evidence.is_fixed

    @property
    def imputations(self) -> int | None:
        """How many completed tables the final model was fitted to, if it was to several."""
        final = self.assessment.evidence.final
        return len(final.tables) if isinstance(final, PooledFit) else None

    @cached_property
    def model(self) -> Model:
        if isinstance(self.learner, Fixed):
            return self.learner.model
        kept = selection.kept(self.assessment.evidence) if self.options.selects else None
        method = self.assessment.label
        performance = {
            "method": f"{method}, with the choice of model repeated" if self.choice else method,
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

    @property
    def over_time(self) -> OverTime[Validation] | None:
        return OverTime({**self.earlier, self.cases.family.horizons[-1]: self}) if self.earlier else None

    def at(self, horizon: float) -> Validation:
        """A permutation test shares no fits, and so is run again only here."""
        if (horizon := chosen_horizon(self.cases, horizon)) == self.cases.family.horizon:
            return self
        if self.choice:
            raise InputError(f"The winner may differ by horizon. Use comparison.at({horizon:g}).best.")
        found = self.earlier[horizon]
        return replace(
            found,
            update=self.update and replace(self.update, before=self.update.before.at(horizon)),
            permutation=self.permutation and permutation_test(found.learner, found.assessment),
        )

    @property
    def why_hazards_are_untested(self) -> str | None:
        return "it is never refitted" if self.is_fixed else why_untested(self.cases, self.model, self.options)

    @cached_property
    def hazards(self) -> ProportionalHazards | None:
        return None if self.why_hazards_are_untested else proportional_hazards(self.cases, self.model)

    @cached_property
    def out_of_fold(self) -> pd.DataFrame:
        return out_of_fold(self.learner, self.assessment)

    @cached_property
    def importance(self) -> Importance:
        self._require_one_learner("importance")
        return importance(self.learner, self.assessment)

    @cached_property
    def learning_curve(self) -> LearningCurve:
        self._require_one_learner("learning curve")
        return learning_curve(self.learner, self.assessment)

    def _require_one_learner(self, study: str) -> None:
        if self.is_fixed:
            raise InputError(f"A published or saved model is never refitted, so it has no {study}.")
        if self.choice:
            raise InputError(f"For the {study} of the winner, use comparison.results[{self.choice.name!r}].")

    @cached_property
    def kept_by_chance(self) -> float:
        """It takes fits of its own, so it is found only for a reader who is shown what was kept."""
        return selection.kept_by_chance(self.learner, self.assessment.evidence)


def validate(learner: Learner, cases: Cases, options: Options, with_harrell: bool = False) -> Validation:
    with_bootstrap = with_harrell or options.selects  # whose refits say how often each term is kept
    refuse_idle_options(options, schemes_for(cases, options, with_bootstrap))
    if options.shrink:
        _check_shrinkable(cases)
    table, options = options.external, replace(options, external=None)
    if table is None:
        return conclude(learner, assess(learner, cases, options, with_bootstrap))
    table = checked_outside_data(table, cases, options)
    assessment = assess(learner, cases, options, with_bootstrap)
    outside = outside_cases(final_model(learner, assessment).essential, table, options)
    return conclude(learner, assessment, outside)


def by_other_method(validation: Validation, options: Options) -> Validation:
    if validation.choice:
        raise InputError("The best of several models is estimated only by cross-validation.")
    learner, evidence = validation.learner, replace(validation.assessment.evidence, options=options)
    outside = validation.external.cases if validation.external else None
    assessment = reassess(learner, evidence, options.selects)
    return replace(conclude(learner, assessment, outside), update=validation.update)


def conclude(learner: Learner, assessment: Assessment, outside: Cases | None = None) -> Validation:
    earlier = {}
    for horizon in assessment.cases.family.horizons[:-1]:
        outside_then = cases_at(outside, horizon) if outside else None
        earlier[horizon] = at_one_horizon(*assessment_at(learner, assessment, horizon), outside_then)
    permutation = permutation_test(learner, assessment) if assessment.options.permutations else None
    return replace(at_one_horizon(learner, assessment, outside), permutation=permutation, earlier=earlier)


def at_one_horizon(learner: Learner, assessment: Assessment, outside: Cases | None = None) -> Validation:
    options = assessment.options

    def on_outside_data(model: Model) -> Evaluation | None:
        if not outside:
            return None
        threshold = model.options.threshold if isinstance(options.threshold, Rule) else options.threshold
        return evaluate(model.essential, outside, replace(_for_outside_data(options), threshold=threshold))

    return Validation(
        learner,
        assessment,
        {found.metric.name: found for found in assessment.estimates(assessment.metrics)},
        external=on_outside_data(final_model(learner, assessment)) if outside else None,
        external_shrunk=on_outside_data(assessment.once(_shrunk)) if options.shrink else None,
        centres=unseen_centres(assessment, options.by) if options.by else None,
        subgroups=corrected_subgroups(assessment, options.subgroups) if options.subgroups else None,
    )


def final_model(learner: Learner, assessment: Assessment) -> Model:
    return learner.model if isinstance(learner, Fixed) else assessment.once(_finished)


def outside_cases(model: Model, table: Table, options: Options) -> Cases:
    return model.template.cases(table, _for_outside_data(options))


def _for_outside_data(options: Options) -> Options:
    """Rows that were held out were sampled like the others. Nothing is known of how other data were."""
    prevalence = options.prevalence if options.holdout else None
    return replace(options, sheet=None, by=None, subgroups=None, event=None, prevalence=prevalence)


def checked_outside_data(data: Table, cases: Cases, options: Options) -> Table:
    """The table, read before the first fit so that a fault in it wastes no run."""
    template, reading = Template.of(cases), _for_outside_data(options)
    table = template.open(data, reading)
    if options.selects:  # which predictors it must have is not yet known
        read_responses(table, type(cases.family), cases.family.expression, reading)
    else:
        template.cases(table, reading)
    return table


def _finished(assessment: Assessment) -> Model:
    options = _with_cutoff(assessment.options, assessment.scored.predictions.cutoff)
    return finish(assessment.cases, assessment.evidence.final, options)


def _check_shrinkable(cases: Cases) -> None:
    if cases.family.links > 1:
        raise InputError(
            f"shrink needs one linear predictor, and a {cases.family.name} model has several. "
            "Use penalty='ridge'."
        )


def _shrunk(assessment: Assessment) -> Model:
    _check_shrinkable(assessment.cases)
    cases, options = assessment.cases, assessment.options
    check_options(type(cases.family), replace(options, shrink=True))
    slope = assessment.curve(SLOPE).estimate.item() if not options.outside_model else 1
    model = finish(cases, assessment.evidence.final, options, shrinkage_by(slope, options))
    predictions = model.predictions(cases.design)
    cutoff = with_cutoffs(predictions, cases.outcome, cases.weights[None], options.threshold).cutoff
    return replace(model, options=_with_cutoff(model.options, cutoff))


def _with_cutoff(options: Options, cutoff: Matrix | None) -> Options:
    """A threshold that a rule chose becomes a number."""
    return options if cutoff is None else replace(options, threshold=float(cutoff[0, 0]))

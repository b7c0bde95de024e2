"""The verdict: the one paragraph that a hurried reader needs."""

import math
from collections.abc import Iterator
from typing import Any

from honestfit.core.checks import Rule
from honestfit.estimates.estimate import Estimate
from honestfit.estimates.methods import AT_FULL_SIZE, METHODS
from honestfit.models.finishing import UPDATED
from honestfit.report import cautions, classes, proportional_hazards
from honestfit.report.participants import rows_in_use
from honestfit.report.performance import Setting, miscalibration, performance
from honestfit.report.phrases import count, figure, rule_in_words, span, with_interval
from honestfit.studies.comparison import Comparison, Differences
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.groups import Centres
from honestfit.studies.validation import Update, Validation

FAR_OFF = 0.03  # in the leading metric: beyond this Harrell's figure is misleading, and not merely set aside
# A figure from elsewhere that is this far below the internal interval leads, however wide its own interval.
WELL_BELOW = 0.05
FLATTERING = 0.005  # a winner's own figure that is this far above the estimate is remarked on
UNCHANGED = "Nothing was refitted."


def verdict(result: Validation) -> str:
    if result.is_fixed:
        return " ".join([*_as_it_stands(result, "On these data"), UNCHANGED])
    return " ".join(_of_a_fitted_model(result))


def _of_a_fitted_model(result: Validation) -> Iterator[str]:
    if result.update:
        yield from _about_update(result.update, result.options.add)
    if choice := result.choice:
        yield (
            f"The best of {len(choice.wins)} models is {choice.name!r}, which was also chosen in "
            f"{choice.wins[choice.name]:.0%} of the folds."
        )
    yield from _in_each_setting(result)
    if result.lead.estimate > result.cases.family.chance:
        yield from miscalibration(result.metrics, result.cases, "On new cases its")
        yield from classes.uneven_cuts(result.assessment)
    yield from _faults_outside(result)
    yield from proportional_hazards.failure(result.hazards)
    yield from _about_threshold(result)
    yield from cautions.refitted_risk(result)
    yield _which_method(result)
    yield from rows_in_use(result.cases)
    if result.imputations:
        yield (
            f"The model pools {result.imputations} imputations. Its figures are for new cases, whose missing "
            "values are imputed once, without the outcome."
        )
    if result.permutation:
        shuffles = count(len(result.permutation.shuffled), "shuffle")
        within = f" within each {result.options.by}" if result.options.by else ""
        yield f"Against {shuffles} of the outcome{within}, p = {result.permutation.p_value:.3g}."


def evaluation_verdict(evaluation: Evaluation) -> str:
    lead, cases, chance = evaluation.lead, evaluation.cases, evaluation.cases.family.chance
    sentences = [performance(Setting("On these data", lead, is_forecast=False), lead.metric, cases)]
    if lead.low <= chance < lead.estimate:
        sentences.append(f"They do not show that it beats chance ({chance:.3g}).")
    elif lead.high < chance and lead.metric.is_ranking:
        advice = "check which value is the event, and the score's direction"
        sentences.append(f"It ranks the cases backwards: {advice}.")
    if evaluation.centres:
        sentences.append(performance(_in_new_centres(evaluation.centres), lead.metric, cases))
    sentences += [
        *classes.absent(evaluation.appraisal),
        *miscalibration(evaluation.metrics, cases, "Its"),
        *classes.wrong_levels(evaluation.appraisal, "Its"),
        *cautions.far_out(cases),
        UNCHANGED,
        *cautions.of_evaluation(evaluation),
        *rows_in_use(cases),
    ]
    return " ".join(sentences)


def comparison_verdict(comparison: Comparison) -> str:
    if comparison.best:
        return " ".join([verdict(comparison.best), *_each_in_new_centres(comparison)])
    first = comparison.first
    sentences = [
        *_differences(comparison, comparison.differences, "On new cases"),
        *_differences(comparison, comparison.outside_differences, "On outside data"),
        *_each_in_new_centres(comparison),
    ]
    fixed = [repr(name) for name, result in comparison.results.items() if result.is_fixed]
    if fixed:
        sentences.append(f"Scored as published or saved, and never refitted: {', '.join(fixed)}.")
    if len(fixed) < len(comparison.results):
        which = "The other" if fixed else "All"
        why = (
            ", since cross-validation does not bear out Harrell's bootstrap here"
            if first.assessment.doubts
            else ""
        )
        sentences.append(f"{which} estimates are by {first.assessment.label}{why}.")
    return " ".join([*sentences, *rows_in_use(first.cases)])


def _as_it_stands(study: Validation | Evaluation, where: str) -> Iterator[str]:
    yield performance(Setting(where, study.lead, is_forecast=False), study.lead.metric, study.cases)
    yield from miscalibration(study.metrics, study.cases, "Its")


def _about_update(update: Update, added: str | None) -> Iterator[str]:
    yield from _as_it_stands(update.before, "As it was")
    done = UPDATED[update.step] + (f", and {added} was added" if added else "")
    if len(update.shares) > 1:
        yield f"By the closed test it is {done}, as in {update.shares[update.step]:.0%} of the refits."
    else:
        yield f"It is now {done}."


def _in_each_setting(result: Validation) -> Iterator[str]:
    """A setting in which the model does clearly worse comes first."""
    lead, cases = result.lead, result.cases
    elsewhere = list(_other_settings(result))
    worse = [setting for setting in elsewhere if _is_clearly_lower(setting.found, lead)]
    if worse:
        where = "Only on new cases from the same setting"
    elif elsewhere:
        where = "On new cases from the same setting"
    else:
        where = "On new cases"
    for setting in [*worse, Setting(where, lead)]:
        yield performance(setting, lead.metric, cases)
    yield f"On its own rows the model scores {figure(lead.apparent)}."
    if lead.low <= cases.family.chance < lead.estimate:
        yield f"These data do not show that it beats chance ({cases.family.chance:.3g})."
    for setting in elsewhere:
        if setting not in worse:
            yield performance(setting, lead.metric, cases)


def _other_settings(result: Validation) -> Iterator[Setting]:
    if result.centres:
        yield _in_new_centres(result.centres)
    if result.external:
        holdout = result.options.holdout
        where = f"On the rows held out ({holdout})" if holdout else "On outside data"
        yield Setting(where, result.external.lead, is_forecast=False)


def _in_new_centres(centres: Centres) -> Setting:
    summary = centres.summary[centres.metrics[0].name]
    reach = span(summary.prediction_low, summary.prediction_high)
    return Setting(f"In a new {centres.column}", summary, more=f"; 95% of new ones {reach}" if reach else "")


def _is_clearly_lower(other: Any, own: Estimate) -> bool:
    return bool(other.high < own.estimate or other.estimate < own.low - WELL_BELOW)


def _faults_outside(result: Validation) -> Iterator[str]:
    if (outside := result.external) is None:
        return
    whose = "On the held-out rows its" if result.options.holdout else "On the outside data its"
    yield from miscalibration(outside.metrics, outside.cases, whose)
    yield from classes.wrong_levels(outside.appraisal, whose)
    yield from classes.absent(outside.appraisal)
    yield from cautions.far_out(outside.cases)
    if result.cases.is_weighted and not outside.cases.is_weighted:
        yield "The outside data are not weighted."


def _about_threshold(result: Validation) -> Iterator[str]:
    if isinstance(rule := result.options.threshold, Rule) and "sensitivity" in result.metrics:
        found = [
            f"a {name} of {with_interval(result.metrics[name])}"
            for name in ("sensitivity", "specificity")
            if name in result.metrics
        ]
        yield (
            f"{rule_in_words(rule).capitalize()} is {result.model.options.threshold:.3g}; "
            f"on new cases expect it to have {' and '.join(found)}."
        )


def _which_method(result: Validation) -> str:
    assessment = result.assessment
    harrell = assessment.by("bootstrap") if "bootstrap" in assessment.methods else math.nan
    estimate = "The estimate for the same setting" if result.external or result.centres else "The estimate"
    if choice := result.choice:
        own = choice.figures[choice.name]
        words = f"{estimate} is cross-validation's, with the choice made again inside each fold"
        if own - result.lead.estimate >= FLATTERING:
            words += f": the winner's own figure, {figure(own)}, is too good because it won by it"
        return f"{words}."
    if assessment.doubts:
        is_near = abs(harrell - result.lead.estimate) <= FAR_OFF
        judgement = "but was set aside" if is_near else "which cannot be trusted here"
        crossed = figure(assessment.by("cv"))
        before = f" ({crossed})" if crossed != figure(result.lead.estimate) else ""
        return (
            f"{estimate} is cross-validation's{before}, {AT_FULL_SIZE}. Harrell's bootstrap gives "
            f"{figure(harrell)}, {judgement}: {' and '.join(assessment.doubts)}."
        )
    if assessment.is_auto:
        check = figure(assessment.by("cv"))
        return f"{estimate} is Harrell's bootstrap, which cross-validation ({check}) bears out."
    words = f"{estimate} is by {METHODS[result.method].label}, as asked."
    if result.method != "bootstrap" and "bootstrap" in assessment.methods:
        words += f" Harrell's bootstrap gives {figure(harrell)}."
    return words


def _differences(comparison: Comparison, differences: Differences, where: str) -> Iterator[str]:
    lead, baseline = comparison.first.lead.metric, comparison.baseline
    for name in differences:
        gain = differences[name][lead.name]
        size = f"the difference in {lead.in_sentence} is {figure(gain.estimate, sign='+')}"
        if not math.isfinite(gain.low + gain.high):
            yield f"{where}, between {name!r} and {baseline!r} {size}, but these data give it no interval."
            continue
        if gain.low > 0:
            finding = "does better than"
        elif gain.high < 0:
            finding = "does worse than"
        else:
            finding = "is not clearly different from"
        yield f"{where}, {name!r} {finding} {baseline!r}: {size} (95% interval {span(gain.low, gain.high)})."


def _each_in_new_centres(comparison: Comparison) -> Iterator[str]:
    lead, centres = comparison.first.lead.metric, comparison.first.centres
    if centres:
        means = (
            f"{name!r} {with_interval(result.centres.summary[lead.name])}"
            for name, result in comparison.results.items()
            if result.centres
        )
        yield f"In a new {centres.column}, the mean {lead.in_sentence} is: {'; '.join(means)}."

"""The verdict: the one paragraph that a hurried reader needs."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.checks import Rule
from honestfit.estimates.estimate import Estimate
from honestfit.estimates.methods import METHODS
from honestfit.metrics.base import Metric
from honestfit.models.finishing import UPDATED
from honestfit.report import classes, proportional_hazards
from honestfit.report.phrases import (
    count,
    far_out_in_words,
    figure,
    rule_in_words,
    span,
    with_counts,
    with_interval,
)
from honestfit.studies.comparison import Comparison, Differences
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.groups import Centres
from honestfit.studies.validation import Validation

FAR_OFF = 0.03  # in the leading metric: beyond this Harrell's figure is misleading, and not merely set aside
WELL_BELOW = (
    0.05  # the internal interval, for a figure from elsewhere to lead however wide its own interval is
)
MISREAD = 3  # times too high or too low: a published model is seldom that far off by itself
RISK_NAME = re.compile(r"risk|prob|pred(?!n)", re.IGNORECASE)
UNCHANGED = "Nothing was refitted."
FAIR_SLOPE = (0.8, 1.25)
FAIR_RATIO = (0.9, 1 / 0.9)  # of observed to expected
FAIR_SHIFT = 0.1  # of the calibration intercept: in log odds, or in standard deviations of a measurement


class _Setting(NamedTuple):
    """The leading metric's figure for some kind of new case."""

    where: str
    found: Any  # with an estimate, a low and a high
    is_forecast: bool = True
    more: str = ""


def verdict(result: Validation) -> list[str]:
    lead, cases = result.lead, result.cases
    if result.is_fixed:
        here = _Setting("On these data", lead, is_forecast=False)
        return [
            _performance(here, lead.metric, cases),
            *_miscalibration(result.metrics, cases, "Its"),
            UNCHANGED,
        ]
    elsewhere = [_in_new_centres(result.centres)] if result.centres else []
    if result.external:
        where = (
            f"On the rows held out ({result.options.holdout})"
            if result.options.holdout
            else "On outside data"
        )
        elsewhere.append(_Setting(where, result.external.lead, is_forecast=False))
    lower = [setting for setting in elsewhere if _is_clearly_lower(setting.found, lead)]
    own = _Setting("On new cases from the same setting" if elsewhere else "On new cases", lead)

    sentences = [*_about_update(result)] if result.update else []
    sentences += _about_choice(result) if result.choice else []
    sentences += [_performance(setting, lead.metric, cases) for setting in lower]
    if lower:
        own = own._replace(where="Only on new cases from the same setting")
    sentences.append(_performance(own, lead.metric, cases))
    sentences.append(f"On its own rows the model scores {figure(lead.apparent)}.")
    if lead.low <= cases.family.chance < lead.estimate:
        sentences.append(f"These data do not show that it beats chance ({cases.family.chance:.3g}).")
    sentences += [_performance(setting, lead.metric, cases) for setting in elsewhere if setting not in lower]
    if lead.estimate > cases.family.chance:
        sentences += _miscalibration(result.metrics, cases, "On new cases its")
        sentences += classes.uneven_cuts(result.assessment, FAIR_SLOPE)
    if result.external:
        where = "held-out rows" if result.options.holdout else "outside data"
        sentences += _miscalibration(result.external.metrics, result.external.cases, f"On the {where} its")
        sentences += classes.wrong_levels(result.external.appraisal, f"On the {where} its", FAIR_SHIFT)
        sentences += [*classes.absent(result.external.appraisal), *_far_out(result.external.cases)]
        if cases.is_weighted and not result.external.cases.is_weighted:
            sentences.append("The outside data are not weighted.")
    sentences += proportional_hazards.failure(result.hazards)
    sentences += [*_about_threshold(result), *_refitted_risk(result), _why(result), *rows_in_use(cases)]
    if result.imputations:
        sentences.append(
            f"The model pools {result.imputations} imputations. Its figures are for new cases, whose missing "
            "values are imputed once, without the outcome."
        )
    if result.permutation:
        shuffles = count(len(result.permutation.shuffled), "shuffle")
        within = f" within each {result.options.by}" if result.options.by else ""
        sentences.append(f"Against {shuffles} of the outcome{within}, p = {result.permutation.p_value:.3g}.")
    return sentences


def evaluation_verdict(evaluation: Evaluation) -> list[str]:
    lead, cases, chance = evaluation.lead, evaluation.cases, evaluation.cases.family.chance
    sentences = [_performance(_Setting("On these data", lead, is_forecast=False), lead.metric, cases)]
    if lead.low <= chance < lead.estimate:
        sentences.append(f"They do not show that it beats chance ({chance:.3g}).")
    elif lead.high < chance and lead.metric.is_ranking:
        sentences.append(
            "It ranks the cases backwards: check which value is the event, and the score's direction."
        )
    if evaluation.centres:
        sentences.append(_performance(_in_new_centres(evaluation.centres), lead.metric, cases))
    sentences += [*classes.absent(evaluation.appraisal), *_miscalibration(evaluation.metrics, cases, "Its")]
    sentences += [*classes.wrong_levels(evaluation.appraisal, "Its", FAIR_SHIFT), *_far_out(cases)]
    return [*sentences, UNCHANGED, *_suspicions(evaluation), *rows_in_use(cases)]


def comparison_verdict(comparison: Comparison) -> list[str]:
    first = comparison.first
    if best := comparison.best:
        return [*verdict(best), *_in_new_centres_each(comparison)]
    sentences = [
        *_differences(comparison, comparison.differences, "On new cases"),
        *_differences(comparison, comparison.outside_differences, "On outside data"),
    ]
    sentences += _in_new_centres_each(comparison)
    fixed = [repr(name) for name, result in comparison.results.items() if result.is_fixed]
    if fixed:
        sentences.append(f"Scored as published or saved, and never refitted: {', '.join(fixed)}.")
    if len(fixed) < len(comparison.results):
        why = ", since it does not bear out Harrell's bootstrap here" if first.assessment.doubts else ""
        sentences.append(
            f"{'The other' if fixed else 'All'} estimates are by {METHODS[first.method].label}{why}."
        )
    return [*sentences, *rows_in_use(first.cases)]


def _in_new_centres_each(comparison: Comparison) -> Iterator[str]:
    lead, centres = comparison.first.lead.metric, comparison.first.centres
    if centres:
        means = (
            f"{name!r} {with_interval(result.centres.summary[lead.name])}"
            for name, result in comparison.results.items()
            if result.centres
        )
        yield f"In a new {centres.column}, the mean {lead.in_sentence} is: {'; '.join(means)}."


def _differences(comparison: Comparison, differences: Differences, where: str) -> Iterator[str]:
    lead, baseline = comparison.first.lead.metric, comparison.baseline
    for name in differences:
        gain = differences[name][lead.name]
        size = f"the difference in {lead.in_sentence} is {figure(gain.estimate, sign='+')}"
        if not math.isfinite(gain.low + gain.high):
            yield f"{where}, between {name!r} and {baseline!r} {size}, but these data give it no interval."
            continue
        finding = "is not clearly different from"
        if gain.low > 0 or gain.high < 0:
            finding = "does better than" if gain.low > 0 else "does worse than"
        yield f"{where}, {name!r} {finding} {baseline!r}: {size} (95% interval {span(gain.low, gain.high)})."


def rows_in_use(cases: Cases) -> Iterator[str]:
    account = cases.account
    if account.rows_dropped:
        why = "that the fit did not use"
        if account.dropped_through:
            why = f"for missing values in {with_counts(account.dropped_through)}"
        yield f"Left out: {account.rows_dropped:,} of {len(cases) + account.rows_dropped:,} rows {why}."
    if account.imputed:
        yield f"Missing values were imputed in {with_counts(account.imputed)}."
    if account.competing:
        yield f"Counted as competing events: {with_counts(account.competing)}."
    if account.censored:
        yield f"Counted as censoring: {with_counts(account.censored)}."
    if account.weights:
        yield (
            f"Rows are weighted by {account.weights}, and tell as much as {cases.effective_rows:,.0f} "
            "unweighted ones."
        )
    if account.prevalence:
        yield f"Risks and figures are for a population in which {100 * account.prevalence:g}% have the event."
    if account.people:
        yield (
            f"Rows with the same {' and '.join(account.people)} were taken for one person's, and kept "
            "together "
            "in resampling (cluster='none' parts them)."
        )
    if account.strata:
        yield f"The rows of each {' and '.join(account.strata)} were kept together in resampling."
    if account.copies:
        yield (
            f"Copies of another row, kept with it in resampling: {account.copies:,} (copies='separate' "
            "parts them)."
        )


def _about_update(result: Validation) -> Iterator[str]:
    update, options = result.update, result.options
    assert update is not None
    before = update.before
    yield _performance(
        _Setting("As it was", before.lead, is_forecast=False), before.lead.metric, before.cases
    )
    yield from _miscalibration(before.metrics, before.cases, "Its")
    done = UPDATED[update.step] + (f", and {options.add} was added" if options.add else "")
    if len(update.shares) > 1:
        yield f"By the closed test it is {done}, as in {update.shares[update.step]:.0%} of the refits."
    else:
        yield f"It is now {done}."


def _about_choice(result: Validation) -> list[str]:
    choice = result.choice
    assert choice is not None
    return [
        f"The best of {len(choice.wins)} models is {choice.name!r}, which was also chosen in "
        f"{choice.wins[choice.name]:.0%} of the folds."
    ]


def _about_threshold(result: Validation) -> Iterator[str]:
    if isinstance(rule := result.options.threshold, Rule) and "sensitivity" in result.metrics:
        found = [
            f"a {name} of {with_interval(result.metrics[name])}"
            for name in ("sensitivity", "specificity")
            if name in result.metrics
        ]
        yield (
            f"{rule_in_words(rule).capitalize()} is {result.model.options.threshold:.3g}; on new cases "
            "expect it "
            f"to have {' and '.join(found)}."
        )


def _refitted_risk(result: Validation) -> Iterator[str]:
    """A risk that is refitted as the only predictor is recalibrated, which hides how far off it was."""
    columns = list(result.cases.design.columns.values())
    if len(columns) != 1 or columns[0].levels or result.update or result.is_fixed:
        return
    name, values = columns[0].name, columns[0].values[columns[0].observed]
    most = 100 if RISK_NAME.search(name) else 1
    if values.min() >= 0 and values.max() <= most and len(np.unique(values)) > 2:
        yield (
            f"This refits {name}, so if that is another model's prediction, its own calibration is not "
            "shown: "
            "to judge it as it stands, use evaluate (in Python, honestfit.published)."
        )


def _suspicions(evaluation: Evaluation) -> Iterator[str]:
    model, cases = evaluation.model, evaluation.cases
    ratio = evaluation.metrics.get("oe_ratio")
    shift = evaluation.metrics.get("calibration_intercept")  # it sees risks stuck at 1, as the ratio may not
    is_far_off = ratio and (
        not 1 / MISREAD < ratio.estimate < MISREAD or (shift and abs(shift.estimate) > MISREAD)
    )
    if model.is_published and is_far_off:
        yield (
            "So large a gap often means a misread equation: check the units, that no odds or hazard ratio "
            "stands for its coefficient, and that terms are centred if the baseline was given at their means."
        )
    if (rate := model.performance.get("prevalence")) and not cases.is_weighted:
        yield (
            f"The model is for an event rate of {100 * rate:g}%. If these rows too were sampled by outcome, "
            "evaluate them with prevalence=."
        )
    fitted_to = model.performance.get("metrics", {}).get(evaluation.lead.metric.name, {}).get("apparent")
    if model.performance.get("rows") == len(cases) and math.isclose(fitted_to or 0, evaluation.lead.estimate):
        yield "These seem to be the same rows that the model was fitted to, so the figures are too good."


def _in_new_centres(centres: Centres) -> _Setting:
    summary = centres.summary[centres.metrics[0].name]
    reach = span(summary.prediction_low, summary.prediction_high)
    return _Setting(f"In a new {centres.column}", summary, more=f"; 95% of new ones {reach}" if reach else "")


def _is_clearly_lower(other: Any, own: Estimate) -> bool:
    return bool(other.high < own.estimate or other.estimate < own.low - WELL_BELOW)


def _performance(setting: _Setting, metric: Metric, cases: Cases) -> str:
    found, name = setting.found, metric.in_sentence
    if not math.isfinite(found.estimate):
        return f"{setting.where}, the {name} cannot be estimated from these data."
    interval = span(found.low, found.high)
    value = figure(found.estimate) + (f" (95% interval {interval}{setting.more})" if interval else "")
    if found.estimate <= cases.family.chance + 1e-9:  # 1/6 has no exact sum
        finding = "expect it to do" if setting.is_forecast else "the model does"
        return f"{setting.where}, {finding} no better than chance: the estimated {name} is {value}."
    article = "an" if name[0] in "AR" or name[0].lower() in "aeiou" else "a"
    return (
        f"{setting.where}, {'expect' if setting.is_forecast else 'the model has'} {article} {name} of "
        f"{value}."
    )


def _miscalibration(metrics: Mapping[str, Estimate], cases: Cases, whose: str) -> list[str]:
    """Only where the interval excludes the ideal, and the estimate is far enough from it to matter."""
    shift = FAIR_SHIFT * (cases.outcome.y.std() if cases.outcome.has_scale else 1)
    level = ("oe_ratio", FAIR_RATIO) if "oe_ratio" in metrics else ("calibration_intercept", (-shift, shift))
    checks = [
        (*level, "too high", "too low"),
        ("calibration_slope", FAIR_SLOPE, "too extreme", "too cautious"),
    ]
    faults = []
    for name, (least, most), if_below, if_above in checks:
        if (found := metrics.get(name)) is None:
            continue
        ideal = float(found.metric.better or 0)
        if (found.high < ideal and found.estimate < least) or (found.low > ideal and found.estimate > most):
            fault = if_below if found.estimate < ideal else if_above
            faults.append(f"{fault} ({found.metric.in_sentence} {figure(found.estimate)})")
    return [f"{whose} predicted {cases.family.predicted}s are {' and '.join(faults)}."] if faults else []


def _far_out(cases: Cases) -> list[str]:
    return [far_out_in_words(cases.account.far_out)] if cases.account.far_out else []


def _why(result: Validation) -> str:
    assessment, by_method = result.assessment, result.lead.by_method
    harrell = by_method.get("bootstrap", math.nan)
    estimate = "The estimate for the same setting" if result.external or result.centres else "The estimate"
    if choice := result.choice:
        own = choice.figures[choice.name]
        words = f"{estimate} is cross-validation's, with the choice made again inside each fold"
        flatters = f": the winner's own figure, {figure(own)}, is too good because it won by it"
        return words + (flatters if own - result.lead.estimate >= 0.005 else "") + "."
    if assessment.doubts:
        is_near = abs(harrell - result.lead.estimate) <= FAR_OFF
        judgement = "but was set aside" if is_near else "which cannot be trusted here"
        return (
            f"{estimate} is cross-validation's. Harrell's bootstrap gives {figure(harrell)}, {judgement}: "
            f"{' and '.join(assessment.doubts)}."
        )
    if assessment.is_auto:
        return (
            f"{estimate} is Harrell's bootstrap, which cross-validation ({figure(by_method['cv'])}) "
            "bears out."
        )
    asked = f"{estimate} is by {METHODS[result.method].label}, as asked."
    beside = result.method != "bootstrap" and "bootstrap" in by_method
    return f"{asked} Harrell's bootstrap gives {figure(harrell)}." if beside else asked

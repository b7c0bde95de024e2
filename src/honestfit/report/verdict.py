"""The verdict in plain words, and the notes that a careful reader needs beside it."""

import math
from collections.abc import Iterator

from honestfit.cases.cases import Cases
from honestfit.core.errors import listing
from honestfit.estimates.methods import METHODS
from honestfit.families import Continuous, Survival
from honestfit.metrics.catalogue import catalogue
from honestfit.report.phrases import count, figure, rows_and_events, scheme_in_words, span
from honestfit.result import Result
from honestfit.studies.comparison import Comparison

WIDE = 10  # rows to a predictor, below which a table's columns are likely to have been screened


def verdict(result: Result) -> list[str]:
    lead, cases = result.lead, result.cases
    name, interval = lead.metric.in_sentence, span(lead.low, lead.high)
    chance = result.assessment.chance
    sentences = [
        f"On new cases, expect {'a' if name[0] == 'H' else 'an'} {name} of {figure(lead.estimate)}"
        + (f" (95% interval {interval})." if interval else "."),
        f"On its own rows the model scores {figure(lead.apparent)}.",
    ]
    if lead.low <= chance:
        sentences.append(f"These data do not show that it beats chance ({chance:g}).")
    sentences += [_why(result), *rows_in_use(cases)]
    if result.permutation:
        shuffles = count(len(result.permutation.shuffled), "shuffle")
        sentences.append(f"Against {shuffles} of the outcome, p = {result.permutation.p_value:.3g}.")
    if len(cases.design.columns) >= max(10, len(cases) / WIDE):
        sentences.append(
            "If these predictors were picked beforehand on these same rows, the estimate is void."
        )
    return sentences


def _why(result: Result) -> str:
    assessment, by_method = result.assessment, result.lead.by_method
    harrell = figure(by_method.get("bootstrap", math.nan))
    if assessment.doubts:
        return (
            f"The estimate is cross-validation's. Harrell's bootstrap gives {harrell}, which cannot be "
            f"trusted here: {' and '.join(assessment.doubts)}."
        )
    if assessment.is_auto:
        return (
            "The estimate is Harrell's bootstrap, which cross-validation "
            f"({figure(by_method['cv'])}) bears out."
        )
    beside = result.method != "bootstrap" and "bootstrap" in by_method
    return f"The estimate is by {METHODS[result.method].label}, as asked." + (
        f" Harrell's bootstrap gives {harrell}." if beside else ""
    )


def rows_in_use(cases: Cases) -> Iterator[str]:
    def through(missing: dict[str, int]) -> str:
        return listing(f"{name} ({cells:,})" for name, cells in missing.items())

    if cases.rows_dropped:
        total = len(cases) + cases.rows_dropped
        columns = f" for missing values in {through(cases.dropped_through)}" if cases.dropped_through else ""
        yield f"Left out: {cases.rows_dropped:,} of {total:,} rows{columns or ' that the fit did not use'}."
    if cases.imputed:
        yield f"Missing values were imputed, anew in each resample, in {through(cases.imputed)}."
    if cases.copies:
        yield (
            f"Copies of another row, kept with it in resampling: {cases.copies:,} (copies='separate' "
            "parts them)."
        )


def counts(result: Result) -> list[str]:
    schemes = "; ".join(scheme_in_words(refits.scheme) for refits in result.assessment.all_refits)
    return [f"{rows_and_events(result.cases)}.", f"{schemes}; seed {result.options.seed}."]


def notes(result: Result) -> list[str]:
    return [*result.cases.notes, *_about_fits(result), *_about_metrics(result)]


def _about_fits(result: Result) -> Iterator[str]:
    assessment, solution = result.assessment, result.model.fit.regression
    if solution and solution.separated:
        yield (
            "The outcome is separated: some coefficients have no finite value, so calibration has no "
            "interval. penalty='firth' or 'ridge' keeps them finite."
        )
    if solution and not solution.coefficients[1:].any():
        yield "The model fitted to all rows keeps no predictor, so it predicts the same for everyone."
    elif solution and not (result.options.select or solution.strength):
        names = result.cases.design.spec.names
        if aliased := [
            name for name, value in zip(names[1:], solution.coefficients[1:], strict=True) if not value
        ]:
            yield f"Constant, or dependent on earlier columns, and so not fitted: {listing(aliased, 5)}."
    for refits in assessment.all_refits:
        tally, name = refits.counts(), refits.scheme.name
        if tally["separated"]:
            yield (
                f"The outcome was separated in {tally['separated']} of {tally['requested']} {name} fits; "
                "all are kept."
            )
        if refits.errors:
            yield (
                f"{len(refits.errors)} of {tally['requested']} {name} fits failed and were left out. "
                f"The first error: {refits.errors[0]}"
            )


def _about_metrics(result: Result) -> Iterator[str]:
    options, assessment = result.options, result.assessment
    defaults = catalogue(result.cases.outcome, options)[0]
    if not options.metrics and (absent := [m.in_sentence for m in defaults if m.name not in result.metrics]):
        yield f"The model gives scores, not risks, so there is no {listing(absent)}."
    if undefined := [
        f"{e.metric.in_sentence} ({e.undefined})" for e in result.metrics.values() if e.undefined
    ]:
        yield f"Resamples left out because a metric had no value there: {listing(undefined)}."
    if result.method == "bootstrap" and not assessment.is_auto and assessment.overfit > 0.3:
        yield "The model overfits, and Harrell's estimate is then often too high. method='auto' checks it."
    if "loo" in assessment.methods and not isinstance(result.cases.outcome, Continuous):
        yield (
            "Leave-one-out pools predictions from different fits, which biases the "
            f"{assessment.lead.in_sentence}, usually downward."
        )
    if options.method == "all" and "loo" not in assessment.methods:
        yield "Leave-one-out was not run, as there are so many rows. method='loo' runs it."
    if isinstance(result.cases.outcome, Survival) and not options.horizon:
        yield "Give a horizon for risks, calibration and the Brier score at that time."


def comparison_verdict(comparison: Comparison) -> list[str]:
    lead, sentences = comparison.first.lead.metric, []
    for name, differences in comparison.differences.items():
        gain = differences[lead.name]
        finding = (
            "does better than"
            if gain.low > 0
            else "does worse than"
            if gain.high < 0
            else "is not clearly different from"
        )
        sentences.append(
            f"On new cases, {name!r} {finding} {comparison.baseline!r}: the difference in "
            f"{lead.in_sentence} is "
            f"{figure(gain.estimate, sign='+')} (95% interval {span(gain.low, gain.high) or 'undefined'})."
        )
    why = ", since Harrell's bootstrap cannot be trusted here" if comparison.first.assessment.doubts else ""
    sentences.append(f"All estimates are by {METHODS[comparison.method].label}{why}.")
    return [*sentences, *rows_in_use(comparison.first.cases)]

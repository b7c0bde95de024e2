"""What a careful reader needs beside the verdict."""

from collections.abc import Iterator

from honestfit.core.errors import listing
from honestfit.estimates.curves import Source
from honestfit.metrics.catalogue import catalogue
from honestfit.models.separation import separators
from honestfit.report.phrases import rows_and_events, scheme_in_words
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

SHORTLIST = range(10, 1000)  # predictors: too many for a clinician's list, and too few for a whole assay
WIDE = 10  # rows to a predictor, below which such a list is likely to have been screened
OVERFIT = 0.3  # optimism's share of the apparent gain, from which Harrell's estimate is often too high


def counts(result: Validation) -> list[str]:
    schemes = "; ".join(scheme_in_words(refits.scheme) for refits in result.assessment.all_refits)
    return [f"{rows_and_events(result.cases)}.", f"{schemes}; seed {result.options.seed}."]


def notes(result: Validation) -> list[str]:
    return [
        *result.cases.account.notes,
        *_about_the_model(result),
        *_about_refits(result),
        *_about_metrics(result, result.assessment),
        *_about_methods(result),
        *result.cases.family.notes,
    ]


def evaluation_notes(evaluation: Evaluation) -> list[str]:
    return [*evaluation.cases.account.notes, *_about_metrics(evaluation, evaluation.appraisal)]


def _about_the_model(result: Validation) -> Iterator[str]:
    cases, fit = result.cases, result.assessment.evidence.final.regression
    if (columns := len(cases.design.columns)) in SHORTLIST and columns >= len(cases) / WIDE:
        predictors = f"these {columns} predictors"
        yield f"The estimate holds only if {predictors} were not picked beforehand on these rows."
    if fit is None:
        return
    if fit.separated:
        culprits = separators(cases, result.model)
        by = f" by {listing(culprits, 3)}" if culprits else ""
        remedies = [f"penalty={name!r}" for name in ("firth", "ridge") if name in cases.family.penalties]
        remedy = "A smaller update, such as how='slope'," if result.update else " or ".join(remedies)
        yield (
            f"The outcome is separated{by}: some coefficients have no finite value, so calibration has no "
            f"interval. {remedy} keeps them finite."
        )
    if result.update:
        return
    if not fit.used[1:].any() and not cases.design.spec.offset:
        yield "The model fitted to all rows keeps no predictor, so it predicts the same for everyone."
    elif not (result.options.select or fit.strength or fit.used.all()):
        aliased = [name for name, used in zip(cases.design.spec.names, fit.used, strict=True) if not used]
        yield f"Constant, or dependent on earlier columns, and so not fitted: {listing(aliased, 5)}."


def _about_refits(result: Validation) -> Iterator[str]:
    for refits in result.assessment.all_refits:
        tally, name = refits.counts(), refits.scheme.name
        if tally["separated"]:
            some = f"{tally['separated']} of {tally['requested']}"
            yield f"The outcome was separated in {some} {name} fits; all are kept."
        if refits.errors:
            yield (
                f"{len(refits.errors)} of {tally['requested']} {name} fits failed and were left out. "
                f"The first error: {refits.errors[0]}"
            )


def _about_metrics(study: Validation | Evaluation, source: Source) -> Iterator[str]:
    defaults = catalogue(study.cases.family, study.options)[0]
    absent = [metric.in_sentence for metric in defaults if metric.name not in study.metrics]
    if absent and not study.options.metrics:
        predicted = study.cases.family.predicted
        yield f"The model gives scores, not {predicted}s, so there is no {listing(absent)}."
    undefined = [f"{e.metric.in_sentence} ({e.undefined})" for e in study.metrics.values() if e.undefined]
    if undefined:
        yield f"Resamples left out because a metric had no value there: {listing(undefined)}."
    if {"ppv", "npv"} & study.metrics.keys():
        plain = source.scored.plain
        rate = plain.mean(plain.outcome.y).item()
        whose = "the population" if study.cases.is_weighted else "these data"
        yield f"Predictive values and net benefit assume the event rate of {whose}, {rate:.1%}."


def _about_methods(result: Validation) -> Iterator[str]:
    assessment = result.assessment
    if result.method == "bootstrap" and not assessment.is_auto and assessment.overfit > OVERFIT:
        yield "The model overfits, and Harrell's estimate is then often too high. method='auto' checks it."
    if "loo" in assessment.methods and not assessment.lead.pooled:
        yield (
            "Leave-one-out pools predictions from different fits, which biases the "
            f"{assessment.lead.in_sentence}, usually downward."
        )
    if result.options.method == "all" and "loo" not in assessment.methods:
        yield "Leave-one-out was not run, as there are so many rows. method='loo' runs it."

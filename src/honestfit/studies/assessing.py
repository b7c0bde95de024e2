"""Running the resamples that the chosen method needs."""

from honestfit.cases.cases import Cases
from honestfit.core.checks import Rule
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.methods import METHODS
from honestfit.metrics.catalogue import check_metrics, choose_metrics
from honestfit.models.learner import Learner
from honestfit.resampling.evidence import Evidence
from honestfit.resampling.loop import fit_all_rows, resample

MOST_LEFT_OUT_SINGLY = 10_000  # above this many units, method="all" goes without leave-one-out
SCHEME_OF_OPTION = {"resamples": "bootstrap", "folds": "cv", "repeats": "cv", "pairs": "pairs"}


def assess(learner: Learner, cases: Cases, options: Options, with_bootstrap: bool = False) -> Assessment:
    check_metrics(cases.family, options)
    return reassess(learner, fit_all_rows(learner, cases, options), with_bootstrap)


def reassess(learner: Learner, evidence: Evidence, with_bootstrap: bool) -> Assessment:
    """Only the fits that the evidence lacks are made. Methods that share a scheme cost nothing more."""
    cases, options = evidence.cases, evidence.options
    if isinstance(options.threshold, Rule) and evidence.apparent.predictions.cutoff is None:
        raise InputError("A threshold needs probabilities, and this model gives only scores.")
    metrics = choose_metrics(cases.family, evidence.apparent.predictions, options)
    schemes = schemes_for(cases, options, with_bootstrap)
    evidence = resample(learner, evidence, [*schemes, "centres"] if options.by else schemes)
    return Assessment.of(evidence, metrics, [name for name in METHODS if METHODS[name].scheme in schemes])


def schemes_for(cases: Cases, options: Options, with_bootstrap: bool) -> list[str]:
    if options.method == "all":
        too_many = cases.unit_count > MOST_LEFT_OUT_SINGLY
        skipped = {"loo": too_many, "pairs": options.weights}
        return [scheme for scheme in cases.family.schemes if not skipped.get(scheme)]
    if options.method == "auto":
        return ["bootstrap", "cv"]
    own = METHODS[options.method].scheme
    if own not in cases.family.schemes:
        raise InputError(f"method={options.method!r} has no meaning for a {cases.family.name} outcome.")
    if own == "pairs" and options.weights:
        raise InputError("method='leave-pair-out' draws all pairs alike, and so cannot take weights.")
    return ["bootstrap", own] if with_bootstrap and own != "bootstrap" else [own]


def refuse_idle_options(options: Options, schemes: list[str]) -> None:
    """An option that would be ignored is an error, lest a paper say that it was used."""
    for name in options.changed():
        if name in SCHEME_OF_OPTION and SCHEME_OF_OPTION[name] not in schemes:
            raise InputError(f"The option {name} has no effect with method={options.method!r}.")

"""A methods paragraph that is true of this very run, with its references."""

from collections.abc import Iterator

from honestfit.cases.cases import Cases
from honestfit.core.checks import Rule
from honestfit.core.errors import listing
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.core.version import __version__
from honestfit.estimates.auto import judges
from honestfit.estimates.methods import METHODS
from honestfit.estimates.tuned import AGREEMENT, MOST_SEPARATED
from honestfit.families.competing import STEPS
from honestfit.metrics.kinds import Share
from honestfit.models.finishing import UPDATED
from honestfit.models.updating import LEVEL
from honestfit.report import classes, proportional_hazards
from honestfit.report.further import curve_method, importance_method
from honestfit.report.imputation import AS_LEARNED, imputation
from honestfit.report.phrases import (
    Section,
    count,
    rows_and_events,
    rule_in_words,
    scheme_in_words,
)
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

REFERENCES = {
    "harrell": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in developing models, "
    "evaluating assumptions and adequacy, and measuring and reducing errors. Stat Med 1996;15:361-387.",
    "efron": "Efron B, Tibshirani R. Improvements on cross-validation: the .632+ bootstrap method. "
    "J Am Stat Assoc 1997;92:548-560.",
    "glmnet": "Friedman J, Hastie T, Tibshirani R. Regularization paths for generalized linear models via "
    "coordinate descent. J Stat Softw 2010;33:1-22.",
    "firth": "Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27-38.",
    "newcombe": "Newcombe RG. Confidence intervals for an effect size measure based on the Mann-Whitney "
    "statistic. Part 2: asymptotic methods and evaluation. Stat Med 2006;25:559-573.",
    "uno": "Uno H, et al. On the C-statistics for evaluating overall adequacy of risk prediction procedures "
    "with censored survival data. Stat Med 2011;30:1105-1117.",
    "wolbers": "Wolbers M, Koller MT, Witteman JC, Steyerberg EW. Prognostic models with competing risks: "
    "methods and application to coronary risk prediction. Epidemiology 2009;20:555-561.",
    "grambsch": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 1994;81:515-526.",
    "vergouwe": "Vergouwe Y, et al. A closed testing procedure to select an appropriate method for updating "
    "prediction models. Stat Med 2017;36:4529-4539.",
    "vickers": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Med Decis Making 2006;26:565-574.",
}
POOLED = (
    "the results were combined by DerSimonian-Laird random-effects meta-analysis with Hartung-Knapp intervals"
)


class _Citations:
    def __init__(self) -> None:
        self.keys: list[str] = []

    def __call__(self, key: str) -> str:
        if key not in self.keys:
            self.keys.append(key)
        return f"[{self.keys.index(key) + 1}]"

    def section(self, title: str, sentences: list[str]) -> Section:
        return Section(
            title, [" ".join(sentences), *(f"[{i + 1}] {REFERENCES[k]}" for i, k in enumerate(self.keys))]
        )


def methods(result: Validation, plots: list[str], title: str = "Methods") -> Section:
    cite = _Citations()
    sentences = [
        *_data(result.cases, result.options, imputation(result)),
        *_model(result, cite),
        *([f"{proportional_hazards.method(result.hazards)} {cite('grambsch')}."] if result.hazards else []),
        *classes.methods(result.assessment),
        *([] if result.is_fixed else _validation(result, cite)),
        *_intervals(result, cite),
        *_curves(result, plots, cite),
        *_extras(result),
        *([importance_method(result.importance)] if result.options.importance else []),
        *([curve_method(result.learning_curve)] if result.options.learning_curve else []),
        _software(result.options),
    ]
    return cite.section(title, sentences)


def evaluation_methods(evaluation: Evaluation, plots: list[str]) -> Section:
    cite, options = _Citations(), evaluation.options
    sentences = [
        *_data(evaluation.cases, options, AS_LEARNED),
        f"The model ({evaluation.model.description}) was applied unchanged: nothing was refitted, and no "
        "optimism was subtracted.",
        *classes.methods(evaluation.appraisal),
        *_intervals(evaluation, cite),
        *_curves(evaluation, plots, cite),
    ]
    if options.by:
        sentences.append(f"Each {options.by} was scored on its own, and {POOLED}.")
    return cite.section("Methods", [*sentences, _software(options)])


def _data(cases: Cases, options: Options, imputed: str) -> Iterator[str]:
    account = cases.account
    dropped = f", after {count(account.rows_dropped, 'incomplete row')} had been left out"
    chosen = f" among those with {options.subset}" if options.subset else ""
    yield f"We analysed {rows_and_events(cases)}{chosen}{dropped if account.rows_dropped else ''}."
    if account.competing:
        yield f"Follow-up that ended in {' or '.join(account.competing)} was treated as a competing event."
    if account.censored:
        yield f"Follow-up that ended in {' or '.join(account.censored)} was treated as censored."
    if account.weights:
        yield f"Rows were weighted by {account.weights} in every fit and metric, and resampled as rows."
    if account.prevalence:
        yield f"Metrics were weighted to an event rate of {100 * account.prevalence:g}%."
    if account.imputed:
        yield imputed
    if cases.clustered and (keys := options.cluster_columns or account.people or account.strata):
        yield f"Rows with the same {' and '.join(keys)} were resampled together."
    if account.copies:
        yield f"Rows that copied another ({account.copies:,}) were resampled together with it."


def _model(result: Validation, cite: _Citations) -> Iterator[str]:
    options = result.options
    if result.is_fixed:
        yield f"The model ({result.model.description}) was applied unchanged, and no optimism was subtracted."
        return
    if result.update:
        added = f", with {options.add} added" if options.add else ""
        yield f"An existing {result.cases.family.regression} was {UPDATED[result.update.step]}{added}."
        if len(result.update.shares) > 1:
            yield (
                f"That update was chosen by a closed procedure of likelihood-ratio tests at {LEVEL} "
                f"{cite('vergouwe')}. The choice and the update were repeated in every resample."
            )
        else:
            yield "The update was repeated in every resample."
        return
    if options.prevalence:
        yield "The fit was unweighted, and its log odds were then moved by the log of the sampling ratio."
    if options.outside_model:
        yield f"The model, {result.model.description}, was refitted in full in every resample."
    else:
        yield f"The model was a {result.cases.family.regression}, {result.cases.formula}."
    if result.cases.account.competing:
        yield (
            "Each cause had a model of its own, and the absolute risk of the event came from their "
            f"cumulative hazards, over {STEPS} equal steps of time."
        )
    if options.select == "backward":
        rule = f"a likelihood-ratio test at p < {options.p_stay:g}" if options.p_stay else "AIC"
        yield f"Terms were selected backward by {rule}, anew in every resample."
    elif options.select:
        given = (
            f"association, given {listing(options.unpenalised)},"
            if options.unpenalised
            else "univariate association"
        )
        yield (
            f"The {options.select.removeprefix('top-')} columns with the strongest {given} were selected, "
            "anew in every resample."
        )
    if options.penalty == "firth":
        yield f"It was fitted with Firth's penalty {cite('firth')}."
    elif options.penalty in SHRINKING_PENALTIES:
        mixing = f" (alpha = {options.alpha:g})" if options.penalty == "elastic-net" else ""
        yield (
            f"It was fitted with the {options.penalty} penalty{mixing} on standardised columns "
            f"{cite('glmnet')}."
        )
        yield _tuning(options, result.cases.unit_count)
    if options.unpenalised:
        yield f"Never shrunk or dropped: {', '.join(options.unpenalised)}."


def _tuning(options: Options, units: int) -> str:
    rule, folds = options.lambda_, options.tuning_folds
    if not isinstance(rule, str):
        return f"Lambda was fixed at {rule:g}."
    how = f"{min(folds, units)}-fold" if isinstance(folds, int) else "fixed-fold"
    which = (
        "had the smallest" if rule == "min" else "was the largest within one standard error of the smallest"
    )
    return f"Lambda, chosen anew in every resample, {which} {how} cross-validated deviance."


def _validation(result: Validation, cite: _Citations) -> Iterator[str]:
    assessment, method = result.assessment, METHODS[result.method]
    refits = assessment.evidence.refits[method.scheme]
    scheme = scheme_in_words(refits.scheme)
    source = {"bootstrap": "harrell", ".632": "efron", ".632+": "efron"}.get(result.method)
    how = scheme if result.method == "cv" else f"{method.label} ({scheme})"
    yield f"Performance on new cases was estimated by {how}{' ' + cite(source) if source else ''}."
    if result.method == "cv":
        if result.cases.outcome.classes.any():
            yield "Folds were stratified by outcome."
        if any(not metric.pooled for metric in assessment.metrics):
            yield "Ranking metrics were averaged over folds; the others were pooled within each repeat."
        else:
            yield "Predictions were pooled within each repeat."
    if assessment.takes_step:
        yield (
            "As each fold's fit lacks some rows, ranking metrics that were clear of chance, and mean losses, "
            "were extrapolated to the full sample along the learning curve through the bootstrap's left-out "
            "rows. That step is this software's own, and was tuned by simulation."
        )
    if result.method in ("cv", "loo") and "calibration_slope" in result.metrics:
        yield "For the calibration slope, the fits' linear predictors were aligned with the final model's."
    tally = refits.counts()
    if tally["separated"]:
        yield f"The outcome was separated in {tally['separated']:,} of these fits, all of which were kept."
    if refits.errors:
        yield f"{len(refits.errors):,} of these fits failed, and were left out."
    if assessment.is_auto:
        yield from _rule(result, cite)


def _rule(result: Validation, cite: _Citations) -> Iterator[str]:
    evidence, doubts = result.assessment.evidence, result.assessment.doubts
    lead, *others = judges(evidence)
    agreements = [f"{AGREEMENT['lead']} in the {lead.in_sentence}"]
    agreements += [f"{AGREEMENT[metric.name]} in the {metric.in_sentence}" for metric in others]
    yield (
        f"The software's own fixed rule accepts Harrell's bootstrap {cite('harrell')} only if it agrees with "
        f"{scheme_in_words(evidence.refits['cv'].scheme)} within {', '.join(agreements)}, and if neither the "
        f"model nor more than {MOST_SEPARATED:.0%} of its bootstrap refits fit their own rows perfectly."
    )
    yield f"Here it was set aside, because {' and '.join(doubts)}." if doubts else "Here it was accepted."


def _intervals(study: Validation | Evaluation, cite: _Citations) -> Iterator[str]:
    lead, names = study.lead.metric, study.metrics.keys()
    if lead.is_ranking:
        yield (
            f"The 95% interval of the {lead.in_sentence} is a score interval {cite('newcombe')}, widened "
            "where the bootstrap variance was larger."
        )
    if any(isinstance(found.metric.kind, Share) for found in study.metrics.values()):
        yield "Proportions have Wilson's intervals, widened likewise."
    yield (
        f"{'Other intervals' if lead.is_ranking else 'Intervals'} come from bootstrap standard errors, "
        "with an allowance for rare large errors that is this software's own."
    )
    if names & {"ici", "emax"}:
        yield "The lower limit of a calibration error allows for the part that noise adds."
    factor = study.assessment.own_widening if isinstance(study, Validation) else 1
    if factor > 1:
        yield f"For overfitting, each variance was multiplied by at least {factor:.2f}."
    elif factor < 1 and lead.is_ranking:
        yield f"As errors average out over the repeats, a ranking's variance was multiplied by {factor:.2f}."
    if factor > 1 or (factor < 1 and lead.is_ranking):
        yield "That adjustment is this software's own, and was tuned by simulation."


def _curves(study: Validation | Evaluation, plots: list[str], cite: _Citations) -> Iterator[str]:
    if study.earlier:
        times = ", ".join(f"{horizon:g}" for horizon in study.cases.family.horizons)
        yield f"The same fits were scored at each of the horizons {times}."
    elif study.cases.family.horizon:
        yield f"Risks were judged at time {study.cases.family.horizon:g}."
    if isinstance(threshold := study.options.threshold, float):
        yield f"A risk of {threshold:g} or more counted as positive."
    if study.options.subgroups:
        yield f"The same model was also scored within each {study.options.subgroups}."
    if study.cases.account.competing:
        yield (
            f"For Wolbers's C {cite('wolbers')}, a case with a competing event stayed at risk. At a "
            "horizon it counted as without the event, with Kaplan-Meier censoring weights, so that observed "
            "risks are Aalen-Johansen estimates."
        )
        if "calibration_slope" in study.metrics:
            yield "The calibration slope is from a weighted logistic regression on the risk's log odds."
    elif "uno_c" in study.metrics:
        yield f"Uno's C {cite('uno')}, and any metric at a horizon, use Kaplan-Meier censoring weights."
    if "calibration" in plots:
        yield "The calibration curve is a regression on a restricted cubic spline of the predictions."
        if study.cases.family.horizon:
            yield "Its censoring weights were estimated within groups of similar predicted risk."
    if "roc" in plots and isinstance(study, Validation) and study.method == "cv":
        yield "The ROC curve pools each repeat's left-out scores, standardised within each fit."
    if "decision" in plots:
        yield (
            f"Net benefit is shown as a decision curve {cite('vickers')}, capped at the observed event rate."
        )
    if {"calibration", "roc", "decision"} & set(plots):
        yield "Bands are pointwise 95% intervals."


def _extras(result: Validation) -> Iterator[str]:
    options = result.options
    if result.choice:
        yield (
            f"This model had the best cross-validated {result.lead.metric.in_sentence} of "
            f"{len(result.choice.wins)}. "
            "In estimating its performance that choice was made again within each fold, by "
            "cross-validation over the other folds."
        )
    if isinstance(options.threshold, Rule):
        yield f"We took {rule_in_words(options.threshold)}, chosen anew from the rows of every resample."
        if result.method == "cv":
            yield "Its intervals also allow for the gap between the folds' thresholds and the final one."
    if options.permutations:
        within = f" within each {options.by}" if options.by else ""
        shuffles = count(options.permutations, "permutation")
        yield f"The p-value is from {shuffles} of the outcome{within}, each validated in full."
    if options.by:
        yield f"Each {options.by} was left out in turn, and {POOLED}."
    if options.shrink:
        yield "Coefficients were also shrunk uniformly by the corrected calibration slope, capped at 1."
    if result.external:
        which = (
            f"the rows with {options.holdout}, which had been set aside"
            if options.holdout
            else "outside data"
        )
        yield (
            f"The model was then evaluated, unchanged, on {which}: {rows_and_events(result.external.cases)}."
        )


def _software(options: Options) -> str:
    return f"The software was honestfit {__version__}, with seed {options.seed}."

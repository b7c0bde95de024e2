"""A methods paragraph that is true of this very run, with its references."""

from collections.abc import Iterator

from honestfit import __version__
from honestfit.core.options import SHRINKING_PENALTIES
from honestfit.estimates.auto import AGREEMENT
from honestfit.estimates.methods import METHODS
from honestfit.families import Binary, Continuous, Survival
from honestfit.report.phrases import (
    Section,
    count,
    model_in_words,
    rows_and_events,
    scheme_in_words,
)
from honestfit.result import Result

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
    "vickers": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Med Decis Making 2006;26:565-574.",
}
FAMILIES = {
    Binary: "logistic regression",
    Survival: "Cox regression with Efron's ties",
    Continuous: "linear regression",
}


def methods(result: Result, plots: list[str], title: str = "Methods") -> Section:
    writer = _Writer(result, plots)
    paragraph = " ".join([*writer.data(), *writer.model(), *writer.validation(), *writer.extras()])
    return Section(
        title, [paragraph, *(f"[{i + 1}] {REFERENCES[key]}" for i, key in enumerate(writer.cited))]
    )


class _Writer:
    def __init__(self, result: Result, plots: list[str]) -> None:
        self.result, self.cases, self.options, self.plots = result, result.cases, result.options, plots
        self.cited: list[str] = []

    def cite(self, key: str) -> str:
        self.cited += [key] * (key not in self.cited)
        return f"[{self.cited.index(key) + 1}]"

    def data(self) -> Iterator[str]:
        cases = self.cases
        dropped = f", after {count(cases.rows_dropped, 'incomplete row')} had been left out"
        yield f"We analysed {rows_and_events(cases)}{dropped if cases.rows_dropped else ''}."
        if cases.imputed:
            yield (
                "Missing predictors were imputed by regression on the other predictors, without the outcome, "
                "learned within each resample from its training rows."
            )
        if self.options.cluster_columns:
            yield f"Rows with the same {' and '.join(self.options.cluster_columns)} were resampled together."
        if cases.copies:
            yield f"Rows that copied another ({cases.copies:,}) were resampled together with it."

    def model(self) -> Iterator[str]:
        options = self.options
        if options.outside_model:
            yield f"The model, {model_in_words(options)}, was refitted in full in every resample."
            return
        yield f"The model was a {FAMILIES[type(self.cases.outcome)]}, {self.cases.formula.text}."
        if options.select == "backward":
            rule = f"a likelihood-ratio test at p < {options.p_stay:g}" if options.p_stay else "AIC"
            yield f"Terms were selected backward by {rule}, anew in every resample."
        elif options.select:
            yield (
                f"The {options.select.removeprefix('top-')} columns with the strongest univariate "
                "association were selected, anew in every resample."
            )
        if options.penalty == "firth":
            yield f"It was fitted with Firth's penalty {self.cite('firth')}."
        elif options.penalty in SHRINKING_PENALTIES:
            mixing = f" (alpha = {options.alpha:g})" if options.penalty == "elastic-net" else ""
            yield (
                f"It was fitted with the {options.penalty} penalty{mixing} on standardised columns "
                f"{self.cite('glmnet')}."
            )
            yield self._tuning()
        if options.unpenalised:
            yield f"Never shrunk or dropped: {', '.join(options.unpenalised)}."

    def _tuning(self) -> str:
        rule, folds = self.options.lambda_, self.options.tuning_folds
        if not isinstance(rule, str):
            return f"Lambda was fixed at {rule:g}."
        how = f"{min(folds, self.cases.unit_count)}-fold" if isinstance(folds, int) else "fixed-fold"
        which = (
            "the smallest"
            if rule == "min"
            else "the largest lambda within one standard error of the smallest"
        )
        return f"Lambda was chosen for {which} {how} cross-validated deviance, anew in every resample."

    def validation(self) -> Iterator[str]:
        result, assessment = self.result, self.result.assessment
        method, lead = METHODS[result.method], assessment.lead.in_sentence
        scheme = scheme_in_words(assessment.resampler.refits(method.scheme).scheme)
        source = {"bootstrap": "harrell", ".632": "efron", ".632+": "efron"}.get(result.method)
        how = scheme if result.method == "cv" else f"{method.label} ({scheme})"
        yield f"Performance on new cases was estimated by {how}{' ' + self.cite(source) if source else ''}."
        if result.method == "cv":
            strata = (
                "" if isinstance(self.cases.outcome, Continuous) else "Folds were stratified by outcome. "
            )
            yield (
                f"{strata}Ranking metrics were averaged over folds; the others were pooled within "
                "each repeat."
            )
        if result.method in ("cv", "loo") and "calibration_slope" in result.metrics:
            yield (
                "For the calibration slope, the fits' linear predictors were aligned with the final model's."
            )
        if assessment.doubts:
            yield (
                f"Harrell's bootstrap {self.cite('harrell')} was also run, but set aside by the software's "
                f"fixed rule, because {' and '.join(assessment.doubts)}."
            )
        elif assessment.is_auto:
            crossed = scheme_in_words(assessment.resampler.refits("cv").scheme)
            yield (
                f"By the software's fixed rule it was accepted, since its {lead} agreed with {crossed} "
                f"within {AGREEMENT['lead']}."
            )
        ranking = (
            ""
            if isinstance(self.cases.outcome, Continuous)
            else (f"The 95% interval of the {lead} is a score interval {self.cite('newcombe')}. ")
        )
        yield f"{ranking}{'Other intervals' if ranking else 'Intervals'} come from bootstrap standard errors."
        if assessment.widening > 1:
            yield f"For overfitting, each variance was multiplied by at least {assessment.widening:.2f}."

    def extras(self) -> Iterator[str]:
        result, options = self.result, self.options
        if "uno_c" in result.metrics:
            yield (
                f"Uno's C {self.cite('uno')}, and any metric at a horizon, use Kaplan-Meier "
                "censoring weights."
            )
        if "calibration" in self.plots:
            yield "The calibration curve is a regression on a restricted cubic spline of the predictions."
        if "decision" in self.plots:
            yield f"Net benefit is shown as a decision curve {self.cite('vickers')}."
        if options.permutations:
            yield (
                f"The p-value is from {count(options.permutations, 'permutation')} of the outcome, each "
                "validated in full."
            )
        if options.by:
            yield (
                f"Each {options.by} was left out in turn, and the results were combined by DerSimonian-Laird "
                "random-effects meta-analysis with Hartung-Knapp intervals."
            )
        if options.shrink:
            yield "Coefficients were also shrunk uniformly by the corrected calibration slope, capped at 1."
        if result.external:
            yield (
                "The model was then evaluated, unchanged, on outside data: "
                f"{rows_and_events(result.external.cases)}."
            )
        yield f"The software was honestfit {__version__}, with seed {options.seed}."

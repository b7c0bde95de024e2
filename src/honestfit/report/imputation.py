"""What the methods paragraph says of missing predictors."""

from honestfit.core.options import SHRINKING_PENALTIES
from honestfit.models.matching import CYCLES, NEAREST
from honestfit.models.multiple import IN_A_RESAMPLE
from honestfit.studies.validation import Validation

BY_REGRESSION = "by regression on the other predictors, without the outcome"
ONCE = f"Missing predictors were imputed {BY_REGRESSION}"
AS_LEARNED = f"{ONCE}, as it was learned from the development data."
RELEARNED = f"{ONCE}, learned within each resample from its training rows."


def imputation(result: Validation) -> str:
    if result.is_fixed:
        return AS_LEARNED
    if not result.imputations:
        return RELEARNED
    clues = result.cases.family.clues_in_words
    sentences = [
        f"For fitting, missing predictors were imputed by chained equations ({CYCLES} cycles of predictive "
        f"mean matching with {NEAREST} donors) from the other predictors and {clues}: "
        f"{result.imputations} times for the final model, and {min(result.imputations, IN_A_RESAMPLE)} times "
        "within each resample, from its training rows.",
        *_pooling(result),
        f"Rows that were being predicted, also for the apparent figures, were imputed once {BY_REGRESSION}.",
    ]
    return " ".join(sentences)


def _pooling(result: Validation) -> list[str]:
    options = result.options
    tested = result.update is not None and len(result.update.shares) > 1
    if not (options.select or options.penalty in SHRINKING_PENALTIES or tested):
        if result.model.uncertainty:
            return [
                "Coefficients were pooled by Rubin's rules, with Barnard and Rubin's degrees of freedom.",
                "A test or contrast of several used their pooled covariance and their fewest degrees.",
            ]
        return ["Coefficients were averaged over the imputations."]
    sentences = ["One model was fitted to the completed tables, stacked and weighted to count as one."]
    if options.select:
        sentences.append(
            "In selecting, each term's chi-squared was multiplied by its share of complete rows."
        )
    if tested:
        sentences.append("Each test's chi-squared was multiplied by the terms' mean share of complete rows.")
    if options.penalty in SHRINKING_PENALTIES and isinstance(options.lambda_, str):
        sentences.append("Lambda was tuned on the table that was imputed without the outcome.")
    return sentences

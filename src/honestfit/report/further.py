"""The wording of predictors' importance and of the learning curve."""

from honestfit.core.errors import listing
from honestfit.report.phrases import Section, count, figure, scheme_in_words, span
from honestfit.studies.importance import Importance
from honestfit.studies.learning_curve import LearningCurve

MOST_SHOWN = 15
LITTLE = 0.01  # a gain in the AUC, or the like, that would not change anyone's mind
CAVEAT = "Predictors that carry the same information can hide each other, and none is shown to be a cause."
ANSWERS = {
    "probably": "Probably: the curve is still improving, though the next doubling usually gains less.",
    "little": "They would narrow the intervals, but hardly improve this model: its curve is level.",
    "unclear": "They would narrow the intervals. These data cannot tell if the model would improve.",
}
NO_ANSWER = (
    "These data cannot tell. The model is not clearly better than chance: there may be nothing to learn, "
    "or too few rows to learn it."
)


def importance_verdict(found: Importance) -> str:
    clear, name = found.table[found.table["clear"]], found.metric.in_sentence
    among = f", allowing for the {len(found.table):,} that were tried" if len(found.table) > 1 else ""
    if clear.empty:
        words = f"No single predictor is clearly important to the {name} on left-out rows{among}."
        if found.table["low"].max() > 0:
            words += " An interval above 0 is a lead, but among so many it could be luck."
        return words
    loss, low, high = clear.iloc[0][["importance", "low", "high"]]
    return (
        f"The model clearly relies on {count(len(clear), 'predictor')}{among}: {listing(clear.index)}. "
        f"Shuffling {clear.index[0]} worsens the {name} on left-out rows by {figure(loss, found.metric)} "
        f"(95% interval {span(low, high, found.metric)})."
    )


def importance_sections(found: Importance) -> list[Section]:
    shown, metric = found.table.head(MOST_SHOWN), found.metric
    grid = [["", f"Loss in {metric.in_sentence}", "95% interval", "Clearly above 0"]] + [
        [name, figure(loss, metric), span(low, high, metric), "yes" if clear else ""]
        for name, loss, low, high, clear in shown.itertuples()
    ]
    about = [CAVEAT]
    if len(shown) < len(found.table):
        about.append(f"These are the first {len(shown)} of {len(found.table):,}.")
    if found.unused:
        about.append(f"No fit used {found.unused:,} of the predictors.")
    if found.failed:
        about.append(f"{count(found.failed, 'fit')} failed.")
    return [Section("Importance", [importance_verdict(found), " ".join(about)], grid)]


def importance_method(found: Importance) -> str:
    return (
        f"A predictor's importance was the loss in the {found.metric.in_sentence} when its values in the "
        f"left-out rows of {scheme_in_words(found.scheme)} were replaced by those of random rows. Its "
        "interval came from bootstrap samples of those predictions, widened for overfitting. It was "
        "called clear if it was also above 0 after Bonferroni's correction for all candidate predictors."
    )


def curve_answer(curve: LearningCurve) -> str:
    """To "would more rows help?": "probably", "little" or "unclear"."""
    if _shows_nothing(curve):
        return "unclear"
    if curve.chance is not None and curve.gain.high < LITTLE:
        return "little"
    return "probably" if curve.gain.low > 0 else "unclear"


def curve_verdict(curve: LearningCurve) -> str:
    metric, table, gain = curve.metric, curve.table, curve.gain
    before, after = (figure(table.loc[rows, "estimate"], metric) for rows in (curve.half, table.index[-1]))
    evidence = (
        f"From {curve.half:,} to {table.index[-1]:,} training rows the {metric.in_sentence} goes from "
        f"{before} to {after}, a gain of {figure(gain.estimate, metric)} (95% interval "
        f"{span(gain.low, gain.high, metric)})."
    )
    answer = NO_ANSWER if _shows_nothing(curve) else ANSWERS[curve_answer(curve)]
    return f"Would more rows help? {answer} {evidence}"


def curve_sections(curve: LearningCurve) -> list[Section]:
    grid = [["Training rows", curve.metric.label, "95% interval"]] + [
        [f"{rows:,}", figure(estimate, curve.metric), span(low, high, curve.metric)]
        for rows, estimate, low, high in curve.table.itertuples()
    ]
    about = f"Each size is scored by {scheme_in_words(curve.scheme)}."
    if curve.skipped:
        about += f" Too small to fit the model, and left out: {count(curve.skipped, 'size')}."
    return [Section("Learning curve", [curve_verdict(curve), about], grid)]


def curve_method(curve: LearningCurve) -> str:
    return (
        "For the learning curve, all modelling was repeated on nested random subsets of the training rows "
        f"of {scheme_in_words(curve.scheme)}, and scored on the same left-out rows."
    )


def _shows_nothing(curve: LearningCurve) -> bool:
    return curve.chance is not None and not curve.table["low"].iloc[-1] > curve.chance

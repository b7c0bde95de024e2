"""Plots of how the model varies from resample to resample."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from honestfit.core.arrays import Vector
from honestfit.report.phrases import count, scheme_in_words
from honestfit.report.plots.style import BLUE, GREY, ORANGE, PALE_GREY, RED, label_rows
from honestfit.studies.validation import Validation

MOST_CASES, MOST_GROUPS, SMALLEST_GROUP = 1000, 40, 5
MOST_TERMS = 20
OPTIMISM = (
    "Each bootstrap fit on its own resample, and on the original rows. The mean gap is Harrell's optimism."
)
STABILITY = "How far a case's prediction moves when the model is refitted. Long bars mean an unstable model."
KEPT = "How often the refits kept each predictor."
PERMUTATION = "The estimate beside those of shuffled outcomes."


def optimism(result: Validation, ax: Axes) -> None:
    """The plot of R's auc.adjust."""
    lead, name = result.lead, result.lead.metric.in_sentence
    values = result.assessment.refits.measure([lead.metric], ["training", "original"])[lead.metric]
    boxes = [values[view][np.isfinite(values[view])] for view in ("training", "original")]
    names = [f"{lead.metric.name}.boot", f"{lead.metric.name}.orig"]
    fill = {"boxprops": {"facecolor": PALE_GREY}, "medianprops": {"color": "black"}, "patch_artist": True}
    ax.boxplot(boxes, tick_labels=names, widths=0.5, **fill)  # type: ignore[arg-type]
    ax.axhline(lead.apparent, color="blue", linestyle="--", label=f"Apparent {name} = {lead.apparent:.4f}")
    is_harrell = result.method == "bootstrap"
    method = "cross-validation" if result.method == "cv" else result.method
    how = "" if is_harrell else f" ({method})"
    adjusted = f"Adjusted {name}{how} = {lead.estimate:.4f}"
    ax.axhline(lead.estimate, color="red", linestyle=":", linewidth=2, label=adjusted)
    if not is_harrell:
        harrell = result.assessment.by("bootstrap")
        doubt = ", set aside" if result.assessment.doubts else ""
        ax.axhline(harrell, color=GREY, linestyle="-.", label=f"Harrell's bootstrap{doubt} = {harrell:.4f}")
    resamples = count(len(values["training"]), "bootstrap resample")
    ax.set(title=f"Optimism-adjusted {name}\n{resamples}", ylabel=name)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=2 if is_harrell else 1)


def stability(result: Validation, ax: Axes) -> None:
    """The middle 95% of the refits' predictions. Like cases are averaged, so no mark is one patient's."""
    assessment, family = result.assessment, result.cases.family
    own = assessment.scored.expected[0]
    evenly_spaced = np.linspace(0, len(own) - 1, min(len(own), MOST_CASES)).astype(int)
    shown = np.argsort(own, kind="stable")[evenly_spaced]
    own, refitted = own[shown], assessment.refits.predictions(shown).expected
    assert refitted is not None
    groups = np.array_split(np.arange(len(own)), min(MOST_GROUPS, len(own) // SMALLEST_GROUP))

    def by_group(values: Vector) -> Vector:
        return np.array([values[group].mean() for group in groups])

    middle, (low, high) = by_group(own), map(by_group, np.nanquantile(refitted, [0.025, 0.975], axis=0))
    segments = [[(x, a), (x, b)] for x, a, b in zip(middle, low, high, strict=True)]
    bars = LineCollection(segments, linewidths=2.5, color=BLUE)
    if "decision" in family.curves:
        plain = assessment.scored.plain
        threshold = result.model.options.threshold or plain.mean(plain.outcome.y).item()
        crossed = by_group(((refitted >= threshold) != (own >= threshold)).mean(axis=0))
        colours = LinearSegmentedColormap.from_list("crossing", ["#8fb3dc", ORANGE, RED])
        bars.set(color=None, array=100 * crossed, cmap=colours, clim=(0, 50))
        ax.figure.colorbar(bars, ax=ax, extend="max", label="Refits on the other side of the threshold (%)")
        origin = "" if result.options.threshold else ", the event rate"
        ax.axhline(threshold, color=GREY, linestyle=":", label=f"Threshold {threshold:.3g}{origin}")
        ax.legend(loc="upper left")
    ax.add_collection(bars)
    ax.plot(middle, middle, ".", color="black", markersize=3)
    ax.set_xlabel(f"Predicted {family.predicted} from all rows, in {len(groups)} groups of cases")
    ax.set_ylabel(f"Predicted {family.predicted} in the middle 95% of refits")
    ax.set_title(f"Stability over {scheme_in_words(assessment.refits.scheme)}")


def kept(result: Validation, ax: Axes) -> None:
    assert result.model.kept is not None
    shares, in_final = 100 * result.model.kept.head(MOST_TERMS), result.model.terms
    for wanted, colour, label in ((True, BLUE, "In the final model"), (False, "#b8c0ca", "Not in it")):
        if rows := [i for i, term in enumerate(shares.index) if (term in in_final) == wanted]:
            ax.barh(rows, shares.iloc[rows], color=colour, label=label)
    ax.axvline(100 * result.kept_by_chance, color=RED, linestyle=":", label="The luckiest, by chance")
    label_rows(ax, shares.index)
    ax.set(xlim=(0, 100), xlabel="Bootstrap refits that kept it (%)", title="Predictors kept most often")
    ax.legend(loc="lower right")


def permutation(result: Validation, ax: Axes) -> None:
    test = result.permutation
    assert test is not None
    ax.hist(test.shuffled[np.isfinite(test.shuffled)], 25, color="#b8c0ca", label="Shuffled outcomes")
    ax.axvline(test.observed, color=RED, label=f"Real outcome, p = {test.p_value:.3g}")
    ax.set(xlabel=f"Estimated {result.lead.metric.in_sentence}", ylabel="Shuffles", title="Permutation test")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2)

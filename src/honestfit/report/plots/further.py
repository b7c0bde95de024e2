"""Plots of predictors' importance and of the learning curve."""

from matplotlib.axes import Axes

from honestfit.report.further import MOST_SHOWN
from honestfit.report.plots.style import BLUE, GREY, label_rows
from honestfit.studies.importance import Importance
from honestfit.studies.learning_curve import LearningCurve

IMPORTANCE = (
    "The loss on left-out rows when each predictor is shuffled, with 95% intervals. Blue ones are clearly "
    "above 0, allowing for the number of predictors."
)
LEARNING_CURVE = "The cross-validated estimate by the number of training rows, with 95% intervals."


def importance(found: Importance, ax: Axes) -> None:
    shown = found.table.head(MOST_SHOWN)
    colours = [BLUE if clear else GREY for clear in shown["clear"]]
    ax.axvline(0, color=GREY, linestyle=":")
    ax.hlines(range(len(shown)), shown["low"], shown["high"], colors=colours)
    ax.scatter(shown["importance"], range(len(shown)), color=colours, zorder=3)
    label_rows(ax, list(shown.index))
    some = f": the first {len(shown)} of {len(found.table):,}" if len(shown) < len(found.table) else ""
    ax.set(xlabel=f"Loss in {found.metric.in_sentence} when shuffled", title=f"Importance{some}")


def learning_curve(curve: LearningCurve, ax: Axes) -> None:
    table = curve.table
    ax.fill_between(table.index, table["low"], table["high"], color=BLUE, alpha=0.15, label="95% interval")
    ax.plot(table.index, table["estimate"], "o-", color=BLUE, label="On left-out rows")
    if curve.chance is not None:
        ax.axhline(curve.chance, color=GREY, linestyle=":", label="Chance")
    ax.set(xlabel="Training rows", ylabel=curve.metric.label, title="Learning curve")
    ax.set_xlim(left=0)
    ax.legend(loc="lower right")

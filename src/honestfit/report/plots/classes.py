"""Calibration by class or cut, and the confusion matrix."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from honestfit.estimates import classes
from honestfit.estimates.curves import Source
from honestfit.report.plots.style import label_rows, truncated

CAPTIONS = {
    "calibration": "Observed against predicted risk of each class, with 95% bands.",
    "calibration-by-cut": "Observed against predicted risk of reaching each class, with 95% bands.",
}
CONFUSION_CAPTION = "Of each observed class's cases, the percentage for which each class is the likeliest."
LINES = ("-", "--", ":")
MOST_LABELLED = 12  # classes, beyond which a cell has no room for its figure


def calibration(source: Source, kind: str, ax: Axes) -> None:
    frame = classes.calibration(source, kind)
    end = min(1, 1.08 * frame[["predicted", "estimate"]].max().max())
    lines, names = ax.plot([0, end], [0, end], color="black", linewidth=0.8), ["Ideal"]
    faint = 0.4 / frame.event.nunique()
    for i, (name, own) in enumerate(frame.groupby("event", sort=False)):
        colour = colormaps["tab10"](i % 10)
        marker = "o" if np.ptp(own.predicted) == 0 else ""
        lines += ax.plot(own.predicted, own.estimate, color=colour, linestyle=LINES[i // 10], marker=marker)
        ax.fill_between(own.predicted, own.low, own.high, color=colour, alpha=faint, linewidth=0)
        names.append(truncated(name))
    title = "Calibration by cut" if kind.endswith("cut") else "Calibration by class"
    ax.set(xlim=(0, end), ylim=(0, end), xlabel="Predicted risk", ylabel="Observed risk")
    ax.set_title(title + _how(source))
    legend = ax.legend(lines, names, loc="upper left", ncols=1 + len(names) // 12, fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)


def confusion(source: Source, ax: Axes) -> None:
    frame = classes.confusion(source)
    shares, places = 100 * frame.to_numpy(), np.arange(len(frame))
    cells = ax.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=100)
    ax.figure.colorbar(cells, ax=ax, label="Of the observed class (%)")
    for (row, column), share in np.ndenumerate(shares):
        if len(frame) <= MOST_LABELLED and np.isfinite(share):
            colour = "white" if share > 60 else "black"
            ax.text(column, row, f"{share:.0f}", color=colour, ha="center", va="center")
    label_rows(ax, list(frame.index))
    ax.set_ylim(len(frame) - 0.5, -0.5)
    ax.set_xticks(places, map(truncated, frame.columns), parse_math=False, rotation=30, ha="right")
    ax.set(xlabel="Likeliest class", ylabel="Observed class", title="Confusion matrix" + _how(source))


def _how(source: Source) -> str:
    return ", corrected" if source.sample().corrected else ", outside data"

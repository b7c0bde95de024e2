"""Several models' curves on one plot."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from honestfit.estimates.curves import CURVES, Source, kinds_of
from honestfit.report.phrases import by_horizon
from honestfit.report.plots.style import GREY, truncated

# Told apart without colour vision too, and past these by the dashes.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
CAPTIONS = {
    "roc": "Each model's ROC curve.",
    "calibration": "Each model's observed against its predicted values.",
    "decision": "Each model's net benefit. The highest curve at a threshold is the best policy there.",
}


def overlaid(kind: str, sources: Mapping[str, Source], where: str, ax: Axes) -> None:
    frames = {name: CURVES[kind](source) for name, source in sources.items() if kind in kinds_of(source)}
    family = next(iter(sources.values())).cases.family
    when = by_horizon(family)
    everything = pd.concat(frames)
    if kind == "roc":
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Chance")
        ax.set(xlabel="1 - specificity", ylabel="Sensitivity", title=f"ROC curves{when}{where}")
    elif kind == "calibration":
        ends, what = [everything.predicted.min(), everything.predicted.max()], family.predicted + when
        ax.plot(ends, ends, color=GREY, linewidth=0.8, label="Ideal")
        ax.set(xlabel=f"Predicted {what}", ylabel=f"Observed {what}", title=f"Calibration{where}")
    else:
        widest = max(frames.values(), key=lambda frame: frame.threshold.max())
        most = everything.treat_all.max()
        ax.plot(widest.threshold, widest.treat_all, color=GREY, linewidth=0.8, label="Treat all")
        ax.axhline(0, color=GREY, linewidth=0.8, linestyle=":", label="Treat none")
        ax.set(xlabel=f"Threshold risk{when}", ylabel="Net benefit", title=f"Decision curves{where}")
        ax.set_ylim(-0.25 * most, 1.15 * most)
    for name, style in zip(sources, _styles(), strict=False):
        if (frame := frames.get(name)) is not None:
            ax.plot(frame.iloc[:, 0], frame.estimate, label=truncated(name, 24), linewidth=1.6, **style)
    ax.legend(handles=ax.lines, loc="center left", bbox_to_anchor=(1, 0.5))


def _styles() -> Iterator[dict[str, Any]]:
    return itertools.cycle({"color": colour, "linestyle": dash} for dash in DASHES for colour in COLOURS)

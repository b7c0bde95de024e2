"""Calibration, ROC and decision curves."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from honestfit.estimates import curves
from honestfit.estimates.calibration import calibration_groups, calibration_statistics
from honestfit.estimates.curves import Source
from honestfit.estimates.estimate import Estimate
from honestfit.report.phrases import by_horizon, with_interval
from honestfit.report.plots.style import BLUE, GREY, ORANGE

CAPTIONS = {
    "calibration": (
        "Observed against predicted: a smooth curve with its 95% band, and points for groups of cases with "
        "like predictions. The bars show where the predictions lie."
    ),
    "roc": "Sensitivity against the false-positive rate, over all cut-offs, with a 95% band.",
    "decision": (
        "The net benefit of acting on the model, with a 95% band. "
        "It is useful where it lies above both other policies."
    ),
}


def calibration(source: Source, ax: Axes) -> None:
    frame, family = curves.calibration(source), source.cases.family
    groups, is_corrected = calibration_groups(source.scored), frame.apparent.notna().any()
    ends = np.concatenate([frame.predicted, frame.estimate.dropna(), groups.predicted, groups.observed])
    margin = 0.08 * np.ptp(ends) or 0.1
    least, most = family.bounds
    limits = (least if np.isfinite(least) else ends.min() - margin, min(most, ends.max() + margin))
    ax.plot(limits, limits, color="black", linewidth=0.8, label="Ideal")
    _lines(ax, frame, marker="o" if np.ptp(frame.predicted) == 0 else "")
    ax.plot(
        groups.predicted,
        groups.observed,
        "o",
        color=GREY if is_corrected else BLUE,
        markerfacecolor="white",
        clip_on=False,
        label="Groups, apparent" if is_corrected else "Groups",
    )
    _statistics(ax, calibration_statistics(source), is_corrected)
    counts, edges = np.histogram(source.scored.expected[0], 50, limits)
    heights = 0.1 * counts / counts.max()
    ax.stairs(heights, edges, fill=True, color=GREY, alpha=0.35, transform=ax.get_xaxis_transform())
    what = family.predicted + by_horizon(family)
    ax.set(xlim=limits, ylim=limits)
    ax.set(xlabel=f"Predicted {what}", ylabel=f"Observed {what}", title="Calibration")
    ax.legend(loc="upper left")


def _statistics(ax: Axes, shown: list[Estimate], is_corrected: bool) -> None:
    """In the lower right corner, above the bars."""
    lines = ["Corrected for optimism (95% interval)" if is_corrected else "Estimate (95% interval)"]
    lines += [f"{found.metric.label} {with_interval(found, found.metric)}" for found in shown]
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 2}
    ax.text(0.99, 0.12, "\n".join(lines), transform=ax.transAxes, ha="right", fontsize="small", bbox=box)


def roc(source: Source, ax: Axes) -> None:
    frame = curves.roc(source)
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.8, label="Chance")
    origin = 0 * frame[:1]  # a column that has no figures keeps its NaN
    _lines(ax, pd.concat([origin, frame]))
    ax.set(
        xlabel="1 - specificity", ylabel="Sensitivity", title=f"ROC curve{by_horizon(source.cases.family)}"
    )
    ax.legend(loc="lower right")


def decision(source: Source, ax: Axes) -> None:
    frame = curves.decision(source)
    ax.plot(frame.threshold, frame.treat_all, color=ORANGE, linewidth=1.2, label="Treat all")
    ax.axhline(0, color="black", linewidth=0.8, label="Treat none")
    _lines(ax, frame)
    most = frame.treat_all.max()
    ax.set(xlim=(0, frame.threshold.max()), ylim=(-0.25 * most, 1.15 * most), title="Decision curve")
    ax.set(xlabel=f"Threshold risk{by_horizon(source.cases.family)}", ylabel="Net benefit")
    ax.legend(loc="best")


DRAW = {"calibration": calibration, "roc": roc, "decision": decision}


def _lines(ax: Axes, frame: pd.DataFrame, marker: str = "") -> None:
    grid, is_corrected = frame.iloc[:, 0], frame.apparent.notna().any()
    if is_corrected:
        ax.plot(grid, frame.apparent, "--", color=GREY, marker=marker, label="Apparent")
    label = "Corrected" if is_corrected else "Outside data"
    ax.plot(grid, frame.estimate, color=BLUE, linewidth=2, marker=marker, label=label)
    if frame.low.notna().any():
        ax.fill_between(grid, frame.low, frame.high, color=BLUE, alpha=0.15, linewidth=0, label="95% band")

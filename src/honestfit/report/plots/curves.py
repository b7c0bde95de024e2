"""Calibration, ROC and decision curves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from honestfit.core.arrays import Vector
from honestfit.estimates.estimate import Curve
from honestfit.families import Continuous, Survival
from honestfit.metrics.base import Metric, Scored
from honestfit.metrics.decisions import decision_curve
from honestfit.metrics.discrimination import roc_curve
from honestfit.metrics.smooth import calibration_curve
from honestfit.report.plots.style import BLUE, GREY, ORANGE


@dataclass(frozen=True)
class Source:
    scored: Scored  # the final model's predictions
    curve: Callable[[Metric], Curve]
    label: str

    @property
    def when(self) -> str:
        outcome = self.scored.outcome
        return f" by time {outcome.horizon:g}" if isinstance(outcome, Survival) else ""


def calibration(source: Source, ax: Axes) -> None:
    predicted, is_risk = source.scored.expected[0], not isinstance(source.scored.outcome, Continuous)
    grid = np.linspace(np.quantile(predicted, 0.01), np.quantile(predicted, 0.99), 60)
    curve = source.curve(calibration_curve(grid, is_risk))
    ends = np.concatenate([grid, curve.estimate[np.isfinite(curve.estimate)]])
    margin = 0.08 * np.ptp(ends) or 0.1
    limits = (0, min(1, ends.max() + margin)) if is_risk else (ends.min() - margin, ends.max() + margin)
    ax.plot(limits, limits, color="black", linewidth=0.8, label="Ideal")
    _lines(ax, grid, curve, source.label, marker="o" if np.ptp(grid) == 0 else "")
    counts, edges = np.histogram(predicted, 50, limits)
    ax.stairs(
        0.1 * counts / counts.max(),
        edges,
        fill=True,
        color=GREY,
        alpha=0.35,
        transform=ax.get_xaxis_transform(),
    )
    what = f"risk{source.when}" if is_risk else "value"
    ax.set(
        xlim=limits, ylim=limits, xlabel=f"Predicted {what}", ylabel=f"Observed {what}", title="Calibration"
    )
    ax.legend(loc="upper left")


def roc(source: Source, ax: Axes) -> None:
    grid = np.linspace(0, 1, 101)
    apparent, estimate, _ = source.curve(roc_curve(grid))
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.8, label="Chance")
    _lines(
        ax,
        np.append(0, grid),
        Curve(np.append(0 * apparent[0], apparent), np.append(0, estimate), None),
        source.label,
    )
    ax.set(xlabel="1 - specificity", ylabel="Sensitivity", title=f"ROC curve{source.when}")
    ax.legend(loc="lower right")


def decision(source: Source, ax: Axes) -> None:
    plain = source.scored.plain
    rate = plain.mean(plain.outcome.y).item()
    last = np.clip(max(np.quantile(plain.expected, 0.99), 1.5 * rate), 0.05, 0.9)
    grid = np.linspace(last / 100, last, 100)
    ax.plot(grid, rate - (1 - rate) * grid / (1 - grid), color=ORANGE, linewidth=1.2, label="Treat all")
    ax.axhline(0, color="black", linewidth=0.8, label="Treat none")
    _lines(ax, grid, source.curve(decision_curve(grid)), source.label)
    ax.set(xlim=(0, last), ylim=(-0.25 * rate, 1.1 * rate), title="Decision curve")
    ax.set(xlabel=f"Threshold risk{source.when}", ylabel="Net benefit")
    ax.legend(loc="best")


def _lines(ax: Axes, grid: Vector, curve: Curve, label: str, marker: str = "") -> None:
    if np.isfinite(curve.apparent).any():
        ax.plot(grid, curve.apparent, "--", color=GREY, marker=marker, label="Apparent")
    ax.plot(grid, curve.estimate, color=BLUE, linewidth=2, marker=marker, label=label)
    if curve.band:
        ax.fill_between(grid, *curve.band, color=BLUE, alpha=0.15, linewidth=0, label="95% band")

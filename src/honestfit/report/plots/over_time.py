"""A metric at each horizon."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from honestfit.report.over_time import timeless_label
from honestfit.report.plots.style import BLUE, GREY
from honestfit.studies.horizons import OverTime

CAPTION = "The estimate at each horizon, with its 95% interval."


def metrics_of(study: OverTime[Any]) -> list[str]:
    """The AUC first, as it is the ranking that belongs to one time."""
    return sorted(study.each[max(study.each)].metrics, key=lambda name: name != "auc")


def draw(study: OverTime[Any], name: str, ax: Axes) -> None:
    horizons, found = list(study.each), [own.metrics[name] for own in study.each.values()]
    metric, last = found[-1].metric, study.each[horizons[-1]]
    apparent, estimate, low, high = np.array([(e.apparent, e.estimate, e.low, e.high) for e in found]).T
    if is_corrected := np.isfinite(apparent).any():
        ax.plot(horizons, apparent, "o--", color=GREY, markersize=4, label="Apparent")
    ax.plot(horizons, estimate, "o-", color=BLUE, label="Corrected" if is_corrected else "Outside data")
    ax.vlines(horizons, low, high, color=BLUE, alpha=0.4, linewidth=3, label="95% interval")
    if isinstance(metric.better, float):
        ax.axhline(metric.better, color="black", linewidth=0.8, label="Ideal")
    elif metric.needs == "score" and metric.bounds == (0, 1) and name != "average_precision":
        ax.axhline(last.cases.family.chance, color="black", linewidth=0.8, label="Chance")
    label = timeless_label(metric, horizons[-1])
    ax.set(xlim=(0, 1.05 * horizons[-1]), xlabel="Horizon", ylabel=label, title=f"{label} over time")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=4)

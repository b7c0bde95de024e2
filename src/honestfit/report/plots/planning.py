"""What to expect of a planned study, by its size."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from honestfit.report.planning import CRITERIA, METRICS
from honestfit.report.plots.style import BLUE, GREY, ORANGE, RED
from honestfit.studies.planning.plan import DevelopmentPlan, Plan, ValidationPlan
from honestfit.studies.planning.setting import SLOPE


def plots(plan: DevelopmentPlan | ValidationPlan) -> dict[str, tuple[Callable[[Axes], None], str]]:
    """How to draw each, and its caption."""
    if isinstance(plan, ValidationPlan):
        return {"widths": (partial(widths, plan), "How each 95% interval narrows as the rows grow.")}
    if plan.simulation is None:
        return {"criteria": (partial(criteria, plan), "The rows that each criterion asks for.")}
    setting = plan.setting
    slope = partial(expected, plan, "calibration_slope", (SLOPE, "Aim"))
    lead = partial(expected, plan, setting.metric, (setting.lead, "The true model"))
    return {
        "slope": (slope, "The calibration slope to expect. Below 1, predictions are too extreme."),
        "performance": (lead, f"{setting.label} on new cases, beside that of the true model."),
    }


def expected(plan: DevelopmentPlan, name: str, aim: tuple[float, str], ax: Axes) -> None:
    assert plan.simulation is not None
    table = plan.simulation.table
    low, high = table[f"{name}_low"], table[f"{name}_high"]
    ax.plot(table.index, table[name], "o-", color=BLUE, markersize=4, label="Median")
    ax.fill_between(
        table.index, low, high, color=BLUE, alpha=0.15, linewidth=0, label="Middle 80% of studies"
    )
    ax.axhline(aim[0], color="black", linewidth=0.8, label=f"{aim[1]}: {aim[0]:.3g}")
    if plan.riley < plan.rows:
        ax.axvline(plan.riley, color=GREY, linestyle=":", label=f"Riley's minimum: {plan.riley:,}")
    ax.set(ylabel=f"{METRICS[name]} on new cases", title=f"Candidate parameters: {plan.parameters:,}")
    _finish(plan, ax, "lower right")


def criteria(plan: DevelopmentPlan, ax: Axes) -> None:
    bars = ax.barh([CRITERIA[name] for name in plan.criteria], list(plan.criteria.values()), color=BLUE)
    ax.bar_label(bars, [f"{rows:,}" for rows in plan.criteria.values()], padding=3, fontsize="small")
    ax.invert_yaxis()
    ax.set(xlabel="Rows", xticks=[], xlim=(0, 1.3 * plan.riley), title="Riley's criteria")


def widths(plan: ValidationPlan, ax: Axes) -> None:
    sizes = np.linspace(plan.rows / 4, 2 * plan.rows, 100)
    for (name, wanted), colour in zip(plan.precisions.items(), (ORANGE, BLUE, GREY), strict=True):
        label = f"{METRICS[name]} ({wanted.width:.3g} wanted)"
        ax.plot(sizes, wanted.width_at(sizes) / wanted.width, color=colour, label=label)
    ax.axhline(1, color="black", linewidth=0.8)
    ax.set(ylabel="Width of the 95% interval / width wanted", ylim=(0, None), title="An outside validation")
    _finish(plan, ax, "upper right")


def _finish(plan: Plan, ax: Axes, corner: Literal["lower right", "upper right"]) -> None:
    ax.axvline(plan.rows, color=RED, linestyle="--", label=f"Recommended: {plan.rows:,}")
    ax.set_xlabel("Rows")
    ax.locator_params(axis="x", nbins=6)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(loc=corner)

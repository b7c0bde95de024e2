"""Plots of centres, subgroups, comparisons and the noise study."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from honestfit.report.groups import centres_title
from honestfit.report.phrases import short_name, span, with_interval
from honestfit.report.plots.style import BLUE, GREY, ORANGE, RED, label_rows
from honestfit.studies.comparison import Comparison
from honestfit.studies.groups import Centres, Subgroups
from honestfit.studies.noise import NoiseStudy

NOISE_LINES = {
    "apparent": (GREY, "--"),
    "bootstrap": (RED, "-"),
    ".632+": (ORANGE, "-"),
    "cv": ("#2e8b57", "-"),
    "loo": ("#8e5ea2", ":"),
    "default": (BLUE, "-"),
}


def centres(found: Centres, ax: Axes) -> None:
    lead, last = found.metrics[0], len(found.each)
    summary = found.summary[lead.name]
    ax.axvline(summary.estimate, color=GREY, linestyle=":")
    corners = [summary.low, summary.estimate, summary.high, summary.estimate]
    ax.fill(corners, [last, last - 0.35, last, last + 0.35], color=RED)
    ax.hlines(last + 1, summary.prediction_low, summary.prediction_high, color=RED, linewidth=3)
    footer = {
        "Random-effects mean": with_interval(summary),
        "95% of new centres": span(summary.prediction_low, summary.prediction_high),
    }
    _forest(ax, {name: centre.lead for name, centre in found.each.items()}, footer)
    ax.set(xlabel=lead.label, title=centres_title(found))


def subgroups(found: Subgroups, ax: Axes) -> None:
    leads = {name: group.lead for name, group in found.each.items()}
    _forest(ax, leads, {})
    ax.set(xlabel=next(iter(leads.values())).metric.label, title=f"Within each {found.column}")


def differences(found: Comparison, ax: Axes) -> None:
    lead = found.first.lead.metric
    ax.axvline(0, color="black", linewidth=0.8)
    _forest(ax, {name: gains[lead.name] for name, gains in found.differences.items()}, {})
    ax.set(xlabel=f"Difference in {lead.in_sentence}", title=f"Against {found.baseline}")


def _forest(ax: Axes, rows: Mapping[str, Any], footer: Mapping[str, str]) -> None:
    places, found = range(len(rows)), rows.values()
    ax.hlines(places, [row.low for row in found], [row.high for row in found], color=BLUE)
    ax.plot([row.estimate for row in found], places, "s", color=BLUE, markersize=5)
    label_rows(ax, [*rows, *footer])
    for i, text in enumerate([*map(with_interval, found), *footer.values()]):
        ax.text(1.02, i, text, transform=ax.get_yaxis_transform(), va="center", fontsize="small")


def noise(study: NoiseStudy, ax: Axes) -> None:
    table = study.table()
    ax.axhline(study.truth, color="black", linewidth=0.8, label="Truth" if study.truth else "Best possible")
    for method, (colour, style) in NOISE_LINES.items():
        errors = 2 * table[f"{method}_error"]
        ax.errorbar(
            table.index,
            table[method],
            errors,
            color=colour,
            linestyle=style,
            linewidth=3.5 if method == "default" else 1.2,
            elinewidth=0.8,
            marker="o",
            markersize=3,
            label=short_name(method),
            zorder=2 if method == "default" else 3,  # the default often lies under k-fold
        )
    ax.set(xscale="log", xlabel="Pure-noise predictors", ylabel=f"Reported {study.label}")
    ax.set_xticks(table.index, [f"{size:,}" for size in table.index])
    ax.minorticks_off()
    if not study.truth:
        ax.set_ylim(-1.5, 1.05)  # a wild fit's R2 has no floor
    events = "" if study.events is None else f", {study.events:,} events"
    ax.set_title(f"Pure noise, {study.model[:40]}: {study.rows:,} rows{events}")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))

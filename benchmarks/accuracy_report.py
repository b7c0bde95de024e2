"""From the accuracy study's tables to its figures, its verdict on each target, and its plot."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import binom

from benchmarks import markdown

METHODS = ("auto", "bootstrap", ".632", ".632+", "cv", "loo", "leave-pair-out")


def measure(cell, tables):
    """One row to a metric and method. The leading metric is first."""
    for position, metric in enumerate(tables[0]):
        for method in METHODS:
            if not (runs := [table[metric] for table in tables if method in table[metric]]):
                continue
            true, (estimate, low, high) = (
                np.array([r["truth"] for r in runs]),
                np.array([r[method] for r in runs]).T,
            )
            errors, shown = (estimate - true)[np.isfinite(estimate - true)], np.isfinite(low + high + true)
            if len(errors) > 1:
                rmse = np.sqrt(np.mean(errors**2))
                yield {
                    "cell": cell.name,
                    "metric": metric,
                    "method": method,
                    "tables": len(errors),
                    "is_lead": position == 0,
                    "has_signal": cell.world.signal != "none",
                    "truth": np.nanmean(true),
                    "bias": errors.mean(),
                    "error": errors.std() / np.sqrt(len(errors)),
                    "median_error": np.median(errors),
                    "rmse": rmse,
                    "shown": shown.sum(),
                    "coverage": np.mean(((low - 1e-9 <= true) & (true <= high + 1e-9))[shown])
                    if shown.any()
                    else np.nan,
                    "width": np.mean((high - low)[shown]) / (3.92 * rmse) if shown.any() else np.nan,
                    "harrell_chosen": np.mean([run["chosen"] == "bootstrap" for run in runs]),
                }


def targets(rows):
    """Each target's figure in every cell that it applies to, and whether that meets it.

    The leading metric's bias and coverage may miss by two Monte Carlo errors.
    """
    auto = rows[rows.method == "auto"].set_index("cell")
    lead, others = auto[auto.is_lead], auto[~auto.is_lead & auto.coverage.notna()]
    brier = auto.bias[auto.metric == "brier"]
    slope = auto.median_error[(auto.metric == "calibration_slope") & auto.has_signal]
    covered = others.set_index(others.index + ": " + others.metric).coverage
    ranking, r2 = lead[lead.metric != "r2"], lead[lead.metric == "r2"]
    least_covered = binom.ppf(0.025, lead.shown, 0.93) / lead.shown
    found = {
        "Ranking: bias within 0.01": (ranking.bias, ranking.bias.abs() <= 0.01 + 2 * ranking.error),
        "R2: bias within 0.03": (r2.bias, r2.bias.abs() <= 0.03 + 2 * r2.error),
        "Coverage at least 93%": (lead.coverage, lead.coverage >= least_covered),
        "Width at most 1.35 x 3.92 x RMSE": (lead.width, lead.width <= 1.35),
        "Brier score at most 0.01 too good": (brier, brier >= -0.01),
        "Calibration slope: median error within 0.15": (slope, slope.abs() <= 0.15),
        "Other metrics: coverage at least 90%": (covered, covered >= 0.9),
    }
    return {target: judged for target, judged in found.items() if len(judged[0])}


def publish(study, folder):
    rows = pd.DataFrame([row for cell, tables in study.items() for row in measure(cell, tables)])
    rows.round(4).to_csv(folder / "accuracy.csv", index=False)
    lead = rows[rows.is_lead]
    verdicts = [
        {
            "Target": target,
            "Met in": f"{met.sum()} of {len(met)}",
            "Range": f"{values.min():.3f} to {values.max():.3f}",
            "Missed in": "; ".join(f"{cell} ({value:.3f})" for cell, value in values[~met].items()),
        }
        for target, (values, met) in targets(rows).items()
    ]
    by_method = [
        {
            "Method": method,
            "Mean bias": f"{own.bias.mean():+.3f}",
            "Range of bias": f"{own.bias.min():+.3f} to {own.bias.max():+.3f}",
            "Mean RMSE": f"{own.rmse.mean():.4f}",
            "Mean coverage": f"{own.coverage.mean():.0%}",
            "Lowest coverage": f"{own.coverage.min():.0%}",
        }
        for method, own in lead[lead.metric != "r2"].groupby("method", sort=False)
    ]
    auto, harrell, crossed = (lead[lead.method == m].set_index("cell") for m in ("auto", "bootstrap", "cv"))
    by_cell = [
        {
            "Cell": cell,
            "Tables": own.tables,
            "Truth": f"{own.truth:.3f}",
            "Bias": f"{own.bias:+.3f}",
            "Monte Carlo error": f"{own.error:.3f}",
            "RMSE": f"{own.rmse:.3f}",
            "Coverage": f"{own.coverage:.1%}",
            "Width": f"{own.width:.2f}",
            "Plain cv's bias": f"{crossed.bias[cell]:+.3f}",
            "Harrell's bias": f"{harrell.bias[cell]:+.3f}",
            "Harrell's RMSE": f"{harrell.rmse[cell]:.3f}",
        }
        for cell, own in auto.iterrows()
    ]
    text = "\n\n".join("\n".join(markdown(table)) for table in (verdicts, by_method, by_cell) if table)
    (folder / "accuracy.md").write_text(text + "\n")
    print(text)
    plot(auto, harrell).savefig(folder / "accuracy.png", dpi=110)


def plot(auto, harrell):
    order = harrell.bias.sort_values().index
    figure = Figure(figsize=(10, 1.3 + 0.19 * len(order)), layout="constrained")
    bias, coverage = figure.subplots(1, 2, sharey=True)
    bias.axvspan(-0.01, 0.01, color="#e2e6eb")
    coverage.axvspan(93, 100, color="#e2e6eb")
    for own, colour, label in (
        (harrell, "#c62828", "Harrell's bootstrap"),
        (auto, "#1f5fa8", "honestfit's default"),
    ):
        bias.plot(own.bias[order], order, "o", color=colour, markersize=4, label=label)
        coverage.plot(100 * own.coverage[order], order, "o", color=colour, markersize=4)
    bias.set(xlabel="Bias of the leading metric", ymargin=0.015)
    coverage.set(xlabel="Coverage of the 95% interval (%)")
    bias.tick_params(axis="y", labelsize=8)
    bias.legend(loc="lower right")
    return figure

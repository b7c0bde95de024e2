"""Every figure that can be printed, and its interval, beside the truth.

Each table is validated with every metric. Subgroups, centres and differences each take a third of them.
"""

import argparse
import re
import time
import warnings
import zlib

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binom

import honestfit
from benchmarks import OUTPUT, markdown
from benchmarks.cells import Cell
from benchmarks.truths import Truth, truth
from benchmarks.worlds import World

BATCH, TEST_ROWS = 10, 10_000  # tables that share one test set, and its size
OUTSIDE_ROWS, CENTRES = 100, 4
FALSE_RATES = (0.05, 0.1, 0.3)
NEAR_PERFECT = [
    Cell("plain", 80, World(4, 0.5, "near-perfect")),
    Cell("plain", 100, World(3, 0.35, "near-perfect")),
]
WIDE = Cell("top-10 ridge", 60, World(200, 0.5, "high"))
CELLS = {  # and the tables for each
    **dict.fromkeys(NEAR_PERFECT, 100),
    WIDE: 60,
    Cell("plain", 150, World(4, 0.3, "high")): 60,
    Cell("plain", 200, World(2, 0.5, "all but perfect")): 60,
    Cell("plain", 100, World(6, 0.4, "none")): 60,
    Cell("plain", 300, World(5, 0.1, "strong")): 60,
    Cell("plain", 600, World(8, 0.3, "weak", "correlated")): 60,
    Cell("plain", 200, World(4, 0.3, "strong", "outlier")): 60,
    Cell("plain", 250, World(4, 0.3, "strong", "very skewed")): 60,
    Cell("plain", 300, World(4, 0.4, "strong", visits=5)): 60,
    Cell("plain", 200, World(5, 0.4, "strong", outcome="survival")): 60,
    Cell("plain", 400, World(4, 0.4, "strong", outcome="survival", followed=0.3)): 60,
    Cell("plain", 120, World(6, signal="strong", outcome="linear")): 60,
}
COLUMNS = ["setting", "figure", "estimate", "low", "high", "truth"]


def scalars(setting, found, true):
    return [(setting, name, e.estimate, e.low, e.high, getattr(true, name)) for name, e in found.items()]


def points(setting, result, true, outcome):
    """Three on each curve."""

    def at(kind, frame, labels, values):
        rows = zip(labels, frame.estimate, frame.low, frame.high, values, strict=True)
        return [(setting, f"{kind} curve {label}", *figures) for label, *figures in rows]

    frame = result.curve("calibration").iloc[[6, 30, 53]]
    rows = at("calibration", frame, ["low", "middle", "high"], true.calibration(frame.predicted.to_numpy()))
    if outcome == "linear":
        return rows
    frame = result.curve("roc").iloc[[round(100 * rate) for rate in FALSE_RATES]]
    rows += at("ROC", frame, [f"at {1 - rate:.0%}" for rate in FALSE_RATES], true.roc(FALSE_RATES))
    frame = result.curve("decision")
    rate = frame.treat_all[0] * (1 - frame.threshold[0]) + frame.threshold[0]
    frame = frame.iloc[[10, 40, 80]]  # its band stops at the table's event rate, and so must the truth
    return rows + at(
        "decision", frame, ["low", "middle", "high"], true.decision(frame.threshold).clip(max=rate)
    )


def judge(cell, sample, test, turn, rng):
    world, seed = cell.world, int(rng.integers(2**31))
    shared = {"metrics": "all", "jobs": 1, "seed": seed} | (
        {} if world.outcome == "linear" else {"threshold": Truth.threshold}
    )
    options, formula = cell.options | shared, world.formula

    def in_centres(frame):
        return frame.assign(centre=np.arange(len(frame)) // world.visits % CENTRES)

    def fitted_to(rows):
        quick = cell.options | {"method": "bootstrap", "resamples": 2, "jobs": 1, "seed": seed}
        return truth(honestfit.validate(rows, formula, **quick), test, world.outcome)

    setting = "plain" if cell.is_slow else ("subgroups", "centres", "differences")[turn % 3]
    if setting == "subgroups":
        result = honestfit.validate(
            sample.assign(group=np.where(sample.x2 > 0, "a", "b")),
            f"{formula} - group",
            subgroups="group",
            **options,
        )
    elif setting == "centres":
        result = honestfit.validate(in_centres(sample), formula, by="centre", **options)
    elif setting == "differences":
        comparison = honestfit.compare(
            sample, {"less": f"{formula} - x{world.predictors}", "all": formula}, **options
        )
        result = comparison.results["all"]
    else:
        result = honestfit.validate(sample, formula, **options)
    true = truth(result, test, world.outcome)
    rows = scalars("internal", result.metrics, true) + points("internal", result, true, world.outcome)

    if setting == "subgroups":
        for name, own in (("a", test.x2 > 0), ("b", test.x2 <= 0)):
            rows += scalars(setting, result.subgroups.each[name].metrics, true.within(own.to_numpy()))
    elif setting == "centres":
        without_first = fitted_to(sample[in_centres(sample).centre != 0])
        rows += scalars(setting, result.centres.each["0"].metrics, without_first)
        rows += scalars("mean of centres", result.centres.summary, true)
    elif setting == "differences":
        less = truth(comparison.results["less"], test, world.outcome)
        rows += [
            (setting, name, d.estimate, d.low, d.high, getattr(true, name) - getattr(less, name))
            for name, d in comparison.differences["all"].items()
        ]

    outside = next(world.split(OUTSIDE_ROWS * (1 + (world.outcome == "survival")), 1, rng))[0]
    found = result.evaluate(outside, **shared, **({"cluster": "patient"} if world.visits > 1 else {}))
    return rows + scalars("outside", found.metrics, true) + points("outside", found, true, world.outcome)


def run_cell(cell, tables, seed):
    started, rows = time.process_time(), []
    warnings.filterwarnings("ignore", "Values lie far outside")  # as some of 10,000 new rows will
    for table in range(tables):
        if table % BATCH == 0:
            rng = np.random.default_rng([seed, zlib.crc32(cell.name.encode()), table])
            samples = cell.world.split(cell.rows, TEST_ROWS, rng)
        try:
            rows += [(table, *row) for row in judge(cell, *next(samples), table, rng)]
        except honestfit.InputError as error:
            print(f"{cell.name}: table {table} was refused: {error}")
    print(f"{cell.name}: {tables} tables, {time.process_time() - started:.0f} s", flush=True)
    return pd.DataFrame(rows, columns=["table", *COLUMNS]).assign(cell=cell.name)


def judged(rows):
    """Those with an interval and a truth."""
    rows = rows[np.isfinite(rows.low + rows.high + rows.truth)]
    return rows.assign(covered=(rows.low - 1e-6 <= rows.truth) & (rows.truth <= rows.high + 1e-6))


def shortfalls(rows):
    """Where coverage is below 90% by more than Monte Carlo error, at one-sided p < 0.025."""
    found = rows.groupby(["cell", "setting", "figure"], sort=False).covered.agg(["sum", "size", "mean"])
    return found, found[binom.cdf(found["sum"], found["size"], 0.9) < 0.025]


def targets(internal):
    """The near-perfect cells' AUC, and the wide cell's ROC curve."""
    aucs = internal[internal.cell.isin(c.name for c in NEAR_PERFECT) & (internal.figure == "auc")]
    for name, own in aucs.groupby("cell"):
        found = (
            f"True AUC {own.truth.mean():.3f}, covered in {own.covered.mean():.0%}, "
            f"lower end above 0.9 in {(own.low > 0.9).mean():.0%}"
        )
        yield {"Cell": name, "Tables": len(own), "Finding": found}
    curve = internal[(internal.cell == WIDE.name) & internal.figure.str.startswith("ROC")]
    for figure, own in curve.groupby("figure"):
        found = (
            f"{figure} specificity: {own.estimate.mean():.3f} against a true {own.truth.mean():.3f} "
            f"(Monte Carlo error {(own.estimate - own.truth).sem():.3f})"
        )
        yield {"Cell": WIDE.name, "Tables": len(own), "Finding": found}


def report(rows):
    rows = judged(rows)
    findings = list(targets(rows[rows.setting == "internal"]))
    coverage = rows.pivot_table("covered", "figure", "setting", sort=False)
    by_figure = [
        {"Figure": figure} | {s.capitalize(): "" if np.isnan(v) else f"{v:.0%}" for s, v in own.items()}
        for figure, own in coverage.iterrows()
    ]
    everything, short = shortfalls(rows)
    by_cell = []
    for cell, own in rows.groupby("cell", sort=False):
        missed = short[short.index.get_level_values("cell") == cell]["mean"].droplevel("cell")
        by_cell.append(
            {
                "Cell": cell,
                "Tables": own.table.nunique(),
                "Intervals": len(everything.loc[cell]),
                "Mean coverage": f"{own.covered.mean():.1%}",
                "Clearly below 90%": "; ".join(f"{s}: {f} ({v:.0%})" for (s, f), v in missed.items()),
            }
        )
    return "\n\n".join("\n".join(markdown(table)) for table in (findings, by_figure, by_cell) if table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that a cell's name must hold")
    parser.add_argument("--share", type=float, default=1, help="of the usual number of tables")
    parser.add_argument("--seed", type=int, default=2, help="the intervals were tuned with 1")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    runs = Parallel(arguments.jobs, batch_size=1)(
        delayed(run_cell)(cell, round(arguments.share * tables), arguments.seed)
        for cell, tables in CELLS.items()
        if re.search(arguments.only, cell.name)
    )
    rows, folder = pd.concat(runs, ignore_index=True), OUTPUT / f"figures-{arguments.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    rows.to_csv(folder / "figures.csv", index=False)
    (folder / "figures.md").write_text((text := report(rows)) + "\n")
    print(text)


if __name__ == "__main__":
    main()

"""Competing risks and the tests of proportional hazards against known truths, and the speed against R.

python -m benchmarks.competing [noise] [signal] [hazards] [speed]; speed needs riskRegression and ../shared.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import honestfit

TABLES = 100
FORMULA = "Surv(time, status) ~ ."
CODED = {"competing": 2, "horizon": 1, "jobs": 1, "progress": False}


def table(rows, columns, signal, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    event, other = signal * (0.7 * x[:, 0] - 0.4 * x[:, 1]), signal * (0.3 * x[:, 0] + 0.8 * x[:, 2])
    times = rng.exponential([np.full(rows, 3), 2 * np.exp(-event), 2 * np.exp(-other)])
    return pd.DataFrame(x).add_prefix("x").assign(time=times.min(axis=0), status=times.argmin(axis=0))


def noise():
    lasso = {"penalty": "lasso", "resamples": 3, "repeats": 1, "folds": 5, "tuning_folds": 3}
    for rows, columns, options in ((150, 10, {"resamples": 50, "repeats": 2}), (60, 500, lasso)):
        tables = (table(rows, columns, 0, seed) for seed in range(TABLES))
        found = pd.Series(honestfit.validate(t, FORMULA, **CODED, **options).lead.estimate for t in tables)
        print(f"Noise, {rows} x {columns}: C {found.mean():.3f} (Monte Carlo error {found.sem():.3f})")


def signal():
    population, records = table(20_000, 6, 1, TABLES), []
    for seed in range(TABLES):
        result = honestfit.validate(table(250, 6, 1, seed), FORMULA, resamples=100, repeats=3, **CODED)
        truths = _true_metrics(result, population)
        for name, found in result.metrics.items():
            truth = truths[name]
            records.append((name, truth, found.estimate - truth, found.low <= truth <= found.high))
    frame = pd.DataFrame(records, columns=["metric", "truth", "bias", "coverage"])
    print(frame.groupby("metric", sort=False).mean().round(3))


def _true_metrics(result, population):
    """Without the intervals, which would take most of the time."""
    from honestfit.metrics.base import Scored

    model = result.study.model
    cases = model.template.cases(model.template.open(population, model.options), model.options)
    scored = Scored(cases.outcome, model.predictions(cases.design), cases.weights[None])
    return {name: found.metric.compute(scored)[0] for name, found in result.metrics.items()}


def hazards():
    """How often the verdict names a failure where there is none."""
    shapes = {"normal": lambda x: x, "skewed": np.exp, "rare": lambda x: 1.0 * (x > 1.5)}
    for name, shape in shapes.items():
        for rows in (100, 500):
            alarms = 0
            for seed in range(2 * TABLES):
                rng = np.random.default_rng(seed)
                x = shape(rng.standard_normal((rows, 6)))
                times = rng.exponential([np.full(rows, 2), np.exp(-0.3 * x[:, 0])])
                frame = pd.DataFrame(x).add_prefix("x").assign(time=times.min(0), status=times.argmin(0))
                result = honestfit.validate(frame, FORMULA, method="bootstrap", resamples=1, jobs=1)
                alarms += bool(result.study.hazards and result.study.hazards.failures)
            print(f"False alarms, {rows} x 6 {name}: {alarms} of {2 * TABLES}")


def speed():
    """CPU seconds, on one core each."""
    path = Path(__file__).parents[2] / "shared" / "data" / "mgus2.csv"
    frame, formula = pd.read_csv(path), "Surv(months, first == 'progression') ~ age + sex + mspike + hgb"
    for _ in range(2):
        started = time.process_time()
        honestfit.validate(frame, formula, competing="death", horizon=240, method="bootstrap", jobs=1)
        ours = time.process_time() - started
    theirs = 200 * float(subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), path, "20"]))
    print(
        f"200 resamples of mgus2: {ours:.2f} s against R's {theirs:.0f} s, {theirs / ours:.0f} times as fast"
    )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (noise, signal, hazards, speed)}
    for name in sys.argv[1:] or studies:
        studies[name]()

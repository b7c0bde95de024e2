"""Whole commands, large files and the cost of going through scikit-learn."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import honestfit
from benchmarks import DATA, GUSTO_FORMULA, noise_table, show
from benchmarks.timing import command, seconds
from benchmarks.worlds import World
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.families.cox import Survival
from honestfit.metrics.base import Scored
from honestfit.metrics.discrimination import harrell_c
from honestfit.tables.files import load

UCLA = ["validate", DATA / "ucla_admissions.csv", "admit ~ gre + gpa + factor(rank)"]
RNG = np.random.default_rng(0)


def whole(*arguments, **settings):
    return "{:.2f} s, {:.0f} MB".format(*command(*arguments, **settings))


def commands(folder):
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    yield "UCLA, first run", whole(*UCLA, environment=fresh)
    yield "UCLA", whole(*UCLA, environment=fresh)
    lasso = ["y", "--penalty=lasso"]
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "another cache")}
    yield (
        "Lasso, colon, first run",
        whole("validate", DATA / "alon_colon.csv.gz", *lasso, "--event=t", environment=fresh),
    )
    for name, event in [("alon_colon", "t"), ("golub", "AML"), ("gravier", "poor")]:
        yield (
            f"Lasso, {name}",
            whole("validate", DATA / f"{name}.csv.gz", *lasso, "--event", event, environment=fresh),
        )
    west, report = ["validate", DATA / "gusto_west.csv", GUSTO_FORMULA], folder / "report.html"
    command(*west, "--report", report)
    yield "GUSTO West", whole(*west)
    yield "GUSTO West with the report", whole(*west, "--report", report)
    yield "GUSTO with the report", whole("validate", DATA / "gusto.csv.gz", GUSTO_FORMULA, "--report", report)
    yield "That report's size", f"{report.stat().st_size / 1e6:.2f} MB"


def large_files(folder):
    for rows in (100_000, 1_000_000):
        World(19).draw(rows, RNG).round(4).to_csv(path := folder / "large.csv", index=False)
        yield f"A CSV of {rows:,} x 20", whole("validate", path, "y")
    ours, plain = (
        seconds(lambda: load(path, Options()), patience=9),
        seconds(lambda: pd.read_csv(path), patience=9),
    )
    yield "Reading that file", f"{ours:.2f} s, {ours / plain:.2f} x `pandas.read_csv`"


def calls(_):
    wide = noise_table(53, 1000, 28, seed=0)
    yield "`auc_adjust` on 53 x 1,000", f"{seconds(lambda: honestfit.auc_adjust(wide, 'y ~ .')):.2f} s"
    for rows in (10_000, 100_000):
        outcome = Survival.of(
            1.0 * (RNG.random(rows) < 0.5), RNG.random(rows), np.zeros(rows, np.intp), np.nan
        )
        scores, ones = RNG.random((1, rows)), np.ones((1, rows))
        taken = seconds(lambda o=outcome, s=scores, w=ones: harrell_c(Scored(o, Predictions(s), w)), runs=31)
        yield f"Concordance of {rows:,} rows", f"{1000 * taken:.2f} ms"


def through_scikit_learn(_):
    cases = {
        "`SelectKBest` pipeline, 53 x 1,000": (
            make_pipeline(SelectKBest(k=20), LogisticRegression()),
            53,
            1000,
        ),
        "Forest of 50 trees, 500 x 10": (RandomForestClassifier(50), 500, 10),
    }
    for name, (model, rows, columns) in cases.items():
        frame = noise_table(rows, columns, rows // 2, seed=0)
        x, y = frame.drop(columns="y"), frame.y.to_numpy()

        def bare(model=model, x=x, y=y):
            for drawn in [np.arange(len(y)), *RNG.integers(len(y), size=(200, len(y)))]:
                clone(model).fit(x.iloc[drawn], y[drawn]).predict_proba(x)

        def ours(jobs, model=model, frame=frame):
            return seconds(
                lambda: honestfit.validate(frame, model=model, method="bootstrap", jobs=jobs), patience=15
            )

        with threadpool_limits(1):
            plain = seconds(bare, patience=15)
        yield (
            name,
            f"{ours(1) / plain:.2f} x the bare loop's {plain:.1f} s on one core, "
            f"{ours(None) / plain:.2f} x on two",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        parts = (commands, large_files, calls, through_scikit_learn)
        show({"Work": w, "Measured": m} for part in parts for w, m in part(Path(folder)))

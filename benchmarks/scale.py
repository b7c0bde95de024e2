"""Whole commands, large files and the cost of going through scikit-learn."""

import os
import tempfile
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import honestfit
from benchmarks import DATA, GUSTO_FORMULA, noise_table, show
from benchmarks.speed import MGUS
from benchmarks.timing import command, seconds
from benchmarks.worlds import World

UCLA = ["validate", DATA / "ucla_admissions.csv", "admit ~ gre + gpa + factor(rank)"]
FIRST_RUNS = {
    "Logistic, UCLA": ["ucla_admissions.csv", UCLA[2]],
    "Cox, GBSG": ["gbsg.csv", "Surv(rfstime, status) ~ age + size + nodes", "--horizon=1000"],
    "Lasso, colon": ["alon_colon.csv.gz", "y", "--penalty=lasso", "--event=t"],
    "Lasso Cox, GBSG": ["gbsg.csv", "Surv(rfstime, status) ~ age + size + nodes", "--penalty=lasso"],
    "Competing risks, mgus2": ["mgus2.csv", MGUS, "--competing=death", "--horizon=240"],
    "Multinomial, BEPS": ["beps.csv", "vote", "--model=multinomial"],
    "Ordinal, TBI": ["tbi_ordinal.csv", "gos", "--model=ordinal"],
    "Ordinal lasso, TBI": ["tbi_ordinal.csv", "gos", "--model=ordinal", "--penalty=lasso", "--resamples=10"],
    "Multiple imputation, Pima": ["pima_missing.csv", "type", "--missing=multiple"],
}
RNG = np.random.default_rng(0)


def whole(*arguments, **settings):
    return "{:.2f} s, {:.0f} MB".format(*command(*arguments, **settings))


def first_runs(folder):
    """With nothing compiled yet, and then again."""
    for name, words in FIRST_RUNS.items():
        fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / name)}
        first, again = (whole("validate", DATA / words[0], *words[1:], environment=fresh) for _ in range(2))
        yield f"{name}: first run; later runs", f"{first}; {again}"


def commands(folder):
    yield "`--help`", whole("--help")
    command(*UCLA, "--save-model", model := folder / "model.json")
    yield "`predict` from a saved model", whole("predict", UCLA[1], model)
    west, report = ["validate", DATA / "gusto_west.csv", GUSTO_FORMULA], folder / "report.html"
    command(*west, "--report", report)
    yield "GUSTO West", whole(*west)
    yield "GUSTO West with the report", whole(*west, "--report", report)
    yield "GUSTO West with the Word report", whole(*west, "--report", folder / "report.docx")
    yield "GUSTO with the report", whole("validate", DATA / "gusto.csv.gz", GUSTO_FORMULA, "--report", report)
    yield "That report's size", f"{report.stat().st_size / 1e6:.2f} MB"


def large_file(folder):
    World(19).draw(1_000_000, RNG).round(4).to_csv(path := folder / "large.csv", index=False)
    yield "A CSV of 1,000,000 x 20", whole("validate", path, "y")


def through_scikit_learn(_):
    cases = {
        "`SelectKBest` pipeline, 53 x 1,000": (
            make_pipeline(SelectKBest(k=20), LogisticRegression()),
            53,
            1000,
        ),
        "Forest of 20 trees, 500 x 10": (RandomForestClassifier(20), 500, 10),
    }
    for name, (model, rows, columns) in cases.items():
        frame = noise_table(rows, columns, rows // 2, seed=0)
        x, y = frame.drop(columns="y"), frame.y.to_numpy()

        def bare(model=model, x=x, y=y):
            for drawn in [np.arange(len(y)), *RNG.integers(len(y), size=(200, len(y)))]:
                clone(model).fit(x.iloc[drawn], y[drawn]).predict_proba(x)

        def ours(jobs, model=model, frame=frame):
            return seconds(
                lambda: honestfit.validate(frame, model=model, method="bootstrap", jobs=jobs), patience=5
            )

        with threadpool_limits(1):
            plain = seconds(bare, patience=5)
        yield (
            name,
            f"{ours(1) / plain:.2f} x the bare loop's {plain:.1f} s on one core, "
            f"{ours(None) / plain:.2f} x on two",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        parts = (first_runs, commands, large_file, through_scikit_learn)
        show({"Work": w, "Measured": m} for part in parts for w, m in part(Path(folder)))

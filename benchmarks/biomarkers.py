"""Importance and the learning curve on noise and against the truth, and the cost of a large matrix.

python -m benchmarks.biomarkers noise | curve | matrix RESAMPLES
"""

import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import honestfit

QUICK = {"jobs": 1, "progress": False, "resamples": 30}
ON_NOISE = {
    "plain, 100 x 10": (100, 10, {}, 200),
    "top-5, 60 x 200": (60, 200, {"select": "top-5"}, 100),
    "lasso, 60 x 200": (60, 200, {"penalty": "lasso", "repeats": 2}, 40),
}


def draw(rng: np.random.Generator, rows: int, columns: int, signal: float) -> tuple[np.ndarray, np.ndarray]:
    x = rng.normal(size=(rows, columns))
    return x, (signal * x[:, :3].sum(axis=1) + rng.logistic(size=rows) > 0).astype(int)


def noise() -> None:
    for name, (rows, columns, options, tables) in ON_NOISE.items():
        above, any_above, clear, curves, answers = [], [], [], [], Counter()
        for seed in range(tables):
            x, y = draw(np.random.default_rng(seed), rows, columns, 0)
            result = honestfit.validate(x, y=y, seed=seed, **QUICK, **options)
            table, curve = result.importance().table(), result.learning_curve()
            above.append((table["low"] > 0).mean())
            any_above.append((table["low"] > 0).any())
            clear.append(table["clear"].any())
            curves.append(curve.table()["estimate"].to_numpy()[-4:])
            answers[curve.answer] += 1
        print(f"{name}, {tables} tables: intervals above 0 {np.mean(above):.2%}", end="; ")
        print(f"tables with any above 0 {np.mean(any_above):.1%}, with any clear {np.mean(clear):.1%}")
        print(f"  curve {np.mean(curves, axis=0).round(3)}; {dict(answers)}", flush=True)


def curve() -> None:
    rng, curves, answers, clear = np.random.default_rng(0), [], Counter(), []
    for seed in range(60):
        x, y = draw(rng, 300, 20, 0.7)
        result = honestfit.validate(x, y=y, seed=seed, repeats=3, **QUICK)
        curves.append((found := result.learning_curve()).table()["estimate"])
        answers[found.answer] += 1
        clear.append(result.importance().table().loc[["x1", "x2", "x3"], "clear"].mean())
    new_x, new_y = draw(rng, 10_000, 20, 0.7)
    for rows, estimate in zip(curves[0].index, np.mean(curves, axis=0), strict=True):
        fits = (LogisticRegression(C=1e6).fit(*draw(rng, rows, 20, 0.7)) for _ in range(100))
        truth = np.mean([roc_auc_score(new_y, fit.decision_function(new_x)) for fit in fits])
        print(f"{rows} rows: estimate {estimate:.3f}, truth {truth:.3f}")
    print(f"{dict(answers)}; true predictors found clear: {np.mean(clear):.0%}")


def matrix(resamples: str) -> None:
    x, y = draw(np.random.default_rng(0), 200, 20_000, 1.5)
    names = [f"S-{i}" for i in range(200)]
    with tempfile.TemporaryDirectory() as folder:
        data, sheet = Path(folder, "genes.tsv"), Path(folder, "sheet.csv")
        pd.DataFrame(x.T.round(4), [f"G{j}" for j in range(20_000)], names).to_csv(data, sep="\t")
        pd.DataFrame({"sample": names, "y": y}).to_csv(sheet, index=False)
        words = ["validate", data, "y ~ .", "--samples", sheet, "--penalty", "lasso", "--jobs", "1"]
        words += ["--resamples", resamples, "--repeats", "1", "--importance"]
        subprocess.run([sys.executable, "-m", "honestfit", *words], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"peak {used.ru_maxrss / 1000:.0f} MB, {used.ru_utime + used.ru_stime:.0f} CPU seconds")


if __name__ == "__main__":
    {"noise": noise, "curve": curve, "matrix": matrix}[sys.argv[1]](*sys.argv[2:])

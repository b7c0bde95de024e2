"""The AUC's interval beside that of rms::validate (8.1 or later), on the same tables."""

import io
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import honestfit
from benchmarks import show
from benchmarks.cells import Cell
from benchmarks.truths import truth
from benchmarks.worlds import World

TABLES = 60
CELLS = [
    Cell("plain", 100, World(15, 0.4, "none")),
    Cell("plain", 120, World(10, 0.3, "weak")),
    Cell("plain", 400, World(8, 0.3, "strong")),
    Cell("plain", 80, World(4, 0.5, "high")),
]


def by_rms(samples):
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        pd.concat(dict(enumerate(samples)), names=["table", None]).droplevel(1).to_csv(file.name)
        printed = subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), file.name], text=True)
    return np.genfromtxt(io.StringIO(printed))


def judge(cell):
    drawn = list(itertools.islice(cell.world.split(cell.rows, 20_000, np.random.default_rng(4)), TABLES))
    results = [honestfit.validate(sample, "y ~ .", jobs=1) for sample, _ in drawn]
    true = np.array([truth(result, drawn[0][1], "binary").auc for result in results])
    ours = np.array([(r.auc.estimate, r.auc.low, r.auc.high) for r in results])
    row = {"Cell": cell.name, "Truth": f"{true.mean():.3f}"}
    for name, found in (("Ours", ours), ("rms", by_rms([sample for sample, _ in drawn]))):
        estimate, low, high = found.T
        covered = np.mean((low <= true) & (true <= high))
        row[name] = f"{np.mean(estimate - true):+.3f}, {covered:.0%}, {np.mean(high - low):.3f}"
    return row


if __name__ == "__main__":
    print("Bias, coverage and mean width:")
    show(Parallel(-1)(delayed(judge)(cell) for cell in CELLS))

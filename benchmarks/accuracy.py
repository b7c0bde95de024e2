"""The accuracy study: each method's estimate and interval beside the truth, over many tables of many kinds.

Each batch of tables is saved as it ends, so the study resumes where it stopped.
"""

import argparse
import json
import re
import time
import warnings
import zlib

import numpy as np
from joblib import Parallel, delayed

import honestfit
from benchmarks import OUTPUT, accuracy_report, cells
from benchmarks.truths import truth

BATCH = 10  # tables that share one test set
METHODS = ("bootstrap", ".632", ".632+", "cv")
COSTLY_METHODS = {"loo": {}, "leave-pair-out": {"pairs": 300}}
COSTLY_ROWS, COSTLY_BATCHES = 120, 5  # they are for small samples, and run only on these cells' first tables


def enough(cell, tables):
    """A Monte Carlo error in the bias of 0.005, or 0.01 for a slow model, and enough to judge coverage."""
    fewest, error = (60 if cell.model != "backward" else 150, 0.01) if cell.is_slow else (250, 0.005)
    errors = [(lead := next(iter(table.values())))["auto"][0] - lead["truth"] for table in tables]
    return len(errors) >= fewest and (
        cell.world.outcome == "linear" or np.std(errors) <= error * np.sqrt(len(errors))
    )


def run_batch(cell, seed, batch):
    warnings.filterwarnings("ignore", "Values lie far outside")  # as some of the many new rows will
    rng = np.random.default_rng([seed, zlib.crc32(cell.name.encode()), batch])
    test_rows = 2000 if cell.world.predictors > 50 else max(8000, 8 * cell.rows)
    methods = {method: {} for method in METHODS}
    if (
        batch < COSTLY_BATCHES
        and cell.rows <= COSTLY_ROWS
        and not cell.is_slow
        and cell.world.outcome in ("binary", "survival")
    ):
        methods |= COSTLY_METHODS
    samples, tables = cell.world.split(cell.rows, test_rows, rng), []
    for _ in range(BATCH):
        sample, test = next(samples)
        result = honestfit.validate(
            sample, cell.world.formula, seed=int(rng.integers(2**31)), jobs=1, **cell.options
        )
        results = {"auto": result} | {
            method: result.with_method(method, **own) for method, own in methods.items()
        }
        true = truth(result, test, cell.world.outcome)
        tables.append(
            {
                name: {
                    "truth": float(getattr(true, name)),
                    "apparent": found.apparent,
                    "chosen": result.method,
                }
                | {m: [(e := r.metrics[name]).estimate, e.low, e.high] for m, r in results.items()}
                for name, found in result.metrics.items()
                if hasattr(type(true), name)
            }
        )
    return tables


def run_cell(cell, seed, folder):
    path, started = folder / (re.sub(r"\W+", "-", cell.name) + ".json"), time.perf_counter()
    tables = json.loads(path.read_text()) if path.exists() else []
    while not enough(cell, tables):
        tables += run_batch(cell, seed, len(tables) // BATCH)
        path.with_suffix(".partial").write_text(json.dumps(tables))
        path.with_suffix(".partial").replace(path)
    print(f"{cell.name}: {len(tables)} tables, {time.perf_counter() - started:.0f} s", flush=True)
    return tables


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", choices=["tuning", "standard", "confirming"], default="confirming")
    parser.add_argument("--only", default="", help="a pattern that a cell's name must hold")
    parser.add_argument("--seed", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    folder = OUTPUT / f"accuracy-{arguments.cells}-{arguments.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    chosen = [
        cell for cell in getattr(cells, arguments.cells.upper()) if re.search(arguments.only, cell.name)
    ]
    order = sorted(chosen, key=lambda cell: (cell.model != "forest", not cell.is_slow))  # the longest first
    runs = Parallel(arguments.jobs, batch_size=1)(
        delayed(run_cell)(cell, arguments.seed, folder) for cell in order
    )
    by_cell = dict(zip(order, runs, strict=True))
    accuracy_report.publish({cell: by_cell[cell] for cell in chosen}, folder)


if __name__ == "__main__":
    main()

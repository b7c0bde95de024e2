"""The targets against ourselves. It uses only public names, so PYTHONPATH can point it at another release."""

import argparse
import re

import numpy as np

import honestfit
from benchmarks import show
from benchmarks.timing import seconds
from benchmarks.worlds import World


def table(rows, columns, missing=0.0):
    world = World(columns, 0.25, "strong", "correlated", holes=missing)
    return next(world.split(rows, 100, np.random.default_rng(7)))[0]


LASSO, BACKWARD = {"penalty": "lasso"}, {"select": "backward", "method": "bootstrap", "resamples": 10}
CASES = {  # the table, and the options
    "Default, 30,000 x 24": ((30_000, 24), {}),
    '`metrics="all"`, 30,000 x 24': ((30_000, 24), {"metrics": "all", "threshold": 0.2}),
    "Ten subgroups, 30,000 x 24": ((30_000, 24), {"subgroups": "group"}),
    "Backward from 100 columns, 1,000 rows, 10 resamples": ((1000, 100), BACKWARD),
    "Rows: 100,000 x 20": ((100_000, 19), {}),
    "Rows: 1,000,000 x 20": ((1_000_000, 19), {}),
    **{
        f"Lasso, 80 x {columns:,}, {name}": ((80, columns, missing), LASSO | options)
        for columns in (2000, 4000)
        for name, missing, options in [("complete", 0, {}), ("10% imputed", 0.1, {"missing": "impute"})]
    },
}


def measure(name, size, options):
    frame, formula = table(*size), "y ~ ."
    if "subgroups" in options:
        frame, formula = frame.assign(group=frame.index % 10), "y ~ . - group"
    honestfit.validate(frame[:600], formula, **options | {"resamples": 2})
    return {"Work": name, "Seconds": f"{seconds(lambda: honestfit.validate(frame, formula, **options)):.3g}"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that the work's name must hold")
    pattern = parser.parse_args().only
    show(measure(name, *case) for name, case in CASES.items() if re.search(pattern, name))

"""The speed targets: the peer's time over ours, on the same data with 200 resamples."""

import argparse
import re

import numpy as np
import pandas as pd

import honestfit
from benchmarks import DATA, GUSTO_FORMULA, ROTTERDAM_FORMULA, noise_table, show
from benchmarks.timing import in_r, seconds
from benchmarks.worlds import BEPS, World

RESAMPLES = 200
PEERS = {  # the name, and the resamples that it is timed on: a slow loop's time is scaled up from a few
    **dict.fromkeys(["lrm", "cph", "ols"], ("rms::validate", RESAMPLES)),
    **dict.fromkeys(["lasso", "elastic-net", "ridge"], ("cv.glmnet", 20)),
    "multinomial lasso": ("cv.glmnet", 5),
    "logistf": ("logistf", RESAMPLES),
    "step": ("glm and step", RESAMPLES),
    "multinom": ("multinom", RESAMPLES),
    "CSC": ("CSC and Score", 50),
    "mice": ("mice and glm", 20),
}
BIRTHWT = "low ~ age + lwt + factor(race) + smoke + ptl + ht + ui + ftv"
PRESSURE = GUSTO_FORMULA.replace(" + sysbp", "").replace("day30", "sysbp")
TBI = "gos ~ age + motor + factor(pupils) + sysbp"
MGUS = "Surv(months, first == 'progression') ~ age + sex + mspike + hgb"
TALL = World(24, 0.25, "strong", "correlated").draw(3000, np.random.default_rng(7))
WIDE = noise_table(53, 1000, 28, seed=0)
WIDE_TIMES = noise_table(60, 1000, 40, seed=0).assign(time=np.random.default_rng(1).exponential(size=60))
LASSO, LINEAR, MULTINOMIAL = {"penalty": "lasso"}, {"model": "linear"}, {"model": "multinomial"}

CASES = [  # the work, its data, formula and options, the peer, the target
    ("Logistic, UCLA 400 x 6", "ucla_admissions.csv", "admit ~ gre + gpa + factor(rank)", {}, "lrm", 25),
    ("Logistic, GUSTO West 2,188 x 19", "gusto_west.csv", GUSTO_FORMULA, {}, "lrm", 60),
    ("Logistic, GUSTO 40,830 x 19", "gusto.csv.gz", GUSTO_FORMULA, {}, "lrm", 200),
    ("Cox, Rotterdam 2,982 x 10", "rotterdam.csv", ROTTERDAM_FORMULA, {}, "cph", 30),
    ("Linear, GUSTO West 2,188 x 18", "gusto_west.csv", PRESSURE, LINEAR, "ols", 25),
    ("Linear, GUSTO 40,830 x 18", "gusto.csv.gz", PRESSURE, LINEAR, "ols", 25),
    ("Tuned lasso, 3,000 x 24", TALL, "y ~ .", LASSO, "lasso", 30),
    ("Tuned lasso, 53 x 1,000", WIDE, "y ~ .", LASSO, "lasso", 41),
    ("Tuned lasso, Golub 72 x 7,129", "golub.csv.gz", "y ~ .", LASSO | {"event": "AML"}, "lasso", 26),
    ("Tuned elastic net, 53 x 1,000", WIDE, "y ~ .", {"penalty": "elastic-net"}, "elastic-net", 10),
    ("Tuned ridge, 53 x 1,000", WIDE, "y ~ .", {"penalty": "ridge"}, "ridge", 10),
    ("Tuned lasso Cox, 60 x 1,000", WIDE_TIMES, "Surv(time, y) ~ .", LASSO, "lasso", 5),
    ("Firth, birthwt 189 x 10", "birthwt.csv", BIRTHWT, {"penalty": "firth"}, "logistf", 10),
    ("Backward, birthwt 189 x 10", "birthwt.csv", BIRTHWT, {"select": "backward"}, "step", 10),
    ("Competing risks, mgus2", "mgus2.csv", MGUS, {"competing": "death", "horizon": 240}, "CSC", 30),
    ("Ordinal, TBI", "tbi_ordinal.csv", TBI, {"model": "ordinal"}, "lrm", 20),
    ("Multinomial, BEPS", "beps.csv", BEPS.formula, MULTINOMIAL, "multinom", 20),
    (
        "Multinomial lasso, tissues",
        "tissues.csv.gz",
        "tissue ~ .",
        MULTINOMIAL | LASSO,
        "multinomial lasso",
        10,
    ),
    ("Multiple imputation, Pima", "pima_missing.csv", "type ~ .", {"missing": "multiple"}, "mice", 30),
]


def measure(work, data, formula, options, peer, target):
    frame, (name, timed) = pd.read_csv(DATA / data) if isinstance(data, str) else data, PEERS[peer]

    def ours(resamples=RESAMPLES):
        return honestfit.validate(frame, formula, method="bootstrap", resamples=resamples, **options)

    ours(resamples=2)
    before = seconds(ours, runs=15, patience=2)  # on both sides, as a shared machine's speed drifts
    theirs = in_r(peer, frame, formula, timed) * RESAMPLES / timed
    own = (before + seconds(ours, runs=15, patience=2)) / 2
    return {
        "Work": work,
        "Peer": f"`{name}`",
        "Peer (s)": f"{theirs:.3g}",
        "Ours (s)": f"{own:.3g}",
        "Ratio": f"{theirs / own:.1f}" + (" (missed)" if theirs / own < target else ""),
        "Target": target,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that the work's name must hold")
    pattern = parser.parse_args().only
    show(measure(*case) for case in CASES if re.search(pattern, case[0]))

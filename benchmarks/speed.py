"""The speed targets: the peer's time over ours, on the same data with 200 resamples."""

import argparse
import re

import numpy as np
import pandas as pd

import honestfit
from benchmarks import DATA, GUSTO_FORMULA, noise_table, show
from benchmarks.timing import in_r, seconds

RESAMPLES = 200
PEERS = {"lrm": "rms::validate", "cph": "rms::validate", "ols": "rms::validate"}
PEERS |= {"logistf": "logistf", "step": "glm and step"}
BIRTHWT = "low ~ age + lwt + factor(race) + smoke + ptl + ht + ui + ftv"
ROTTERDAM = "Surv(rtime, recur) ~ age + meno + size + grade + nodes + pgr + er + hormon + chemo"
PRESSURE = GUSTO_FORMULA.replace(" + sysbp", "").replace("day30", "sysbp")
WIDE = noise_table(53, 1000, 28, seed=0)
WIDE_TIMES = noise_table(60, 1000, 40, seed=0).assign(time=np.random.default_rng(1).exponential(size=60))
LASSO = {"penalty": "lasso"}

CASES = [  # the work, its data, formula and options, the peer, the target
    ("Logistic, UCLA 400 x 6", "ucla_admissions.csv", "admit ~ gre + gpa + factor(rank)", {}, "lrm", 25),
    ("Logistic, GUSTO West 2,188 x 19", "gusto_west.csv", GUSTO_FORMULA, {}, "lrm", 25),
    ("Logistic, GUSTO 40,830 x 19", "gusto.csv.gz", GUSTO_FORMULA, {}, "lrm", 100),
    ("Tuned lasso, 53 x 1,000", WIDE, "y ~ .", LASSO, "lasso", 10),
    ("Tuned lasso, Golub 72 x 7,129", "golub.csv.gz", "y ~ .", LASSO | {"event": "AML"}, "lasso", 10),
    ("Tuned elastic net, 53 x 1,000", WIDE, "y ~ .", {"penalty": "elastic-net"}, "elastic-net", 10),
    ("Tuned ridge, 53 x 1,000", WIDE, "y ~ .", {"penalty": "ridge"}, "ridge", 10),
    ("Firth, birthwt 189 x 10", "birthwt.csv", BIRTHWT, {"penalty": "firth"}, "logistf", 10),
    ("Backward, birthwt 189 x 10", "birthwt.csv", BIRTHWT, {"select": "backward"}, "step", 10),
    ("Cox, Rotterdam 2,982 x 10", "rotterdam.csv", ROTTERDAM, {}, "cph", 10),
    ("Tuned lasso Cox, 60 x 1,000", WIDE_TIMES, "Surv(time, y) ~ .", LASSO, "lasso", 5),
    (
        "Linear, Pima 532 x 7",
        "pima.csv",
        "glu ~ npreg + bp + skin + bmi + ped + age",
        {"model": "linear"},
        "ols",
        25,
    ),
    ("Linear, GUSTO West 2,188 x 18", "gusto_west.csv", PRESSURE, {"model": "linear"}, "ols", 25),
    ("Linear, GUSTO 40,830 x 18", "gusto.csv.gz", PRESSURE, {"model": "linear"}, "ols", 25),
]


def measure(work, data, formula, options, peer, target):
    frame = pd.read_csv(DATA / data) if isinstance(data, str) else data

    def ours(**more):
        return honestfit.validate(frame, formula, resamples=RESAMPLES, **options, **more)

    ours()
    both, one, auto = (
        seconds(lambda more=more: ours(**more), runs=15)
        for more in ({"method": "bootstrap"}, {"method": "bootstrap", "jobs": 1}, {})
    )
    theirs = in_r(peer, frame, formula, RESAMPLES)
    return {
        "Work": work,
        "Peer": f"`{PEERS.get(peer, 'cv.glmnet')}`",
        "Peer (s)": f"{theirs:.3g}",
        "Ours (s)": f"{both:.3g}",
        "Ratio": f"{theirs / both:.1f}" + " (missed)" * (theirs / both < target),
        "Target": target,
        "Ratio on one core": f"{theirs / one:.1f}",
        "Default `auto` (s)": f"{auto:.3g}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that the work's name must hold")
    pattern = parser.parse_args().only
    show(measure(*case) for case in CASES if re.search(pattern, case[0]))

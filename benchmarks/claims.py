"""The hard cases: wide noise, copied patients, comparisons and the permutation test."""

import argparse
import re
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

import honestfit
from benchmarks import DATA, noise_table, show
from benchmarks.truths import auc, truth
from benchmarks.worlds import World

WIDE_NOISE = {  # the events among 53 rows, and the options
    "Plain fit": (28, {"penalty": "none"}),
    "Lasso": (11, {"penalty": "lasso"}),
    "Top 20": (11, {"select": "top-20"}),
}


def summary(result, true):
    return {"truth": true, "default": result.lead.estimate, "Harrell": result.lead.by_method["bootstrap"]}


def on_noise(events, options, seed):
    frame = noise_table(53, 1000, events, seed)
    return summary(honestfit.validate(frame.to_numpy()[:, 1:], y=frame.y, seed=seed, jobs=1, **options), 0.5)


def copied(world, seed):
    sample, test = next(world.split(60, 3000, np.random.default_rng(seed)))
    result = honestfit.validate(pd.concat([sample] * 4, ignore_index=True), "y ~ .", seed=seed, jobs=1)
    return summary(result, truth(result, test, "binary").auc)


def golub(seed):
    return summary(
        honestfit.validate(DATA / "golub.csv.gz", "y", event="AML", penalty="lasso", seed=seed), np.nan
    )


def added_column(rows, effect, seed):
    rng = np.random.default_rng(seed)

    def draw(count):
        x = pd.DataFrame(rng.standard_normal((count, 4)), columns=["a", "b", "c", "marker"])
        return x.assign(y=1 * (rng.random(count) < special.expit(x @ [0.6, 0.5, 0.4, effect] - 1)))

    found = honestfit.compare(draw(rows), {"base": "y ~ a + b + c", "new": "y ~ ."}, seed=seed, jobs=1)
    test, gain = draw(100_000), found.differences["new"]["auc"]
    base, new = (auc(test.y, result.predict(test)) for result in found.results.values())
    return {
        "true gain": new - base,
        "estimate": gain.estimate,
        "found": gain.low > 0,
        "covered": gain.low <= new - base <= gain.high,
    }


def permuted(seed):
    result = honestfit.validate(noise_table(53, 10, 11, seed), permutations=19, seed=seed, jobs=1)
    return {"rejected at 5%": result.permutation.p_value <= 0.05}


CLAIMS = {  # the number of tables, and the work on one
    **{
        f"{name}, noise, 53 x 1,000, {events} events": (100, partial(on_noise, events, options))
        for name, (events, options) in WIDE_NOISE.items()
    },
    "Lasso, Golub": (1, golub),
    **{
        f"60 x 20 copied four times, {about}": (200, partial(copied, World(20, 0.5, signal)))
        for about, signal in [("noise", "none"), ("signal", "strong")]
    },
    "`compare`, a noise column, 200 rows": (400, partial(added_column, 200, 0)),
    "`compare`, a noise column, 1,000 rows": (400, partial(added_column, 1000, 0)),
    "`compare`, a real marker, 1,000 rows": (400, partial(added_column, 1000, 0.62)),
    "Permutation test, noise, 53 x 10": (200, permuted),
}


def measure(name, tables, work):
    found = pd.DataFrame(Parallel(-1)(delayed(work)(seed) for seed in range(tables))).dropna(
        axis=1, how="all"
    )
    means = (f"{key} {own.mean():.3f}" for key, own in found.items())
    error = (found.default - found.truth).sem() if "truth" in found else np.nan
    return {
        "Case": name,
        "Tables": tables,
        "Means": ", ".join(means),
        "Monte Carlo error": f"{error:.3f}".replace("nan", ""),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that a case's name must hold")
    pattern = parser.parse_args().only
    show(measure(name, *claim) for name, claim in CLAIMS.items() if re.search(pattern, name))

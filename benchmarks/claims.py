"""The hard cases: wide noise, planted signals, copied patients, comparisons and the permutation test."""

import argparse
import re
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import honestfit
from benchmarks import DATA, noise_table, show
from benchmarks.truths import auc, truth
from benchmarks.worlds import World

MODELS = {
    "lasso": {"penalty": "lasso"},
    "`SelectKBest` and logistic": {"model": make_pipeline(SelectKBest(k=20), LogisticRegression())},
    "top-20": {"select": "top-20"},
    "1 nearest neighbour": {"model": KNeighborsClassifier(1)},
}


def summary(result, true):
    return {"truth": true, "default": result.lead.estimate, "Harrell": result.lead.by_method["bootstrap"]}


def on_noise(events, options, seed):
    frame = noise_table(53, 1000, events, seed)
    return summary(honestfit.validate(frame.to_numpy()[:, 1:], y=frame.y, seed=seed, jobs=1, **options), 0.5)


def planted(options, seed):
    """Ten of 1,000 columns are one standard deviation higher in the 11 events among 53 rows."""
    x, new = (
        noise_table(*size, seed=[seed, i]).to_numpy()
        for i, size in enumerate([(53, 1000, 11), (2000, 1000, 1000)])
    )
    for table in (x, new):
        table[:, 1:11] += table[:, :1]
    result = honestfit.validate(x[:, 1:], y=x[:, 0], seed=seed, jobs=1, **options)
    return summary(result, auc(new[:, 0], result.predict(new[:, 1:])))


def in_world(world, rows, options, seed, copies=1):
    rng = np.random.default_rng(seed)
    sample, test = next(world.split(rows, 3000, rng))
    sample = pd.concat([sample.assign(patient=sample.index)] * copies, ignore_index=True)
    result = honestfit.validate(
        sample, f"{world.formula} - patient", seed=seed, jobs=1, **world.options, **options
    )
    return summary(result, getattr(truth(result, test, world.outcome), result.lead.metric.name))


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
    "Plain fit, noise, 53 x 1,000, 28 events": (100, partial(on_noise, 28, {"penalty": "none"})),
    **{
        f"{name}, noise, 53 x 1,000, 11 events": (100, partial(on_noise, 11, o)) for name, o in MODELS.items()
    },
    **{f"{name}, signal, 53 x 1,000, 11 events": (100, partial(planted, o)) for name, o in MODELS.items()},
    "lasso, Golub": (1, golub),
    **{
        f"lasso {name}, {about}, 60 x 1,000": (
            100,
            partial(in_world, World(1000, 0.7, signal, outcome=outcome), 60, MODELS["lasso"]),
        )
        for name, outcome in [("Cox", "survival"), ("linear", "linear")]
        for about, signal in [("noise", "none"), ("signal", "strong")]
    },
    "linear, noise, 60 x 1,000": (
        100,
        partial(in_world, World(1000, signal="none", outcome="linear"), 60, {"penalty": "none"}),
    ),
    "linear, noise, 60 x 5": (400, partial(in_world, World(5, signal="none", outcome="linear"), 60, {})),
    "linear, signal, 60 x 5": (400, partial(in_world, World(5, signal="strong", outcome="linear"), 60, {})),
    **{
        f"60 x 20 copied four times, {about}, {how}": (
            200,
            partial(in_world, World(20, 0.5, signal), 60, options, copies=4),
        )
        for about, signal in [("noise", "none"), ("signal", "strong")]
        for how, options in [("`cluster=`", {"cluster": "patient"}), ("no option", {})]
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
    means = (
        f"{key} {own.mean():.3g}" if abs(own.mean()) > 10 else f"{key} {own.mean():.3f}"
        for key, own in found.items()
    )
    error = (found.default - found.truth).sem() if "truth" in found else np.nan
    return {
        "Case": name,
        "Tables": tables,
        "Means": ", ".join(means),
        "Monte Carlo error": f"{error:.2g}" if error > 10 else f"{error:.3f}".replace("nan", ""),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that a case's name must hold")
    pattern = parser.parse_args().only
    show(measure(name, *claim) for name, claim in CLAIMS.items() if re.search(pattern, name))

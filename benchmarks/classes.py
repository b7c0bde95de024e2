"""Multinomial and ordinal models: their estimates against the truth, and their speed against R's."""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

import honestfit
from benchmarks import DATA, show
from honestfit.metrics.base import Scored

TABLES, NEW_ROWS = 100, 20_000
QUICK_LASSO = {"penalty": "lasso", "resamples": 10, "repeats": 1}
WORLDS = [  # rows, columns, classes, signal, options
    (100, 10, 3, 0, {}),
    (150, 5, 5, 0, {}),
    (60, 500, 3, 0, QUICK_LASSO),
    (100, 10, 3, 1, {}),
    (300, 8, 5, 1, {}),
    (80, 4, 3, 3, {}),
    (90, 100, 3, 1.5, QUICK_LASSO),
]
TBI = "gos ~ age + motor + factor(pupils) + sysbp"
BEPS = "vote ~ age + gender + Blair + Hague + Kennedy + Europe"
RACES = [  # the peer, the data, the formula, our options, the peer's resamples, the target
    ("lrm", "tbi_ordinal.csv", TBI, {"model": "ordinal"}, 50, 20),
    ("multinom", "beps.csv", BEPS, {"model": "multinomial"}, 50, 20),
    (
        "cv.glmnet",
        "tissues.csv.gz",
        "tissue ~ .",
        {"model": "multinomial", "penalty": "lasso", "resamples": 40},
        4,
        10,
    ),
]


def draw(model, rows, columns, classes, signal, rng):
    """Classes of about equal size, which depend on two columns in the model's own way."""
    x = rng.standard_normal((rows, columns))
    if model == "ordinal":
        shares = np.arange(1, classes) / classes
        cuts = np.log(shares / (1 - shares)) * np.sqrt(1 + 0.44 * signal**2)
        y = np.searchsorted(cuts, signal * (x[:, 0] - x[:, 1] / 2) + rng.logistic(size=rows))
    else:
        angles = 2 * np.pi * np.arange(classes) / classes
        links = 0.7 * signal * x[:, :2] @ [np.cos(angles), np.sin(angles)]
        y = (links + rng.gumbel(size=(rows, classes))).argmax(axis=1)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def judge(model, rows, columns, classes, signal, options):
    """The truth is what each table's final model scores on many new rows."""
    rng, found = np.random.default_rng([rows, columns, classes]), []
    new = draw(model, NEW_ROWS, min(columns, 100), classes, signal, rng) if signal else None
    for seed in range(TABLES):
        frame = draw(model, rows, columns, classes, signal, rng)
        result = honestfit.validate(frame, "y ~ .", model=model, seed=seed, jobs=1, progress=False, **options)
        truth = (
            true_values(result, new)
            if signal
            else {result.lead.metric.name: result.study.cases.family.chance}
        )
        found.append(result.table().assign(truth=pd.Series(truth)))
    every = pd.concat(found).dropna(subset="truth")
    lead, judged = every.loc[every.index[0]], every.dropna(subset="low")
    covered = judged.truth.between(judged.low, judged.high).groupby("metric", sort=False).mean()
    return {
        "Model": f"{options.get('penalty', '')} {model}".strip(),
        "Table": f"{rows} x {columns}, {classes} classes",
        "Truth": f"{lead.truth.mean():.3f}",
        "Apparent": f"{lead.apparent.mean():.3f}",
        "Estimate": f"{lead.estimate.mean():.3f}",
        "Covered": f"{covered.iloc[0]:.0%}",
        "Other metrics' worst": f"{covered[1:].min():.0%} ({covered[1:].idxmin()})" if signal else "",
    }


def true_values(result, new):
    model = result.study.model.essential
    cases = model.template.cases(model.template.open(new, model.options), model.options)
    scored = Scored(cases.outcome, model.predictions(cases.design), cases.weights[None])
    return {name: found.metric.compute(scored).item() for name, found in result.metrics.items()}


def race(peer, file, formula, options, resamples, target):
    """In CPU time, so a second core would about double each ratio."""
    frame, options = pd.read_csv(DATA / file), {"resamples": 200} | options
    for count in (2, options["resamples"]):  # the first is a warm-up
        started = time.process_time()
        settings = options | {"resamples": count}
        honestfit.validate(frame, formula, method="bootstrap", jobs=1, progress=False, **settings)
    ours = (time.process_time() - started) / count
    arguments = [peer, DATA / file, formula.replace("factor(pupils)", "pupils"), str(resamples)]
    theirs = float(subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), *arguments]))
    times = {"Ours (ms)": f"{1000 * ours:.2f}", "Theirs (ms)": f"{1000 * theirs:.0f}"}
    return {"Data": file, "Peer": peer, **times, "Ratio": f"{theirs / ours:.0f}", "Target": target}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["accuracy", "speed"])
    if parser.parse_args().study == "speed":
        show(race(*each) for each in RACES)
    else:
        show(judge(model, *world) for world in WORLDS for model in ("multinomial", "ordinal"))

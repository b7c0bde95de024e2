"""A chosen model, threshold or update, and a sampled population, each against the truth."""

import argparse
import re
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import honestfit
from benchmarks import DATA, show
from benchmarks.truths import auc

EIGHT = {f"top-{k}": {"select": f"top-{k}"} for k in (1, 2, 3, 5, 8, 12)} | {
    f"ridge {strength}": {"select": "top-30", "penalty": "ridge", "lambda_": strength}
    for strength in (0.1, 10)
}
TRUE_EQUATION = "-1 + 0.8*x0 + 0.6*x1 - 0.4*x2"
WILMS = "rel ~ factor(histol) + factor(stage) + age"


def classes(rows, columns, gap, rng):
    """The first five columns are `gap` higher among the events."""
    y = np.arange(rows) % 2
    x = rng.standard_normal((rows, columns)) + gap * np.outer(y, np.arange(columns) < 5)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def patients(rows, rng, equation=TRUE_EQUATION):
    frame = pd.DataFrame(rng.standard_normal((rows, 4))).add_prefix("x")
    return frame.assign(y=1 * (rng.random(rows) < expit(frame.eval(equation))))


def best_of_eight(gap, rng):
    frame, new = classes(60, 200, gap, rng), classes(2000, 200, gap, rng)
    models = {name: {"formula": "y ~ ."} | own for name, own in EIGHT.items()}
    found = honestfit.compare(frame, models, resamples=1, method="cv", repeats=3, jobs=1)
    best = found.best.auc
    true = auc(new.y, found.best.predict(new)) if gap else 0.5
    return {
        "truth": true,
        "its own figure": found.results[found.best.name].auc.estimate,
        "best": best.estimate,
        "error": best.estimate - true,
        "covered": best.low <= true <= best.high,
    }


def cost_of_best(rng):
    frame = classes(60, 200, 0.5, rng)
    models = [
        {"formula": "y ~ .", "penalty": "lasso"},
        {"formula": "y ~ .", "select": "top-10"},
        "y ~ x1 + x2",
    ]
    honestfit.compare(frame, models, resamples=2, repeats=1)
    started = time.process_time()
    honestfit.compare(frame, models, jobs=1)
    with_best = time.process_time() - started
    for model in models:
        honestfit.validate(frame, **model if isinstance(model, dict) else {"formula": model}, jobs=1)
    return {"times the three validations": with_best / (time.process_time() - started - with_best)}


def threshold(rule, rows, columns, gap, rng):
    result = honestfit.validate(classes(rows, columns, gap, rng), "y", threshold=rule, jobs=1)
    new = classes(20_000, columns, gap, rng)
    right = (result.predict(new) >= result.threshold) == new.y
    figures = {}
    for name, true in {
        "sensitivity": right[new.y == 1].mean(),
        "specificity": right[new.y == 0].mean(),
    }.items():
        found = result.metrics[name]
        figures |= {
            f"{name} error": found.estimate - true,
            f"{name} covered": found.low <= true <= found.high,
        }
    return figures | {"sum": result.sensitivity.estimate + result.specificity.estimate}


def closed_test_keeps(rows, rng):
    model = honestfit.published("y", log_odds=TRUE_EQUATION)
    found = honestfit.update(patients(rows, rng), model, method="bootstrap", resamples=1, jobs=1)
    return {"kept": found.update["step"] == "original"}


def closed_test_keeps_cox(rng):
    frame = patients(400, rng)
    event, end = rng.exponential(np.exp(-frame.eval("0.6*x0 - 0.4*x1"))), rng.exponential(2, 400)
    model = honestfit.published(
        "Surv(time, y)", log_hazard="0.6*x0 - 0.4*x1", baseline_survival={1: np.exp(-1)}
    )
    frame = frame.assign(time=np.minimum(event, end), y=1 * (event <= end))
    found = honestfit.update(frame, model, method="bootstrap", resamples=1, jobs=1)
    return {"kept": found.update["step"] == "original"}


def updated(rows, equation, add, rng):
    model = honestfit.published("y", log_odds=TRUE_EQUATION)
    result, new = (
        honestfit.update(patients(rows, rng, equation), model, add=add, jobs=1),
        patients(20_000, rng, equation),
    )
    true = auc(new.y, result.predict(new))
    return {
        "truth": true,
        "error": result.auc.estimate - true,
        "covered": result.auc.low <= true <= result.auc.high,
    }


def wilms(how, rng):
    """All cases and a tenth of the controls. The figures are shares of the whole cohort's."""
    cohort = pd.read_csv(DATA / "wilms.csv")
    controls = cohort[cohort.rel == 0]
    drawn = controls.sample(frac=0.1, random_state=rng).assign(w=10.0)
    sample = pd.concat([cohort[cohort.rel == 1].assign(w=1.0), drawn])
    options = {"weights": {"weights": "w"}, "prevalence": {"prevalence": cohort.rel.mean()}}.get(how, {})
    result = honestfit.validate(sample, WILMS, threshold=0.2, resamples=50, repeats=2, jobs=1, **options)
    risks = result.predict(cohort)
    true = cohort.rel[risks >= 0.2].mean()
    return {
        "mean risk": risks.mean() / cohort.rel.mean(),
        "predictive value": result.ppv.estimate / true,
        "covered": result.ppv.low <= true <= result.ppv.high,
    }


CASES = {  # the number of tables, and the work on one
    "Best of eight, 60 x 200, noise": (100, partial(best_of_eight, 0)),
    "Best of eight, 60 x 200, signal": (100, partial(best_of_eight, 0.8)),
    "Best of three, cost": (2, cost_of_best),
    "Threshold by youden, 100 x 5, noise": (200, partial(threshold, "youden", 100, 5, 0)),
    "Threshold by youden, 1,000 x 2, noise": (100, partial(threshold, "youden", 1000, 2, 0)),
    **{
        f"Threshold by {rule}, {rows} x 5, signal": (200, partial(threshold, rule, rows, 5, 0.6))
        for rule in ("youden", "sensitivity=0.9", "specificity=0.95")
        for rows in (80, 400)
    },
    **{
        f"Update of a correct model, {rows:,} rows": (1000, partial(closed_test_keeps, rows))
        for rows in (200, 2000)
    },
    "Update of a correct Cox model, 400 rows": (1000, closed_test_keeps_cox),
    "Update for another intercept, 150 rows": (150, partial(updated, 150, "0.8*x0 + 0.6*x1 - 0.4*x2", None)),
    "Update for other effects, 150 rows": (150, partial(updated, 150, "-1 + 0.3*x0 + 0.9*x1", None)),
    "Update with a marker, 150 rows": (150, partial(updated, 150, TRUE_EQUATION + " + 0.5*x3", "x3")),
    **{f"Wilms, {how}": (100, partial(wilms, how)) for how in ("prevalence", "weights", "neither")},
}


def measure(name, tables, work):
    found = pd.DataFrame([work(np.random.default_rng([1, table])) for table in range(tables)]).astype(float)
    means = (f"{key} {own.mean():.3f} ({own.sem():.3f})" for key, own in found.items())
    return {"Case": name, "Tables": tables, "Means (Monte Carlo errors)": ", ".join(means)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that a case's name must hold")
    pattern = parser.parse_args().only
    show(measure(name, *case) for name, case in CASES.items() if re.search(pattern, name))

"""Tables to test on, and validation by plain loops that share no code with honestfit."""

import json
import os
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples" / "simulated_patients.csv"
UCLA_FORMULA = "admit ~ gre + gpa + factor(rank)"


def absent(what):
    """What a developer may lack is still a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(name):
    path = ROOT.parent / "shared" / name
    return path if path.exists() else absent(f"../shared/{name}")


def public(name):
    return pd.read_csv(shared(f"data/{name}"), keep_default_na=False, na_values=[""])


def reference(name):
    return json.loads(shared(f"reference/{name}.json").read_text())


def simulated(rows=150, columns=3, signal=1.0, seed=0):
    """An event `y` that depends on x1 and x2."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((rows, columns)), columns=[f"x{j + 1}" for j in range(columns)])
    frame.insert(0, "y", (rng.random(rows) < expit(signal * (frame.x1 - frame.x2 / 2) - 0.4)).astype(int))
    return frame


def noise(rows=53, columns=1000, events=28, seed=0):
    return simulated(rows, columns, 0, seed).assign(y=(np.arange(rows) < events).astype(int))


def lifetimes(rows=200, ties=False, seed=0):
    rng = np.random.default_rng(seed + 1)
    frame = simulated(rows, seed=seed).drop(columns="y")
    time, censored = rng.exponential(np.exp(frame.x2 / 3 - 0.7 * frame.x1)), rng.exponential(2, rows)
    seen = np.minimum(time, censored)
    return frame.assign(time=np.ceil(4 * seen) / 4 if ties else seen, status=(time <= censored).astype(int))


def draws(rows, count=20, seed=0):
    return np.random.default_rng(seed).integers(rows, size=(count, rows))


def glm(formula, frame):
    import statsmodels.api as sm

    with warnings.catch_warnings(action="ignore"):
        return sm.GLM.from_formula(formula, frame, family=sm.families.Binomial()).fit(tol=1e-11)


def plain_harrell(fit_and_predict, y, resamples, score=roc_auc_score):
    """The apparent and corrected score. `fit_and_predict(rows)` fits to those rows and predicts all."""
    y = np.asarray(y)
    apparent, gaps = score(y, np.asarray(fit_and_predict(np.arange(len(y))))), []
    for rows in resamples:
        predicted = np.asarray(fit_and_predict(rows))
        gaps.append(score(y[rows], predicted[rows]) - score(y, predicted))
    return apparent, apparent - np.mean(gaps)


def training_rows(result, scheme):
    """The rows of each resample that a run used, copies included."""
    scheme = result.study.assessment.evidence.refits[scheme].scheme
    return [np.repeat(np.arange(len(c)), c.astype(int)) for c in scheme.training(range(len(scheme)))]


def figures(result):
    return result.table().to_numpy()


def assert_same(first, second, within=1e-6):
    np.testing.assert_allclose(figures(first), figures(second), rtol=within, atol=within)


def quick(options, resamples=20, repeats=2):
    """The options, with few resamples of whichever schemes their method runs."""
    method = options.get("method", "auto")
    few = {"resamples": resamples} if method not in ("cv", "loo", "leave-pair-out") else {}
    return few | ({"repeats": repeats} if method in ("auto", "all", "cv") else {}) | options


def by_equation(text, frame):
    """What a printed equation gives when Python evaluates it, with none of honestfit's parsing."""
    heading, *lines = re.sub(r"\n +", " ", text).splitlines()
    aliases = {}

    def plain(code):
        code = re.sub(r"`([^`]*)`", lambda name: aliases.setdefault(name[1], f"name_{len(aliases)}"), code)
        return code.replace("^", "**")

    lines = [plain(line) for line in lines]
    names = {aliases.get(name, name): frame[name].to_numpy() for name in frame}
    names |= {"exp": np.exp, "log": np.log, "pmax": np.maximum, "pmin": np.minimum}
    exec("\n".join(lines), names)
    outputs = eval(f"[{plain(heading.rpartition(': ')[2])}]", names)
    columns = np.broadcast_arrays(*outputs, np.zeros(len(frame)))[:-1]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)

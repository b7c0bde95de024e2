"""Populations, and what a fitted model truly scores in them, computed without honestfit's metrics."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import rankdata

from benchmarks import DATA, GUSTO_FORMULA

SIGNALS = {"none": 0.0, "weak": 0.7, "strong": 1.8}  # the true linear predictor's standard deviation
ACTIVE = 5  # predictors that carry the signal
FOLLOW_UP, HORIZON = 1.0, 0.6


@dataclass(frozen=True)
class World:
    predictors: int
    rate: float = 0.3
    signal: str = "weak"
    shape: str = "normal"  # or correlated, skewed, binary
    outcome: str = "binary"  # or survival, linear
    visits: int = 1  # rows to a patient, who has a risk of their own

    @property
    def formula(self):
        return "Surv(time, y) ~ . - true_time" if self.outcome == "survival" else "y ~ ."

    @property
    def options(self):
        by_outcome = {"survival": {"horizon": HORIZON}, "linear": {"model": "linear"}}.get(self.outcome, {})
        return by_outcome | ({"cluster": "patient"} if self.visits > 1 else {})

    def split(self, rows, test_rows, rng):
        """Endless development samples, each with new cases to test on."""
        test = self.draw(test_rows, rng)
        while True:
            sample = self.draw(rows, rng)
            if self.outcome == "linear" or 5 <= sample.y.sum() <= rows - 5:  # as honestfit requires
                yield sample, test

    def draw(self, rows, rng):
        x, link = self._cases(rows, self.predictors, rng)
        frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(self.predictors)])
        if self.visits > 1:
            frame["patient"] = np.arange(rows) // self.visits
        if self.outcome == "linear":
            return frame.assign(y=link + 1.5 * rng.standard_normal(rows))
        if self.outcome == "binary":
            return frame.assign(y=(rng.random(rows) < expit(self._intercept + link)).astype(int))
        time = rng.exponential(size=rows) * np.exp(-self._intercept - 0.7 * link)
        censored = np.minimum(rng.exponential(2, rows), FOLLOW_UP)
        return frame.assign(y=(time <= censored).astype(int), time=np.minimum(time, censored), true_time=time)

    def _cases(self, rows, columns, rng):
        patient = np.arange(rows) // self.visits
        x = rng.standard_normal((rows, columns))
        if self.visits > 1:
            x = 0.5 * x + np.sqrt(0.75) * rng.standard_normal((patient[-1] + 1, columns))[patient]
        if self.shape == "correlated":
            x = np.sqrt(0.5) * (x + rng.standard_normal((rows, 1)))
        elif self.shape == "skewed":
            x = (np.exp(x) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
        elif self.shape == "binary":
            x = (x > np.resize([0, 0.5, 1, 0.25, 1.5], columns)).astype(float)
        active = min(ACTIVE, columns)
        weights = np.resize([1, 0.8, -0.6, 0.5, 0.4], active)
        spread = {"correlated": np.sqrt(0.5 * (weights @ weights + weights.sum() ** 2))}.get(
            self.shape, np.sqrt(weights @ weights) * (0.44 if self.shape == "binary" else 1)
        )
        own_risk = 1.5 * rng.standard_normal(patient[-1] + 1)[patient] if self.visits > 1 else 0
        return x, x[:, :active] @ weights * SIGNALS[self.signal] / spread + own_risk

    @functools.cached_property
    def _intercept(self):
        link = self._cases(50_000, min(ACTIVE, self.predictors), np.random.default_rng(0))[1]
        return brentq(lambda intercept: expit(intercept + link).mean() - self.rate, -20, 20)


@dataclass(frozen=True)
class Gusto:
    """Samples of the GUSTO-I trial, with the remaining rows as the truth."""

    file: str = "gusto.csv.gz"
    formula: str = GUSTO_FORMULA
    outcome = "binary"
    signal = "strong"
    predictors = 19
    options = property(lambda _: {})

    def split(self, rows, test_rows, rng):
        everyone = _read(self.file)
        while True:
            is_drawn = rng.permutation(len(everyone)) < rows
            sample, rest = everyone[is_drawn], everyone[~is_drawn]
            for name in everyone.select_dtypes(
                "category"
            ):  # the model cannot score a category that it never saw
                rest = rest[rest[name].isin(sample[name].unique())]
            if sample.day30.sum() >= 5:
                yield sample, rest.assign(y=rest.day30)


@functools.cache
def _read(file):
    frame = pd.read_csv(DATA / file)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number").columns, "category"))


def auc(y, score):
    events = y.sum()
    return (rankdata(score)[y == 1].sum() - events * (events + 1) / 2) / (events * (len(y) - events))


def truth(result, test, outcome, rng):
    """Each default metric of the model fitted to all rows, on the test rows."""
    score, y = result.predict(test, scores=True), test.y.to_numpy()
    if outcome == "linear":
        errors, slope = y - score, np.polyfit(score, y, 1)[0] if np.ptp(score) else np.nan
        squared = np.mean(errors**2)
        return {
            "r2": 1 - squared / y.var(),
            "mse": squared,
            "mae": np.abs(errors).mean(),
            "calibration_intercept": errors.mean(),
            "calibration_slope": slope,
        }
    if outcome == "survival":
        return _survival_truth(score, test, rng)
    link = score if result.coefficients is not None else logit(np.clip(score, 1e-8, 1 - 1e-8))
    reach = np.abs(link).max() + 20
    return {
        "auc": auc(y, score),
        "brier": np.mean((y - expit(link)) ** 2),
        "calibration_intercept": brentq(
            lambda a: expit(a + link).mean() - y.mean(), -reach, reach, xtol=1e-4
        ),
        "calibration_slope": _logistic_slope(y, link),
    }


def _logistic_slope(y, link):
    if np.ptp(link) == 0:
        return np.nan
    x, beta = np.stack([np.ones(len(y)), (link - link.mean()) / link.std()]), np.array([logit(y.mean()), 0])
    for _ in range(50):
        risk = expit(beta @ x)
        step = np.linalg.solve((x * risk * (1 - risk)) @ x.T, x @ (y - risk))
        beta += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-5:
            break
    return beta[1] / link.std()


def _survival_truth(score, test, rng):
    """`score` is the log cumulative hazard at the horizon. Concordance comes from random pairs."""
    y, time, true_time = (test[name].to_numpy() for name in ("y", "time", "true_time"))
    i, j = rng.integers(len(y), size=(2, 400_000))
    wins, happened = (1 + np.sign(score[i] - score[j])) / 2, (true_time <= HORIZON).astype(int)
    order = np.argsort(-time)
    x = (score[order] - score.mean()) / (score.std() or np.nan)

    def gradient(slope):
        risks = np.exp(slope * x)
        return y[order] @ (x - np.cumsum(risks * x) / np.cumsum(risks))

    return {
        "c_index": wins[(y[i] == 1) & (time[i] < time[j])].mean(),
        "uno_c": wins[true_time[i] < np.minimum(true_time[j], HORIZON)].mean(),
        "calibration_slope": brentq(gradient, -5, 5, xtol=1e-4) / score.std() if np.ptp(score) else np.nan,
        "auc": auc(happened, score),
        "brier": np.mean((happened + np.expm1(-np.exp(np.minimum(score, 50)))) ** 2),
    }

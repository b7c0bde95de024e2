"""The populations that the accuracy studies draw their tables from."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from benchmarks import DATA, GUSTO_FORMULA

# The true linear predictor's standard deviation. The last three allow an AUC of 0.95, 0.99 and 0.999.
SIGNALS = {
    "none": 0.0,
    "weak": 0.7,
    "strong": 1.8,
    "high": 4.2,
    "near-perfect": 11.0,
    "all but perfect": 36.0,
}
ACTIVE = 5  # predictors that carry the signal
FOLLOW_UP, HORIZON = 1.0, 0.6
NOISE = 1.5  # a linear outcome's residual standard deviation
WILD = 1e4  # in standard deviations


@dataclass(frozen=True)
class World:
    predictors: int
    rate: float = 0.3
    signal: str = "weak"
    shape: str = (
        "normal"  # or correlated, skewed, very skewed, binary, or outlier: one wild cell in each sample
    )
    outcome: str = "binary"  # or survival, linear
    visits: int = 1  # rows to a patient, who has a risk of their own
    followed: float = 2.0  # the mean time to censoring

    @property
    def formula(self):
        return "Surv(time, y) ~ . - true_time" if self.outcome == "survival" else "y ~ ."

    @property
    def options(self):
        by_outcome = {"survival": {"horizon": HORIZON}, "linear": {"model": "linear"}}.get(self.outcome, {})
        return by_outcome | ({"cluster": "patient"} if self.visits > 1 else {})

    def split(self, rows, test_rows, rng):
        """Endless development samples, each with new cases to test on."""
        test = self.population(test_rows, rng)
        while True:
            sample = self.draw(rows, rng)
            if self.shape == "outlier":  # of a case that is what it seems, so that the model is still right
                sample.loc[sample.y.idxmax(), "x1"] = WILD
            if self.outcome == "linear" or 5 <= sample.y.sum() <= rows - 5:  # as honestfit requires
                yield sample, test

    def draw(self, rows, rng):
        return self.population(rows, rng).drop(columns="expected")

    def population(self, rows, rng):
        """With each row's true risk or mean, as `expected`."""
        x, link = self._cases(rows, self.predictors, rng)
        frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(self.predictors)])
        if self.visits > 1:
            frame["patient"] = np.arange(rows) // self.visits
        if self.outcome == "linear":
            return frame.assign(y=link + NOISE * rng.standard_normal(rows), expected=link)
        if self.outcome == "binary":
            risk = expit(self._intercept + link)
            return frame.assign(y=(rng.random(rows) < risk).astype(int), expected=risk)
        time = rng.exponential(size=rows) * np.exp(-self._intercept - 0.7 * link)
        censored = np.minimum(rng.exponential(self.followed, rows), FOLLOW_UP)
        frame["expected"] = -np.expm1(-HORIZON * np.exp(self._intercept + 0.7 * link))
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
        elif self.shape == "very skewed":
            x = np.exp(1.5 * x) / 3 - 1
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
        return brentq(lambda intercept: expit(intercept + link).mean() - self.rate, -100, 100)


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
                yield sample, rest.assign(y=rest.day30, expected=rest.day30)


@functools.cache
def _read(file):
    frame = pd.read_csv(DATA / file)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number").columns, "category"))

"""The populations that the accuracy studies draw their tables from."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from benchmarks import DATA, GUSTO_FORMULA, ROTTERDAM_FORMULA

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
OPTIONS = {
    "binary": {},
    "survival": {"horizon": HORIZON},
    "competing": {"horizon": HORIZON, "competing": 2},
    **{model: {"model": model} for model in ("linear", "multinomial", "ordinal")},
}


@dataclass(frozen=True)
class World:
    predictors: int
    rate: float = 0.3
    signal: str = "weak"
    shape: str = "normal"  # or correlated, skewed, very skewed, binary, or outlier: one wild cell a sample
    outcome: str = "binary"  # or survival, competing, linear, multinomial, ordinal
    visits: int = 1  # rows to a patient, who has a risk of their own
    followed: float = 2.0  # the mean time to censoring
    classes: int = 3  # of a multinomial or ordinal outcome
    holes: float = 0  # the share of a sample's predictor values that are missing

    @property
    def formula(self):
        timed = {"survival": "Surv(time, y) ~ . - true_time", "competing": "Surv(time, y) ~ ."}
        return timed.get(self.outcome, "y ~ .")

    @property
    def options(self):
        return OPTIONS[self.outcome] | ({"cluster": "patient"} if self.visits > 1 else {})

    def name(self, rows):
        about = {
            f"{rows} x {self.predictors}": True,
            f"{self.rate:.0%}": self.outcome in ("binary", "survival", "competing"),
            f"{self.classes} classes": self.outcome in ("multinomial", "ordinal"),
            self.signal: True,
            self.shape: self.shape != "normal",
            f"{self.visits} visits": self.visits > 1,
            "heavy censoring": self.followed < 1,
            f"{self.holes:.0%} missing": self.holes,
        }
        return ", ".join(words for words, applies in about.items() if applies)

    def split(self, rows, test_rows, rng):
        """Endless development samples, each with new cases to test on."""
        test = self._with_holes(self.population(test_rows, rng), rng)
        while True:
            sample = self._with_holes(self.draw(rows, rng), rng)
            if self.shape == "outlier":  # of a case that is what it seems, so that the model is still right
                sample.loc[sample.y.idxmax(), "x1"] = WILD
            if has_enough(sample.y, test.y, self.outcome):
                yield sample, test

    def draw(self, rows, rng):
        return self.population(rows, rng).drop(columns="expected", errors="ignore")

    def population(self, rows, rng):
        """With each row's true risk or mean, as `expected`, where that is one number."""
        x, link = self._cases(rows, self.predictors, rng)
        frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(self.predictors)])
        if self.visits > 1:
            frame["patient"] = np.arange(rows) // self.visits
        if self.outcome == "linear":
            return frame.assign(y=link + NOISE * rng.standard_normal(rows), expected=link)
        if self.outcome == "binary":
            risk = expit(self._intercept + link)
            return frame.assign(y=(rng.random(rows) < risk).astype(int), expected=risk)
        spread = SIGNALS[self.signal]
        if self.outcome == "ordinal":  # the classes are of about one size
            cuts = logit(np.arange(1, self.classes) / self.classes) * np.sqrt(1 + 0.35 * spread**2)
            return frame.assign(y=np.searchsorted(cuts, link + rng.logistic(size=rows)))
        if self.outcome == "multinomial":  # they lie on a circle, so that they have no order
            angles = 2 * np.pi * np.arange(self.classes) / self.classes
            links = 0.6 * (np.outer(link, np.cos(angles)) + spread * np.outer(x[:, -1], np.sin(angles)))
            return frame.assign(y=(links + rng.gumbel(size=links.shape)).argmax(axis=1))
        time = rng.exponential(size=rows) * np.exp(-self._intercept - 0.7 * link)
        censored = np.minimum(rng.exponential(self.followed, rows), FOLLOW_UP)
        if self.outcome == "competing":
            times = np.array([censored, time, rng.exponential(2 * np.exp(-0.4 * spread * x[:, -1]))])
            return frame.assign(y=times.argmin(axis=0), time=times.min(axis=0))
        frame["expected"] = -np.expm1(-HORIZON * np.exp(self._intercept + 0.7 * link))
        return frame.assign(y=(time <= censored).astype(int), time=np.minimum(time, censored), true_time=time)

    def _with_holes(self, frame, rng):
        if not self.holes:
            return frame
        x = frame.filter(regex="^x")
        return frame.assign(**x.mask(rng.random(x.shape) < self.holes))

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
class Real:
    """Samples of a public data set, with its remaining rows as the truth."""

    title: str
    file: str
    formula: str
    outcome: str = "binary"
    event: str = "y"  # the column that holds the outcome or the status
    time: str | None = None
    signal, predictors = "strong", 0

    @property
    def options(self):
        return {"metrics": "calibration_slope"} if self.time else OPTIONS[self.outcome]

    def name(self, rows):
        return f"{rows} {self.title} rows"

    def split(self, rows, test_rows, rng):
        everyone = _read(self.file)
        everyone = everyone.assign(y=everyone[self.event], time=everyone[self.time or self.event])
        categories = [name for name in everyone.select_dtypes("category") if name in self.formula]
        while True:
            is_drawn = rng.permutation(len(everyone)) < rows
            sample, rest = everyone[is_drawn], everyone[~is_drawn]
            for name in categories:  # the model cannot score a category that it never saw
                rest = rest[rest[name].isin(sample[name].unique())]
            if has_enough(sample.y, rest.y, self.outcome):
                yield sample, rest.assign(expected=rest.y)


GUSTO = Real("GUSTO", "gusto.csv.gz", GUSTO_FORMULA, event="day30")
IMPACT = Real(
    "IMPACT",
    "tbi_impact.csv",
    "mort ~ age + motor_score + pupil + ct + hypox + hypots + tsah + edh",
    event="mort",
)
WILMS = Real("Wilms", "wilms.csv", "rel ~ histol + instit + factor(stage) + age", event="rel")
ROTTERDAM = Real("Rotterdam", "rotterdam.csv", ROTTERDAM_FORMULA, "survival", "recur", "rtime")
TBI = Real("TBI", "tbi_ordinal.csv", "gos ~ age + motor + pupils + sysbp", "ordinal", "gos")
BEPS = Real(
    "BEPS", "beps.csv", "vote ~ age + gender + Blair + Hague + Kennedy + Europe", "multinomial", "vote"
)


def has_enough(values, of_population, outcome):
    """Five cases of each class, as honestfit requires."""
    return outcome == "linear" or all((values == each).sum() >= 5 for each in of_population.unique())


@functools.cache
def _read(file):
    frame = pd.read_csv(DATA / file, keep_default_na=False)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number").columns, "category"))

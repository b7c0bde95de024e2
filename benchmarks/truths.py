"""What a fitted model truly scores in a population, computed without honestfit's metrics.

Each new row counts as an event by its true risk, and as a non-event by the rest. That removes the
outcome's own noise.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import norm, rankdata

from benchmarks.worlds import HORIZON, NOISE

PAIRS = 200_000  # random ones, for a concordance
NEIGHBOURS = 0.02  # the share of rows on each side of a prediction that give its observed value


def auc(y, score):
    return (rankdata(score) @ y - y.sum() ** 2 / 2 - y.sum() / 2) / (y.sum() * (len(y) - y.sum()))


def gini(values):
    return 2 * np.sort(values) @ (2 * np.arange(len(values)) - len(values) + 1) / len(values) ** 2


def log_loss(y, link):
    return np.mean(np.logaddexp(0, link) - y * link)


def truth(result, test, outcome):
    """Its attributes are named as the metrics are."""
    if outcome in ("multinomial", "ordinal"):
        return Classes(result.predict(test), test)
    if outcome == "competing":
        return Competing(result.predict(test), test)
    score = result.predict(test, scores=True)
    if outcome == "binary" and result.coefficients is None:
        score = logit(np.clip(score, 1e-8, 1 - 1e-8))
    return {"binary": Risks, "survival": Lifetimes, "linear": Means}[outcome](score, test)


def random_pairs(score):
    """Two rows at a time, and whether the first has the higher score. A tie counts half."""
    i, j = np.random.default_rng(0).integers(len(score), size=(2, PAIRS))
    return i, j, (1 + np.sign(score[i] - score[j])) / 2


@dataclass
class Truth:
    link: np.ndarray
    test: object
    threshold: float = 0.3

    def within(self, rows):
        return type(self)(self.link[rows], self.test[rows], self.threshold)

    @cached_property
    def y(self):
        return self.test.expected.to_numpy(float)

    @cached_property
    def _order(self):
        return np.argsort(self.link)

    def _running_mean(self, values):
        """Along the predictions."""
        sums = np.append(0, np.cumsum(values[self._order]))
        position, rows = np.arange(len(values)), len(values)
        reach = np.minimum(int(NEIGHBOURS * rows), np.minimum(position, rows - 1 - position))
        return (sums[position + reach + 1] - sums[position - reach]) / (2 * reach + 1)

    def calibration(self, predicted):
        return np.interp(predicted, self.predicted[self._order], self._running_mean(self.y))

    ici = property(lambda self: np.abs(self._running_mean(self.y - self.predicted)).mean())
    g = property(lambda self: abs(self.calibration_slope) * gini(self.link))


class Means(Truth):
    predicted = property(lambda self: self.link)
    mse = property(lambda self: np.mean((self.y - self.link) ** 2) + NOISE**2)
    r2 = property(lambda self: 1 - self.mse / (self.y.var() + NOISE**2))
    calibration_intercept = property(lambda self: np.mean(self.y - self.link))
    recalibration_intercept = property(lambda self: self.y.mean() - self.calibration_slope * self.link.mean())

    @property
    def mae(self):
        z = (self.y - self.link) / NOISE
        return NOISE * np.mean(2 * norm.pdf(z) + z * (2 * norm.cdf(z) - 1))

    @property
    def calibration_slope(self):
        return np.cov(self.link, self.y, ddof=0)[0, 1] / self.link.var() if np.ptp(self.link) else np.nan


class Risks(Truth):
    @cached_property
    def predicted(self):
        return expit(self.link)

    @cached_property
    def _recalibration(self):
        if np.ptp(self.link) == 0:
            return np.nan, np.nan
        low, middle, high = np.quantile(self.link, [0.001, 0.5, 0.999])
        x = np.stack([np.ones(len(self.y)), (self.link - middle) / (high - low)])
        beta = np.array([logit(self.y.mean()), 0])
        for _ in range(100):
            risk = expit(beta @ x)
            step = np.linalg.solve((x * risk * (1 - risk)) @ x.T, x @ (self.y - risk))
            beta += step / max(1, np.abs(step).max() / 2)  # a full step can overshoot for a separated fit
            if np.abs(step).max() < 1e-4:
                break
        slope = beta[1] / (high - low)
        return beta[0] - slope * middle, slope

    def roc(self, false_rates):
        y = self.y[self._order[::-1]]
        ends = np.diff(self.link[self._order[::-1]], append=-np.inf) != 0
        true, false = np.append(0, y.cumsum()[ends]), np.append(0, (1 - y).cumsum()[ends])
        return np.interp(false_rates, false / false[-1], true / true[-1])

    def decision(self, thresholds):
        return np.array([np.mean((self.predicted >= t) * (self.y - t) / (1 - t)) for t in thresholds])

    @property
    def calibration_intercept(self):
        reach = np.abs(self.link).max() + 20
        return brentq(lambda a: expit(a + self.link).mean() - self.y.mean(), -reach, reach, xtol=1e-4)

    @property
    def average_precision(self):
        y = self.y[self._order[::-1]]
        return y @ (y.cumsum() / np.arange(1, len(y) + 1)) / y.sum()

    @property
    def emax(self):
        grid = np.linspace(0, 1, 2001)[1:-1]
        return np.abs(expit(self.recalibration_intercept + self.calibration_slope * logit(grid)) - grid).max()

    auc = property(lambda self: auc(self.y, self.link))
    dxy = property(lambda self: 2 * self.auc - 1)
    brier = property(lambda self: np.mean((self.y - self.predicted) ** 2 + self.y * (1 - self.y)))
    scaled_brier = property(lambda self: 1 - self.brier / (self.y.mean() * (1 - self.y.mean())))
    oe_ratio = property(lambda self: self.y.mean() / self.predicted.mean())
    recalibration_intercept = property(lambda self: self._recalibration[0])
    calibration_slope = property(lambda self: self._recalibration[1])
    _recalibrated = property(lambda self: self.recalibration_intercept + self.calibration_slope * self.link)
    _null_loss = property(lambda self: log_loss(self.y, logit(self.y.mean())))
    log_loss = property(lambda self: log_loss(self.y, self.link))
    r2 = property(lambda self: np.expm1(min(-self.q, 700)) / np.expm1(-2 * self._null_loss))
    d = property(lambda self: 2 * (self._null_loss - log_loss(self.y, self._recalibrated)))
    q = property(lambda self: 2 * (self._null_loss - self.log_loss))
    u = property(lambda self: self.d - self.q)
    gp = property(lambda self: gini(expit(self._recalibrated)))
    _positive = property(lambda self: self.predicted >= self.threshold)
    sensitivity = property(lambda self: self.y @ self._positive / self.y.sum())
    specificity = property(lambda self: (1 - self.y) @ ~self._positive / (1 - self.y).sum())
    ppv = property(lambda self: self.y @ self._positive / (self._positive.sum() or np.nan))
    npv = property(lambda self: (1 - self.y) @ ~self._positive / ((~self._positive).sum() or np.nan))
    net_benefit = property(lambda self: self.decision([self.threshold])[0])


class Lifetimes(Risks):
    """The link is the log cumulative hazard at the horizon."""

    @cached_property
    def predicted(self):
        return -np.expm1(-np.exp(np.minimum(self.link, 50)))

    @cached_property
    def c_index(self):
        (i, j, wins), y, time = random_pairs(self.link), self.test.y.to_numpy(), self.test.time.to_numpy()
        return wins[(y[i] == 1) & (time[i] < time[j])].mean()

    @property
    def uno_c(self):
        (i, j, wins), time = random_pairs(self.link), self.test.true_time.to_numpy()
        return wins[time[i] < np.minimum(time[j], HORIZON)].mean()

    @cached_property
    def calibration_slope(self):
        if np.ptp(self.link) == 0:
            return np.nan
        order = np.argsort(-self.test.time.to_numpy())
        y, x = self.test.y.to_numpy()[order], (self.link[order] - self.link.mean()) / self.link.std()

        def gradient(slope):
            risks = np.exp(slope * x)
            return y @ (x - np.cumsum(risks * x) / np.cumsum(risks))

        return brentq(gradient, -5, 5, xtol=1e-4) / self.link.std()

    dxy = property(lambda self: 2 * self.c_index - 1)


@dataclass
class Competing:
    risk: np.ndarray
    test: object

    @property
    def c_index(self):
        """A case with a competing event stays at risk."""
        (i, j, wins), y, time = random_pairs(self.risk), self.test.y.to_numpy(), self.test.time.to_numpy()
        return wins[(y[i] == 1) & ((time[i] < time[j]) | (y[j] == 2))].mean()


class Classes:
    def __init__(self, risks, test):
        self.risks = risks.to_numpy()
        self.y = risks.columns.get_indexer(test.y.astype(str))
        self.members = [np.flatnonzero(self.y == c) for c in range(self.risks.shape[1])]

    @property
    def pdi(self):
        rng = np.random.default_rng(0)
        sets = self.risks[[rng.choice(rows, PAIRS // 10) for rows in self.members]]  # by case, set and risk
        is_highest = sets == sets.max(axis=0)
        return np.mean([is_highest[c, :, c] / is_highest[:, :, c].sum(axis=0) for c in range(len(sets))])

    @property
    def ordinal_c(self):
        expected = (self.risks @ np.arange(len(self.members))).round(12)
        return np.mean(
            [
                auc(np.repeat([0, 1], [len(low), len(high)]), expected[np.append(low, high)])
                for low, high in combinations(self.members, 2)
            ]
        )

    _own = property(lambda self: self.risks[np.arange(len(self.y)), self.y])
    brier = property(lambda self: np.mean((self.risks**2).sum(axis=1) - 2 * self._own + 1))
    log_loss = property(lambda self: -np.log(np.maximum(self._own, 1e-8)).mean())
    accuracy = property(lambda self: np.mean(self.risks.argmax(axis=1) == self.y))

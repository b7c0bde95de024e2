"""Follow-up that may end in the event, in a competing event that rules it out, or in censoring."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Remembers, Vector, expit, logit
from honestfit.families.binary import Binary
from honestfit.families.cox import Survival


@dataclass(frozen=True, eq=False)
class Causes(Remembers):
    cause: Indices  # 0 for censored, 1 for the event, and from 2 for each competing event
    ended: Survival  # by any cause

    has_intercept = has_scale = False

    @classmethod
    def of(cls, cause: Indices, time: Vector, strata: Indices, horizon: float, weights: Vector) -> Causes:
        return cls(cause, Survival.of((cause > 0).astype(np.float64), time, strata, horizon, weights))

    @cached_property
    def y(self) -> Vector:
        return (self.cause == 1).astype(np.float64)

    @property
    def time(self) -> Vector:
        return self.ended.time

    @property
    def strata(self) -> Indices:
        return self.ended.strata

    @property
    def horizon(self) -> float:
        return self.ended.horizon

    @property
    def weights(self) -> Vector:
        return self.ended.weights

    @property
    def classes(self) -> Vector:
        return self.y

    @property
    def events(self) -> int:
        return int(self.y.sum())

    @property
    def effective_size(self) -> int:
        return self.events

    @property
    def rivals(self) -> int:
        return self.ended.rivals

    def only(self, cause: int) -> Survival:
        """With every other cause as censoring, as that cause's own Cox model sees it."""
        return self.once(Causes._only, cause)

    def _only(self, cause: int) -> Survival:
        happened = (self.cause == cause).astype(np.float64)
        return Survival.of(happened, self.time, self.strata, self.horizon, self.weights)

    def take(self, rows: Indices) -> Causes:
        return Causes(self.cause[rows], self.ended.take(rows))

    def moved(self, source: Indices) -> Causes:
        return Causes(self.cause[source], self.ended.moved(source))

    def at(self, horizon: float) -> Causes:
        return Causes(self.cause, self.ended.at(horizon))

    def plain(self) -> tuple[Binary, Vector]:
        """After a competing event a case is known not to have the event. The mean is Aalen and Johansen's."""
        ended, weights = self.ended.plain()
        return Binary(ended.y * self.y), weights

    def target(self, rows: Indices) -> Any:
        records = np.empty(len(rows), dtype=[("event", int), ("time", float)])
        records["event"], records["time"] = self.cause[rows], self.time[rows]
        return records

    def most_folds(self, units: Indices) -> int:
        return self.only(1).most_folds(units)

    def rank_keys(self) -> tuple[Vector, Indices]:
        """A case with a competing event outlasts every event."""
        return np.where(self.cause > 1, self.time.max(), self.time), self.strata

    def expected(self, link: Matrix) -> Matrix:
        return expit(link)

    def link(self, expected: Matrix) -> Matrix:
        return logit(expected)

    def deviance(self, loss: float, rows: float) -> float:
        return 2 * loss

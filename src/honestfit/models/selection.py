"""Choosing predictors before the fit. As solvers, these run anew in every resample."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Vector, ratio
from honestfit.models.problem import Problem, Solution, Solver, from_scratch, spreads, widened


@dataclass(frozen=True)
class Backward:
    """Drop the weakest whole term until all earn their place, by AIC or by a likelihood-ratio p-value."""

    p_stay: float | None

    def __call__(self, problem: Problem, weights: Vector, seed: int) -> Solution:
        rows, owners = np.flatnonzero(weights), problem.owners
        columns, counts = problem.columns.take(rows, axis=1), weights[rows]
        own = Problem(columns, problem.outcome.take(rows), rows, problem.terms, owners, problem.protected)
        kept = {term: frozenset(problem.terms[term]) for term in np.unique(owners[1:])}
        protected = set(owners[problem.protected])
        keep, current = np.ones(len(owners), bool), from_scratch(own, counts)
        while True:
            droppable = [
                t for t in kept if t not in protected and not any(kept[t] < u for u in kept.values())
            ]
            without = {
                term: from_scratch(own.narrowed(keep & (owners != term)), counts) for term in droppable
            }
            worth = {term: self._worth(own, counts, current, smaller) for term, smaller in without.items()}
            weakest = min(reversed(worth), key=worth.__getitem__, default=None)
            if weakest is None or worth[weakest] >= 0:
                return widened(current, keep)
            del kept[weakest]
            keep, current = keep & (owners != weakest), without[weakest]

    def _worth(self, problem: Problem, counts: Vector, larger: Solution, smaller: Solution) -> float:
        """Negative if the term should go. Rounded, so that noise does not choose between equals."""
        degrees, deviance, rows = larger.rank - smaller.rank, problem.outcome.deviance, counts.sum()
        gain = round(max(deviance(smaller.loss, rows) - deviance(larger.loss, rows), 0), 6)
        if degrees <= 0:
            return -np.inf
        if self.p_stay is None:
            return gain - 2 * degrees
        from scipy.special import chdtrc

        return float(self.p_stay - chdtrc(degrees, gain))


@dataclass(frozen=True)
class Top:
    """Keep the columns most correlated with the outcome (for survival, with its martingale residuals)."""

    count: int
    then: Solver

    def __call__(self, problem: Problem, weights: Vector, seed: int) -> Solution:
        columns = problem.standardised[0]
        residual = problem.residual(weights, problem.owners < 0)[1]
        strength = np.nan_to_num(ratio(np.abs(columns @ residual), spreads(columns, weights[None])[0][0]))
        strength = np.where(problem.protected, -1, ratio(strength, strength.max()).round(10))
        keep = problem.protected.copy()
        keep[np.argsort(-strength, kind="stable")[: self.count]] = True
        return widened(self.then(problem.narrowed(keep), weights, seed), keep)

"""Choosing predictors before the fit. As solvers, these run anew in every resample."""

import functools
from dataclasses import dataclass

import numpy as np

from honestfit.core.arrays import Vector, ratio
from honestfit.core.linear_algebra import orthonormalise
from honestfit.families.likelihood import derivatives
from honestfit.models.dropping import Dropping
from honestfit.models.newton import information
from honestfit.models.problem import Problem, Solution, Solver, for_one_use, from_scratch, lengths, widened


@dataclass(frozen=True)
class Backward:
    """Drop the weakest whole term until all earn their place, by AIC or by a likelihood-ratio p-value."""

    p_stay: float | None
    observed: Vector | None = None  # for stacked imputations: each term's share of real values

    def __call__(self, problem: Problem, weights: Vector, seed: int) -> Solution:
        rows, owners, links = np.flatnonzero(weights), problem.owners, problem.links
        own, counts = problem.take(rows), weights[rows]
        containing, widths = problem.containing, np.bincount(owners[1:]).tolist()
        kept, protected = dict.fromkeys(reversed(containing)), set(owners[problem.protected])
        keep, current = np.ones(len(owners), bool), from_scratch(own, counts)
        shares = [1.0] * len(problem.terms) if self.observed is None else self.observed.tolist()
        deviance = functools.partial(own.outcome.deviance, rows=counts.sum())
        without = dict.fromkeys(kept, current)
        while True:
            # Dropping terms never improves a fit, so an earlier step's fit bounds a term's worth from below.
            # Only a term whose bound is the lowest needs fitting again.
            now, refitted, dropping = deviance(current.loss), set(), Dropping(own, counts, keep, current)
            worth = {
                term: self._worth(shares[term] * (deviance(without[term].loss) - now), links * widths[term])
                for term in kept
                if term not in protected and kept.keys().isdisjoint(containing[term])
            }
            while True:
                weakest = min(worth, key=worth.__getitem__, default=None)
                if weakest is None or worth[weakest] >= 0:
                    return widened(current, keep)
                if weakest in refitted:
                    break
                refitted.add(weakest)
                smaller = without[weakest] = dropping.fit_without(owners == weakest)
                gain = shares[weakest] * (deviance(smaller.loss) - now)
                worth[weakest] = self._worth(gain, links * (current.rank - smaller.rank))
            del kept[weakest]
            keep, current = keep & (owners != weakest), without[weakest]

    def _worth(self, gain: float, degrees: int) -> float:
        """Negative if the term should go. Rounded, so that noise does not choose between equals."""
        if degrees <= 0:
            return -np.inf
        gain = round(max(float(gain), 0), 6)
        if self.p_stay is None:
            return gain - 2 * degrees
        from scipy.special import chdtrc

        return float(self.p_stay - chdtrc(degrees, gain))


@dataclass(frozen=True)
class Top:
    """Keep the columns that add most to the protected ones, by a score test.

    With none protected, those are the most correlated with the outcome, or with its martingale residuals.
    """

    count: int
    then: Solver
    observed: Vector | None = None  # for stacked imputations: each term's share of real values

    def __call__(self, problem: Problem, weights: Vector, seed: int) -> Solution:
        scores = column_scores(problem, weights)
        if self.observed is not None:
            scores *= np.sqrt(self.observed[problem.owners])
        strength = np.where(problem.protected, -1, np.nan_to_num(ratio(scores, scores.max())).round(10))
        keep = problem.protected.copy()
        keep[np.argsort(-strength, kind="stable")[: self.count]] = True
        return widened(for_one_use(self.then)(problem.narrowed(keep), weights, seed), keep)


def column_scores(problem: Problem, weights: Vector) -> Vector:
    """Each column's pull on the protected columns' fit, over the spread that they leave it."""
    columns, base = problem.standardised[0], problem.narrowed(problem.protected)
    link = base.link(from_scratch(base, weights).coefficients)
    _, residual, curvature = derivatives(problem.outcome, weights, link)
    if len(base.columns) == 1 and not problem.offset.any():
        curvature = weights
    basis, _ = orthonormalise(base.columns, curvature)
    overlaps, squares = columns @ (basis * curvature).T, (columns * columns) @ curvature
    left = squares - np.vecdot(overlaps, overlaps)
    residual = problem.by_link(residual)
    if problem.links > 1:  # so that each class counts as in an analysis of variance
        variances, axes = np.linalg.eigh(information(base.columns[:1], problem.outcome, weights, link))
        residual = (axes / np.sqrt(np.maximum(variances, 1e-6))).T @ residual
    pulls = residual @ columns.T - (residual @ basis.T) @ overlaps.T
    return lengths(pulls) / np.sqrt(np.where(left > 1e-12 * squares, left, np.inf))

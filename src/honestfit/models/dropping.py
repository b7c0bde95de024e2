"""Fitting a regression again without some of its columns, starting from the fit that has them."""

from dataclasses import dataclass

import numpy as np

from honestfit.core.arrays import Mask, Matrix, Vector, cached
from honestfit.models.newton import CONVERGED, newton
from honestfit.models.problem import Problem, Solution, from_scratch


@dataclass(frozen=True, eq=False)
class Dropping:
    problem: Problem
    weights: Vector
    keep: Mask
    solution: Solution  # of the columns that are kept

    def fit_without(self, dropped: Mask) -> Solution:
        """From scratch where the answer is not unique, and so would depend on the start."""
        problem, keep, outcome = self.problem, self.keep & ~dropped, self.problem.outcome
        first = 0 if outcome.has_intercept else 1
        if self.solution.separated or self.solution.rank < self.keep.sum() - first or keep.sum() < 2:
            return from_scratch(problem.narrowed(keep), self.weights)

        columns, means, scales = problem.once(_unit_columns)
        coefficients = np.zeros((problem.links, len(keep)))
        coefficients[:, self.keep] = self.solution.coefficients
        start = self._link - (coefficients[:, dropped] * scales[dropped]) @ columns[dropped]
        coefficients[:, 0] += coefficients[:, dropped] @ means[dropped]

        free = np.flatnonzero(keep)[first:]
        moves, losses, statuses = newton(
            columns[None, free], outcome, self.weights[None], start.reshape(1, -1), True
        )
        if statuses[0] != CONVERGED:
            return from_scratch(problem.narrowed(keep), self.weights)
        changes = moves.reshape(problem.links, -1) / scales[free]
        coefficients[:, free] += changes
        coefficients[:, 0] -= changes @ means[free]
        return Solution(problem.by_link(coefficients[:, keep].ravel()), losses[0], len(free))

    @cached
    def _link(self) -> Matrix:
        link = self.problem.narrowed(self.keep).link(self.solution.coefficients)
        return link.reshape(self.problem.links, -1)


def _unit_columns(problem: Problem) -> tuple[Matrix, Vector, Vector]:
    """Centred, but for the intercept's, and of length 1; with the means and lengths that were taken out."""
    means = np.append(0, problem.columns[1:].mean(axis=1))
    centred = problem.columns - means[:, None]
    scales = np.maximum(np.sqrt(np.vecdot(centred, centred)), 1e-300)
    return centred / scales[:, None], means, scales

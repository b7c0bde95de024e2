"""Fitting a regression again without some of its columns, starting from the fit that has them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.core.arrays import Mask, Matrix, Vector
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
        problem, keep = self.problem, self.keep & ~dropped
        kept, first = keep.nonzero()[0], 0 if problem.outcome.has_intercept else 1
        if self._is_unique and len(kept) > 1:
            columns, means, scales = problem.once(_unit_columns)
            along, link = self._along_columns
            start = link - along.compress(dropped, axis=1) @ columns.compress(dropped, axis=0)
            free = columns.take(kept[first:], axis=0)
            moves, losses, statuses = newton(
                free[None], problem.outcome, self.weights[None], start.reshape(1, -1), True
            )
            if statuses[0] == CONVERGED:
                moved = along.take(kept, axis=1)
                moved[:, first:] += moves.reshape(len(along), -1)
                moved /= scales[kept]
                moved[:, 0] -= moved @ means[kept]
                return Solution(problem.by_link(moved.ravel()), losses[0], len(free))
        return from_scratch(problem.narrowed(keep), self.weights)

    @cached_property
    def _is_unique(self) -> bool:
        free = int(self.keep.sum()) - (not self.problem.outcome.has_intercept)
        return not self.solution.separated and self.solution.rank >= free

    @cached_property
    def _along_columns(self) -> tuple[Matrix, Matrix]:
        """The solution as coefficients of the unit columns, and its link."""
        columns, means, scales = self.problem.once(_unit_columns)
        along = np.zeros((self.problem.links, len(columns)))
        along[:, self.keep] = self.solution.coefficients
        along[:, 0] += along @ means
        along *= scales
        return along, along @ columns + self.problem.offset


def _unit_columns(problem: Problem) -> tuple[Matrix, Vector, Vector]:
    """Centred, but for the intercept's, and of length 1; with the means and lengths that were taken out."""
    means = np.append(0, problem.columns[1:].mean(axis=1))
    centred = problem.columns - means[:, None]
    scales = np.maximum(np.sqrt(np.vecdot(centred, centred)), 1e-300)
    return centred / scales[:, None], means, scales

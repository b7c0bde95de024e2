"""A regression to solve, and its solution by maximum likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from honestfit.core import limits
from honestfit.core.arrays import Indices, Mask, Matrix, Remembers, Vector
from honestfit.core.linear_algebra import ROUNDING, combine, orthonormalise
from honestfit.families import Outcome
from honestfit.families.likelihood import link_count, loss_and_residual
from honestfit.formula.terms import Term
from honestfit.models.newton import CONVERGED, information, newton

SETTLED = 1e-7  # of the loss: a row with a smaller residual may be one that Newton's method was chasing
NO_PULL = 1e-12  # a row with a smaller residual, for its weight, has no say in the fit
CENTRE_ROWS = 31  # enough for a median that no outlier moves


class Solution(NamedTuple):
    coefficients: Vector  # or a row of them to each of several links
    loss: float = np.nan
    rank: int = 0  # the columns that were fitted
    separated: bool = False  # some coefficient has no finite best value
    strength: float | None = None  # lambda


@dataclass(frozen=True, eq=False)
class Problem(Remembers):
    columns: Matrix  # the intercept's first
    outcome: Outcome
    offset: Vector
    units: Indices
    terms: Sequence[Term]
    owners: Indices  # each column's term
    protected: Mask  # the columns that are never shrunk or dropped

    def narrowed(self, keep: Mask) -> Problem:
        return replace(
            self, columns=self.columns[keep], owners=self.owners[keep], protected=self.protected[keep]
        )

    def take(self, rows: Indices) -> Problem:
        columns, outcome = self.columns.take(rows, axis=1), self.outcome.take(rows)
        return replace(
            self, columns=columns, outcome=outcome, offset=self.offset[rows], units=self.units[rows]
        )

    def basis(self, weights: Vector) -> tuple[Matrix, Matrix]:
        """Orthonormal columns to fit along, and the recipe that makes them from the design's."""
        size = min(self.columns.shape)
        limits.refuse_above(limits.UNPENALISED_COLUMNS, size, "columns to fit", "Use penalty='lasso'.")
        basis, recipe = orthonormalise(self.columns, weights)
        first = 0 if self.outcome.has_intercept else 1
        return basis[first:], recipe[first:]

    def link(self, coefficients: Vector) -> Vector:
        return (combine(coefficients.reshape(-1, len(self.columns)), self.columns) + self.offset).ravel()

    @property
    def links(self) -> int:
        return link_count(self.outcome)

    def by_link(self, values: Vector) -> Matrix:
        """From the kernels' layout, if there are several links."""
        return values if self.links == 1 else values.reshape(self.links, -1)

    def residual(self, weights: Vector, keep: Mask) -> tuple[Solution, Vector]:
        """The fit of some columns, and what it leaves for the others to explain."""
        narrow = self.narrowed(keep)
        solution = from_scratch(narrow, weights)
        return solution, loss_and_residual(self.outcome, weights, narrow.link(solution.coefficients))[1]

    @cached_property
    def containing(self) -> dict[int, list[int]]:
        """For each term that has columns, the interactions that it is a part of."""
        parts = {int(term): frozenset(self.terms[term]) for term in np.unique(self.owners[1:])}
        interactions = [term for term in parts if len(parts[term]) > 1]
        return {term: [other for other in interactions if parts[term] < parts[other]] for term in parts}

    @cached_property
    def full_fit(self) -> tuple[Matrix, Matrix, Solution, Vector]:
        ones = np.ones(len(self.units))
        basis, recipe = self.basis(ones)
        solution = _climb(self, basis, recipe, ones)
        return basis, recipe, solution, self.link(solution.coefficients)

    @cached_property
    def standardised(self) -> tuple[Matrix, Vector, Vector]:
        """The columns, centred and scaled for the sake of rounding, with the centres and scales."""
        some = np.linspace(0, len(self.units) - 1, CENTRE_ROWS).astype(int)
        centres = np.sort(self.columns.take(some, axis=1), axis=1)[:, CENTRE_ROWS // 2]
        centred = self.columns - centres[:, None]
        scales = np.sqrt(np.vecdot(centred, centred) / len(self.units))
        scales[scales <= ROUNDING * np.abs(centres)] = np.inf
        centred /= scales[:, None]
        return centred, centres, scales


Solver = Callable[[Problem, Vector, int], Solution]  # of a problem, the rows' weighted counts and a seed


def maximum_likelihood(problem: Problem, weights: Vector, seed: int) -> Solution:
    return _from_full_fit(problem, weights[None])[0]


def solve_each(solver: Solver, problem: Problem, weights: Matrix, seeds: Sequence[int]) -> list[Solution]:
    if solver is maximum_likelihood:  # in one call, or threads would spend their time taking turns
        return _from_full_fit(problem, weights)
    return [solver(problem, own, seed) for own, seed in zip(weights, seeds, strict=True)]


def _from_full_fit(problem: Problem, weights: Matrix) -> list[Solution]:
    """Start from the fit to all rows, unless its knowledge of left-out rows could reach the answer."""
    basis, recipe, full, link = problem.full_fit
    if full.separated:
        return [_afresh(problem, own) for own in weights]
    moves, losses, statuses = newton(basis[None], problem.outcome, weights, link[None], True)
    changes = combine(moves.reshape(len(weights) * problem.links, len(basis)), recipe)
    coefficients = full.coefficients + changes.reshape(len(weights), *full.coefficients.shape)
    return [
        Solution(coefficients[b], losses[b], full.rank)
        if status == CONVERGED
        else _afresh(problem, weights[b])
        for b, status in enumerate(statuses.tolist())
    ]


def _afresh(problem: Problem, weights: Vector) -> Solution:
    """Such a fit takes many steps, so it pays to set aside the rows that have no weight."""
    rows = np.flatnonzero(weights)
    return from_scratch(problem.take(rows), weights[rows])


def from_scratch(problem: Problem, weights: Vector) -> Solution:
    return _climb(problem, *problem.basis(weights), weights)


def for_one_use(solver: Solver) -> Solver:
    """For a problem that only one resample will meet, where a fit to all rows would be wasted."""
    return _without_start if solver is maximum_likelihood else solver


def _without_start(problem: Problem, weights: Vector, seed: int) -> Solution:
    return from_scratch(problem, weights)


def widened(solution: Solution, keep: Mask) -> Solution:
    """A narrowed problem's solution, with zeros for the columns that were left out."""
    coefficients = np.zeros((*solution.coefficients.shape[:-1], len(keep)))
    coefficients[..., keep] = solution.coefficients
    return solution._replace(coefficients=coefficients)


def lengths(values: Matrix) -> Vector:
    """Of each column's, or each row's, values for all the links."""
    return np.abs(values) if values.ndim == 1 else np.linalg.norm(values, axis=0)


def spreads(columns: Matrix, weights: Matrix) -> tuple[Matrix, Matrix]:
    """Each column's standard deviation and root mean square under each row of weights. A constant has 0."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    squares = shares @ (columns * columns).T
    variances = squares - (shares @ columns.T) ** 2
    return np.sqrt(np.where(variances > 1e-12 * squares, variances, 0)), np.sqrt(squares)


def _climb(problem: Problem, basis: Matrix, recipe: Matrix, weights: Vector) -> Solution:
    start = problem.offset[None].repeat(problem.links, axis=0).reshape(1, -1)
    moves, losses, statuses = newton(basis[None], problem.outcome, weights[None], start, False)
    separated = statuses[0] != CONVERGED and not problem.outcome.has_scale
    solution = Solution(problem.by_link(moves[0]) @ recipe, losses[0], len(basis), bool(separated))
    return _past_outliers(problem, weights, solution) if separated else solution


def _past_outliers(problem: Problem, weights: Vector, stalled: Solution) -> Solution:
    """Tell separation from wild values, whose links also run away while they hide the other rows' pull.

    Set aside the rows that are predicted perfectly. If the rest fix every coefficient, nothing is separated,
    and their fit is the answer provided that it too predicts those rows perfectly. Any others are put back.
    """
    residual = loss_and_residual(problem.outcome, weights, problem.link(stalled.coefficients))[1]
    aside = (weights > 0) & (lengths(problem.by_link(residual)) < SETTLED * (stalled.loss + 1))
    best = stalled
    while aside.any() and (rest := weights * ~aside).any():
        blank = (problem.columns @ rest == 0) & (lengths(stalled.coefficients) != 0)
        if not (np.abs(problem.columns[blank]) @ rest).all():  # a whole category, as is usual: quickly seen
            break
        basis, recipe = problem.basis(rest)
        if len(basis) < stalled.rank or (fit := _climb(problem, basis, recipe, rest)).separated:
            break
        link = problem.link(fit.coefficients)
        if best.separated and not _is_determined(problem, rest, link, basis):
            break
        loss, residual = loss_and_residual(problem.outcome, weights, link)
        best = fit._replace(loss=loss) if loss < best.loss else best._replace(separated=False)
        if not (pulling := aside & (lengths(problem.by_link(residual)) > NO_PULL * weights)).any():
            break
        aside &= ~pulling
    return best


def _is_determined(problem: Problem, weights: Vector, link: Vector, basis: Matrix) -> bool:
    """Full rank is not enough in a Cox model, where a column may vary only between risk sets."""
    if problem.outcome.has_intercept:
        return True
    return bool(np.linalg.eigvalsh(information(basis, problem.outcome, weights, link))[0] > 1e-14)

"""Learners that start from an existing model: one that leaves it alone, and one that updates it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Matrix, Vector
from honestfit.core.linear_algebra import combine
from honestfit.families.likelihood import loss_and_residual
from honestfit.models.model import Model
from honestfit.models.outside import OutsideFit
from honestfit.models.problem import Problem, Solution, from_scratch
from honestfit.models.regression import RegressionFit, problems_of

LEVEL = 0.05  # of each test in the closed procedure


@dataclass(frozen=True, eq=False)
class Fixed:
    """It ignores its cases."""

    model: Model
    compiled = True

    def fit(self, cases: Cases, counts: Vector, seed: int) -> OutsideFit:
        return cases.once(self._predicted)

    def _predicted(self, cases: Cases) -> OutsideFit:
        return OutsideFit(self.model.predictions(cases.design))


class Test(NamedTuple):
    """Of the full refit against a simpler step."""

    deviance_gained: float
    degrees: int

    @property
    def p_value(self) -> float:
        from scipy.special import chdtrc

        return float(chdtrc(self.degrees, max(self.deviance_gained, 0))) if self.degrees > 0 else 1.0


@dataclass(frozen=True, eq=False)
class Updating:
    """The design holds the original's columns, and then any that are added. Every step fits those freely."""

    original: RegressionFit
    steps: tuple[str, ...]  # simplest first; with more than one, the closed test chooses
    observed: float = 1  # for stacked imputations: the share of real values
    compiled = True

    def fit(self, cases: Cases, counts: Vector, seed: int) -> RegressionFit:
        weights = cases.weighted(counts)
        solutions = {step: self._solve(step, cases, weights) for step in self.steps}
        tests = self._tests(cases, weights, solutions)
        step = next((step for step, test in tests.items() if test.p_value >= LEVEL), self.steps[-1])
        if step == "original":
            return replace(self.original, family=cases.family, step=step)
        return replace(RegressionFit.of(cases, weights, [solutions[step]]), step=step)

    def tests(self, cases: Cases, counts: Vector) -> dict[str, Test]:
        weights = cases.weighted(counts)
        return self._tests(cases, weights, {step: self._solve(step, cases, weights) for step in self.steps})

    def _solve(self, step: str, cases: Cases, weights: Vector) -> Solution:
        (problem,) = cases.once(problems_of)
        known = self.original.coefficients[0]
        old = np.append(known, np.zeros(len(problem.columns) - len(known)))
        if step == "refit":
            return _keeping_untested(from_scratch(problem, weights), old, problem.columns[:, weights > 0])
        if step == "original":
            return Solution(old, loss_and_residual(problem.outcome, weights, problem.link(old))[0])
        # Each row of `directions` is a way in which the step may move the coefficients.
        identity = np.eye(len(old))
        slope = [np.append(0, old[1:])] if step == "slope" else []
        directions = np.array([identity[0], *slope, *identity[len(known) :]])
        start = np.zeros(len(old)) if step == "slope" else old
        solution = from_scratch(_along(problem, directions, start), weights)
        return solution._replace(coefficients=start + solution.coefficients @ directions)

    def _tests(self, cases: Cases, weights: Vector, solutions: dict[str, Solution]) -> dict[str, Test]:
        *simpler, fullest = solutions
        outcome, full, tests = cases.outcome, solutions[fullest], {}
        for step in simpler:
            own, rows = solutions[step], weights.sum()
            gained = outcome.deviance(own.loss, rows) - outcome.deviance(full.loss, rows)
            tests[step] = Test(gained, full.rank - own.rank)
        if "original" in tests and not outcome.has_intercept:  # a partial likelihood cannot see the baseline
            gained, degrees = tests["original"]
            tests["original"] = Test(gained + self._level_misfit(cases, weights), degrees + 1)
        share = cases.effective_rows / len(cases)  # weighted rows tell less than their number
        return {
            step: Test(self.observed * share * gained, degrees) for step, (gained, degrees) in tests.items()
        }

    def _level_misfit(self, cases: Cases, weights: Vector) -> float:
        """Wald's chi-squared for the gap between the observed and the mean predicted risk at the horizon."""
        risks = replace(self.original, family=cases.family).predict(cases.design).expected
        plain = cases.outcome.plain()
        assert risks is not None and plain is not None
        gaps = plain[1] * (plain[0].y - risks[0])
        mean = np.average(gaps, weights=weights)
        return float(weights.sum() * mean**2 / np.average((gaps - mean) ** 2, weights=weights))


def _keeping_untested(solution: Solution, old: Vector, columns: Matrix) -> Solution:
    """Rows of men alone say nothing of sex, so its effect stays as it was."""
    untested = (np.ptp(columns, axis=1) == 0) & (np.arange(len(old)) > 0)
    coefficients = np.where(untested, old, solution.coefficients)
    coefficients[0] -= (coefficients - solution.coefficients) @ columns[:, 0]
    return solution._replace(coefficients=coefficients)


def _along(problem: Problem, directions: Vector, start: Vector) -> Problem:
    columns, owners = combine(directions, problem.columns), np.arange(-1, len(directions) - 1)
    return replace(problem, columns=columns, offset=problem.link(start), owners=owners, protected=owners < 0)

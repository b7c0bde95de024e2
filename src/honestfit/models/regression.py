"""Logistic, Cox and linear models: a solver's coefficients, turned into predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Vector
from honestfit.data.design import Design
from honestfit.data.sample import Sample
from honestfit.data.syntax import names_in
from honestfit.errors import unknown
from honestfit.linear_algebra import combine
from honestfit.models.base import Predictions
from honestfit.models.problem import Problem, Solution, Solver
from honestfit.outcomes import Outcome, Survival


@dataclass(frozen=True, eq=False)
class RegressionFit:
    regression: Solution
    outcome: Outcome
    baselines: Vector | None = None  # a Cox model's, by stratum
    error = None

    def predict(self, design: Design) -> Predictions:
        link = combine(self.regression.coefficients[None], design.matrix)
        if self.baselines is not None:
            link += self.baselines[design.strata]
        has_risks = not (isinstance(self.outcome, Survival) and np.isnan(self.outcome.horizon))
        return Predictions(link, link, self.outcome.expected(link) if has_risks else None)


class Regression:
    compiled = True

    def __init__(self, sample: Sample, solver: Solver, unpenalised: Sequence[str] = ()) -> None:
        recipe, protected = sample.design.recipe, np.zeros(len(sample.design.recipe.terms) + 1, bool)
        for name in unpenalised:
            if name not in sample.design.columns:
                raise unknown("unpenalised column", name, sample.design.columns)
        if unpenalised:
            protected[:-1] = [set(names_in(*term)) <= set(unpenalised) for term in recipe.terms]
        protected[-1] = True  # the intercept, whose owner is -1
        self.solver = solver
        self.problem = Problem(
            sample.design.matrix,
            sample.outcome,
            sample.units,
            recipe.terms,
            recipe.owners,
            protected[recipe.owners],
        )

    def fit(self, counts: Vector, seed: int) -> RegressionFit:
        return fitted(self.problem, self.solver(self.problem, counts, seed), counts)


def fitted(problem: Problem, solution: Solution, counts: Vector) -> RegressionFit:
    if isinstance(problem.outcome, Survival):
        baselines = problem.outcome.baselines(counts, problem.link(solution.coefficients))
        return RegressionFit(solution, problem.outcome, baselines)
    return RegressionFit(solution, problem.outcome)

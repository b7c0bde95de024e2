"""Logistic, Cox and linear models: a solver's coefficients, turned into predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Vector
from honestfit.core.errors import unknown
from honestfit.core.linear_algebra import combine
from honestfit.families import Outcome, Survival
from honestfit.formula.design import Design
from honestfit.formula.syntax import names_in
from honestfit.models.base import Predictions
from honestfit.models.problem import Problem, Solution, Solver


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

    def __init__(self, cases: Cases, solver: Solver, unpenalised: Sequence[str] = ()) -> None:
        spec, protected = cases.design.spec, np.zeros(len(cases.design.spec.terms) + 1, bool)
        for name in unpenalised:
            if name not in cases.design.columns:
                raise unknown("unpenalised column", name, cases.design.columns)
        if unpenalised:
            protected[:-1] = [set(names_in(*term)) <= set(unpenalised) for term in spec.terms]
        protected[-1] = True  # the intercept, whose owner is -1
        self.solver = solver
        self.problem = Problem(
            cases.design.matrix,
            cases.outcome,
            cases.units,
            spec.terms,
            spec.owners,
            protected[spec.owners],
        )

    def fit(self, counts: Vector, seed: int) -> RegressionFit:
        return fitted(self.problem, self.solver(self.problem, counts, seed), counts)


def fitted(problem: Problem, solution: Solution, counts: Vector) -> RegressionFit:
    if isinstance(problem.outcome, Survival):
        baselines = problem.outcome.baselines(counts, problem.link(solution.coefficients))
        return RegressionFit(solution, problem.outcome, baselines)
    return RegressionFit(solution, problem.outcome)

"""What a learner must do differently to choose once for all the completed tables, stacked."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Vector
from honestfit.formula.design import Design
from honestfit.formula.syntax import names_in
from honestfit.models.elastic_net import ElasticNet
from honestfit.models.learner import Learner
from honestfit.models.problem import Problem, Solution, Solver
from honestfit.models.regression import Regression
from honestfit.models.sampling import ForPopulation
from honestfit.models.selection import Backward, Top
from honestfit.models.updating import Updating


def for_stack[L: Learner](learner: L, cases: Cases) -> L:
    """`cases` are those with holes. A stack takes drawn values for real ones, so its tests are discounted."""
    match learner:
        case ForPopulation():
            return replace(learner, learner=for_stack(learner.learner, cases))
        case Regression():
            return replace(learner, solver=_solver_for_stack(learner.solver, cases))
        case Updating():
            return replace(learner, observed=float(cases.design.once(_observed).mean()))
    return learner


def _solver_for_stack(solver: Solver, cases: Cases) -> Solver:
    observed = cases.design.once(_observed)
    match solver:
        case Backward():
            return replace(solver, observed=observed)
        case Top():
            return replace(solver, then=_solver_for_stack(solver.then, cases), observed=observed)
        case ElasticNet(rule=str()):
            return _TunedBlind(solver, len(cases))
    return solver


def _observed(design: Design) -> Vector:
    """For each term, the share of rows that have all its columns."""
    columns, terms = design.columns, design.spec.terms
    return np.array(
        [np.all([columns[name].observed for name in names_in(*term)], axis=0).mean() for term in terms]
    )


@dataclass(frozen=True, eq=False)
class _TunedBlind:
    """A tuning fold is predicted too, so lambda comes from the table that was filled without the outcome."""

    net: ElasticNet
    rows: int

    def __call__(self, problem: Problem, weights: Vector, seed: int) -> Solution:
        blind, whole = problem.take(np.arange(self.rows)), weights.reshape(-1, self.rows).sum(axis=0)
        tuned = self.net(blind, whole, seed)
        if tuned.strength is None:
            return tuned
        return replace(self.net, rule=tuned.strength)(problem, weights, seed)

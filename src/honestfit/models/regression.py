"""The built-in models: a solver's coefficients, which the family turns into predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Mask, Matrix, Vector
from honestfit.core.errors import unknown
from honestfit.core.linear_algebra import combine
from honestfit.core.predictions import Predictions
from honestfit.families import Baseline, Family
from honestfit.formula.design import Design
from honestfit.formula.syntax import names_in
from honestfit.models.problem import Problem, Solution, Solver, solve_each


@dataclass(frozen=True, eq=False)
class RegressionFit:
    family: Family
    coefficients: Matrix  # one linear predictor to a row
    baseline: Baseline | None = None
    loss: float = np.nan
    rank: int = 0
    separated: bool = False  # some coefficient has no finite best value
    strength: float | None = None  # lambda
    gives: str = "link"  # or, of a published model, "risk" for a column of risks and "score" if it only ranks
    step: str | None = None  # of an update: how far it went
    shift: float = 0  # added to the intercept, to go from the cases as sampled to their population
    error = None

    @classmethod
    def of(cls, cases: Cases, weights: Vector, solutions: list[Solution]) -> RegressionFit:
        first, rows = solutions[0], np.array([solution.coefficients for solution in solutions])
        coefficients = cases.family.from_solved(rows.reshape(-1, rows.shape[-1]))
        baseline = baseline_of(cases, weights, coefficients, whole=False)
        separated = any(solution.separated for solution in solutions)
        return cls(cases.family, coefficients, baseline, first.loss, first.rank, separated, first.strength)

    @property
    def regression(self) -> RegressionFit:
        return self

    @property
    def used(self) -> Mask:
        """The design's columns that have a coefficient, and the intercept's."""
        return np.append(True, self.coefficients[:, 1:].any(axis=0))

    @property
    def has_level(self) -> bool:
        """Whether it predicts risks or means, and does not only compare cases."""
        lacks_baseline = self.baseline is not None and not (self.family.horizon and len(self.baseline.times))
        return self.gives != "score" and not lacks_baseline

    @property
    def is_one_row(self) -> bool:
        return self.baseline is None and len(self.coefficients) == 1 and self.gives == "link"

    def predict(self, design: Design) -> Predictions:
        found = self.family.predictions(links_of(self.coefficients, design), self.baseline, design.strata)
        if self.gives == "risk" and found.expected is not None:  # back from its link, 0.2 must still be 0.2
            return replace(found, expected=found.expected.round(13))
        return Predictions(found.score) if self.gives == "score" else found

    def under(self, family: Family) -> RegressionFit:
        return replace(self, family=family)

    def lean(self) -> RegressionFit:
        return self


@dataclass(frozen=True)
class Regression:
    solver: Solver
    unpenalised: tuple[str, ...] = ()
    compiled = True

    def fit(self, cases: Cases, counts: Vector, seed: int) -> RegressionFit:
        return self.fit_each(cases, counts[None], [seed])[0]

    def fit_each(self, cases: Cases, counts: Matrix, seeds: Sequence[int]) -> list[RegressionFit]:
        weights, problems = cases.weighted(counts), cases.once(problems_of, self.unpenalised)
        by_problem = [solve_each(self.solver, problem, weights, seeds) for problem in problems]
        return [RegressionFit.of(cases, own, parts) for own, *parts in zip(weights, *by_problem, strict=True)]


def predict_each(fits: Sequence[Any], design: Design) -> Predictions:
    """Fits of any kind, one to a row. Those that are no more than a row of coefficients go as one."""
    if all(isinstance(fit, RegressionFit) and fit.is_one_row for fit in fits):
        return replace(fits[0], coefficients=np.concatenate([fit.coefficients for fit in fits])).predict(
            design
        )
    return Predictions.merge([fit.predict(design) for fit in fits], np.concatenate)


def links_of(coefficients: Matrix, design: Design) -> Matrix:
    links = combine(coefficients, design.matrix)
    return links + design.offset if design.spec.offset else links


def baseline_of(cases: Cases, weights: Vector, coefficients: Matrix, whole: bool) -> Baseline | None:
    if cases.outcome.has_intercept:
        return None
    return cases.family.baseline(cases.outcome, weights, links_of(coefficients, cases.design), whole)


def problems_of(cases: Cases, unpenalised: tuple[str, ...] = ()) -> list[Problem]:
    design, spec = cases.design, cases.design.spec
    protected = np.zeros(len(spec.terms) + 1, bool)
    for name in unpenalised:
        if name not in design.columns:
            raise unknown("unpenalised column", name, design.columns)
    if unpenalised:
        protected[:-1] = [set(names_in(*term)) <= set(unpenalised) for term in spec.terms]
    protected[-1] = True  # the intercept, whose owner is -1
    return [
        Problem(
            design.matrix, part, design.offset, cases.units, spec.terms, spec.owners, protected[spec.owners]
        )
        for part in cases.family.parts(cases.outcome)
    ]

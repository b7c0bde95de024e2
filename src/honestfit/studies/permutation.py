"""The permutation test: shuffle the outcome, and run the whole validation again."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core import parallel
from honestfit.core.arrays import Indices, Vector, renumber
from honestfit.core.options import Options
from honestfit.core.progress import tracked
from honestfit.core.streams import stream
from honestfit.estimates.estimate import Assessment
from honestfit.models.learner import Learner
from honestfit.studies.assessing import assess


@dataclass(frozen=True, eq=False)
class Permutation:
    observed: float
    shuffled: Vector  # the leading metric's estimate after each shuffle

    @property
    def p_value(self) -> float:
        """An undefined estimate counts against the model."""
        as_good = np.sum(~(self.shuffled < self.observed - 1e-12))
        return float(1 + as_good) / (1 + len(self.shuffled))

    def facts(self) -> dict[str, Any]:
        return {"p_value": self.p_value, "shuffles": len(self.shuffled), "shuffled": self.shuffled}


def permutation_test(learner: Learner, assessment: Assessment) -> Permutation:
    options = assessment.options
    quiet = replace(options, metrics=(assessment.lead.name,), by=None, jobs=1, progress=False)
    shuffles = range(options.permutations)
    rerun = functools.partial(_rerun, learner, assessment.cases, options.by, quiet)
    results = parallel.in_processes(rerun, shuffles, options.jobs)
    estimates = np.array(list(tracked(results, len(shuffles), "Shuffling", options.progress)))
    return Permutation(float(assessment.lead_estimate), estimates)


def shuffled(cases: Cases, by: str | None, rng: np.random.Generator) -> Cases:
    """Outcomes move between whole clusters, and stay in their stratum and their centre.

    Where the outcome varies within clusters, they move between clusters of one size, and within each.
    """
    units, strata = cases.units, cases.design.strata
    if by:
        strata = renumber(np.column_stack([strata, cases.extras[by].values]))
    first, values = np.unique(units, return_index=True)[1], cases.outcome.target(np.arange(len(cases)))
    if (values == values[first[units]]).all():
        source = first[_within(strata[first], rng)][units]
    else:
        partner = _within(renumber(np.column_stack([strata[first], np.bincount(units)])), rng)
        source = np.empty(len(units), np.intp)
        source[np.argsort(partner[units], kind="stable")] = np.lexsort((rng.random(len(units)), units))
    return replace(cases, outcome=cases.outcome.moved(source), weights=cases.weights[source])


def _within(groups: Indices, rng: np.random.Generator) -> Indices:
    """A permutation that keeps each item in its group."""
    moved = np.empty(len(groups), np.intp)
    moved[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(groups)), groups))
    return moved


def _rerun(learner: Learner, cases: Cases, by: str | None, options: Options, shuffle: int) -> float:
    cases = shuffled(cases, by, stream(options.seed, "shuffles", shuffle))
    return float(assess(learner, cases, options).lead_estimate)

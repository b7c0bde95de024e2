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
from honestfit.estimates.estimate import Assessment
from honestfit.families import Outcome, Survival
from honestfit.resampling.schemes import stream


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


def permutation_test(assessment: Assessment) -> Permutation:
    options = assessment.options
    quiet = replace(options, metrics=(assessment.lead.name,), external=None, jobs=1, progress=False)
    shuffles = range(options.permutations)
    results = parallel.in_processes(
        functools.partial(_rerun, assessment.cases, quiet), shuffles, options.jobs
    )
    estimates = np.array(list(tracked(results, len(shuffles), "Shuffling", options.progress)))
    return Permutation(float(assessment.lead_estimate), estimates)


def shuffled(cases: Cases, rng: np.random.Generator) -> Outcome:
    """Outcomes move between whole clusters, and stay in their stratum.

    Where the outcome varies within clusters, they move between clusters of one size, and within each.
    """
    outcome, units, strata = cases.outcome, cases.units, cases.design.strata
    first = np.unique(units, return_index=True)[1]
    values = np.stack([outcome.y, outcome.time]) if isinstance(outcome, Survival) else outcome.y[None]
    if (values == values[:, first[units]]).all():
        source = first[_within(strata[first], rng)][units]
    else:
        partner = _within(renumber(np.column_stack([strata[first], np.bincount(units)])), rng)
        source = np.empty(len(units), np.intp)
        source[np.argsort(partner[units], kind="stable")] = np.lexsort((rng.random(len(units)), units))
    if isinstance(outcome, Survival):
        return Survival.of(outcome.y[source], outcome.time[source], strata, outcome.horizon)
    return outcome.take(source)


def _within(groups: Indices, rng: np.random.Generator) -> Indices:
    """A permutation that keeps each item in its group."""
    moved = np.empty(len(groups), np.intp)
    moved[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(groups)), groups))
    return moved


def _rerun(cases: Cases, options: Options, shuffle: int) -> float:
    outcome = shuffled(cases, stream(options.seed, "shuffles", shuffle))
    return float(Assessment(replace(cases, outcome=outcome), options).lead_estimate)

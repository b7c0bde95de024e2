"""Whether each term of a Cox model has one hazard ratio at all times."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.options import Options
from honestfit.core.quantiles import student
from honestfit.families.cox import Survival
from honestfit.families.survival import regular_grid
from honestfit.formula.curves import Spline
from honestfit.formula.terms import label
from honestfit.models.model import Model
from honestfit.models.regression import links_of
from honestfit.models.schoenfeld import RiskSets, Score, scores

LEVEL = 0.01  # for a clear failure, shared among the terms
NOTABLE = 0.005  # chi-squared to an event: the log hazard ratio of one SD drifts by 0.25 from first to last
FEWEST_EVENTS = 20  # for a curve, which with fewer would trace single cases
MANY_EVENTS = 100  # for a curve with four knots


class Test(NamedTuple):
    chi_squared: float
    degrees: int
    p_value: float
    drift: float  # chi-squared beyond chance, to an event: the squared correlation of the residuals with time


@dataclass(frozen=True, eq=False)
class Part:
    """One Cox model: the only one, or that of one cause."""

    name: str
    outcome: Survival
    columns: Matrix
    coefficients: Vector
    link: Vector
    terms: Mapping[str, Indices]  # the columns of each, under its name in the table


@dataclass(frozen=True, eq=False)
class ProportionalHazards:
    parts: list[Part]
    terms: Mapping[str, Test]
    overall: Mapping[str, Test]  # of each part
    units: Indices | None  # of the sandwich's variance, for clusters or sampling weights

    @property
    def failures(self) -> list[str]:
        """The terms whose drift is beyond chance, and large enough to matter. The clearest first."""
        least = LEVEL / len(self.terms)
        return [t for t in self.by_doubt if self.terms[t].p_value < least and self.terms[t].drift > NOTABLE]

    @property
    def by_doubt(self) -> list[str]:
        return sorted(self.terms, key=lambda term: np.nan_to_num(self.terms[term].p_value, nan=1))

    @property
    def curved(self) -> list[str]:
        """The terms that can be drawn, the most doubtful first."""
        possible = {term for part in self.parts if _can_be_drawn(part.outcome) for term in part.terms}
        return [term for term in self.by_doubt if term in possible]

    def part_of(self, term: str) -> Part:
        return next(part for part in self.parts if term in part.terms)


def why_untested(cases: Cases, model: Model, options: Options) -> str | None:
    fit = model.regression
    if "horizon" not in cases.family.takes or fit is None:
        return "it is not a built-in Cox model"
    reasons = {
        "it was not fitted in full to these rows": fit.step not in (None, "refit"),
        "it is penalised": options.penalty not in (None, "none"),
        "its outcome is separated": fit.separated,
        "it keeps no predictor": not fit.used[1:].any(),
        "it has as many columns as events": fit.used[1:].sum() >= cases.outcome.effective_size,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def proportional_hazards(cases: Cases, model: Model) -> ProportionalHazards:
    units = cases.units if cases.has_dependent_rows or cases.is_weighted else None
    terms: dict[str, Test] = {}
    parts, overall = _parts(cases, model.essential), {}
    for part in parts:
        centred = part.columns - part.columns.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.vecdot(centred, centred))[:, None]
        sets = RiskSets.of(part.outcome, centred / np.where(spread > 0, spread, 1), part.link)
        own, tested = scores(sets, units)
        events = sets.sampling.sum()
        terms |= {term: _test(own, tested, columns, events) for term, columns in part.terms.items()}
        overall[_named(part.name, "GLOBAL")] = _test(own, tested, np.arange(len(centred)), events)
    return ProportionalHazards(parts, terms, overall, units)


def effect_over_time(study: ProportionalHazards, term: str) -> pd.DataFrame:
    """A spline through the scaled Schoenfeld residuals, with a 95% band, at round times.

    A term of several columns is taken as its own sum, whose fitted coefficient is 1.
    """
    part = study.part_of(term)
    sums = np.array([part.coefficients[own] @ part.columns[own] for own in part.terms.values()])
    sets = RiskSets.of(part.outcome, sums - sums.mean(axis=1, keepdims=True), part.link)
    times, weights, own = sets.times, sets.sampling, part.terms[term]
    scaling = np.linalg.pinv(sets.information(), hermitian=True)[list(part.terms).index(term)]
    fitted = part.coefficients[own[0]] if len(own) == 1 else 1.0
    effects = fitted * (1 + weights.sum() * scaling @ sets.residuals)

    shares = [0.05, 0.35, 0.65, 0.95] if len(times) >= MANY_EVENTS else [0.1, 0.5, 0.9]
    first, last = np.quantile(times, [0.05, 0.95])
    knots, grid = np.unique(np.quantile(times, shares)) / last, regular_grid(last)
    grid = grid[grid >= min(first, grid[-2])]
    basis, shown = (
        np.vstack([np.ones(len(t)), Spline(tuple(knots))(t / last) if len(knots) > 2 else t / last])
        for t in (times, grid)
    )
    solver = np.linalg.pinv((basis * weights) @ basis.T, hermitian=True) @ (basis * weights)
    pulls = solver * (effects - solver @ effects @ basis)
    if study.units is not None:
        pulls = np.array([np.bincount(study.units[part.outcome.order[sets.rows]], row) for row in pulls])
    estimate = solver @ effects @ shown
    half = student(len(times) - len(basis)) * np.sqrt(np.vecdot(shown.T @ (pulls @ pulls.T), shown.T).clip(0))
    band = {"low": estimate - half, "high": estimate + half}
    return pd.DataFrame({"time": grid, "fitted": fitted, "estimate": estimate, **band})


def _parts(cases: Cases, model: Model) -> list[Part]:
    assert model.regression is not None
    design, spec, coefficients = model.filled(cases.design), model.spec, model.regression.coefficients
    outcomes, links = cases.family.parts(cases.outcome), links_of(coefficients, design)
    parts = []
    for name, outcome, own, link in zip(cases.family.link_names, outcomes, coefficients, links, strict=True):
        used = (own != 0) & (spec.owners >= 0)
        owners = spec.owners[used]
        terms = {_named(name, label(spec.terms[t])): np.flatnonzero(owners == t) for t in np.unique(owners)}
        if terms:
            parts.append(Part(name, outcome, design.matrix[used], own[used], link, terms))  # type: ignore[arg-type]
    return parts


def _test(own: Score, tested: Score, columns: Indices, events: float) -> Test:
    from scipy.special import chdtrc

    plain, degrees = own.test(columns)
    if not degrees:
        return Test(math.nan, 0, math.nan, 0)
    chi_squared, seen = (plain, degrees) if tested is own else tested.test(columns)
    return Test(chi_squared, seen, float(chdtrc(seen, chi_squared)), (plain - degrees) / events)


def _can_be_drawn(outcome: Survival) -> bool:
    times = outcome.time[outcome.y > 0]
    return len(times) >= FEWEST_EVENTS and bool(np.ptp(np.quantile(times, [0.05, 0.95])))


def _named(part: str, term: str) -> str:
    return f"{part}: {term}" if part else term

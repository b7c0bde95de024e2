"""One model's figures within each group of the cases: subgroups, or centres with a summary for new ones."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices
from honestfit.core.errors import InputError
from honestfit.estimates.appraisal import Appraisal
from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.estimates.pooling import Summary, summarise
from honestfit.families.family import FEWEST_CASES
from honestfit.metrics.base import Metric


@dataclass(frozen=True, eq=False)
class Group:
    cases: Cases
    metrics: Mapping[str, Estimate]

    @property
    def lead(self) -> Estimate:
        return next(iter(self.metrics.values()))


@dataclass(frozen=True, eq=False)
class Subgroups:
    column: str
    each: Mapping[str, Group]
    corrected: bool  # for optimism


@dataclass(frozen=True, eq=False)
class Centres:
    column: str
    each: Mapping[str, Group]
    summary: Mapping[str, Summary]
    refitted: bool  # without each centre in turn

    @property
    def metrics(self) -> list[Metric]:
        return [found.metric for found in next(iter(self.each.values())).metrics.values()]


def corrected_subgroups(assessment: Assessment, column: str) -> Subgroups:
    groups = [rows for rows in assessment.cases.groups(column).values() if len(rows) >= FEWEST_CASES]
    together = [metric.within(rows) for rows in groups for metric in assessment.metrics]
    assessment.figures(together)  # so that each fit predicts only once

    def estimates(rows: Indices) -> list[Estimate]:
        return assessment.estimates([metric.within(rows) for metric in assessment.metrics], rows)

    return Subgroups(column, _each(assessment.cases, column, assessment.metrics, estimates), corrected=True)


def plain_subgroups(appraisal: Appraisal, metrics: Sequence[Metric], column: str) -> Subgroups:
    each = _each(appraisal.cases, column, metrics, lambda rows: appraisal.take(rows).estimates(metrics))
    return Subgroups(column, each, corrected=False)


def unseen_centres(assessment: Assessment, column: str) -> Centres:
    """Each centre, as scored by the model fitted to all the others."""
    refits = assessment.evidence.refits["centres"]
    if refits.errors:
        raise InputError(f"The model cannot be fitted without one of the centres. {refits.errors[0]}")
    unseen = Appraisal(
        assessment.cases, replace(refits.pooled[0].predictions, aligned=None), assessment.options
    )
    return replace(plain_centres(unseen, assessment.metrics, column), refitted=True)


def plain_centres(appraisal: Appraisal, metrics: Sequence[Metric], column: str) -> Centres:
    each = plain_subgroups(appraisal, metrics, column).each
    sizes = [len(group.cases) for group in each.values()]
    summary = {m.name: summarise([group.metrics[m.name] for group in each.values()], sizes) for m in metrics}
    return Centres(column, each, summary, refitted=False)


def _each(
    cases: Cases, column: str, metrics: Sequence[Metric], estimates: Callable[[Indices], list[Estimate]]
) -> dict[str, Group]:
    """A tiny group gets no figures: they would say nothing of the model, and too much of its patients."""
    each, undefined = {}, [Estimate(metric, math.nan, math.nan) for metric in metrics]
    for name, rows in cases.groups(column).items():
        found = estimates(rows) if len(rows) >= FEWEST_CASES else undefined
        each[name] = Group(cases.take(rows), {estimate.metric.name: estimate for estimate in found})
    return each

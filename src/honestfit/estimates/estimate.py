"""Putting the pieces together: which methods run, which one is reported, and each metric's figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Remembers, Vector, mean_defined
from honestfit.core.checks import Rule
from honestfit.core.options import Options
from honestfit.estimates.auto import doubts_about_harrell, judges
from honestfit.estimates.full_size import at_full_size
from honestfit.estimates.intervals import averaging, replicates, selects_predictors, spread, widening
from honestfit.estimates.limits import Limits, Sample, limits
from honestfit.estimates.methods import (
    AT_FULL_SIZE,
    METHODS,
    corrected,
    overfitting,
    ranks_perfectly,
    value_of,
)
from honestfit.families.family import AT_THRESHOLD
from honestfit.metrics.base import Metric, Scored
from honestfit.metrics.catalogue import catalogue
from honestfit.resampling.evidence import Evidence, Refits


@dataclass(frozen=True)
class Estimate:
    """One metric. An undefined figure is NaN."""

    metric: Metric = field(repr=False)
    apparent: float
    estimate: float
    low: float = math.nan
    high: float = math.nan
    undefined: int = 0  # resamples that were left out, because the metric had no value there
    # A value and its standard error
    for_pooling: tuple[float, float] = field(default=(math.nan, math.nan), repr=False)
    # Where it was corrected for optimism, and the metrics that are cheapest to measure along with it
    source: tuple[Assessment, Sequence[Metric]] | None = field(default=None, repr=False, compare=False)

    @property
    def by_method(self) -> dict[str, float]:
        """By every method that the fits allow. One that is not reported is worked out only when asked for."""
        if self.source is None:
            return {}
        assessment, metrics = self.source
        return {
            method: float(corrected(assessment.evidence, method, metrics)[self.metric])
            for method in assessment.methods
        }

    @property
    def optimism(self) -> float:
        return self.apparent - self.estimate

    def figures(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("apparent", "optimism", "estimate", "low", "high")}


class Curve(NamedTuple):
    """A metric with a value at each point of a grid."""

    apparent: Vector
    estimate: Vector
    band: Limits | None


@dataclass(frozen=True, eq=False)
class Assessment(Remembers):
    """Evidence, and the method that the options or the data choose for reading it."""

    evidence: Evidence
    metrics: Sequence[Metric]
    methods: Sequence[str]  # all that were run
    doubts: Sequence[str] = ()  # about Harrell's estimate
    is_chosen: bool = False  # from among several models, in each fold

    @classmethod
    def of(cls, evidence: Evidence, metrics: Sequence[Metric], methods: Sequence[str]) -> Assessment:
        assessment = cls(evidence, metrics, methods)
        if not assessment.is_auto:
            return assessment
        asked = {metric.name: metric for metric in metrics}
        deciding = [asked.get(metric.name, metric) for metric in judges(evidence)]
        # The default metrics share most of the judges' work, so one pass over the resamples serves both.
        defaults = catalogue(evidence.cases.family, evidence.options)[0]
        corrected(
            evidence, "bootstrap", [*deciding, *(m for m in defaults if m in metrics and m not in deciding)]
        )
        return replace(assessment, doubts=doubts_about_harrell(evidence, deciding))

    @property
    def cases(self) -> Cases:
        return self.evidence.cases

    @property
    def options(self) -> Options:
        return self.evidence.options

    @property
    def scored(self) -> Scored:
        return self.evidence.apparent

    @property
    def is_auto(self) -> bool:
        return self.options.method in ("auto", "all")

    @property
    def method(self) -> str:
        return ("cv" if self.doubts else "bootstrap") if self.is_auto else self.options.method

    @property
    def lead(self) -> Metric:
        return self.metrics[0]

    @property
    def takes_step(self) -> bool:
        """Whether cross-validation's figures are carried on to a fit to all rows."""
        return self.is_auto and self.method == "cv"

    @property
    def label(self) -> str:
        """The method, for readers."""
        return METHODS[self.method].label + (f", {AT_FULL_SIZE}" if self.takes_step else "")

    def figures(self, metrics: Sequence[Metric]) -> dict[Metric, Vector]:
        """Those that are reported."""
        if self.takes_step:
            return at_full_size(self.evidence, metrics, self.lead)
        return corrected(self.evidence, self.method, metrics)

    @cached_property
    def lead_estimate(self) -> Vector:
        return self.figures([self.lead])[self.lead]

    @cached_property
    def overfit(self) -> float:
        """The share of the leading metric's apparent gain over chance that is optimism."""
        apparent = value_of(self.lead, self.evidence.apparent)
        return float(overfitting(apparent, self.lead_estimate, self.cases.family.chance))

    @cached_property
    def selects(self) -> bool:
        return self.is_chosen or selects_predictors(self.options)

    @property
    def widening(self) -> float:
        return widening(self.overfit, self.selects)

    @cached_property
    def own_widening(self) -> float:
        """For the intervals of the estimates themselves, which average over any repeats."""
        if self.method != "cv" or self.selects:
            return self.widening
        return self.widening * averaging(self.evidence.refits["cv"].repeats)

    def sample(self, rows: Indices | None = None) -> Sample:
        if rows is None:
            return Sample(self.scored, self.cases.unit_count, self.widening, corrected=True)
        return Sample(
            self.scored.take(rows), len(np.unique(self.cases.units[rows])), self.widening, corrected=True
        )

    @property
    def refits(self) -> Refits:
        """The fits that show how the model varies: the bootstrap's, unless it was not run."""
        return self.evidence.refits[
            "bootstrap" if "bootstrap" in self.methods else METHODS[self.method].scheme
        ]

    @property
    def all_refits(self) -> list[Refits]:
        schemes = dict.fromkeys(METHODS[method].scheme for method in self.methods)
        return [self.evidence.refits[scheme] for scheme in schemes]

    def estimates(self, metrics: Sequence[Metric], rows: Indices | None = None) -> list[Estimate]:
        """`rows` are the cases that the metrics look at, if not all."""
        found, bands = self.figures(metrics), self.intervals(metrics, rows)
        estimates = []
        for metric in metrics:
            low, high = map(float, bands[metric][:2]) if metric in bands else (math.nan, math.nan)
            apparent, estimate = float(value_of(metric, self.scored)), float(found[metric])
            undefined = self._undefined(metric) if math.isfinite(estimate) else 0
            estimates.append(
                Estimate(metric, apparent, estimate, low, high, undefined, source=(self, metrics))
            )
        return estimates

    def by(self, method: str) -> float:
        """The leading metric by one of the methods that were run."""
        return float(corrected(self.evidence, method, [self.lead])[self.lead])

    def _undefined(self, metric: Metric) -> int:
        method = METHODS[self.method]
        values = self.evidence.refits[method.scheme].measure([metric], method.views)[metric]
        return int(np.sum(~np.isfinite(sum(values.values()))))

    def curve(self, metric: Metric) -> Curve:
        """From the fits already made, and by the same method as the table."""
        estimate = self.figures([metric])[metric]
        return Curve(value_of(metric, self.evidence.apparent), estimate, self.intervals([metric]).get(metric))

    def intervals(self, metrics: Sequence[Metric], rows: Indices | None = None) -> dict[Metric, Limits]:
        estimates = self.figures(metrics)
        wanted = [m for m in metrics if np.isfinite(estimates[m]).any()]
        if (solution := self.evidence.final.regression) and solution.separated:
            wanted = [m for m in wanted if m.needs != "link"]  # the links depend on where the fit stopped
        if rows is not None and ranks_perfectly(metrics, self.scored):
            wanted = [m for m in wanted if m.needs != "link"]
        sample, found = replace(self.sample(rows), widening=self.own_widening), {}
        for metric, values in (replicates(self.evidence, self.method, wanted) if wanted else {}).items():
            found[metric] = own = limits(metric, estimates[metric], spread(values), sample)
            if metric.is_ranking and metric.no_information and rows is None:
                # Left-out rows can rank far below chance, but no model learns to rank new ones backwards.
                found[metric] = own._replace(high=np.maximum(own.high, metric.no_information(self.scored)[0]))
            elif (
                self.method == "cv"
                and metric.name in AT_THRESHOLD
                and isinstance(self.options.threshold, Rule)
            ):
                found[metric] = self._towards_final_threshold(metric, own)
        return found

    def _towards_final_threshold(self, metric: Metric, found: Limits) -> Limits:
        """The folds' thresholds can lie far from the final one, and the limit on that side moves as far."""
        on_all_rows = self.evidence.refits["cv"].measure([metric], ["original"])[metric]["original"]
        gap = np.nan_to_num(value_of(metric, self.scored) - mean_defined(on_all_rows))
        low, high = np.clip([found.low + min(gap, 0), found.high + max(gap, 0)], *metric.bounds)
        return found._replace(low=low, high=high)

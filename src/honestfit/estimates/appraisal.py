"""Judging predictions as they stand, on rows that the model never saw. There is no optimism to correct."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Matrix
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.estimates.estimate import Curve, Estimate
from honestfit.estimates.intervals import reweighted, spread
from honestfit.estimates.limits import Limits, Sample, limits
from honestfit.estimates.methods import ranks_perfectly, value_of
from honestfit.metrics.base import Metric, Scored
from honestfit.resampling.evidence import Repeat


@dataclass(frozen=True, eq=False)
class Appraisal:
    cases: Cases
    predictions: Predictions
    options: Options

    @cached_property
    def scored(self) -> Scored:
        return Scored(self.cases.outcome, self.predictions, self.cases.weights[None])

    def take(self, rows: Indices) -> Appraisal:
        return Appraisal(self.cases.take(rows), self.predictions.take(rows), self.options)

    def sample(self) -> Sample:
        return Sample(self.scored, self.cases.unit_count)

    def estimates(self, metrics: Sequence[Metric]) -> list[Estimate]:
        estimates = []
        is_separated = ranks_perfectly(metrics, self.scored)
        for metric, found in self._intervals(metrics).items():
            value, low, high, centre, error = map(float, (value_of(metric, self.scored), *found))
            if is_separated and metric.needs == "link":
                low = high = math.nan
            estimates.append(Estimate(metric, math.nan, value, low, high, for_pooling=(centre, error)))
        return estimates

    def curve(self, metric: Metric) -> Curve:
        value = value_of(metric, self.scored)
        return Curve(value * np.nan, value, self._intervals([metric])[metric])

    def replicates(self, metrics: Sequence[Metric]) -> dict[Metric, Matrix]:
        """Those of two models on the same rows are paired."""
        return reweighted([Repeat(self.scored, self.scored)], self.cases.units, metrics, self.options)

    def _intervals(self, metrics: Sequence[Metric]) -> dict[Metric, Limits]:
        sample, varied = self.sample(), self.replicates(metrics)
        return {m: limits(m, value_of(m, self.scored), spread(varied[m]), sample) for m in metrics}

"""Judging predictions as they stand, on rows that the model never saw. There is no optimism to correct."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, cached
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.estimates.estimate import Curve, Estimate
from honestfit.estimates.intervals import interval, reweighted
from honestfit.estimates.methods import value_of
from honestfit.metrics.base import Metric, Scored


@dataclass(frozen=True, eq=False)
class Appraisal:
    cases: Cases
    predictions: Predictions
    options: Options

    @cached
    def scored(self) -> Scored:
        return Scored(self.cases.outcome, self.predictions, self.cases.weights[None])

    def take(self, rows: Indices) -> "Appraisal":
        return Appraisal(self.cases.take(rows), self.predictions.take(rows), self.options)

    def estimates(self, metrics: Sequence[Metric]) -> list[Estimate]:
        return [
            Estimate(metric, math.nan, float(curve.estimate), *map(float, curve.band or ()))  # type: ignore[arg-type]
            for metric, curve in zip(metrics, self._curves(metrics), strict=True)
        ]

    def curve(self, metric: Metric) -> Curve:
        return self._curves([metric])[0]

    def _curves(self, metrics: Sequence[Metric]) -> list[Curve]:
        cases, values = self.cases, {metric: value_of(metric, self.scored) for metric in metrics}
        spread = reweighted([self.scored], cases.units, [m for m in metrics if m.has_interval], self.options)
        bands = {m: interval(m, values[m], spread[m], cases.outcome, cases.unit_count, 1) for m in spread}
        return [Curve(values[metric] * np.nan, values[metric], bands.get(metric)) for metric in metrics]

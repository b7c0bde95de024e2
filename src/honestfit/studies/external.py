"""Scoring a fitted model, as it stands, on rows that it has never seen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.data.new_rows import new_sample, open_new
from honestfit.data.request import attach_outcome
from honestfit.data.sample import Sample
from honestfit.data.syntax import names_in
from honestfit.errors import InputError
from honestfit.estimates.estimate import Assessment, Curve, Estimate
from honestfit.estimates.intervals import interval, reweighted
from honestfit.estimates.methods import value_of
from honestfit.findings import Scorecard
from honestfit.metrics.base import Metric, Scored
from honestfit.models.base import Fit, Predictions
from honestfit.options import Options


class Evaluation(Scorecard):
    """There is no optimism to correct, so each metric has only its estimate and interval."""

    def __init__(
        self, sample: Sample, predictions: Predictions, metrics: Sequence[Metric], options: Options
    ) -> None:
        self.sample, self.options = sample, options
        self.scored = Scored(sample.outcome, predictions, np.ones((1, len(sample))))
        self.metrics = {
            metric.name: Estimate(metric, math.nan, float(curve.estimate), *map(float, curve.band or ()))  # type: ignore[arg-type]
            for metric, curve in zip(metrics, self._curves(metrics), strict=True)
        }

    def curve(self, metric: Metric) -> Curve:
        return self._curves([metric])[0]

    @property
    def inputs(self) -> list[str]:
        return list(filter(None, [self.sample.path]))

    def table(self) -> pd.DataFrame:
        return super().table()[["estimate", "low", "high"]]

    def facts(self) -> dict[str, Any]:
        return {**self.sample.facts(), "metrics": self.table().to_dict("index")}

    def _curves(self, metrics: Sequence[Metric]) -> list[Curve]:
        sample, values = self.sample, {metric: value_of(metric, self.scored) for metric in metrics}
        spread = reweighted([self.scored], sample.units, [m for m in metrics if m.has_interval], self.options)
        bands = {m: interval(m, values[m], spread[m], sample.outcome, sample.unit_count, 1) for m in spread}
        return [Curve(values[metric] * np.nan, values[metric], bands.get(metric)) for metric in metrics]


def evaluate_on(data: Any, y: Any, fit: Fit, assessment: Assessment) -> Evaluation:
    known, options = assessment.sample, assessment.options
    table, given = attach_outcome(open_new(data, known, options), y)
    if given:
        theirs, ours = names_in(given), names_in(known.formula.outcome)
        if len(theirs) != len(ours):
            raise InputError(f"y does not have the form of the model's outcome, {known.formula.outcome}.")
        columns = {our: table.frame[their] for our, their in zip(ours, theirs, strict=True)}
        table = replace(table, frame=table.frame.assign(**columns))
    sample = new_sample(table, known, options)
    return Evaluation(sample, fit.predict(sample.design), assessment.metrics, options)

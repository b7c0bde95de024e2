"""Scoring a fitted model, as it stands, on rows that it has never seen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.cases.new_rows import new_cases, open_new
from honestfit.cases.request import attach_outcome
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment, Curve, Estimate
from honestfit.estimates.intervals import interval, reweighted
from honestfit.estimates.methods import value_of
from honestfit.findings import Scorecard
from honestfit.formula.syntax import names_in
from honestfit.metrics.base import Metric, Scored
from honestfit.models.base import Fit, Predictions


class Evaluation(Scorecard):
    """There is no optimism to correct, so each metric has only its estimate and interval."""

    def __init__(
        self, cases: Cases, predictions: Predictions, metrics: Sequence[Metric], options: Options
    ) -> None:
        self.cases, self.options = cases, options
        self.scored = Scored(cases.outcome, predictions, np.ones((1, len(cases))))
        self.metrics = {
            metric.name: Estimate(metric, math.nan, float(curve.estimate), *map(float, curve.band or ()))  # type: ignore[arg-type]
            for metric, curve in zip(metrics, self._curves(metrics), strict=True)
        }

    def curve(self, metric: Metric) -> Curve:
        return self._curves([metric])[0]

    @property
    def inputs(self) -> list[str]:
        return list(filter(None, [self.cases.path]))

    def table(self) -> pd.DataFrame:
        return super().table()[["estimate", "low", "high"]]

    def facts(self) -> dict[str, Any]:
        return {**self.cases.facts(), "metrics": self.table().to_dict("index")}

    def _curves(self, metrics: Sequence[Metric]) -> list[Curve]:
        cases, values = self.cases, {metric: value_of(metric, self.scored) for metric in metrics}
        spread = reweighted([self.scored], cases.units, [m for m in metrics if m.has_interval], self.options)
        bands = {m: interval(m, values[m], spread[m], cases.outcome, cases.unit_count, 1) for m in spread}
        return [Curve(values[metric] * np.nan, values[metric], bands.get(metric)) for metric in metrics]


def evaluate_on(data: Any, y: Any, fit: Fit, assessment: Assessment) -> Evaluation:
    known, options = assessment.cases, assessment.options
    table, given = attach_outcome(open_new(data, known, options), y)
    if given:
        theirs, ours = names_in(given), names_in(known.formula.outcome)
        if len(theirs) != len(ours):
            raise InputError(f"y does not have the form of the model's outcome, {known.formula.outcome}.")
        columns = {our: table.frame[their] for our, their in zip(ours, theirs, strict=True)}
        table = replace(table, frame=table.frame.assign(**columns))
    cases = new_cases(table, known, options)
    return Evaluation(cases, fit.predict(cases.design), assessment.metrics, options)

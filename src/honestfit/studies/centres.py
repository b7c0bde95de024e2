"""Leaving out one centre at a time, and summing up how the model does in a centre that it has not seen."""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import NEGLIGIBLE
from honestfit.core import limits
from honestfit.core.arrays import Vector, expit, logit
from honestfit.core.errors import InputError
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.intervals import Z
from honestfit.findings import Findings
from honestfit.studies.external import Evaluation


@dataclass(frozen=True)
class Summary:
    """The mean over centres with its 95% interval, and the range to expect in 95% of new centres."""

    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    prediction_low: float = math.nan
    prediction_high: float = math.nan
    centres: int = 0  # those where the metric is defined


class Centres(Findings):
    def __init__(self, assessment: Assessment) -> None:
        cases, options = assessment.cases, assessment.options
        self.column, groups = str(options.by), cases.groups(str(options.by))
        limits.refuse_above(limits.LEVELS, len(groups), f"values in by={self.column!r}", "Group them.")
        if len(groups) < 2:
            raise InputError(f"by={self.column!r} has only one value, so no centre can be left out.")
        shared = sum(len(np.unique(cases.units[rows])) for rows in groups.values()) - cases.unit_count
        if shared > NEGLIGIBLE * cases.unit_count:
            raise InputError(
                f"Some clusters or copied rows are in more than one {self.column!r}, so no centre would be "
                f"unseen. If identifiers start anew in each centre, add {self.column!r} to cluster=."
            )
        refits = assessment.resampler.refits("centres")
        if refits.errors:
            raise InputError(f"The model cannot be fitted without one of the centres. {refits.errors[0]}")
        self.metrics, unseen = [m for m in assessment.metrics if m.has_interval], refits.pooled[0].predictions
        self.each = {}
        for name, rows in groups.items():
            own = replace(unseen, aligned=None).map(functools.partial(np.take, indices=rows, axis=1))
            self.each[name] = Evaluation(cases.take(rows), own, self.metrics, options)
        self.summary = {m.name: _summary(m.name, list(self.each.values())) for m in self.metrics}

    def table(self) -> pd.DataFrame:
        """One row to a centre and metric."""
        return pd.concat({name: centre.table() for name, centre in self.each.items()}, names=["centre"])

    def facts(self) -> dict[str, Any]:
        summary = {name: asdict(found) for name, found in self.summary.items()}
        return {"column": self.column, "each": self.each, "summary": summary}


def _summary(name: str, centres: Sequence[Evaluation]) -> Summary:
    value, low, high = np.array([[(e := c.metrics[name]).estimate, e.low, e.high] for c in centres]).T
    is_ranking = centres[0].metrics[name].metric.needs == "score"
    if is_ranking:  # pooled as log odds, with a perfect ranking moved in by half a case
        margin = 0.5 / np.array([len(centre.cases) for centre in centres])
        value = logit(np.clip(value, margin, 1 - margin))
        errors = np.where(value > 0, value - logit(low), logit(high) - value) / Z
    else:
        errors = (high - low) / (2 * Z)
    defined = np.isfinite(value) & (errors > 0)
    if defined.sum() < 2:
        return Summary(centres=int(defined.sum()))
    figures = random_effects(value[defined], errors[defined] ** 2)
    figures = expit(figures) if is_ranking else np.clip(figures, *centres[0].metrics[name].metric.bounds)
    return Summary(*figures.tolist(), centres=int(defined.sum()))  # type: ignore[misc]


def random_effects(values: Vector, variances: Vector) -> Vector:
    """DerSimonian and Laird's mean, Hartung and Knapp's interval, and Higgins's prediction interval."""
    from scipy.special import stdtrit

    k, weights = len(values), 1 / variances
    q = weights @ (values - np.average(values, weights=weights)) ** 2
    between = max(0, (q - k + 1) / (weights.sum() - weights @ weights / weights.sum()))
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    variance = max(1, weights @ (values - mean) ** 2 / (k - 1)) / weights.sum()
    half = stdtrit(k - 1, 0.975) * math.sqrt(variance)
    reach = stdtrit(k - 2, 0.975) * math.sqrt(variance + between) if k > 2 else math.nan
    return mean + np.array([0, -half, half, -reach, reach])

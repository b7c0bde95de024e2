"""The default: Harrell's estimate where cross-validation bears it out, and cross-validation's otherwise."""

import numpy as np

from honestfit.estimates.methods import corrected, value_of
from honestfit.estimates.tuned import AGREEMENT, MOST_SEPARATED
from honestfit.metrics.base import Metric
from honestfit.metrics.catalogue import catalogue
from honestfit.resampling.evidence import Evidence


def judges(evidence: Evidence) -> list[Metric]:
    """The metrics that decide: the leading one, and those others that the model gives."""
    lead, *others = catalogue(evidence.cases.family, evidence.options)[0]
    return [
        lead,
        *(m for m in others if m.name in AGREEMENT and evidence.apparent.predictions.gives(m.needs)),
    ]


def doubts_about_harrell(evidence: Evidence, metrics: list[Metric]) -> list[str]:
    """Why Harrell's estimate cannot be trusted here, in plain words. `metrics` are the judges."""
    lead, doubts = metrics[0], []
    harrell, crossed = corrected(evidence, "bootstrap", metrics), corrected(evidence, "cv", metrics)
    perfect = evidence.refits["bootstrap"].measure([lead], ["training"])[lead]["training"] > 1 - 1e-12
    if value_of(lead, evidence.apparent) > 1 - 1e-12:
        doubts.append("the model fits its own rows perfectly")
    elif np.mean(perfect) > MOST_SEPARATED:
        doubts.append(f"the model fits {perfect.sum()} of {len(perfect)} resamples perfectly")
    for metric in metrics:
        allowed = AGREEMENT["lead" if metric is lead else metric.name]
        if abs(harrell[metric] - crossed[metric]) > allowed or np.isnan(harrell[lead]):
            doubts.append(f"its {metric.in_sentence} differs from cross-validation's by more than {allowed}")
            break
    return doubts

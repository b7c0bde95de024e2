"""Several horizons in one run. The fits are shared, and only their scoring is repeated."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.checks import number
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.estimates.estimate import Assessment
from honestfit.metrics.base import Scored
from honestfit.metrics.cutoffs import with_cutoffs
from honestfit.models.learner import Fit, Learner
from honestfit.models.updating import Fixed
from honestfit.studies.assessing import reassess


@dataclass(frozen=True, eq=False)
class OverTime[Study]:
    each: Mapping[float, Study]  # a validation or an evaluation to each horizon, in rising order


def chosen_horizon(cases: Cases, horizon: Any) -> float:
    wanted, known = number(0)("The horizon", horizon), cases.family.horizons
    if wanted not in known:
        have = f"is at {listing(f'{time:g}' for time in known)}" if known else "has no horizon"
        raise InputError(f"This result {have}. For {wanted:g}, run it again with that in horizon=.")
    return wanted


def cases_at(cases: Cases, horizon: float) -> Cases:
    outcome: Any = cases.outcome
    return replace(cases, family=cases.family.under(Options(horizon=(horizon,))), outcome=outcome.at(horizon))


def assessment_at(learner: Learner, assessment: Assessment, horizon: float) -> tuple[Learner, Assessment]:
    """What a run with only this horizon would have found."""
    evidence = assessment.evidence
    cases, options = cases_at(evidence.cases, horizon), replace(evidence.options, horizon=(horizon,))
    if isinstance(learner, Fixed):
        learner = Fixed(learner.model.under(cases.family))

    def moved(fit: Fit) -> Fit:
        if isinstance(learner, Fixed):  # its fits hold only predictions
            return learner.fit(cases, np.ones(0), 0)
        return fit.under(cases.family)

    final = moved(evidence.final)
    weights = evidence.apparent.weights
    predictions = with_cutoffs(final.predict(cases.design), cases.outcome, weights, options.threshold)
    apparent = Scored(cases.outcome, predictions, weights)
    common: Any = {"cases": cases, "options": options}
    refits = {
        name: replace(own, fits=list(map(moved, own.fits)), final_link=apparent.predictions.link, **common)
        for name, own in evidence.refits.items()
    }
    evidence = replace(evidence, final=final, apparent=apparent, refits=refits, **common)
    return learner, reassess(learner, evidence, "bootstrap" in assessment.methods)

"""How often a model that selects keeps each term, and how often chance alone would keep one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from honestfit.core.arrays import Vector
from honestfit.core.streams import stream
from honestfit.formula.design import DesignSpec
from honestfit.formula.syntax import names_in
from honestfit.formula.terms import label
from honestfit.models.learner import Fit, Learner
from honestfit.models.model import terms_used
from honestfit.resampling.evidence import Evidence
from honestfit.resampling.loop import refit
from honestfit.resampling.schemes import Bootstrap
from honestfit.studies.permutation import shuffled

SHUFFLES, RESAMPLES_EACH = 4, 25


def kept(evidence: Evidence) -> pd.Series:
    """The share of the bootstrap's refits that kept each term, the commonest first."""
    spec = evidence.cases.design.spec
    shares = pd.Series(_shares(spec, evidence.refits["bootstrap"].fits), map(label, spec.terms), name="kept")
    return shares.sort_values(ascending=False, kind="stable")


def kept_by_chance(learner: Learner, evidence: Evidence) -> float:
    """That share for the luckiest term when the outcome is shuffled."""
    options, spec, luckiest = evidence.options, evidence.cases.design.spec, []
    is_free = [not set(names_in(*term)) <= set(options.unpenalised) for term in spec.terms]
    for shuffle in range(SHUFFLES):
        rng = stream(options.seed, "selection", shuffle)
        cases, seed = shuffled(evidence.cases, options.by, rng), int(rng.integers(2**31))
        scheme = Bootstrap(cases.units, RESAMPLES_EACH, seed)
        fits = refit(learner, cases, scheme, replace(options, seed=seed), evidence.seconds_a_fit)
        luckiest.append(_shares(spec, fits)[is_free].max(initial=0))
    return float(np.mean(luckiest))


def _shares(spec: DesignSpec, fits: Sequence[Fit]) -> Vector:
    return np.mean([terms_used(spec, fit) for fit in fits if not fit.error], axis=0)

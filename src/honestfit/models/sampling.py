"""A model of cases and controls, moved to the event rate of the population that they were drawn from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Vector, expit, logit
from honestfit.core.predictions import Predictions
from honestfit.models.learner import Fit, Learner
from honestfit.models.outside import OutsideFit, Predictor


@dataclass(frozen=True, eq=False)
class ForPopulation:
    """Sampling by outcome changes only the intercept, so the fit needs no weights."""

    learner: Learner
    prevalence: float

    @property
    def compiled(self) -> bool:
        return self.learner.compiled

    def fit(self, cases: Cases, counts: Vector, seed: int) -> Fit:
        fit = self.learner.fit(cases.once(as_sampled), counts, seed)
        shift = float(logit(self.prevalence) - logit(cases.outcome.y.mean()))
        if isinstance(fit, OutsideFit):
            if fit.own is None or fit.predictor is None:
                return fit
            return replace(fit, own=_moved(fit.own, shift), predictor=_Moved(fit.predictor, shift))
        coefficients = fit.regression.coefficients.copy()
        coefficients[:, 0] += shift
        return replace(fit.regression, coefficients=coefficients, shift=shift)


@dataclass(frozen=True, eq=False)
class _Moved:
    predictor: Predictor
    shift: float

    @property
    def estimator(self) -> Any:
        return self.predictor.estimator

    @property
    def keeps_rows(self) -> bool:
        return self.predictor.keeps_rows

    def __call__(self, inputs: Any) -> Predictions:
        return _moved(self.predictor(inputs), self.shift)


def as_sampled(cases: Cases) -> Cases:
    return replace(cases, weights=np.ones(len(cases)))


def _moved(predictions: Predictions, shift: float) -> Predictions:
    if predictions.link is None:
        return predictions
    return Predictions(predictions.score, predictions.link + shift, expit(predictions.link + shift))

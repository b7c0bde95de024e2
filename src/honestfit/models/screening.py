"""select="top-k" before an outside model: it is given only the predictors that its own resample favours."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Mask, Vector, ratio
from honestfit.core.errors import InputError
from honestfit.core.predictions import Predictions
from honestfit.formula.design import Design, DesignSpec
from honestfit.models.imputation import ImputedFit
from honestfit.models.learner import Fit
from honestfit.models.outside import Outside, OutsideFit
from honestfit.models.regression import problems_of
from honestfit.models.selection import column_scores


@dataclass(frozen=True, eq=False, kw_only=True)
class ScreenedFit(OutsideFit):
    used: Mask  # among the whole design's columns
    spec: DesignSpec  # of those

    def predict(self, design: Design) -> Predictions:
        return super().predict(replace(design, spec=self.spec))


@dataclass(frozen=True, eq=False)
class Screening:
    """A predictor that the model encodes itself is kept whole, and counts by its strongest column."""

    learner: Outside
    count: int
    unpenalised: tuple[str, ...]
    coded: DesignSpec  # as a built-in model would code the terms
    compiled = False

    @classmethod
    def of(cls, learner: Outside, cases: Cases, count: int, unpenalised: tuple[str, ...]) -> Screening:
        spec, columns = cases.design.spec, cases.design.columns
        if not all(column.observed.all() for column in columns.values()):
            raise InputError("select= cannot rank predictors that have missing values. Use missing='impute'.")
        if spec.is_raw:
            spec = replace(DesignSpec.learn(spec.terms, None, columns, raw=False), strata=spec.strata)
        return cls(learner, count, unpenalised, spec)

    def fit(self, cases: Cases, counts: Vector, seed: int) -> ScreenedFit:
        used = self.choose(cases, counts)
        fewer = narrowed(cases, used)
        return ScreenedFit(**vars(self.learner.fit(fewer, counts, seed)), used=used, spec=fewer.design.spec)

    def choose(self, cases: Cases, counts: Vector) -> Mask:
        problems = cases.once(Cases.coded_as, self.coded).once(problems_of, self.unpenalised)
        scores = np.max([column_scores(problem, cases.weighted(counts)) for problem in problems], axis=0)
        places = self.coded.owners + 1 if cases.design.spec.is_raw else np.arange(len(scores))
        strength, used = np.zeros(len(cases.design.spec.names)), np.zeros(len(cases.design.spec.names), bool)
        np.maximum.at(strength, places, np.nan_to_num(ratio(scores, scores.max())).round(10))
        used[places[problems[0].protected]] = True
        used[np.argsort(np.where(used, 1, -strength), kind="stable")[: self.count]] = True
        return used


def narrowed(cases: Cases, used: Mask) -> Cases:
    return replace(cases, design=only(cases.design, cases.design.spec.narrowed(used)))


def only(design: Design, spec: DesignSpec) -> Design:
    """Without the columns that this spec does not read."""
    columns = {name: design.columns[name] for name in spec.inputs}
    source = design.source[spec.inputs] if spec.is_raw else design.source
    return Design(spec, columns, source, design.is_array)


def columns_used(fit: Fit) -> Mask | None:
    """Of the design, with the intercept's. None for a model that is given them all."""
    if fit.regression:
        return fit.regression.used
    inner = fit.fit if isinstance(fit, ImputedFit) else fit
    return inner.used if isinstance(inner, ScreenedFit) else None

"""The best of several models, and what it is worth once the choice is made again inside every fold.

A winner's own cross-validation is too good, because it won by it. For each outer fold the choice is made by
the other folds alone. The fit that leaves out folds i and j serves the choice for both.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.core.arrays import Indices, Matrix, mean_defined
from honestfit.core.errors import InputError
from honestfit.core.predictions import Predictions
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.methods import corrected
from honestfit.families import Family
from honestfit.formula.design import Design
from honestfit.metrics.base import Scored
from honestfit.models.learner import Fit
from honestfit.resampling.evidence import Evidence
from honestfit.resampling.loop import refit, resample
from honestfit.resampling.schemes import Folds
from honestfit.studies.validation import Choice, Validation, at_one_horizon

FEWEST_FOLDS = 3
OPTIONAL_PARTS = ("link", "expected", "cutoff")  # of a prediction


@dataclass(frozen=True, eq=False)
class _TwoFoldsOut:
    folds: Folds
    name, with_replacement = "choice of a model", False

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(range(self.folds.folds), 2))

    def __len__(self) -> int:
        return len(self.folds.assignments) * len(self.pairs)

    def training(self, block: range) -> Matrix:
        repeat, pair = np.divmod(block, len(self.pairs))
        own, left_out = self.folds.assignments[repeat], np.array(self.pairs)[pair]
        return ((own != left_out[:, :1]) & (own != left_out[:, 1:])).astype(np.float64)

    def testing(self, block: range, training: Matrix) -> Matrix:
        return 1 - training


@dataclass(frozen=True, eq=False)
class _Chosen:
    """One candidate's fit among those of others, whose designs differ."""

    fit: Fit
    design: Design
    lacking: tuple[str, ...]  # the parts of a prediction that some other winner does not give

    @property
    def error(self) -> str | None:
        return self.fit.error

    @property
    def regression(self) -> Any:
        return self.fit.regression

    def predict(self, design: Design) -> Predictions:
        return _without(self.fit.predict(self.design), self.lacking)

    def under(self, family: Family) -> _Chosen:
        return replace(self, fit=self.fit.under(family))

    def lean(self) -> _Chosen:
        return self


def best_of(results: Mapping[str, Validation]) -> Validation:
    names, candidates = list(results), list(results.values())
    each = [resample(found.learner, found.assessment.evidence, ["cv"]) for found in candidates]
    folds, lead = each[0].refits["cv"].scheme, candidates[0].lead.metric
    assert isinstance(folds, Folds)
    if folds.folds < FEWEST_FOLDS:
        raise InputError(
            f"Choosing among models needs {FEWEST_FOLDS} folds or more, and there are {folds.folds}."
        )
    figures = [float(corrected(evidence, "cv", [lead])[lead]) for evidence in each]
    first = int(_winners(np.array(figures)[:, None])[0])
    winners = _winners(np.array([_inner_figures(found, folds) for found in candidates]))

    predictions = [each[k].apparent.predictions for k in {first, *winners}]
    lacking = tuple(part for part in OPTIONAL_PARTS if not all(own.gives(part) for own in predictions))
    fits = [
        _Chosen(each[k].refits["cv"].fits[i], each[k].cases.design, lacking) for i, k in enumerate(winners)
    ]
    evidence = _with_folds(each[first], fits, lacking)
    metrics = [m for m in candidates[first].assessment.metrics if m.needs not in lacking]
    validation = at_one_horizon(
        candidates[first].learner, Assessment(evidence, metrics, ["cv"], is_chosen=True)
    )

    ranked = sorted(range(len(names)), key=lambda k: -np.nan_to_num(figures[k], nan=-np.inf))
    choice = Choice(
        names[first],
        {names[k]: figures[k] for k in ranked},
        {names[k]: float(np.mean(winners == k)) for k in ranked},
    )
    return replace(validation, external=candidates[first].external, choice=choice)


def _with_folds(evidence: Evidence, fits: Sequence[Fit], lacking: tuple[str, ...]) -> Evidence:
    apparent = replace(evidence.apparent, predictions=_without(evidence.apparent.predictions, lacking))
    crossed = replace(evidence.refits["cv"], fits=fits, final_link=apparent.predictions.link)
    options = replace(evidence.options, method="cv", by=None)
    return replace(
        evidence,
        options=options,
        apparent=apparent,
        refits={**evidence.refits, "cv": crossed},
        is_fixed=False,
    )


def _without(predictions: Predictions, parts: tuple[str, ...]) -> Predictions:
    return replace(predictions, **dict.fromkeys(parts)) if parts else predictions  # type: ignore[arg-type]


def _winners(figures: Matrix) -> Indices:
    """Of each column. Of equals, the first listed wins."""
    return np.nan_to_num(figures, nan=-np.inf).round(10).argmax(axis=0)


def _inner_figures(candidate: Validation, folds: Folds) -> Matrix:
    """For each outer fold, the leading metric by cross-validation over the other folds."""
    evidence, lead, scheme = candidate.assessment.evidence, candidate.lead.metric, _TwoFoldsOut(folds)
    cases, count = evidence.cases, len(scheme.pairs)
    fits = refit(candidate.learner, cases, scheme, evidence.options, evidence.seconds_a_fit)
    figures = []
    for repeat, own in enumerate(folds.assignments):
        in_fold = own == np.arange(folds.folds)[:, None]
        by_pair = dict(zip(scheme.pairs, fits[repeat * count :], strict=False))
        unseen, known = _unseen(by_pair, in_fold, evidence)
        tests = [known] if lead.pooled else [known & fold for fold in in_fold]
        weights = [cases.weighted(rows.astype(float)) for rows in tests]
        values = [lead.compute(Scored(cases.outcome, unseen, own_weights)) for own_weights in weights]
        figures.append(mean_defined(np.array(values)))
    return np.concatenate(figures)


def _unseen(fits: Mapping[tuple[int, int], Fit], in_fold: Any, evidence: Evidence) -> tuple[Predictions, Any]:
    """For each outer fold, every other row as predicted without either's fold, and which rows those are."""
    unseen = evidence.apparent.predictions.map(lambda values: np.zeros((len(in_fold), *values.shape[1:])))
    known = np.zeros_like(in_fold)
    for (i, j), fit in fits.items():
        if fit.error:
            continue
        predicted = fit.predict(evidence.cases.design)
        for outer, rows in ((i, in_fold[j]), (j, in_fold[i])):
            known[outer] |= rows
            for part in ("score", "link", "expected"):
                if (values := getattr(unseen, part)) is not None:
                    values[outer, rows] = getattr(predicted, part)[0, rows]
    return unseen, known

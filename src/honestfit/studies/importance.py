"""How much a model leans on each predictor: what it loses on left-out rows when that one is shuffled."""

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.core import parallel
from honestfit.core.arrays import Indices, Matrix, mean_defined
from honestfit.core.errors import InputError
from honestfit.core.predictions import Predictions
from honestfit.core.progress import tracked
from honestfit.core.shared_state import Shared
from honestfit.core.streams import stream
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.intervals import spread
from honestfit.metrics.base import Metric, Scored
from honestfit.models.learner import Learner
from honestfit.models.shuffling import Shuffler
from honestfit.resampling.loop import MOST_FAILURES
from honestfit.resampling.schemes import Bootstrap, Folds, enough_repeats

MOST_REPEATS = 5  # unless the user asked for more
REWEIGHTINGS = 100
BLOCK_CELLS = 2**21
FALSE_ALARMS = 0.025  # the chance that any useless predictor is called clear
STREAM = 2  # among the random numbers for folds

_no_warnings = Shared(lambda: warnings.catch_warnings(action="ignore"))


@dataclass(frozen=True, eq=False)
class Importance:
    metric: Metric
    table: pd.DataFrame  # by predictor, the greatest loss first: importance, low, high, clear
    unused: int  # predictors that no fit used
    scheme: Folds
    failed: int  # fits


class _Fold(NamedTuple):
    rows: Indices
    places: dict[str, int]  # of each used predictor's row of predictions; in row 0 none is shuffled
    predictions: Predictions


def importance(learner: Learner, assessment: Assessment) -> Importance:
    cases, options, metric = assessment.cases, assessment.options, assessment.lead
    if metric.better not in ("higher", "lower"):
        raise InputError(
            f"Importance needs a leading metric that is better when higher or lower: {metric.name}."
        )
    count = options.repeats or min(MOST_REPEATS, enough_repeats(cases))
    scheme, shuffler = Folds.repeated(cases, options.folds, count, options.seed), Shuffler(cases.design.spec)
    run = parallel.in_threads if learner.compiled else parallel.in_processes
    work = functools.partial(_fold, learner, cases, shuffler, scheme, options.seed)
    results = run(work, range(len(scheme)), options.jobs)
    folds = list(tracked(results, len(scheme), "Shuffling", options.progress))
    if (failed := sum(fold is None for fold in folds)) > MOST_FAILURES * len(folds):
        raise InputError(f"The model failed in {failed} of the {len(folds)} fits that importance needs.")
    repeats = [
        [fold for fold in folds[start : start + scheme.folds] if fold]
        for start in range(0, len(folds), scheme.folds)
    ]
    used = {name for fold in folds if fold for name in fold.places}
    names = [name for name in shuffler.terms if name in used]

    losses = _losses(cases, metric, list(filter(None, repeats)), names, options.seed)
    estimate, error = losses[0], spread(losses[1:])
    reach = assessment.sample().reach(metric)
    among_many = NormalDist().inv_cdf(1 - FALSE_ALARMS / len(shuffler.terms))  # Bonferroni's
    figures = {"importance": estimate, "low": estimate - reach * error, "high": estimate + reach * error}
    table = pd.DataFrame(figures, names).reindex(list(shuffler.terms), fill_value=0.0)
    is_clear = estimate > max(reach, among_many) * error
    table["clear"] = table.index.isin(np.array(names, object)[is_clear])
    table = table.rename_axis("predictor").sort_values("importance", ascending=False, kind="stable")
    return Importance(metric, table, len(table) - len(names), scheme, failed)


def _fold(
    learner: Learner, cases: Cases, shuffler: Shuffler, scheme: Folds, seed: int, i: int
) -> _Fold | None:
    (counts,), rng = scheme.training(range(i, i + 1)), stream(seed, "folds", STREAM, i)
    rows = np.flatnonzero(counts == 0)
    donors = rng.choice(len(cases), len(rows), replace=False)  # from all rows, as a fold may have only two
    with _no_warnings:  # an outside model gave its own in the fit to all rows
        if (fit := learner.fit(cases, counts, int(rng.integers(2**31)))).error:
            return None
        names, predictions = shuffler.predict(fit, cases.design, rows, donors)
    return _Fold(rows, {name: place + 1 for place, name in enumerate(names)}, predictions)


def _losses(
    cases: Cases, metric: Metric, repeats: Sequence[Sequence[_Fold]], names: Sequence[str], seed: int
) -> Matrix:
    """A column to each predictor: its loss on the cases as they are, then on bootstrap samples of them."""
    scheme, step = Bootstrap(cases.units, REWEIGHTINGS, seed), max(1, BLOCK_CELLS // len(cases))
    blocks = []
    for start in range(0, REWEIGHTINGS, step):
        counts = scheme.training(range(start, min(start + step, REWEIGHTINGS)))
        counts = np.vstack([np.ones(len(cases)), counts]) if start == 0 else counts
        values = np.array([_pooled(cases, metric, folds, [None, *names], counts) for folds in repeats])
        blocks.append(mean_defined(values[:, :1] - values[:, 1:]).T)
    return np.vstack(blocks) * (1 if metric.better == "higher" else -1)


def _pooled(
    cases: Cases, metric: Metric, folds: Sequence[_Fold], names: Sequence[str | None], counts: Matrix
) -> Matrix:
    """The metric over one repeat's folds, for each shuffled predictor and each weighting."""
    rows, source = np.concatenate([fold.rows for fold in folds]), np.full(len(cases), -1)
    source[rows] = np.arange(len(rows))
    weights, values = cases.weighted(counts * (source >= 0)), []
    for name in names:
        parts = [_row(fold.predictions, fold.places.get(name, 0) if name else 0) for fold in folds]
        predictions = Predictions.merge(parts, np.hstack).take(source)
        values.append(metric.compute(Scored(cases.outcome, predictions, weights)))
    return np.array(values)


def _row(predictions: Predictions, place: int) -> Predictions:
    return predictions.map(lambda values: values[place : place + 1])

"""How far an estimate may be from what the fitted model will truly score on new cases."""

from collections.abc import Sequence

import numpy as np

from honestfit.core import parallel
from honestfit.core.arrays import Indices, Matrix, Vector, mean_defined
from honestfit.core.options import Options
from honestfit.estimates.methods import METHODS, value_of
from honestfit.estimates.tuned import STEADY, WIDENING, WIDENING_AFTER_SELECTION
from honestfit.metrics.base import Metric, Scored
from honestfit.resampling.evidence import HARRELLS_VIEWS, Evidence, Repeat, blocks_of
from honestfit.resampling.schemes import Bootstrap, Folds

REWEIGHTINGS = 200
FEWEST_REPLICATES = 10


def replicates(evidence: Evidence, method: str, metrics: Sequence[Metric]) -> dict[Metric, Matrix]:
    """Values that vary as each estimate's error does. Those of two models on one sample are paired."""
    refits = evidence.refits[METHODS[method].scheme]
    if refits.scheme.with_replacement:
        return {
            metric: values["training"] - values["original"]
            for metric, values in refits.measure(metrics, HARRELLS_VIEWS).items()
        }
    fixed = (
        refits.repeats if isinstance(refits.scheme, Folds) else [Repeat(evidence.apparent, evidence.apparent)]
    )
    return reweighted(fixed, evidence.cases.units, metrics, evidence.options)


def reweighted(
    fixed: Sequence[Repeat], units: Indices, metrics: Sequence[Metric], options: Options
) -> dict[Metric, Matrix]:
    """The metrics of fixed predictions over bootstrap samples of the cases, each set taking its share."""
    scheme, tasks = Bootstrap(units, REWEIGHTINGS, options.seed), []
    for k, repeat in enumerate(fixed):
        share = range(REWEIGHTINGS * k // len(fixed), REWEIGHTINGS * (k + 1) // len(fixed))
        tasks += [(repeat, block) for block in blocks_of(share, len(units), options.jobs, REWEIGHTINGS)]

    def measure(task: tuple[Repeat, range]) -> list[Matrix]:
        repeat, block = task
        weights = repeat.scored.weights * scheme.training(block)
        again = Repeat(*(Scored(scored.outcome, scored.predictions, weights) for scored in repeat))
        # A ranking's estimate averages the sets, so how they differ is no part of its error.
        return [
            m.compute(again.seen_by(m)) - (value_of(m, repeat.seen_by(m)) if m.is_ranking else 0)
            for m in metrics
        ]

    parts = zip(*parallel.in_threads(measure, tasks, options.jobs), strict=True)
    return {metric: np.concatenate(values) for metric, values in zip(metrics, parts, strict=True)}


def spread(values: Matrix) -> Vector:
    enough = np.isfinite(values).sum(axis=0) >= FEWEST_REPLICATES
    with np.errstate(over="ignore"):  # Nagelkerke's R2 of a wild fit
        return np.where(enough, np.sqrt(mean_defined((values - mean_defined(values)) ** 2)), np.nan)


def widening(overfit: float, selects: bool) -> float:
    """The factor on a variance, because the rows that test one fit have trained the others.

    `overfit` is optimism's share of the apparent gain.
    """
    return 1 + (WIDENING_AFTER_SELECTION if selects else WIDENING) * overfit


def averaging(repeats: Sequence[Repeat]) -> float:
    """The share of one repeat's variance that is left in cross-validation's mean over the repeats.

    It is below 1 where much of a row's score is down to chance, as in a forest or a saturated fit.
    """
    scores = np.array([repeat.ranked.predictions.score.ravel() for repeat in repeats])
    if not scores.any():
        return 1
    shared = scores.mean(axis=0).var() / scores.var(axis=1).mean()
    return float(np.clip(shared, *STEADY) / STEADY[1]) ** 2


def selects_predictors(options: Options) -> bool:
    """As a built-in model may, or a pipeline with one of scikit-learn's selectors."""
    parts = options.model.get_params().values() if hasattr(options.model, "get_params") else []
    return options.selects or any(hasattr(part, "get_support") for part in parts)

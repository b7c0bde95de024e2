"""The figures for each class, cut and pair of classes, by the same method as the main table."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from honestfit.core.arrays import ratio
from honestfit.core.errors import InputError, unknown
from honestfit.estimates.curves import Source, curve_frame
from honestfit.estimates.estimate import Estimate
from honestfit.families import Family
from honestfit.metrics.base import Metric
from honestfit.metrics.calibration import INTERCEPT, SLOPE
from honestfit.metrics.classes import CONFUSION
from honestfit.metrics.discrimination import AUC
from honestfit.metrics.smooth import calibration_curve
from honestfit.metrics.splits import Between, Pair, of_split

Table = dict[str, dict[str, Estimate]]  # by split and metric


def each_class(family: Family) -> dict[str, Between]:
    return {name: Between(c, c) for c, name in enumerate(family.classes)}


def each_cut(family: Family) -> dict[str, Between]:
    return {name: Between(c, len(family.cuts)) for c, name in enumerate(family.cuts, 1)}


CALIBRATED_BY = {"calibration": each_class, "calibration-by-cut": each_cut}


def by_class(source: Source) -> Table:
    """Where classes have an order, the risk of a middle one rises and falls, and slopes go by cut."""
    family = source.cases.family
    return _table(source, each_class(family), [INTERCEPT] if family.cuts else [AUC, INTERCEPT, SLOPE])


def by_cut(source: Source) -> Table:
    return _table(source, each_cut(source.cases.family), [AUC, INTERCEPT, SLOPE])


def by_pair(source: Source) -> Table:
    pairs = itertools.combinations(enumerate(source.cases.family.classes), 2)
    return _table(source, {f"{first} vs {second}": Pair(i, j) for (i, first), (j, second) in pairs}, [AUC])


def _table(source: Source, splits: Mapping[str, Between | Pair], metrics: list[Metric]) -> Table:
    wanted = [of_split(metric, split) for split in splits.values() for metric in metrics]
    found = iter(source.estimates(wanted) if wanted else [])
    return {name: {metric.name: next(found) for metric in metrics} for name in splits}


def as_frame(table: Table, split: str) -> pd.DataFrame:
    if not table:
        raise InputError(f"This outcome has no figures by {split}. They need a model of several classes.")
    rows = {(name, key): found.figures() for name, own in table.items() for key, found in own.items()}
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis([split, "metric"])
    return frame if frame.apparent.notna().any() else frame[["estimate", "low", "high"]]


def confusion(source: Source, figure: str = "estimate") -> pd.DataFrame:
    """The share of each observed class's cases for which each class is the likeliest."""
    if not (classes := list(source.cases.family.classes)):
        raise InputError(
            "A confusion matrix needs a model of several classes. For an event, give threshold=."
        )
    curve, shape = source.curve(CONFUSION), (len(classes), len(classes))
    shares = curve.estimate.reshape(shape)  # a correction cannot take a cell below 0, so rows need rescaling
    shares = ratio(shares, shares.sum(axis=1, keepdims=True))
    low, high = np.reshape(curve.band[:2], (2, *shape)) if curve.band else np.full((2, *shape), np.nan)
    figures = {
        "apparent": curve.apparent.reshape(shape),
        "estimate": shares,
        "low": np.minimum(low, shares),
        "high": np.maximum(high, shares),
    }
    if figure not in figures:
        raise unknown("figure", figure, figures)
    return pd.DataFrame(
        figures[figure], pd.Index(classes, name="observed"), pd.Index(classes, name="predicted")
    )


def curve_kinds(family: Family) -> list[str]:
    return [kind for kind, splits in CALIBRATED_BY.items() if splits(family)]


def calibration(source: Source, kind: str) -> pd.DataFrame:
    """A curve for each class or cut that these rows have cases on both sides of, one after another."""
    curves = {}
    for name, split in CALIBRATED_BY[kind](source.cases.family).items():
        own = source.scored.once(split)
        if own.outcome.effective_size:
            low, high = np.quantile(own.expected[0], [0.01, 0.99])
            grid = np.linspace(low, high, 60)
            curves[name] = curve_frame(
                "predicted", grid, source.curve(of_split(calibration_curve(grid, (0, 1)), split))
            )
    return pd.concat(curves, names=["event", None]).droplevel(1).reset_index()

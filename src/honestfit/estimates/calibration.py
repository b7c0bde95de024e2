"""What a calibration plot shows besides its curve: groups of cases, and a few statistics."""

import numpy as np
import pandas as pd

from honestfit.estimates.curves import Source
from honestfit.estimates.estimate import Assessment, Estimate
from honestfit.metrics.base import Scored
from honestfit.metrics.calibration import OBSERVED_TO_EXPECTED
from honestfit.metrics.catalogue import choose_metrics

STATISTICS = ("calibration_intercept", "calibration_slope", "oe_ratio", "ici")
MOST_GROUPS, USUAL_SIZE = 10, 20
SMALLEST_GROUP = 10  # so that no point tells of a few patients


def calibration_statistics(source: Source) -> list[Estimate]:
    """The leading metric, and those in the table that speak of calibration."""
    lead, *others = choose_metrics(source.cases.family, source.scored.predictions, source.options)
    shown = {metric.name: metric for metric in (lead, *others) if metric is lead or metric.name in STATISTICS}
    if not isinstance(source, Assessment) and source.cases.events is not None:
        shown.setdefault(OBSERVED_TO_EXPECTED.name, OBSERVED_TO_EXPECTED)
    return source.estimates(list(shown.values()))


def calibration_groups(scored: Scored) -> pd.DataFrame:
    """Tenths, or fewer groups of a small table. Equal predictions stay together.

    Censoring is weighted for within each group, which makes its observed risk the Kaplan-Meier estimate.
    A group whose follow-up ends before the horizon has none, and is left out.
    """
    predicted = scored.expected[0]
    count = min(MOST_GROUPS, max(2, len(predicted) // USUAL_SIZE))
    order = np.argsort(predicted, kind="stable")
    edges = np.quantile(predicted, np.arange(1, count) / count)
    cuts = [0]
    for cut in np.searchsorted(predicted[order], edges, side="right"):
        if min(cut - cuts[-1], len(order) - cut) >= SMALLEST_GROUP:
            cuts.append(cut)
    points = []
    for rows in np.split(order, cuts[1:]):
        group = scored.take(rows)
        plain = group.plain
        if len(rows) >= SMALLEST_GROUP and np.isclose(plain.weights.sum(), group.weights.sum()):
            points.append((len(rows), group.mean(group.expected).item(), plain.mean(plain.outcome.y).item()))
    return pd.DataFrame(points, columns=["rows", "predicted", "observed"], dtype=float)

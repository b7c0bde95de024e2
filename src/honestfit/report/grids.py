"""Tables of text that several kinds of study share. The header is the first row."""

from collections.abc import Mapping, Sequence

from honestfit.estimates.estimate import Estimate
from honestfit.report.phrases import figure, span


def estimates(metrics: Mapping[str, Estimate]) -> list[list[str]]:
    grid = [["", "Estimate", "95% interval"]]
    for found in metrics.values():
        metric = found.metric
        grid.append([metric.label, figure(found.estimate, metric), span(found.low, found.high, metric)])
    return grid


def corrected_estimates(metrics: Mapping[str, Estimate]) -> list[list[str]]:
    grid = [["", "Apparent", "Optimism", "Estimate", "95% interval"]]
    for found in metrics.values():
        metric = found.metric
        figures = [figure(value, metric) for value in (found.apparent, found.optimism, found.estimate)]
        grid.append([metric.label, *figures, span(found.low, found.high, metric)])
    return grid


def transposed(grid: Sequence[Sequence[str]]) -> list[list[str]]:
    return [list(column) for column in zip(*grid, strict=True)]

"""The table of performance at each horizon."""

from collections.abc import Mapping
from typing import Any

from honestfit.estimates.methods import METHODS
from honestfit.metrics.base import Metric
from honestfit.report.grids import transposed
from honestfit.report.phrases import Section, with_interval
from honestfit.studies.comparison import Comparison
from honestfit.studies.horizons import OverTime

MOST_COLUMNS = 4  # of horizons; more go down the page


def timeless_label(metric: Metric, horizon: float) -> str:
    return metric.label.removesuffix(f" at {horizon:g}")


def sections(study: OverTime[Any] | None, title: str = "Over time") -> list[Section]:
    if study is None:
        return []
    each = study.each
    last = max(each)
    grid = [
        ["Horizon", *(f"{horizon:g}" for horizon in each)],
        ["Events by then", *(f"{int(own.cases.outcome.plain()[0].y.sum()):,}" for own in each.values())],
    ]
    for name, found in each[last].metrics.items():
        cells = (with_interval(own.metrics[name], found.metric) for own in each.values())
        grid.append([timeless_label(found.metric, last), *cells])
    words = f"Estimates, with 95% intervals. Everything else is at {last:g}."
    return [Section(title, [" ".join([words, *_methods(each)])], _upright(grid))]


def differences_over_time(comparison: Comparison) -> Section:
    first = comparison.first
    horizons = first.cases.family.horizons
    last = horizons[-1]
    each = [*comparison.earlier.values(), comparison]
    grid = [["Horizon", *(f"{horizon:g}" for horizon in horizons)]]
    for model, differences in comparison.differences.items():
        for name in differences:
            metric = first.metrics[name].metric
            cells = (with_interval(own.differences[model][name], metric, "+") for own in each)
            grid.append([f"{timeless_label(metric, last)}: {model}", *cells])
    words = f"Differences from {comparison.baseline}, with 95% intervals. Everything else is at {last:g}."
    methods = _methods({horizon: own.first for horizon, own in zip(horizons, each, strict=True)})
    return Section("Over time", [" ".join([words, *methods])], _upright(grid))


def _methods(each: Mapping[float, Any]) -> list[str]:
    """The default chooses its method at each horizon, as a run with that one alone would."""
    by_method: dict[str, list[str]] = {}
    for horizon, own in each.items():
        by_method.setdefault(getattr(own, "method", ""), []).append(f"{horizon:g}")
    if len(by_method) == 1:
        return []
    used = (f"{METHODS[method].label} at {', '.join(times)}" for method, times in by_method.items())
    return [f"The method is {', and '.join(used)}."]


def _upright(grid: list[list[str]]) -> list[list[str]]:
    return grid if len(grid[0]) <= 1 + MOST_COLUMNS else transposed(grid)

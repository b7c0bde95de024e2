"""The tables of performance in each centre and each subgroup."""

from collections.abc import Mapping

from honestfit.report import grids
from honestfit.report.phrases import UNDEFINED, Section, rows_and_events, span, with_interval
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.groups import Centres, Group, Subgroups
from honestfit.studies.validation import Validation


def sections(study: Validation | Evaluation) -> list[Section]:
    found = []
    if study.centres:
        found.append(of_centres(study.centres))
    if study.subgroups:
        found.append(of_subgroups(study.subgroups))
    return found


def of_centres(centres: Centres) -> Section:
    how = "by the model fitted to all the others" if centres.refitted else "on its own"
    words = [f"Each {centres.column} is scored {how}."]
    means, forecasts = ["Random-effects mean", "", ""], ["95% of new centres", "", ""]
    for metric in centres.metrics:
        summary = centres.summary[metric.name]
        means.append(with_interval(summary, metric))
        forecasts.append(span(summary.prediction_low, summary.prediction_high, metric) or UNDEFINED)
        if summary.centres < len(centres.each):
            some = f"{summary.centres} of {len(centres.each)}"
            words.append(f"The {metric.in_sentence} is summed up over the {some} where it is defined.")
    grid = [*_by_group(centres.column, centres.each), means, forecasts]
    return Section(centres_title(centres), [" ".join(words)], grid)


def centres_title(centres: Centres) -> str:
    return f"{'Leaving out' if centres.refitted else 'In'} each {centres.column}"


def of_subgroups(groups: Subgroups) -> Section:
    what = "corrected metrics" if groups.corrected else "metrics"
    words = f"The one model's {what}, with 95% intervals, within each group."
    grid = _by_group(groups.column, groups.each)
    upright = grid if len(grid) >= len(grid[0]) else grids.transposed(grid)
    return Section(f"Within each {groups.column}", [words], upright)


def of_one_group(group: Group) -> Section:
    return Section("", [f"{rows_and_events(group.cases)}."], grids.estimates(group.metrics))


def _by_group(column: str, each: Mapping[str, Group]) -> list[list[str]]:
    first = next(iter(each.values()))
    grid = [[column, "Rows", "Events", *(found.metric.label for found in first.metrics.values())]]
    for name, group in each.items():
        events = "" if group.cases.events is None else f"{group.cases.events:,}"
        figures = [with_interval(found, found.metric) for found in group.metrics.values()]
        grid.append([name, f"{len(group.cases):,}", events, *figures])
    return grid

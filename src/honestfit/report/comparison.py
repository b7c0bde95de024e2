"""The sections of a comparison of models."""

from collections.abc import Mapping
from dataclasses import replace

from honestfit.estimates.estimate import Estimate
from honestfit.report import grids, groups, notes, over_time
from honestfit.report.participants import rows_in_words
from honestfit.report.phrases import Section, figure, with_interval
from honestfit.report.validation import ranking
from honestfit.report.verdict import comparison_verdict
from honestfit.studies.comparison import Comparison, Differences
from honestfit.studies.validation import Validation


def comparison_sections(comparison: Comparison) -> list[Section]:
    results, first, best = comparison.results, comparison.first, comparison.best
    models = [f"{name}: {_in_words(result)}" for name, result in results.items()]
    remarks = [f"{name}: {note}" for name, result in results.items() for note in notes.notes(result)]
    every_model = _compared({name: one.metrics for name, one in results.items()}, comparison.differences)
    main_table = grids.corrected_estimates(best.metrics) if best else every_model
    found = [
        Section("", [comparison_verdict(comparison)], main_table),
        Section("", [*models, *notes.counts(first), *remarks]),
    ]
    if best:
        words = f"Each on its own, by {first.assessment.label}. Picking from these flatters the pick."
        found += [ranking(best), Section("Every model", [words], every_model)]
    if comparison.earlier:
        found.append(over_time.differences_over_time(comparison))
    if first.external:
        outside = {name: result.external.metrics for name, result in results.items() if result.external}
        grid = _compared(outside, comparison.outside_differences)
        found.append(Section("On outside data", [rows_in_words(first.external.cases)], grid))
    for name, result in results.items():
        found += of_one_model(name, groups.sections(result))
    return found


def of_one_model(name: str, sections: list[Section]) -> list[Section]:
    return [replace(section, title=f"{section.title}: {name}") for section in sections]


def _in_words(result: Validation) -> str:
    formula, description = result.cases.formula, result.model.description
    is_plain = not result.options.outside_model and " " not in description  # such as "logistic"
    return formula if is_plain else f"{formula} ({description})"


def _compared(each: Mapping[str, Mapping[str, Estimate]], differences: Differences) -> list[list[str]]:
    grid = [["", "Apparent", "Estimate (95% interval)", f"Difference from {next(iter(each))}"]]
    for key in dict.fromkeys(key for metrics in each.values() for key in metrics):
        for name, metrics in each.items():
            if found := metrics.get(key):
                gain, metric = differences.get(name, {}).get(key), found.metric
                own = [figure(found.apparent, metric), with_interval(found, metric)]
                difference = with_interval(gain, metric, "+") if gain else ""
                grid.append([f"{metric.label}: {name}", *own, difference])
    is_corrected = any(found.source for metrics in each.values() for found in metrics.values())
    return grid if is_corrected else [[label, *cells] for label, _apparent, *cells in grid]

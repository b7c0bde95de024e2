"""What each kind of study has to say, as sections of words and tables."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from honestfit.estimates.estimate import Estimate
from honestfit.estimates.methods import METHODS
from honestfit.models.coefficients import coefficient_table, equation
from honestfit.models.model import Model
from honestfit.models.updating import LEVEL
from honestfit.report import classes, further, notes, over_time, planning, proportional_hazards, verdict
from honestfit.report.decimals import even_spans, evenly
from honestfit.report.effects import effect_sections, references_in_words
from honestfit.report.phrases import Section, count, figure, rows_and_events, span, with_interval
from honestfit.studies.comparison import Comparison, Differences
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.groups import Centres, Group, Subgroups
from honestfit.studies.horizons import OverTime
from honestfit.studies.importance import Importance
from honestfit.studies.learning_curve import LearningCurve
from honestfit.studies.noise import NoiseStudy
from honestfit.studies.proportional_hazards import ProportionalHazards
from honestfit.studies.validation import Update, Validation

MOST_KEPT_SHOWN = 10
MOST_COEFFICIENTS_SHOWN = 200
SHORT_NAMES = {"apparent": "Apparent", "bootstrap": "Harrell", "cv": "k-fold", "loo": "Leave-one-out"}
SHORT_NAMES |= {"leave-pair-out": "Leave-pair-out", "default": "Default"}


class _Ratio(NamedTuple):
    estimate: float
    low: float
    high: float


@functools.singledispatch
def sections(study: object) -> list[Section]:
    """The verdict and the main table come first."""
    raise TypeError(type(study))


sections.register(Importance, further.importance_sections)
sections.register(LearningCurve, further.curve_sections)
sections.register(OverTime, over_time.sections)
sections.register(ProportionalHazards, proportional_hazards.sections)
sections.register(planning.development)
sections.register(planning.validation)


@sections.register
def _result(result: Validation) -> list[Section]:
    found = [
        Section("", [" ".join(verdict.verdict(result))], _figures(result)),
        Section("", [*notes.counts(result), *notes.notes(result)]),
    ]
    found += over_time.sections(result.over_time)
    found += classes.sections(result.assessment)
    found += [side_by_side(result)] if result.options.method == "all" else []
    found += [_kept(result)] if result.model.kept is not None else []
    found += [_ranking(result)] if result.choice else []
    found += _update(result.update) if result.update else []
    found += sections(result.shrunk) if result.options.shrink else []
    found += sections(result.importance) if result.options.importance else []
    found += sections(result.learning_curve) if result.options.learning_curve else []
    outside = {"On outside data": result.external, "The shrunk model on outside data": result.external_shrunk}
    found += _groups(result) + [_outside(title, part) for title, part in outside.items() if part]
    found += classes.sections(result.external.appraisal, ", on outside data") if result.external else []
    elsewhere = result.external.over_time if result.external else None
    return found + over_time.sections(elsewhere, "Outside data over time")


def _figures(result: Validation) -> list[list[str]]:
    rows = [
        [
            e.metric.label,
            *(figure(v, e.metric) for v in (e.apparent, e.optimism, e.estimate)),
            span(e.low, e.high, e.metric),
        ]
        for e in result.metrics.values()
    ]
    return [["", "Apparent", "Optimism", "Estimate", "95% interval"], *rows]


def _update(update: Update) -> list[Section]:
    before = Section("Before the update", ["The model as it was, on these rows."], _estimates(update.before))
    if not update.tests:
        return [before]
    grid = [["Step", "Deviance above the refit's", "Degrees of freedom", "p", "Chosen in refits"]]
    for step, share in update.shares.items():
        test = update.tests.get(step)
        cells = (
            [f"{test.deviance_gained:z.2f}", str(test.degrees), f"{test.p_value:.2g}"] if test else [""] * 3
        )
        grid.append([step + " (chosen)" * (step == update.step), *cells, f"{share:.0%}"])
    words = f"The simplest step that the full refit does not beat at p < {LEVEL} is taken."
    return [before, Section("The closed test", [words], grid)]


def _groups(study: Validation | Evaluation) -> list[Section]:
    return [section for part in (study.centres, study.subgroups) if part for section in sections(part)]


def _outside(title: str, evaluation: Evaluation) -> Section:
    words = " ".join([f"{rows_and_events(evaluation.cases)}.", *verdict.rows_in_use(evaluation.cases)])
    return Section(title, [words, *notes.evaluation_notes(evaluation)], _estimates(evaluation))


def side_by_side(result: Validation) -> Section:
    methods = result.assessment.methods
    grid = [["", "Apparent", *(SHORT_NAMES.get(method, method) for method in methods)]] + [
        [
            e.metric.label,
            *(figure(value, e.metric) for value in (e.apparent, *map(e.by_method.__getitem__, methods))),
        ]
        for e in result.metrics.values()
    ]
    return Section(
        "Methods side by side", [f"The estimates above are by {METHODS[result.method].label}."], grid
    )


def _kept(result: Validation) -> Section:
    model, fits, in_final = result.model, result.assessment.evidence.refits["bootstrap"], result.model.terms
    assert model.kept is not None
    words = f"The model fitted to all rows keeps {len(in_final):,} of {count(len(model.kept), 'term')}"
    strength = model.regression and model.regression.strength
    whose = f" for {model.family.link_names[0]}" if result.cases.account.competing else ""
    words += f", at lambda = {strength:.4g}{whose}." if strength else "."
    words += (
        f" With the outcome shuffled, the luckiest term is kept in about {result.kept_by_chance:.0%} of "
        "refits."
    )
    grid = [["Term", f"Kept in {len(fits.fits)} bootstrap refits", "In the model"]] + [
        [term, f"{share:.0%}", "yes" if term in in_final else "no"]
        for term, share in model.kept.head(MOST_KEPT_SHOWN).items()
    ]
    return Section("Predictors kept most often", [words], grid)


@sections.register
def _model(model: Model) -> list[Section]:
    if model.regression is None:
        return [Section("The model", [f"{model.description}, fitted to all rows."])]
    table = coefficient_table(model)
    table, words = (
        table[table.coefficient != 0],
        [f"This is {model.description}." if model.is_published else "Fitted to all the development data."],
    )
    if model.shrinkage is not None:
        words = [
            f"Each coefficient is multiplied by {model.shrinkage:.3f}, and the intercept or "
            "baseline refitted."
        ]
    elif model.why_no_intervals and not model.is_published:
        words.append(f"No intervals are given, because {model.why_no_intervals}.")
    if len(table) > MOST_COEFFICIENTS_SHOWN:
        words.append(
            f"It has {len(table):,} coefficients. Save them with --coefficients or model.save_table()."
        )
        return [Section("The model", [" ".join(words)])]
    columns = {"Term": list(table.index), "Coefficient": evenly(table.coefficient)}
    if "low" in table:
        columns["95% interval"] = even_spans(table.low, table.high)
    if (ratio := model.family.ratio) and ratio in table:
        ends = table.reindex(columns=[ratio, f"{ratio}_low", f"{ratio}_high"]).to_numpy()
        heading = ratio.capitalize().replace("_", " ") + (" (95% interval)" if "low" in table else "")
        columns[heading] = [with_interval(_Ratio(*row)) if row[0] > 0 else "" for row in ends]
    grid = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    title = "The model" if model.shrinkage is None else "The shrunk model"
    words += references_in_words(model)
    return [Section(title, [" ".join(words)], grid, equation(model)), *effect_sections(model)]


@sections.register
def _evaluation(evaluation: Evaluation) -> list[Section]:
    return [
        Section("", [" ".join(verdict.evaluation_verdict(evaluation))], _estimates(evaluation)),
        Section("", [f"{rows_and_events(evaluation.cases)}.", *notes.evaluation_notes(evaluation)]),
        *over_time.sections(evaluation.over_time),
        *classes.sections(evaluation.appraisal),
        *_groups(evaluation),
    ]


@sections.register
def _group(group: Group) -> list[Section]:
    return [Section("", [f"{rows_and_events(group.cases)}."], _estimates(group))]


def _estimates(card: Evaluation | Group) -> list[list[str]]:
    rows = [
        [e.metric.label, figure(e.estimate, e.metric), span(e.low, e.high, e.metric)]
        for e in card.metrics.values()
    ]
    return [["", "Estimate", "95% interval"], *rows]


def _by_group(column: str, each: Mapping[str, Group]) -> list[list[str]]:
    labels = [found.metric.label for found in next(iter(each.values())).metrics.values()]
    return [[column, "Rows", "Events", *labels]] + [
        [name, f"{len(group.cases):,}", "" if group.cases.events is None else f"{group.cases.events:,}"]
        + [with_interval(found, found.metric) for found in group.metrics.values()]
        for name, group in each.items()
    ]


@sections.register
def _centres(centres: Centres) -> list[Section]:
    summaries = [(metric, centres.summary[metric.name]) for metric in centres.metrics]
    grid = [
        *_by_group(centres.column, centres.each),
        ["Random-effects mean", "", "", *(with_interval(s, metric) for metric, s in summaries)],
        [
            "95% of new centres",
            "",
            "",
            *(span(s.prediction_low, s.prediction_high, m) or "n/a" for m, s in summaries),
        ],
    ]
    how = "by the model fitted to all the others" if centres.refitted else "on its own"
    words = [f"Each {centres.column} is scored {how}."]
    words += [
        f"The {metric.in_sentence} is summed up over the {s.centres} of {len(centres.each)} where "
        "it is defined."
        for metric, s in summaries
        if s.centres < len(centres.each)
    ]
    title = f"{'Leaving out' if centres.refitted else 'In'} each {centres.column}"
    return [Section(title, [" ".join(words)], grid)]


@sections.register
def _subgroups(groups: Subgroups) -> list[Section]:
    words = (
        f"The one model's {'corrected ' if groups.corrected else ''}metrics, with 95% intervals, within "
        "each group."
    )
    grid = _by_group(groups.column, groups.each)
    upright = grid if len(grid) >= len(grid[0]) else list(map(list, zip(*grid, strict=True)))
    return [Section(f"Within each {groups.column}", [words], upright)]


@sections.register
def _comparison(comparison: Comparison) -> list[Section]:
    results, best = comparison.results, comparison.best
    models = [f"{name}: {result.cases.formula}" + _settings(result) for name, result in results.items()]
    remarks = [f"{name}: {note}" for name, result in results.items() for note in notes.notes(result)]
    said = [" ".join(verdict.comparison_verdict(comparison))]
    side_by_side = _compared(
        {name: result.metrics for name, result in results.items()}, comparison.differences
    )
    found = [Section("", said, _figures(best) if best else side_by_side)]
    found.append(Section("", [*models, *notes.counts(comparison.first), *remarks]))
    if best:
        words = (
            f"Each on its own, by {METHODS[comparison.first.method].label}. Picking from these flatters "
            "the pick."
        )
        found += [_ranking(best), Section("Every model", [words], side_by_side)]
    found += [over_time.differences_over_time(comparison)] if comparison.earlier else []
    if outside := comparison.first.external:
        each = {name: result.external.metrics for name, result in results.items() if result.external}
        words = " ".join([f"{rows_and_events(outside.cases)}.", *verdict.rows_in_use(outside.cases)])
        found.append(Section("On outside data", [words], _compared(each, comparison.outside_differences)))
    for name, result in results.items():
        found += [replace(section, title=f"{section.title}: {name}") for section in _groups(result)]
    return found


def _compared(each: Mapping[str, Mapping[str, Estimate]], differences: Differences) -> list[list[str]]:
    grid = [["", "Apparent", "Estimate (95% interval)", f"Difference from {next(iter(each))}"]]
    for key in dict.fromkeys(key for metrics in each.values() for key in metrics):
        for name, metrics in each.items():
            if found := metrics.get(key):
                gain, metric = differences.get(name, {}).get(key), found.metric
                cells = [figure(found.apparent, metric), with_interval(found, metric)]
                grid.append(
                    [f"{metric.label}: {name}", *cells, with_interval(gain, metric, "+") if gain else ""]
                )
    is_corrected = any(found.by_method for metrics in each.values() for found in metrics.values())
    return grid if is_corrected else [[row[0], *row[2:]] for row in grid]


def _ranking(best: Validation) -> Section:
    choice = best.choice
    assert choice is not None
    rows = [[name, figure(value), f"{choice.wins[name]:.0%}"] for name, value in choice.figures.items()]
    grid = [["Model", f"Its own cross-validated {best.lead.metric.in_sentence}", "Chosen in folds"], *rows]
    return Section("The ranking", ["A model that is seldom chosen again has won by luck."], grid)


def _settings(result: Validation) -> str:
    words = result.model.description
    return f" ({words})" if result.options.outside_model or " " in words else ""


@sections.register
def _noise(study: NoiseStudy) -> list[Section]:
    table, methods = study.table(), list(study.estimates.columns)
    widest = table.iloc[-1]
    words = (
        f"On pure noise the true {study.label} is {'at most ' * (study.truth == 0)}{study.truth:.3g}. With "
        f"{count(table.index[-1], 'predictor')}, Harrell's bootstrap reports {figure(widest.bootstrap)} on "
        f"average, and the default {figure(widest.default)}."
    )
    grid = [["Predictors", *(SHORT_NAMES.get(method, method) for method in methods)]] + [
        [f"{size:,}", *(f"{figure(row[m])} ({figure(row[m + '_error'])})" for m in methods)]
        for size, row in table.iterrows()
    ]
    events = "" if study.events is None else f" with {count(study.events, 'event')}"
    about = (
        f"Means (Monte Carlo errors) over {study.tables} tables of {study.rows:,} rows{events}; "
        f"{study.model} model; seed {study.options.seed}."
    )
    return [Section("", [words], grid), Section("", [about])]

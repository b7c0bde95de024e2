"""The sections of a validation, and of an evaluation on outside data."""

from honestfit.models.updating import LEVEL
from honestfit.report import classes, further, grids, groups, notes, over_time
from honestfit.report.model import model_sections
from honestfit.report.participants import rows_in_words
from honestfit.report.phrases import Section, count, figure, rows_and_events, short_name
from honestfit.report.verdict import evaluation_verdict, verdict
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Update, Validation

MOST_KEPT_SHOWN = 10


def validation_sections(result: Validation) -> list[Section]:
    options = result.options
    found = [
        Section("", [verdict(result)], grids.corrected_estimates(result.metrics)),
        Section("", [*notes.counts(result), *notes.notes(result)]),
        *over_time.sections(result.over_time),
        *classes.sections(result.assessment),
    ]
    if options.method == "all":
        found.append(methods_side_by_side(result))
    if result.model.kept is not None:
        found.append(_kept(result))
    if result.choice:
        found.append(ranking(result))
    if result.update:
        found += _update(result.update)
    if options.shrink:
        found += model_sections(result.shrunk)
    if options.importance:
        found += further.importance_sections(result.importance)
    if options.learning_curve:
        found += further.curve_sections(result.learning_curve)
    return [*found, *groups.sections(result), *_on_outside_data(result)]


def evaluation_sections(evaluation: Evaluation) -> list[Section]:
    return [
        Section("", [evaluation_verdict(evaluation)], grids.estimates(evaluation.metrics)),
        Section("", [f"{rows_and_events(evaluation.cases)}.", *notes.evaluation_notes(evaluation)]),
        *over_time.sections(evaluation.over_time),
        *classes.sections(evaluation.appraisal),
        *groups.sections(evaluation),
    ]


def methods_side_by_side(result: Validation) -> Section:
    methods = result.assessment.methods
    grid = [["", "Apparent", *map(short_name, methods)]]
    for found in result.metrics.values():
        values = [found.apparent, *(found.by_method[method] for method in methods)]
        grid.append([found.metric.label, *(figure(value, found.metric) for value in values)])
    words = f"The estimates above are by {result.assessment.label}."
    return Section("Methods side by side", [words], grid)


def ranking(best: Validation) -> Section:
    choice = best.choice
    assert choice is not None
    rows = [[name, figure(value), f"{choice.wins[name]:.0%}"] for name, value in choice.figures.items()]
    grid = [["Model", f"Its own cross-validated {best.lead.metric.in_sentence}", "Chosen in folds"], *rows]
    return Section("The ranking", ["A model that is seldom chosen again has won by luck."], grid)


def _kept(result: Validation) -> Section:
    model, refits = result.model, result.assessment.evidence.refits["bootstrap"]
    assert model.kept is not None
    in_final = model.terms
    words = f"The model fitted to all rows keeps {len(in_final):,} of {count(len(model.kept), 'term')}"
    if model.regression and model.regression.strength:
        whose = f" for {model.family.link_names[0]}" if result.cases.account.competing else ""
        words += f", at lambda = {model.regression.strength:.4g}{whose}"
    luck = f"the luckiest term is kept in about {result.kept_by_chance:.0%} of refits"
    grid = [["Term", f"Kept in {len(refits.fits)} bootstrap refits", "In the model"]]
    for term, share in model.kept.head(MOST_KEPT_SHOWN).items():
        grid.append([term, f"{share:.0%}", "yes" if term in in_final else "no"])
    return Section("Predictors kept most often", [f"{words}. With the outcome shuffled, {luck}."], grid)


def _update(update: Update) -> list[Section]:
    words = "The model as it was, on these rows."
    before = Section("Before the update", [words], grids.estimates(update.before.metrics))
    return [before, _closed_test(update)] if update.tests else [before]


def _closed_test(update: Update) -> Section:
    grid = [["Step", "Deviance above the refit's", "Degrees of freedom", "p", "Chosen in refits"]]
    for step, share in update.shares.items():
        cells = ["", "", ""]
        if test := update.tests.get(step):
            cells = [f"{test.deviance_gained:z.2f}", str(test.degrees), f"{test.p_value:.2g}"]
        grid.append([f"{step} (chosen)" if step == update.step else step, *cells, f"{share:.0%}"])
    words = f"The simplest step that the full refit does not beat at p < {LEVEL} is taken."
    return Section("The closed test", [words], grid)


def _on_outside_data(result: Validation) -> list[Section]:
    if result.external is None:
        return []
    found = [_outside("On outside data", result.external)]
    if result.external_shrunk:
        found.append(_outside("The shrunk model on outside data", result.external_shrunk))
    found += classes.sections(result.external.appraisal, ", on outside data")
    return found + over_time.sections(result.external.over_time, "Outside data over time")


def _outside(title: str, evaluation: Evaluation) -> Section:
    paragraphs = [rows_in_words(evaluation.cases), *notes.evaluation_notes(evaluation)]
    return Section(title, paragraphs, grids.estimates(evaluation.metrics))

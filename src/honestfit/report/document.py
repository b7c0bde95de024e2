"""A study's whole report, in a paper's order, with its tables and figures numbered."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from honestfit.report import opening, participants
from honestfit.report.blocks import Block, Document, Grid, Heading, Paragraph, Picture, blocks_of
from honestfit.report.chapters import Chapter
from honestfit.report.comparison import of_one_model
from honestfit.report.methods import evaluation_methods, methods
from honestfit.report.phrases import Section
from honestfit.report.planning import against_riley
from honestfit.report.plots import plots_of
from honestfit.report.repeat import repeat
from honestfit.report.sections import sections
from honestfit.report.tripod import checklist
from honestfit.report.validation import methods_side_by_side
from honestfit.studies.comparison import Comparison
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.noise import NoiseStudy
from honestfit.studies.validation import Validation

PAIRED = "All models were fitted to the same rows and resamples, so each difference's interval is paired."


class Place(NamedTuple):
    chapter: Chapter
    caption: str = ""  # of the section's table; by default its title
    plots: tuple[str, ...] = ()  # how the kinds of the plots that follow it start


BY_CENTRE = Place(Chapter.PERFORMANCE, "Performance in each centre, with 95% intervals.", ("forest",))
# By a pattern that the start of a section's title matches. Any other goes under "Further results".
SECTIONS = {
    "On outside data": Place(Chapter.OUTSIDE, "Performance on the outside data."),
    "Outside data|.* on outside data$": Place(Chapter.OUTSIDE),
    "Sample size": Place(Chapter.PARTICIPANTS),
    "By |Confusion matrix": Place(Chapter.PERFORMANCE),
    "Over time": Place(Chapter.PERFORMANCE, "Performance at each horizon.", ("over-time",)),
    "Learning curve": Place(Chapter.PERFORMANCE, "Performance by the number of rows.", ("learning-curve",)),
    "Methods side by side": Place(Chapter.PERFORMANCE, "Each method's estimate.", ("optimism",)),
    "The ranking": Place(Chapter.PERFORMANCE, "How the models rank, and how often each was chosen."),
    "Every model": Place(Chapter.PERFORMANCE, "Each model on its own.", ("difference",)),
    "Before the update": Place(Chapter.PERFORMANCE, "The original model's performance on these rows."),
    "Leaving out each": BY_CENTRE,
    "In each": BY_CENTRE,
    "Within each": Place(Chapter.PERFORMANCE, "Performance in each subgroup.", ("subgroups",)),
    "The shrunk model": Place(Chapter.MODEL, "The shrunk model's coefficients."),
    "The model": Place(Chapter.MODEL, "The model's coefficients."),
    "The closed test": Place(Chapter.MODEL, "Tests of each simpler update against a full refit."),
    "Predictors kept most often": Place(Chapter.MODEL, "How often the refits kept each term.", ("kept",)),
    "Effects": Place(Chapter.MODEL, "Each predictor's effect.", ("effects",)),
    "Wald tests": Place(Chapter.MODEL, "Wald tests of each term."),
    "Proportional hazards": Place(Chapter.MODEL, "Tests of proportional hazards.", ("hazards",)),
    "Importance": Place(Chapter.MODEL, "Each predictor's importance.", ("importance",)),
    "Methods": Place(Chapter.METHODS),
}
# By how its kind starts, where a plot goes that follows no section. Any other goes under "Further results".
PLOTS = {
    Chapter.PERFORMANCE: (
        "calibration",
        "roc",
        "decision",
        "confusion",
        "permutation",
        "difference",
        "noise",
    ),
    Chapter.MODEL: ("effects", "nomogram", "stability"),
    Chapter.OUTSIDE: ("external-calibration", "external-"),
}


class _Draft:
    """The chapters so far, and the plots that are not yet in any."""

    def __init__(self, study: object) -> None:
        self.chapters: dict[Chapter, list[Block]] = {chapter: [] for chapter in Chapter}
        self.pictures: dict[str, Picture] = {}
        for kind, plot in plots_of(study).items():
            where = "Outside data. " if kind.startswith("external-") else ""
            self.pictures[kind] = Picture(kind, where + plot.caption)

    def add(self, chapter: Chapter, blocks: Iterable[Block]) -> None:
        self.chapters[chapter] += blocks

    def place(self, found: Iterable[Section], otherwise: Chapter) -> None:
        for section in found:
            known = (place for start, place in SECTIONS.items() if re.match(start, section.title))
            place = next(known, Place(otherwise))
            caption = place.caption or f"{section.title}."
            if section.title == place.chapter:
                section = replace(section, title="")
            self.add(place.chapter, [*blocks_of(section, caption), *self._take(place.plots)])

    def finished(self) -> list[Block]:
        for chapter, kinds in PLOTS.items():
            own = self.chapters[chapter]
            first_heading = next((i for i, block in enumerate(own) if isinstance(block, Heading)), len(own))
            own[first_heading:first_heading] = self._take(kinds)
        self.add(Chapter.FURTHER, self.pictures.values())
        filled = {chapter: own for chapter, own in self.chapters.items() if own}
        if list(filled) == [Chapter.FURTHER]:  # that heading makes no sense with nothing before it
            return filled[Chapter.FURTHER]
        return [block for chapter, own in filled.items() for block in (Heading(chapter.value), *own)]

    def _take(self, starts: tuple[str, ...]) -> list[Picture]:
        kinds = dict.fromkeys(kind for start in starts for kind in self.pictures if kind.startswith(start))
        return [self.pictures.pop(kind) for kind in kinds]


def document(study: object) -> Document:
    draft, found = _Draft(study), sections(study)
    particulars = opening.particulars(study).items()
    draft.add(Chapter.SUMMARY, [Paragraph(words, opener=f"{name}: ") for name, words in particulars])
    _add_main_results(draft, study, [section for section in found if not section.title])
    if isinstance(study, Validation | Evaluation | Comparison):
        _add_participants(draft, study)
        _add_methods_and_model(draft, study)
        draft.add(Chapter.CHECKLIST, checklist(study))
    draft.place([section for section in found if section.title], Chapter.FURTHER)
    return Document(opening.title(study), _numbered(draft.finished()))


def _add_main_results(draft: _Draft, study: object, untitled: list[Section]) -> None:
    """The verdict goes in the summary; its table and the notes open the results."""
    if not untitled:
        return
    first, *others = untitled
    is_of_a_model = isinstance(study, Validation | Evaluation | Comparison | NoiseStudy)
    chapter = Chapter.PERFORMANCE if is_of_a_model else Chapter.SUMMARY
    draft.add(Chapter.SUMMARY, blocks_of(Section("", first.paragraphs), role="verdict"))
    draft.add(chapter, blocks_of(replace(first, paragraphs=[]), _main_caption(study)))
    for section in others:
        draft.add(chapter, blocks_of(section, "Further results."))


def _main_caption(study: object) -> str:
    match study:
        case Validation() if not study.is_fixed:
            return "Performance on the model's own rows (apparent), and as estimated for new cases."
        case Validation() | Evaluation():
            return "The model's performance on these data."
        case Comparison() if study.best:
            return "The performance of choosing the best model, with that choice repeated in every resample."
        case Comparison():
            return "Each model's performance, and its difference from the first with a 95% interval."
    return "The main results."


def _add_participants(draft: _Draft, study: Validation | Evaluation | Comparison) -> None:
    each = study.results if isinstance(study, Comparison) else {"": study}
    first = next(iter(each.values()))
    flow = participants.flow(first.cases, "The flow of rows into the analysis.")
    draft.add(Chapter.PARTICIPANTS, [*participants.characteristics(study), flow])
    for name, one in each.items():
        if isinstance(one, Validation) and not one.is_fixed:
            opener = f"{name}: " if name else ""
            draft.add(Chapter.PARTICIPANTS, [Paragraph(participants.size(one.cases), opener=opener)])
    if validations := {name: one for name, one in each.items() if isinstance(one, Validation)}:
        draft.place([against_riley(validations)], Chapter.PARTICIPANTS)
    if isinstance(first, Validation) and first.external:
        start = "Rows held out" if first.options.holdout else ""
        flow = participants.flow(first.external.cases, "The flow of rows in the outside data.", start)
        draft.add(Chapter.OUTSIDE, [flow])


def _add_methods_and_model(draft: _Draft, study: Validation | Evaluation | Comparison) -> None:
    plots = list(draft.pictures)
    match study:
        case Validation():
            draft.place([methods(study, plots)], Chapter.METHODS)
            draft.place(sections(study.model), Chapter.MODEL)
            if study.hazards:
                draft.place(sections(study.hazards), Chapter.MODEL)
            draft.place([repeat({"": study})], Chapter.REPEAT)
            if study.options.method != "all":
                draft.place([methods_side_by_side(study)], Chapter.PERFORMANCE)
        case Evaluation():
            draft.place([evaluation_methods(study, plots)], Chapter.METHODS)
            draft.place(sections(study.model), Chapter.MODEL)
        case Comparison():
            for name, result in study.results.items():
                draft.place([methods(result, [], f"Methods: {name}")], Chapter.METHODS)
                draft.place(of_one_model(name, sections(result.model)), Chapter.MODEL)
            if study.best:
                draft.place([methods(study.best, [], "Methods: the best model")], Chapter.METHODS)
            draft.place([Section("Methods: differences", [PAIRED])], Chapter.METHODS)
            draft.place([repeat(study.results)], Chapter.REPEAT)


def _numbered(blocks: list[Block]) -> list[Block]:
    numbers = {Grid: itertools.count(1), Picture: itertools.count(1)}
    return [
        replace(block, number=next(numbers[type(block)])) if isinstance(block, Grid | Picture) else block
        for block in blocks
    ]

"""Where a report speaks to each item of TRIPOD+AI, and what is left to the author. It rates nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from honestfit.models.coefficients import coefficients
from honestfit.models.model import Model
from honestfit.report.blocks import Block, Grid, Paragraph
from honestfit.report.chapters import Chapter
from honestfit.report.model import MOST_COEFFICIENTS_SHOWN
from honestfit.studies.comparison import Comparison
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

INTRODUCTION = (
    "These tables show where this report has material for each item of the TRIPOD+AI guideline, and what no "
    "software can know. The topics are paraphrased, so check the paper against the guideline itself. "
    "This is a guide to writing, and no judgement of the study."
)
REFERENCE = (
    "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting clinical "
    "prediction models that use regression or machine learning methods. BMJ 2024;385:e078378."
)
NOT_APPLICABLE = "n/a"
SUMMARY, METHODS, PARTICIPANTS = Chapter.SUMMARY.value, Chapter.METHODS.value, Chapter.PARTICIPANTS.value
PERFORMANCE, MODEL, OUTSIDE = Chapter.PERFORMANCE.value, Chapter.MODEL.value, Chapter.OUTSIDE.value


class Item(NamedTuple):
    number: str
    topic: str
    where: str = ""  # empty if the report has nothing on it
    to_add: str = ""


class _Run(NamedTuple):
    develops: bool
    evaluates: bool  # a model that was fitted to other rows
    is_built_in: bool  # every model that was fitted
    has_equation: bool  # every model
    has_outside_data: bool
    updates: bool
    has_centres: bool
    has_subgroups: bool
    is_weighted: bool
    has_threshold: bool
    has_command: bool

    @property
    def where_the_model_is(self) -> str:
        return _only_if(self.develops, MODEL if self.has_equation else "")

    @property
    def where_data_are_compared(self) -> str:
        return _only_if(self.evaluates, PARTICIPANTS if self.has_outside_data else "")

    @classmethod
    def of(cls, study: Validation | Evaluation | Comparison) -> _Run:
        each = list(study.results.values()) if isinstance(study, Comparison) else [study]
        fitted = [one for one in each if isinstance(one, Validation) and not one.is_fixed]
        has_outside_data = any(isinstance(one, Validation) and one.external for one in each)
        updates = any(one.update for one in fitted)
        return cls(
            develops=bool(fitted),
            evaluates=len(fitted) < len(each) or has_outside_data or updates,
            is_built_in=not any(one.options.outside_model for one in fitted),
            has_equation=all(_is_written_out(one.model) for one in each),
            has_outside_data=has_outside_data,
            updates=updates,
            has_centres=each[0].centres is not None,
            has_subgroups=each[0].subgroups is not None,
            is_weighted=each[0].cases.is_weighted or bool(each[0].options.prevalence),
            has_threshold=bool(each[0].options.threshold),
            has_command=not isinstance(study, Evaluation),
        )


def _is_written_out(model: Model) -> bool:
    found = coefficients(model)
    return found is not None and (found != 0).sum() <= MOST_COEFFICIENTS_SHOWN


def checklist(study: Validation | Evaluation | Comparison) -> list[Block]:
    found = items(study)
    here = [list(item) for item in found if item.where not in ("", NOT_APPLICABLE)]
    idle = [item.number for item in found if item.where == NOT_APPLICABLE]
    elsewhere = [[item.number, item.topic] for item in found if not item.where]
    exempt = f" These items do not apply to this run: {', '.join(idle)}." if idle else ""
    header = ["Item", "Topic", "In this report", "For the author to add"]
    return [
        Paragraph(INTRODUCTION + exempt),
        Paragraph(REFERENCE, "note"),
        Grid([header, *here], "TRIPOD+AI in this report."),
        Grid([["Item", "Topic"], *elsewhere], "The items of TRIPOD+AI that only the author can supply."),
    ]


def items(study: Validation | Evaluation | Comparison) -> list[Item]:
    run = _Run.of(study)
    return [item for part in (_setting, _analysis, _openness, _results, _discussion) for item in part(run)]


def _only_if(applies: bool, where: str = "") -> str:
    return where if applies else NOT_APPLICABLE


def _setting(run: _Run) -> Iterator[Item]:
    yield Item("1", "Title", "The title", "The population")
    yield Item("2", "Abstract", SUMMARY, "Background, setting and conclusions")
    yield Item("3a", "The clinical context, and why a model is needed beside those that exist")
    yield Item("3b", "For whom the model is meant, who will use it, and at what point in care")
    yield Item("3c", "Known inequalities in health between groups")
    yield Item("4", "The study's aims")
    yield Item("5a", "Where the data came from, and whom they represent")
    yield Item("5b", "The dates of recruitment and follow-up")
    yield Item("6a", "The setting and its centres")
    yield Item("6b", "Who was eligible")
    yield Item("6c", "Treatments given, and how they were dealt with")
    yield Item("7", "How the data were cleaned and checked before this analysis")
    yield Item("8a", "The outcome", SUMMARY, "Its definition, and how and when it was assessed")
    yield Item("8b", "Who assessed the outcome, where that takes judgement")
    yield Item("8c", "Blinding of the outcome's assessment")
    yield Item("9a", "How the candidate predictors were chosen", _only_if(run.develops))
    yield Item("9b", "The predictors", PARTICIPANTS, "How and when each was measured, and any blinding")
    yield Item("9c", "Who assessed the predictors, where that takes judgement")


def _analysis(run: _Run) -> Iterator[Item]:
    yield Item("10", "The study's size", PARTICIPANTS, "How it was decided, and why it is enough")
    yield Item("11", "Missing data", f"{METHODS}; {PARTICIPANTS}", "Why values were missing")
    yield Item("12a", "How the rows were used and divided", _only_if(run.develops, METHODS))
    form = f"{METHODS}; {MODEL}" if run.is_built_in else ""
    yield Item("12b", "The form in which predictors entered the model", _only_if(run.develops, form))
    reasons = "Why this kind of model" + ("" if run.is_built_in else ", and the steps inside it")
    yield Item("12c", "Building and internal validation", _only_if(run.develops, METHODS), reasons)
    centres = METHODS if run.has_centres else ""
    yield Item("12d", "How differences between centres were handled, if any", centres)
    yield Item("12e", "Measures and plots of performance", f"{METHODS}; {PERFORMANCE}", "Why these")
    yield Item("12f", "How the model was updated", _only_if(run.updates, METHODS))
    computed = f"{METHODS}; {MODEL}" if run.has_equation else METHODS
    yield Item("12g", "How predictions were made for the evaluation", _only_if(run.evaluates, computed))
    if run.is_weighted:
        yield Item("13", "Methods for unbalanced classes", METHODS, "Why the rows were weighted")
    elif run.is_built_in:
        yield Item("13", "Methods for unbalanced classes", "None was used", "Any that shaped the data")
    else:
        yield Item("13", "Any method for unbalanced classes inside the model")
    yield Item("14", "What was done about fairness, and why")
    threshold = "Why this threshold" if run.has_threshold else ""
    yield Item("15", "What the model gives", run.where_the_model_is, threshold)
    topic = "How the evaluation's data differ from the development's"
    yield Item("16", topic, run.where_data_are_compared, "Setting and definitions")


def _openness(run: _Run) -> Iterator[Item]:
    yield Item("17", "Ethical approval and consent")
    yield Item("18a", "Funding, and the funders' part")
    yield Item("18b", "Conflicts of interest")
    yield Item("18c", "Where the protocol is, if there is one")
    yield Item("18d", "Registration")
    yield Item("18e", "Access to the data")
    command = Chapter.REPEAT.value if run.has_command else ""
    yield Item("18f", "Access to the code", command, "Where it can be had")
    yield Item("19", "How patients and the public took part")


def _results(run: _Run) -> Iterator[Item]:
    outside = f"; {OUTSIDE}" if run.has_outside_data else ""
    yield Item("20a", "The flow of participants", PARTICIPANTS + outside, "Exclusions before these data")
    yield Item("20b", "Their characteristics", PARTICIPANTS, "Dates, treatments and other demographics")
    yield Item("20c", "The evaluation's cases beside the development's", run.where_data_are_compared)
    yield Item("21", "Cases and events in each analysis", PARTICIPANTS + outside)
    yield Item("22", "The model in full", run.where_the_model_is, "Terms of use")
    groups = "" if run.has_subgroups else "Figures for key subgroups"
    yield Item("23a", "Performance, with intervals", PERFORMANCE + outside, groups)
    yield Item("23b", "Performance from centre to centre", PERFORMANCE if run.has_centres else "Not examined")
    updated = _only_if(run.updates, f"{PERFORMANCE}; {MODEL}")
    yield Item("24", "The updated model and its performance", updated)


def _discussion(run: _Run) -> Iterator[Item]:
    yield Item("25", "What the results mean, beside other studies and for fairness")
    yield Item("26", "Limitations")
    yield Item("27a", "What users should do about poor or absent inputs", _only_if(run.develops))
    yield Item("27b", "What users must do and know to apply the model", _only_if(run.develops))
    yield Item("27c", "What research should come next")

"""Each job that the page offers, declared."""

from collections import defaultdict
from dataclasses import dataclass

from honestfit.app.controls import CONTROLS, Control
from honestfit.core.keywords import (
    CompareOptions,
    EvaluateOptions,
    RunningOptions,
    UpdateOptions,
    ValidateOptions,
    keys,
)
from honestfit.core.options import OUTCOME, READING

MOST_MODELS = 4
OF_EACH_MODEL = ("penalty", "select")  # in a comparison
OF_THE_OUTCOME = tuple(name for name, control in CONTROLS.items() if control.group == OUTCOME)
OF_READING = tuple(name for name, control in CONTROLS.items() if control.group == READING)
OF_OUTSIDE_DATA = ("holdout", "external")
OF_A_GIVEN_MODEL = ("source", "saved", "outcome", "time", "form", "equation", "baseline_survival")
PLANNED = ("parameters", "event_rate", "rate", "follow_up", "horizon", "mean", "sd", "auc", "c_index", "r2")

# Each is what a result's `content` is asked for, and an extension.
DOWNLOADS = {
    ("report", "docx"): "Word report",
    ("report", "html"): "HTML report",
    ("table", "csv"): "Table (CSV)",
    ("outside_table", "csv"): "Outside data's table (CSV)",
    ("save_model", "json"): "The model",
    ("calculator", "html"): "Calculator",
    ("predictions", "csv"): "Predictions (CSV)",
}
OF_ANY_RESULT = ("report", "table")
OF_A_FIT = (*OF_ANY_RESULT, "save_model", "calculator", "predictions")


@dataclass(frozen=True)
class Job:
    name: str  # of its command and its template
    title: str
    question: str
    button: str
    options: tuple[str, ...]
    in_view: tuple[str, ...]  # the controls that its template places; other options are folded away
    saves: tuple[str, ...] = OF_ANY_RESULT

    @property
    def folded(self) -> dict[str, list[Control]]:
        groups = defaultdict(list)
        for name in self.options:
            if name not in (*self.in_view, *OF_READING, "progress"):
                groups[CONTROLS[name].group].append(CONTROLS[name])
        return groups


_FITTING = ("data", "model", "outcome", "time", *OF_THE_OUTCOME, "predictors", *OF_EACH_MODEL, "missing")
_JOBS = [
    Job(
        "validate",
        "Build and validate a model",
        "How well will a model of my data do on new cases?",
        "Validate the model",
        keys(ValidateOptions),
        (*_FITTING, "terms"),
        OF_A_FIT,
    ),
    Job(
        "compare",
        "Compare models",
        "Does a new marker, or another way of fitting, predict better?",
        "Compare the models",
        keys(CompareOptions),
        _FITTING,
    ),
    Job(
        "evaluate",
        "Evaluate an existing model",
        "How well does a saved or published model do on my data?",
        "Evaluate the model",
        keys(EvaluateOptions),
        ("data", *OF_A_GIVEN_MODEL),
    ),
    Job(
        "update",
        "Update an existing model",
        "How should a saved or published model change for my setting?",
        "Update the model",
        keys(UpdateOptions),
        ("data", *OF_A_GIVEN_MODEL, "how", "add"),
        OF_A_FIT,
    ),
    Job(
        "size",
        "Plan a sample size",
        "How many cases does my study need?",
        "Find the sample size",
        keys(RunningOptions),
        ("aim", "model", *PLANNED),
    ),
]
JOBS = {job.name: job for job in _JOBS}

"""The page's controls. An option's comes from its one definition, and gains only plainer words here."""

import dataclasses
import re
import typing
from dataclasses import dataclass, field
from typing import Any, Literal

from honestfit.core.keywords import UpdateOptions, ValidateOptions
from honestfit.core.options import LISTS, Options
from honestfit.core.typed import split_list

Kind = Literal["text", "number", "choice", "switch", "file", "column"]

FILES = ("samples", "external", "external_samples")
COLUMNS = ("weights", "by", "subgroups")
LABELS = {
    "model": "Kind of outcome",
    "competing": "Competing events",
    "lambda_": "Penalty strength",
    "unpenalised": "Always keep",
    "select": "Selection",
    "p_stay": "P-value to stay",
    "how": "Kind of update",
    "add": "New predictors",
    "missing": "Missing values",
    "missing_codes": "Codes for missing",
    "cluster": "Clusters",
    "decimal": "Decimal mark",
    "samples": "Sample sheet",
    "by": "Centres",
    "external": "Outside data",
    "external_samples": "Outside sample sheet",
    "jobs": "Cores",
}
# Where the option's own help only lists its choices, which the control shows.
HELP = {
    "model": "",
    "penalty": "Shrinks the coefficients, which helps when there are many predictors for the rows.",
    "select": "Drops predictors: backward, or top-20 for the 20 strongest (any count).",
    "lambda_": "min predicts best in tuning; 1se gives a simpler model. Or give a number.",
    "missing": "What to do with a row that lacks a predictor.",
    "how": "The closed test takes the simplest update that the data call for.",
    "method": "How the model's optimism is estimated.",
    "alpha": "For an elastic net: 1 is the lasso, and 0 is ridge.",
    "metrics": "Type all for every one, or some names, such as auc, brier.",
    "jobs": "How many of the computer's cores to use. Blank means all.",
    "subset": "Use only the rows that meet a condition, such as age >= 18.",
    "holdout": "Set some rows aside as outside data, such as year > 2020.",
    "tuning_folds": "Folds of the cross-validation that chooses the penalty's strength.",
    "copies": "Whether identical rows stay together in resampling.",
    "letter_case": "Whether codes such as M and m are one category.",
}
CHOICES = {
    "model": {
        "logistic": "Yes or no",
        "cox": "Time to an event",
        "linear": "A measurement",
        "multinomial": "Several classes",
        "ordinal": "Ordered classes",
    },
    "missing": {"drop": "Leave the row out", "impute": "Impute once", "multiple": "Multiple imputation"},
    "how": {"closed-test": "Closed test", "intercept": "Intercept", "slope": "Intercept and slope"},
    "method": {"auto": "Automatic", "cv": "Cross-validation", "loo": "Leave-one-out"},
    "penalty": {"none": "None, even with more columns than rows", "elastic-net": "Elastic net"},
    "decimal": {".": "Point", ",": "Comma"},
}
NUMERAL = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?")


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    help: str = ""
    kind: Kind = "text"
    choices: dict[str, str] = field(default_factory=dict)  # with their labels; for text, only suggestions
    default: str = ""
    group: str = ""

    def value(self, word: str) -> Any:
        """As Python would be given it. The library checks it."""
        if self.kind == "switch":
            return True
        if self.name in LISTS:
            return [self._item(item) for item in split_list(word)]
        return word if self.kind == "column" else self._item(word.strip())

    def _item(self, word: str) -> str | float:
        if self.kind == "number" and NUMERAL.fullmatch(word):
            return float(word) if "." in word else int(word)
        return word


def _of_option(option: dataclasses.Field[Any], hint: Any) -> Control:
    name, help = option.name, option.metadata["help"]
    types = [hint, *typing.get_args(hint)]
    kind = _kind(name, hint, types)
    words = [word for part in types if typing.get_origin(part) is Literal for word in typing.get_args(part)]
    if name == "missing":
        words.remove("keep")  # for scikit-learn's models
    plainer = CHOICES.get(name, {})
    return Control(
        name,
        LABELS.get(name, name.replace("_", " ").capitalize()),
        HELP.get(name, help[0].upper() + help[1:] + (", separated by commas." if name in LISTS else ".")),
        kind,
        {word: plainer.get(word, word.capitalize() if kind == "choice" else word) for word in words},
        "" if option.default in (None, ()) or kind == "switch" else str(option.default),
        option.metadata["group"],
    )


def _kind(name: str, hint: Any, types: list[Any]) -> Kind:
    if name in FILES:
        return "file"
    if name in COLUMNS:
        return "column"
    if hint is bool:
        return "switch"
    if typing.get_origin(hint) is Literal or name == "model":
        return "choice"
    is_number = name != "event" and str not in types and (int in types or float in types)
    return "number" if is_number else "text"


_HINTS = typing.get_type_hints(ValidateOptions) | typing.get_type_hints(UpdateOptions)
_OPTIONS = [_of_option(option, _HINTS.get(option.name, str)) for option in dataclasses.fields(Options)]
_PUBLISHED_FORMS = {
    "risk": "A column of risks, from 0 to 1",
    "score": "A column of scores; higher means the event",
    "log_odds": "An equation for the log odds",
    "log_hazard": "A Cox model's equation",
    "mean": "An equation or column for a measurement",
}
_SOURCES = {"saved": "Saved by honestfit", "published": "From a paper"}
_AIMS = {"develop": "Develop a model", "validate": "Validate a model on outside data"}
_ARGUMENTS = [
    Control(
        "data", "Data file", "Excel, SPSS, Stata, SAS, R, Parquet or CSV, with one row to a case.", "file"
    ),
    Control("outcome", "Outcome column", "What the model is to predict.", "column"),
    Control("time", "Follow-up column", "The time until the event, or until last seen.", "column"),
    Control("terms", "Further terms", "As in R, such as age:sex for an interaction, or strata(centre)."),
    Control("source", "The model is", kind="choice", choices=_SOURCES, default="saved"),
    Control("saved", "Model file", "The .json file that you downloaded from a result.", "file"),
    Control("form", "What the paper gives", kind="choice", choices=_PUBLISHED_FORMS, default="risk"),
    Control("equation", "Column or equation", "Such as -2 + 0.03*age + 0.4*(sex == 'male')."),
    Control("baseline_survival", "Baseline survival", "Time=chance, such as 5=0.93."),
    Control("aim", "The study is to", kind="choice", choices=_AIMS, default="develop"),
    Control("parameters", "Parameters", "All candidates. Categories with 3 levels count as 2.", "number"),
    Control("event_rate", "Share with the event", "Such as 0.17.", "number"),
    Control("rate", "Event rate", "Events per unit of one person's time, such as 0.06 a year.", "number"),
    Control("follow_up", "Mean follow-up", "In the same unit of time.", "number"),
    Control("mean", "Mean", "Of the outcome.", "number"),
    Control("sd", "Standard deviation", "Of the outcome.", "number"),
    Control("auc", "Expected AUC", "On new cases, such as 0.75; never an apparent figure.", "number"),
    Control("c_index", "Expected C", "Harrell's C on new cases, such as 0.7.", "number"),
    Control(
        "r2", "Expected R²", "For a measurement. Cox and Snell's can stand in for an AUC or C.", "number"
    ),
]
CONTROLS = {control.name: control for control in (*_OPTIONS, *_ARGUMENTS)}

"""A form as one call of the library: to be made, and to be shown as Python and as a command."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import honestfit
from honestfit.app.columns import Described
from honestfit.app.controls import CONTROLS
from honestfit.app.formulas import formula_of, outcome_of
from honestfit.app.jobs import MOST_MODELS, OF_EACH_MODEL, PLANNED, Job
from honestfit.core.errors import InputError
from honestfit.core.keywords import PublishOptions, keys
from honestfit.core.options import flag
from honestfit.core.typed import as_word, split_list

Values = Mapping[str, str]
Uploads = Mapping[str, Path]


@dataclass(frozen=True)
class Call:
    function: str
    arguments: Sequence[Any]  # a Path is an upload, and a Call gives a model
    keywords: Mapping[str, Any]
    of: Call | None = None  # the model, if the function is its method

    def make(self) -> Any:
        arguments = [each.make() if isinstance(each, Call) else each for each in self.arguments]
        owner = self.of.make() if self.of else honestfit
        return getattr(owner, self.function)(*arguments, **self.keywords)

    def python(self) -> str:
        parts = [*map(_literal, self.arguments), *(f"{k}={_literal(v)}" for k, v in self.keywords.items())]
        return f"{self.of.python() if self.of else 'honestfit'}.{self.function}({', '.join(parts)})"

    def words(self) -> list[str]:
        """What follows the command's name."""
        words = []
        for argument in [*self.arguments, self.of] if self.of else self.arguments:
            if isinstance(argument, Call):
                words += argument.words()
            elif isinstance(argument, dict):
                words += map(_candidate, argument.values())
            else:
                word = _word(argument)
                words.append(f"./{word}" if word.startswith("-") else word)
        return words + [flag(k) if v is True else f"{flag(k)}={_word(v)}" for k, v in self.keywords.items()]

    def command(self, name: str) -> str:
        return shlex.join(["honestfit", name, *self.words()])


def given(names: Sequence[str], values: Values, uploads: Uploads) -> dict[str, Any]:
    """Those that differ from their defaults. A file is only ever an upload, never a typed path."""
    found = {}
    for name in names:
        control, word = CONTROLS[name], values.get(name, "")
        if word.strip() and word != control.default:
            found[name] = uploads[word] if control.kind == "file" else control.value(word)
    return found


def call_of(job: Job, values: Values, uploads: Uploads, columns: Sequence[Described]) -> Call:
    options = given(job.options, values, uploads)
    if job.name == "size":
        return Call("sample_size", [], _planned(values) | options)

    if not values.get("data"):
        raise InputError("Choose a data file first.", option="data")
    data = uploads[values["data"]]
    if options.get("model") in ("logistic", "cox"):  # the formula says so
        del options["model"]
    if job.name == "validate":
        return Call("validate", [data, formula_of(values, columns)], options)
    if job.name == "compare":
        return Call("compare", [data, _candidates(values, columns)], options)
    model = _given_model(values, uploads, options)
    options = {name: value for name, value in options.items() if name not in model.keywords}
    if job.name == "update":
        return Call("update", [data, model], options)
    return Call("evaluate", [data], options, of=model)


def _planned(values: Values) -> dict[str, Any]:
    planned = given(PLANNED, values, {})
    if "horizon" in planned:
        planned["horizon"], *others = planned["horizon"]
        if others:
            raise InputError("A study is planned for one horizon.", option="horizon")
    if values.get("aim") == "validate":
        planned["validation"] = True
    return planned


def _candidates(values: Values, columns: Sequence[Described]) -> dict[str, Any]:
    models = {}
    for number in range(1, min(int(values.get("models", 2)), MOST_MODELS) + 1):
        own = {name: values.get(f"{name}-{number}", "") for name in OF_EACH_MODEL}
        models[f"model {number}"] = {"formula": formula_of(values, columns, number)}
        models[f"model {number}"] |= given(OF_EACH_MODEL, own, {})
    if models["model 1"] == models["model 2"]:
        raise InputError(
            "Models 1 and 2 are the same. Untick a predictor in one, or give one a penalty.",
            option="predictors",
        )
    return models


def _given_model(values: Values, uploads: Uploads, options: Mapping[str, Any]) -> Call:
    if values.get("source") != "published":
        if not values.get("saved"):
            raise InputError("Choose the model's file.", option="saved")
        return Call("load_model", [uploads[values["saved"]]], {})
    outcome = outcome_of(values, bool(values.get("time")))
    if not values.get("equation", "").strip() or values.get("form") not in CONTROLS["form"].choices:
        raise InputError("Give the model's column or equation.", option="equation")
    stated: dict[str, Any] = {values["form"]: values["equation"]}
    if pairs := split_list(values.get("baseline_survival", "")):
        stated["baseline_survival"] = dict(pair.partition("=")[::2] for pair in pairs)
    of_the_outcome = [name for name in keys(PublishOptions) if name != "threshold"]
    stated |= {name: options[name] for name in of_the_outcome if name in options}
    return Call("published", [outcome], stated)


def _literal(value: Any) -> str:
    if isinstance(value, Call):
        return value.python()
    return repr(value.name if isinstance(value, Path) else value)


def _word(value: Any) -> str:
    return value.name if isinstance(value, Path) else as_word(value)


def _candidate(model: Mapping[str, str]) -> str:
    return " ".join(value if name == "formula" else f"{flag(name)} {value}" for name, value in model.items())

"""The commands that take a saved or a published model."""

import re
from collections.abc import Sequence
from typing import Any

import honestfit
from honestfit.core.errors import InputError, unknown
from honestfit.core.files import check_targets, write_whole
from honestfit.core.keywords import MODEL_OPTIONS, PublishOptions, keys
from honestfit.core.options import LISTS, flag
from honestfit.core.progress import say
from honestfit.core.typed import split_list

FORMS = ("risk", "score", "log_odds", "log_hazard", "mean")
OF_A_PUBLISHED_MODEL = (*FORMS, "baseline_survival")


def evaluate(data: str, which: str, **given: Any) -> Any:
    return _model(which, given).evaluate(data, **given)


def update(data: str, which: str, **given: Any) -> Any:
    return honestfit.update(data, _model(which, given), **given)


def compare(data: str, models: Sequence[str], **given: Any) -> Any:
    named = dict(_candidate(word, f"model {i + 1}") for i, word in enumerate(models))
    if len(named) < len(models):
        raise InputError("Two models have the same name.")
    return honestfit.compare(data, named, **given)


def predict(
    data: str, path: str, keep: Sequence[str] = (), out: str | None = None, **given: Any
) -> str | None:
    from honestfit.report.tables import as_csv

    targets = check_targets({"predictions": out} if out else {}, [data, path, given.get("samples", data)])
    table = honestfit.load_model(path).prediction_table(data, keep, **given)
    if blank := int(table.iloc[:, -1].isna().sum()):
        say(f"{blank:,} of {len(table):,} rows are incomplete, and have no prediction.")
    if not out:
        return as_csv(table).rstrip("\n")
    write_whole({targets["predictions"][0]: as_csv(table).encode("utf-8-sig")})
    return None


def _candidate(word: str, name: str) -> tuple[str, Any]:
    """A formula, a file or an outcome, and after it any options of its own, as in "y ~ . --penalty lasso"."""
    which, *rest = re.split(r"\s+(?=--[a-z])", word.strip())
    own = _own_options(rest)
    name = own.pop("name", which if _is_file(which) else name)
    if not _is_file(which) and not own.keys() & set(FORMS):
        return name, {"formula": which, **own}
    model = _model(which, own)
    if own:
        raise InputError(f"{name!r} is never refitted, so it takes no {flag(next(iter(own)))}.")
    return name, model


def _own_options(parts: Sequence[str]) -> dict[str, Any]:
    known = {flag(name): name for name in ("name", *MODEL_OPTIONS, *OF_A_PUBLISHED_MODEL, "horizon")}
    own: dict[str, Any] = {}
    for part in parts:
        word, value = re.split(r"[\s=]+|$", part, maxsplit=1)
        if word not in known:
            raise unknown("option of one model", word, known)
        is_list = known[word] in (*LISTS, "baseline_survival")
        own[known[word]] = split_list(value) if is_list else value
    return own


def _model(which: str, given: dict[str, Any]) -> Any:
    """What describes a published model is taken out of `given`."""
    stated = {name: given.pop(name) for name in OF_A_PUBLISHED_MODEL if name in given}
    if _is_file(which) == bool(stated):
        forms = ", ".join(map(flag, FORMS))
        raise InputError(f"Give either a saved model's .json file, or an outcome with one of: {forms}.")
    if not stated:
        return honestfit.load_model(which)
    of_the_outcome = [name for name in keys(PublishOptions) if name != "threshold"]
    outcome = {name: given.pop(name) for name in of_the_outcome if name in given}
    return honestfit.published(which, **stated, **outcome)


def _is_file(word: str) -> bool:
    return word.lower().endswith(".json") and "~" not in word[1:]

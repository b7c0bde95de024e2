"""The commands that take a saved or a published model."""

from collections.abc import Sequence
from typing import Any

import honestfit
from honestfit.core.errors import InputError
from honestfit.core.files import check_targets, write_whole
from honestfit.core.keywords import PublishOptions, keys
from honestfit.core.options import flag
from honestfit.core.progress import say

FORMS = ("risk", "score", "log_odds", "log_hazard", "mean")


def evaluate(data: str, which: str, **given: Any) -> Any:
    return _model(which, given).evaluate(data, **given)


def update(data: str, which: str, **given: Any) -> Any:
    return honestfit.update(data, _model(which, given), **given)


def compare(data: str, models: Sequence[str], **given: Any) -> Any:
    named = {
        word if _is_file(word) else f"model {i + 1}": honestfit.load_model(word) if _is_file(word) else word
        for i, word in enumerate(models)
    }
    return honestfit.compare(data, named, **given)


def predict(
    data: str, path: str, keep: Sequence[str] = (), out: str | None = None, **given: Any
) -> str | None:
    from honestfit.report.tables import as_csv

    targets = check_targets({"predictions": out} if out else {}, [data, path])
    table = honestfit.load_model(path).prediction_table(data, keep, **given)
    if blank := int(table.iloc[:, -1].isna().sum()):
        say(f"{blank:,} of {len(table):,} rows are incomplete, and have no prediction.")
    if not out:
        return as_csv(table).rstrip("\n")
    write_whole({targets["predictions"][0]: as_csv(table).encode("utf-8-sig")})
    return None


def _model(which: str, given: dict[str, Any]) -> Any:
    """What describes a published model is taken out of `given`."""
    stated = {name: given.pop(name) for name in (*FORMS, "baseline_survival") if name in given}
    if _is_file(which) == bool(stated):
        raise InputError(
            "Give either a saved model's .json file, or an outcome with one of: "
            f"{', '.join(map(flag, FORMS))}."
        )
    if not stated:
        return honestfit.load_model(which)
    outcome = {name: given.pop(name) for name in keys(PublishOptions) if name in given}
    return honestfit.published(which, **stated, **outcome)


def _is_file(word: str) -> bool:
    return word.lower().endswith(".json") and "~" not in word[1:]

"""From what was pointed at to a formula."""

import json
from collections.abc import Mapping, Sequence

from honestfit.app.columns import Described
from honestfit.core.errors import InputError
from honestfit.core.typed import split_list
from honestfit.formula.syntax import mentioned, quote

SHAPES = {"curve": "rcs({}, 4)", "log": "log({})", "categories": "factor({})"}
MOST_WRITTEN_OUT = 30


def outcome_of(values: Mapping[str, str], is_timed: bool) -> str:
    if not values.get("outcome"):
        raise InputError("Choose the column that holds the outcome.", option="outcome")
    if not is_timed:
        return quote(values["outcome"])
    if not values.get("time"):
        raise InputError("Choose the column that holds the follow-up time.", option="time")
    return f"Surv({quote(values['time'])}, {quote(values['outcome'])})"


def formula_of(values: Mapping[str, str], columns: Sequence[Described], model: int = 1) -> str:
    outcome = outcome_of(values, values.get("model") == "cox")
    taken = {values.get(name) for name in ("outcome", "time", "by", "weights")}
    taken |= set(split_list(values.get("cluster", "")))
    free = [column for column in columns if column.name not in taken]
    ticked = set(json.loads(values.get(f"predictors-{model}") or "[]"))
    shapes = json.loads(values.get("shapes") or "{}")
    terms = {
        column.name: SHAPES.get(shapes.get(column.name), "{}").format(quote(column.name))
        for column in free
        if column.name in ticked
    }
    further = [values["terms"]] if values.get("terms", "").strip() else []
    if not terms and not further:
        raise InputError("Tick at least one predictor for each model.", option="predictors")

    # Thousands of names would make a formula that nobody could read.
    held_out = mentioned(values.get("holdout", ""))
    swept = {c.name for c in free if c.suggested and terms.get(c.name) == quote(c.name)} - set(held_out)
    if len(swept) <= max(MOST_WRITTEN_OUT, len(free) / 2):
        return f"{outcome} ~ {' + '.join([*terms.values(), *further])}"
    dot = " - ".join([".", *(quote(column.name) for column in free if column.name not in swept)])
    named = [term for name, term in terms.items() if name not in swept]
    return f"{outcome} ~ {' + '.join([dot, *named, *further])}"

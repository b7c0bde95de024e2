"""The library names options as Python does. Here its sentences are made to name the page's controls."""

import ast
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from honestfit.app.controls import CONTROLS
from honestfit.app.jobs import OF_OUTSIDE_DATA
from honestfit.core.errors import InputError
from honestfit.core.text import MENTION, printable
from honestfit.core.typed import as_word, split_list

UNSEEN_CATEGORY = "which the model has never seen"


class Answer(NamedTuple):
    label: str
    control: str
    value: str


class Refusal(NamedTuple):
    words: str
    control: str  # that it stands beside
    answers: list[Answer]


def for_page(sentences: str, given: Collection[str] = ()) -> str:
    def rewrite(found: re.Match[str]) -> str:
        if (name := _option(found, given)) is None:
            return found[0]
        control, values = CONTROLS[name], _values(found)
        shown = " or ".join(control.choices.get(value, value) for value in values)
        return f"“{control.label}: {shown}”" if values else f"“{control.label}”"

    return printable(MENTION.sub(rewrite, sentences))


def placed(error: InputError, shown: Collection[str], values: dict[str, str]) -> Refusal:
    """Beside the control that the error names, or else the first that its words mention."""
    given = [name for name, value in values.items() if value]
    mentions = [(_option(found, given), found) for found in MENTION.finditer(str(error))]
    mentioned = [(name, _values(found)) for name, found in mentions if name and name in shown]
    if error.option and error.option in shown:
        control = error.option
        is_an_order = control == "classes"  # its answers are to be arranged, and none will do alone
        offered = [each for each in error.answers if not is_an_order or each == "all"]
        answers = [_answer(error, control, answer, values) for answer in offered]
    else:
        control = mentioned[0][0] if mentioned else _concerned(error, shown, values)
        answers = [
            Answer(f"{CONTROLS[name].label}: {CONTROLS[name].choices.get(word, word)}", name, word)
            for name, words in mentioned
            for word in words
            if word != values.get(name)
        ]
    return Refusal(for_page(str(error), given), control, answers)


def _concerned(error: InputError, shown: Collection[str], values: dict[str, str]) -> str:
    if error.column == values.get("outcome", "") or str(error).startswith("The outcome"):
        control = "outcome"
    elif UNSEEN_CATEGORY in str(error):  # in the rows that a model is scored on
        control = next((name for name in OF_OUTSIDE_DATA if values.get(name)), "data")
    elif error.column:
        control = "predictors"
    else:
        control = "run"
    return control if control in shown else "run"


def _answer(error: InputError, control: str, answer: Any, values: dict[str, str]) -> Answer:
    word = as_word(answer)
    if control != "missing_codes":
        return Answer(CONTROLS[control].choices.get(word, word), control, word)
    # One column's code can be another's value, so each column is settled on its own.
    earlier = [code for code in split_list(values.get(control, "")) if "=" in code]
    settled = as_word([*earlier, *split_list(as_word({error.column: answer}))])
    return Answer("It is a real value" if answer == "none" else f"{word} means missing", control, settled)


def _option(found: re.Match[str], given: Collection[str]) -> str | None:
    """A category is written like alpha=1 too, so a number is an option's only if that option was given."""
    name = found["bare"] or found["name"]
    return name if name in CONTROLS and (name in given or not found["plain"]) else None


def _values(found: re.Match[str]) -> list[str]:
    if not found["value"]:
        return [found["plain"]] if found["plain"] else []
    try:
        return [as_word(ast.literal_eval(found["value"])), *re.findall(r"'(.*?)'", found["others"] or "")]
    except SyntaxError, ValueError:
        return [found["value"]]

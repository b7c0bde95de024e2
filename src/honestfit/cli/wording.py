"""The library names options as Python does. Here its sentences are made to name them as they are typed."""

import ast
import dataclasses
import re
import shlex
from collections.abc import Collection

from honestfit.cli.commands import SIZE
from honestfit.cli.models import OF_A_PUBLISHED_MODEL
from honestfit.core.options import Options, flag
from honestfit.core.text import MENTION
from honestfit.core.typed import as_word

OPTIONS = {field.name for field in dataclasses.fields(Options)} | set(OF_A_PUBLISHED_MODEL)
OPTIONS |= {argument.keyword for argument in SIZE.arguments}


def with_flags(sentences: str, given: Collection[str] = ()) -> str:
    """A category is written like alpha=1 too, so a number is an option's only if that option was `given`."""

    def rewrite(found: re.Match[str]) -> str:
        name = found["bare"] or found["name"]
        if name not in given and (name not in OPTIONS or found["plain"]):
            return found[0]
        if found["plain"]:
            switches = {"True": flag(name), "False": flag(f"no_{name}")} if name != "event" else {}
            return switches.get(found["plain"], f"{flag(name)} {found['plain']}")
        if not found["value"]:
            return flag(name)
        try:
            word = as_word(ast.literal_eval(found["value"]))
        except SyntaxError, ValueError:
            return found[0]
        quoted = f"'{word}'" if word in (".", ",") else shlex.quote(word)  # lest it be read as punctuation
        return f"{flag(name)} {quoted}" + (found["others"] or "").replace("'", "")

    return MENTION.sub(rewrite, sentences)

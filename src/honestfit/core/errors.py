"""The one exception for bad input, and the phrases that its messages share."""

import difflib
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """The data or an option cannot be used. The message says what was found and what to do.

    Where one option settles the matter, `option` names it, `answers` lists the values that it could take, and
    `column` is the column in question.
    """

    def __init__(
        self, message: str, column: str | None = None, option: str | None = None, answers: Iterable[Any] = ()
    ) -> None:
        super().__init__(message)
        self.column, self.option, self.answers = column, option, tuple(answers)


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    by_lower = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listing(by_lower.values(), 12)}.")

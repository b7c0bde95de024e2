"""The one exception for bad input, and the phrases that its messages share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The data or an option cannot be used. The message says what was found and what to do."""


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

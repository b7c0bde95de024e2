"""Text on its way to a reader."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar

# These steer a terminal, reverse the figures that follow them, or are not allowed in an SVG.
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# How a message names an option, for each front end to reword.
TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
COLLECTION = rf"""\[(?:{TEXT}|[^]'"])*\]|\{{(?:{TEXT}|[^}}'"])*\}}"""
MENTION = re.compile(
    rf"""
    (?<!\w)(?:{TEXT}|`[^`]*`)                           # the user's own words, to be passed over
    | (?:^(?=\w+\ must\ )|(?<=The\ option\ ))(?P<bare>\w+)
    | (?<![^\s(])(?P<name>\w+)=
      (?: (?P<value>{TEXT}|{COLLECTION})(?P<others>(?:,\ '[\w-]+')*\ or\ '[\w-]+')?
        | (?P<plain>-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|True|False)
      )?
      (?=[.,;:)]*(?:\s|$))
    """,
    re.VERBOSE,
)

_reword: ContextVar[Callable[[str], str]] = ContextVar("reword", default=str)


def printable(text: str) -> str:
    return CONTROL.sub("?", text)


def reworded(sentences: str) -> str:
    """With options named as this reader would give them."""
    return _reword.get()(sentences)


@contextlib.contextmanager
def rewording(reword: Callable[[str], str]) -> Iterator[None]:
    token = _reword.set(reword)
    try:
        yield
    finally:
        _reword.reset(token)


def with_label(name: str, labels: Mapping[str, str]) -> str:
    """With the variable label of an SPSS, Stata, SAS or R file."""
    label = " ".join(labels.get(name, "").split())
    return name if label.casefold() in ("", name.casefold()) else f"{label} [{name}]"

"""Finding where a matrix and a sample sheet each name their samples, and pairing those names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from honestfit.core.errors import InputError, listing
from honestfit.tables.cells import MISSING, Unusable, text_of
from honestfit.tables.identifiers import IDENTIFIER_NAME
from honestfit.tables.table import Table, has_fractions

SAMPLE_NAME = re.compile(r"samples?([\W_]*names?)?|names?|barcode", re.IGNORECASE)
ENTREZ = re.compile(r"entrez|gene[\W_]*id", re.IGNORECASE)
HEADER, ROW_NAMES = "the header", "the row names"


class Key(NamedTuple):
    """Names that may be those of the samples. A blank one is empty."""

    place: str  # in words
    names: list[str]
    column: str | None = None


class Match(NamedTuple):
    matrix: Key
    sheet: Key
    pairs: dict[str, str]  # the sheet's spelling of each name in the matrix

    @property
    def is_enough(self) -> bool:
        """Either file may hold many more samples than the other."""
        fewer = min(sum(map(bool, key.names)) for key in (self.matrix, self.sheet))
        return len(self.pairs) >= max(fewer / 2, 1)

    @property
    def merit(self) -> tuple[bool, bool, float]:
        """Numbers can match by accident, and above all those that only count the rows."""
        has_words = not all(name.isdigit() for name in self.pairs.values())
        is_headed = ROW_NAMES not in (self.matrix.place, self.sheet.place)
        share = len(self.pairs) / max(len(self.matrix.names), len(self.sheet.names))
        return has_words, has_words or is_headed, share


def match(matrix: Table, sheet: Table, option: str) -> Match:
    ours, theirs = [Key(HEADER, matrix.names), *_keys(matrix, sheet)], list(_keys(sheet, matrix))
    every = [Match(one, other, _paired(one.names, other.names)) for one in ours for other in theirs]
    if not (enough := [found for found in every if found.is_enough]):
        raise _too_few(every, option)
    best = max(enough, key=lambda found: found.merit)
    for rival in enough:
        if rival.merit == best.merit and rival.matrix is best.matrix and _order(rival) != _order(best):
            raise InputError(
                f"Both {best.sheet.place} and {rival.sheet.place} of the sample sheet match the samples' "
                "names, in different ways. Remove the one that does not name them.",
                option=option,
            )
    twice = [name for name in best.pairs if best.matrix.place == HEADER and _is_repeated(matrix, name)]
    _refuse_repeats([*best.matrix.names, *twice], "the matrix", option)
    _refuse_repeats(best.sheet.names, "the sample sheet", option)
    return best


def names_of(cells: pd.Series | pd.Index) -> list[str]:
    texts = ("" if pd.isna(cell) else text_of(cell) for cell in cells)
    return ["" if text in MISSING else text for text in texts]


def _keys(table: Table, other: Table) -> Iterator[Key]:
    """Numbers can be names only in the first column, or under a header that says so."""
    shared = set(other.names)
    for position, (name, dtype) in enumerate(table.frame.dtypes.items()):
        is_named = name in shared or IDENTIFIER_NAME.fullmatch(name) or SAMPLE_NAME.fullmatch(name)
        may_hold_names = position == 0 or is_named or dtype.kind == "O"
        if may_hold_names and not has_fractions(table.frame[name]) and not ENTREZ.search(name):
            yield Key(f"the column {name!r}", names_of(_as_typed(table, name)), name)
    if table.row_names is not None:
        names = names_of(table.row_names)
        numbers = [str(i) for i in range(len(names) + 1)]
        if names != numbers[1:] and set(names) != set(numbers[:-1]):  # as R and pandas number rows
            yield Key(ROW_NAMES, names)


def _as_typed(table: Table, name: str) -> pd.Series:
    """Reading a file again is slow, and only numbers can have changed."""
    return table.frame[name] if table.frame[name].dtype.kind == "O" else table.as_typed(name)


def _paired(ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str]:
    """As they are spelled, or else as R or a spreadsheet would have changed them, if that is unambiguous."""
    left, right = set(ours) - {""}, set(theirs) - {""}
    pairs = {name: name for name in left & right}
    mine, others = _by_plain_form(left - right), _by_plain_form(right - left)
    return pairs | {mine[form]: others[form] for form in mine.keys() & others.keys()}


def _by_plain_form(names: set[str]) -> dict[str, str]:
    forms = {name: re.sub(r"^X(?=[\d._])", "", re.sub(r"\W", ".", name)) for name in names}
    forms = {name: form.lstrip("0") if form.isdigit() else form for name, form in forms.items()}
    uses = Counter(forms.values())
    return {form: name for name, form in forms.items() if uses[form] == 1}


def _order(found: Match) -> dict[str, int]:
    rows = {name: row for row, name in enumerate(found.sheet.names)}
    return {name: rows[theirs] for name, theirs in found.pairs.items()}


def _is_repeated(matrix: Table, name: str) -> bool:
    return isinstance(matrix.frame[name].iloc[0], Unusable)


def _refuse_repeats(names: Sequence[str], where: str, option: str) -> None:
    if repeated := [name for name, uses in Counter(names).items() if name and uses > 1]:
        raise InputError(
            f"Some samples are named more than once in {where}: {listing(map(repr, repeated))}. "
            "Give each its own name, or keep one of each.",
            option=option,
        )


def _too_few(every: Sequence[Match], option: str) -> InputError:
    advice = f"Spell the samples' names alike in both, or give the matrix's own sheet as {option}=."
    if not every:
        return InputError(f"The sample sheet has no column of names. {advice}", option=option)
    best = max(every, key=lambda found: len(found.pairs))
    ours, theirs = (listing(map(repr, key.names), 4) for key in (best.matrix, best.sheet))
    return InputError(
        f"Too few samples are in both the matrix and the sample sheet: {len(best.pairs):,}. In the matrix, "
        f"{best.matrix.place} has {ours}; in the sheet, {best.sheet.place} has {theirs}. {advice}",
        option=option,
    )

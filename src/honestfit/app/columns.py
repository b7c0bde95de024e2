"""How each column of a file was read, for showing before anything is fitted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from honestfit.app.wording import for_page
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options

if TYPE_CHECKING:
    from honestfit.tables.table import Table

MOST_VALUES = 12  # of a column that could say who had the event


@dataclass(frozen=True)
class Described:
    name: str
    label: str
    kind: str = "Unclear"
    summary: str = ""
    missing: int | None = None
    values: tuple[str, ...] = ()  # if there are few
    warning: str = ""
    suggested: bool = True  # as a predictor


@dataclass(frozen=True)
class Reading:
    rows: int
    columns: list[Described]
    notes: list[str]


def read(path: str, given: dict[str, Any]) -> Reading:
    from honestfit.tables.files import load

    options = Options.of(given)
    table = load(path, options)
    columns = [_described(table, name, options) for name in table.names]
    return Reading(len(table.frame), columns, list(table.notes))


def _described(table: Table, name: str, options: Options) -> Described:
    from honestfit.tables.identifiers import is_identifier
    from honestfit.tables.interpret import interpret

    label, is_feature = table.descriptions.get(name, ""), name not in table.from_sheet
    try:
        column = interpret(table, name, options.letter_case)
    except InputError as error:  # where an option settles it, the run will offer the answers
        is_suggested = is_feature and bool(error.option)
        return Described(name, label, warning=for_page(str(error)), suggested=is_suggested)
    seen = column.values[column.observed]
    missing = len(column.values) - len(seen)
    if not len(seen):
        return Described(name, label, "Empty", missing=missing, suggested=False)

    is_few = len(set(seen[:1000])) <= MOST_VALUES
    counts = column.as_category().present() if is_few or column.levels else {}
    values = tuple(counts) if len(counts) <= MOST_VALUES else ()
    summary = listing((f"{level} ({count:,})" for level, count in counts.items()), 6)
    if not column.levels and not 0 < len(values) <= 6:
        summary = f"{seen.min():.6g} to {seen.max():.6g}"
    unfit = column.unfit or ("looks like an identifier" if is_identifier(column) else "")
    kind = "Categories" if column.levels else "Numbers"
    warning = f"It {unfit}." if unfit else ""
    return Described(name, label, kind, summary, missing, values, warning, is_feature and not unfit)

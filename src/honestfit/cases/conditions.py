"""Choosing rows by a condition: subset= and holdout=."""

from dataclasses import replace

import numpy as np

from honestfit.cases.units import find_clusters
from honestfit.core.arrays import Mask, Vector
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.formula.evaluate import Columns, evaluate, wanted_as_categories
from honestfit.formula.syntax import Call, Expression, names_in, parse_formula
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table

UNKNOWN = 0.5  # between false and true


def take_subset(table: Table, options: Options, is_outside: bool = False) -> Table:
    """Outside data that lack a column of the condition are used whole."""
    condition = _parsed("subset", str(options.subset))
    if is_outside and (absent := [name for name in names_in(condition) if name not in table.frame]):
        names = listing(map(repr, absent))
        return table.noting(f"The subset {options.subset} was not taken here, for want of {names}.")
    met, unknown = _judged(condition, table, options)
    if not met.any():
        rows = "rows of the outside data" if is_outside else "rows"
        raise InputError(f"None of the {len(met):,} {rows} meets subset={options.subset!r}.", option="subset")
    note = f"{met.sum():,} of {len(met):,} rows meet the condition {options.subset}, and only they are used."
    reasons = {
        f"Not in the subset ({options.subset})": ~met & ~unknown,
        "Not known to be in the subset, for a missing value": unknown,
    }
    return _taken(table, met, note + _about_unknown(unknown), reasons)


def split_holdout(table: Table, options: Options) -> tuple[Table, Table]:
    """The rows to develop the model on, and those that stand in for outside data."""
    condition = _parsed("holdout", str(options.holdout))
    met, unknown = _judged(condition, table, options)
    rest = ~met & ~unknown
    if not met.any() or not rest.any():
        problem = "leaves no row to fit the model to" if met.any() else "sets no row aside"
        raise InputError(f"holdout={options.holdout!r} {problem}, of {len(met):,}.", option="holdout")
    note = f"{met.sum():,} of {len(met):,} rows meet the condition {options.holdout}, and were held out."
    afresh = replace(table, notes=(), set_aside=(), is_array=False)
    outside = _unseen(afresh, met, rest, names_in(condition), options)
    reasons = {
        f"Held out ({options.holdout})": met,
        "Left out, as a missing value leaves that unknown": unknown,
    }
    return _taken(table, rest, note + _about_unknown(unknown), reasons), outside


def _unseen(table: Table, held_out: Mask, rest: Mask, names: list[str], options: Options) -> Table:
    """The held-out rows, less those of people or clusters that the model is fitted to."""
    note = f"These are the rows that meet the condition {options.holdout}."
    if not (clusters := find_clusters(table, options, names)):
        return _taken(table, held_out, note, {})
    seen = held_out & np.isin(clusters.numbers, clusters.numbers[rest])
    shared = f"share their {' and '.join(map(repr, clusters.columns))} with rows that the model is fitted to"
    if seen.sum() > held_out.sum() / 2:
        raise InputError(
            f"{seen.sum():,} of the {held_out.sum():,} rows of holdout={options.holdout!r} {shared}, so they "
            "are not new cases. Hold out whole people or clusters. If identifiers start anew in each centre, "
            "name both columns in cluster=; if the rows are unrelated, use cluster='none'.",
            column=clusters.columns[-1],
            option="cluster",
            answers=["none"],
        )
    if seen.any():
        note += f" Left out, as they are not new cases: {seen.sum():,} that {shared}."
    return _taken(table, held_out & ~seen, note, {f"Left out, as they {shared}": seen})


def _parsed(option: str, text: str) -> Expression:
    advice = f"{option}={text[:200]!r} is not a condition on columns, such as \"age >= 18 & sex == 'F'\"."
    try:
        condition = parse_formula(f"~ {text}")[1]
    except InputError as error:
        raise InputError(f"{advice} Use ==, &, | and !, and `backticks` for unusual names.") from error
    if not names_in(condition):
        raise InputError(advice)
    return condition


def _judged(condition: Expression, table: Table, options: Options) -> tuple[Mask, Mask]:
    """The rows that meet the condition, and those for which a missing value leaves it unknown."""
    names, categories = names_in(condition), wanted_as_categories(condition)
    table.require(names)
    columns = {name: interpret(table, name, options.letter_case, name in categories) for name in names}
    truth = _truth(condition, columns)
    return truth == 1, truth == UNKNOWN


def _truth(condition: Expression, columns: Columns) -> Vector:
    """As in R, one true side settles `|` and one false side settles `&`, though the other is unknown."""
    match condition:
        case Call("(", (inside,)):
            return _truth(inside, columns)
        case Call("!", (inside,)):
            return 1 - _truth(inside, columns)
        case Call("&" | "|" as operator, (left, right)):
            combine = np.minimum if operator == "&" else np.maximum
            return combine(_truth(left, columns), _truth(right, columns))
    values = evaluate(condition, columns).numbers()
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(f"{condition} is not true or false. Compare it with a value, as in age >= 18.")
    return np.nan_to_num(values, nan=UNKNOWN)


def _about_unknown(unknown: Mask) -> str:
    return f" Left out because a missing value leaves it unknown: {unknown.sum():,}." if unknown.any() else ""


def _taken(table: Table, rows: Mask, note: str, reasons: dict[str, Mask]) -> Table:
    set_aside = (*table.set_aside, *((reason, int(own.sum())) for reason, own in reasons.items()))
    return replace(table.take(rows).noting(note), set_aside=set_aside)

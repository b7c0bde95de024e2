"""From a call's arguments to one table that holds every column and row in use."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from honestfit.cases.attaching import attach_groups, attach_outcome
from honestfit.cases.conditions import split_holdout, take_subset
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.formula.syntax import Expression, mentioned, names_in
from honestfit.tables.files import load
from honestfit.tables.missing_codes import with_codes_counted
from honestfit.tables.table import ASK_FOR_SHEET, Table


def open_data(
    data: Any, formulas: Iterable[Any], y: Any, given: Mapping[str, Any]
) -> tuple[Table, Expression | None, Options]:
    """The table, the outcome if it was passed as y=, and the options, with any holdout as external."""
    options, formulas = Options.of(given), list(formulas)
    by_name = [given.get(option) for option in ("by", "subgroups", "weights")]
    texts = [*formulas, y, *by_name, options.subset, options.holdout]
    coded = list(options.missing_codes) if isinstance(options.missing_codes, dict) else []
    names = {
        *options.cluster_columns,
        *options.unpenalised,
        *coded,
        *(name for text in texts if isinstance(text, str) for name in mentioned(text)),
    }
    table = load(data, options).respelled(names)
    table.require(coded)
    if formulas == [None] and y is None and table.frame.dtypes.iloc[0].kind == "O":
        _refuse_lone_matrix(table)
    table, options = attach_groups(table, given, options)
    table, outcome = attach_outcome(table, y)

    used = set(table.names)
    is_spelled_out = all(isinstance(text, str) and "~" in text for text in formulas) and "." not in names
    if formulas and is_spelled_out:
        used = names | set(names_in(outcome) if outcome else [])

    def counted(part: Table) -> Table:
        return with_codes_counted(part, (name for name in part.names if name in used))

    if table.from_sheet and "." in names:
        table = _noting_unused(table, names)
    if options.subset is not None:
        table = take_subset(table, options)
    if options.holdout is not None:
        table, outside = split_holdout(table, options)
        options = replace(options, external=counted(outside))
    elif options.external is not None:
        outside = _open_outside(table, options).respelled(names | used)
        if options.subset is not None:
            outside = take_subset(outside, options, is_outside=True)
        options = replace(options, external=counted(outside))
    return counted(table), outcome, options


def _refuse_lone_matrix(table: Table) -> None:
    first = table.frame.iloc[:, 0].astype(str)
    if table.looks_like_matrix and first.nunique() > len(first) / 2:
        raise InputError(f"The first column, {first.name!r}, holds names and is no outcome. {ASK_FOR_SHEET}")


def _noting_unused(table: Table, named: set[str]) -> Table:
    unused = [name for name in table.from_sheet if name not in named]
    if len(unused) < 2:  # the samples' names
        return table
    return table.noting(
        "The formula's '.' stands for the matrix's features, and leaves out the sample sheet's columns: "
        f"{listing(map(repr, unused))}. Name any that should be a predictor."
    )


def _open_outside(table: Table, options: Options) -> Table:
    """Without a sample sheet of its own, it is joined to that of the data."""
    shares_sheet = options.external_samples is None
    sheet = options.samples if shares_sheet else options.external_samples
    outside = load(options.external, replace(options, sheet=None, samples=sheet), "external_samples")
    if shares_sheet and sheet is not None:
        ours, theirs = (part.origin.labels[part.origin.places] for part in (table, outside))
        if len(both := ours.intersection(theirs)):
            raise InputError(
                f"{len(both):,} samples are in both the data and the outside data, so they are not new "
                f"cases: {listing(map(repr, both))}. If only their names are alike, give the outside data's "
                "own sheet as external_samples=.",
                option="external_samples",
            )
    return outside

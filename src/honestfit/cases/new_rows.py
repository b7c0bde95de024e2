"""Rows that a fitted model has not seen, read in the terms of the sample that it was fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.cases.cases import Cases, complete_rows
from honestfit.core.arrays import Mask, renumber
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.formula.design import Design
from honestfit.formula.syntax import names_in
from honestfit.tables.column import Column
from honestfit.tables.files import load
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table


def open_new(data: Any, cases: Cases, options: Options) -> Table:
    table = load(data, replace(options, sheet=None)).respelled(set(cases.design.source.columns))
    if table.is_array:  # its columns go by position
        outcome = names_in(cases.formula.outcome)
        names = [
            name for name in cases.design.source.columns if name not in (*outcome, *options.cluster_columns)
        ]
        if len(names) != len(table.names):
            raise InputError(f"The array has {len(table.names)} columns, but must have: {listing(names)}.")
        table = replace(table, frame=table.frame.set_axis(names, axis=1))
    return table


def new_design(table: Table, cases: Cases, options: Options) -> tuple[Design, dict[str, Column]]:
    """The design of all the rows, and those of its columns in which a row must have a value."""
    known = cases.design.columns
    table.require(list(known))
    columns = {
        name: interpret(table, name, options.letter_case, bool(column.levels)).like(column)
        for name, column in known.items()
    }
    strata = names_in(cases.formula.strata) if cases.formula.strata else []
    required = columns if options.missing == "drop" else {name: columns[name] for name in strata}
    return replace(cases.design, columns=columns, source=table.frame), required


def new_cases(table: Table, cases: Cases, options: Options) -> Cases:
    """The complete rows, with their outcomes. They are clustered if they have the cluster columns."""
    design, required = new_design(table, cases, options)
    table.require(names_in(cases.formula.outcome))
    responses = {
        name: interpret(table, name, options.letter_case) for name in names_in(cases.formula.outcome)
    }
    clusters = options.cluster_columns if set(options.cluster_columns) <= set(table.names) else ()
    keys = {name: interpret(table, name, options.letter_case, True) for name in clusters}
    complete, missing = complete_rows(required | responses | keys, len(design))
    if not complete.any():
        raise InputError(f"No row of the new data is complete. Values are missing in {listing(missing)}.")
    design = design.take(complete)
    outcome = cases.coding.outcome(_taken(responses, complete), design.strata)
    cases.coding.check_enough(outcome)
    ids = [column.values for column in _taken(keys, complete).values()]
    return Cases(
        cases.formula,
        cases.coding,
        design,
        outcome,
        renumber(np.column_stack(ids)) if ids else np.arange(len(design)),
        rows_dropped=int((~complete).sum()),
        dropped_through=missing,
        notes=table.notes,
        path=table.path,
    )


def _taken(columns: dict[str, Column], rows: Mask) -> dict[str, Column]:
    return {name: column.take(rows) for name, column in columns.items()}

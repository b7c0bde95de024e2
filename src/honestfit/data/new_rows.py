"""Rows that a fitted model has not seen, read in the terms of the sample that it was fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.arrays import Mask, renumber
from honestfit.data.column import Column
from honestfit.data.design import Design
from honestfit.data.files import load
from honestfit.data.interpret import interpret
from honestfit.data.sample import Sample, complete_rows
from honestfit.data.syntax import names_in
from honestfit.data.table import Table
from honestfit.errors import InputError, listing
from honestfit.options import Options


def open_new(data: Any, sample: Sample, options: Options) -> Table:
    table = load(data, replace(options, sheet=None)).respelled(set(sample.design.source.columns))
    if table.is_array:  # its columns go by position
        outcome = names_in(sample.formula.outcome)
        names = [name for name in sample.design.source.columns if name not in (*outcome, *options.cluster)]
        if len(names) != len(table.names):
            raise InputError(f"The array has {len(table.names)} columns, but must have: {listing(names)}.")
        table = replace(table, frame=table.frame.set_axis(names, axis=1))
    return table


def new_design(table: Table, sample: Sample, options: Options) -> tuple[Design, dict[str, Column]]:
    """The design of all the rows, and those of its columns in which a row must have a value."""
    known = sample.design.columns
    table.require(list(known))
    columns = {
        name: interpret(table, name, options.letter_case, bool(column.levels)).like(column)
        for name, column in known.items()
    }
    strata = names_in(sample.formula.strata) if sample.formula.strata else []
    required = columns if options.missing == "drop" else {name: columns[name] for name in strata}
    return replace(sample.design, columns=columns, source=table.frame), required


def new_sample(table: Table, sample: Sample, options: Options) -> Sample:
    """The complete rows, with their outcomes. They are clustered if they have the cluster columns."""
    design, required = new_design(table, sample, options)
    table.require(names_in(sample.formula.outcome))
    responses = {
        name: interpret(table, name, options.letter_case) for name in names_in(sample.formula.outcome)
    }
    clusters = options.cluster if set(options.cluster) <= set(table.names) else ()
    keys = {name: interpret(table, name, options.letter_case, True) for name in clusters}
    complete, missing = complete_rows(required | responses | keys, len(design))
    if not complete.any():
        raise InputError(f"No row of the new data is complete. Values are missing in {listing(missing)}.")
    design = design.take(complete)
    outcome = sample.coding.outcome(_taken(responses, complete), design.strata)
    sample.coding.check_enough(outcome)
    ids = [column.values for column in _taken(keys, complete).values()]
    return Sample(
        sample.formula,
        sample.coding,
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

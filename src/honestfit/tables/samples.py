"""Joining a sample sheet to a matrix by the samples' names."""

import functools
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices
from honestfit.core.errors import InputError, listing
from honestfit.tables.matching import HEADER, match, names_of
from honestfit.tables.origin import Origin
from honestfit.tables.table import Table
from honestfit.tables.turning import turn

MOST_NAMED = 20


def join(matrix: Table, sheet: Table, option: str = "samples") -> Table:
    """The samples that are in both, in the matrix's order. The sheet's columns come first."""
    if matrix.is_array or sheet.is_array:
        raise InputError(f"{option}= needs files or frames: an array has no names for its samples.")
    found = match(matrix, sheet, option)
    if found.matrix.place == HEADER:
        matrix, names = turn(matrix, found.pairs)
    else:
        names = found.matrix.names
        matrix = replace(matrix, frame=matrix.frame.drop(columns=found.matrix.column or []))
    places = np.flatnonzero([name in found.pairs for name in names])
    row_of = {name: row for row, name in enumerate(found.sheet.names)}
    rows = np.array([row_of[found.pairs[names[place]]] for place in places])

    key = [found.sheet.column] if found.sheet.column else []
    clinical = sheet.frame[[name for name in sheet.names if name not in key] + key].iloc[rows]
    features = _without_shared(matrix.frame.iloc[places], clinical)
    frame = pd.concat([part.reset_index(drop=True) for part in (clinical, features)], axis=1)
    retype = {
        name: functools.partial(_retyped, source, name, own)
        for source, own in ((matrix, places), (sheet, rows))
        for name in source.retype.keys() & set(source.names)
    }

    only_matrix = [name for name in names if name not in found.pairs]
    only_sheet = [found.sheet.names[row] for row in np.setdiff1d(range(len(sheet.frame)), rows)]
    note = (
        f"The sample sheet was joined by {found.sheet.place} to {found.matrix.place} of the matrix: "
        f"{len(places):,} samples are in both."
    )
    for where, left_out in (("matrix", only_matrix), ("sample sheet", only_sheet)):
        if left_out:
            note += f" Only in the {where}, and left out: {len(left_out):,}."
            _name_in_passing(left_out, where, option)
    labels = pd.Index([found.pairs.get(name, name) for name in names], name="sample")
    marks = {matrix.decimal, sheet.decimal} - {None}
    return Table(
        frame,
        labels={**matrix.labels, **sheet.labels},
        first_line=sheet.first_line,
        decimal=marks.pop() if len(marks) == 1 else None,
        notes=(*matrix.notes, *(f"In the sample sheet: {own}" for own in sheet.notes), note),
        path=matrix.path,
        descriptions={**matrix.descriptions, **sheet.descriptions},
        set_aside=(("Not in the sample sheet", len(only_matrix)),),
        retype=retype,
        from_sheet=tuple(name for name in sheet.names if name not in matrix.frame),
        moved_from=Origin(labels, places, True, sheet.path),
    )


def _retyped(table: Table, name: str, rows: Indices) -> pd.Series:
    return table.as_typed(name).iloc[rows].reset_index(drop=True)


def _without_shared(features: pd.DataFrame, clinical: pd.DataFrame) -> pd.DataFrame:
    shared = [name for name in clinical.columns if name in features]
    if differing := [name for name in shared if names_of(features[name]) != names_of(clinical[name])]:
        raise InputError(
            f"The matrix and the sample sheet both have {listing(map(repr, differing))}, with different "
            "values. Rename one of each.",
            column=differing[0],
        )
    return features.drop(columns=shared)


def _name_in_passing(names: Sequence[str], where: str, option: str) -> None:
    """As a warning and not a note, for notes go into reports and names may identify patients."""
    whose = "" if option == "samples" else " of the outside data"
    named = listing((repr(name) if name else "(no name)" for name in names), MOST_NAMED)
    warnings.warn(f"Only in the {where}{whose}, and left out ({len(names):,}): {named}.", stacklevel=2)

"""Turning a matrix that has its samples in columns, so that each feature becomes a named column."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from honestfit.core.errors import InputError
from honestfit.tables.cells import text_of
from honestfit.tables.matching import names_of
from honestfit.tables.numerals import stands_for_no_number
from honestfit.tables.table import Table

# Headers of numbers that describe the features, and are no sample's.
ANNOTATION = re.compile(
    r".*(entrez|gene|probe|feature|transcript|protein).*|id(_ref)?|chr(om(osome)?)?|start|end|length",
    re.IGNORECASE,
)


def turn(matrix: Table, known: Collection[str]) -> tuple[Table, list[str]]:
    """With a row to each sample, and the samples' names. `known` are headers that are surely samples."""
    cells = {name: _as_numbers(matrix.frame[name]) for name in matrix.names}
    first = next(position for position, name in enumerate(matrix.names) if name in known)
    holds_numbers = cells[matrix.names[first]].dtype.kind != "O"

    def describes(position: int, name: str) -> bool:
        is_text = cells[name].dtype.kind == "O" and (holds_numbers or position == 0)
        return name not in known and (is_text or (position < first and bool(ANNOTATION.fullmatch(name))))

    annotations = [name for position, name in enumerate(matrix.names) if describes(position, name)]
    samples = [name for name in matrix.names if name not in annotations]
    names, renamed = _feature_names(matrix, annotations)
    values = np.array([cells[name].to_numpy() for name in samples])
    filled = ~pd.isna(values).all(axis=0)
    frame = pd.DataFrame(values[:, filled], columns=np.array(names, object)[filled]).infer_objects()

    notes = list(matrix.notes)
    if len(annotations) > 1:  # not named, lest one be a patient's after all
        notes.append(f"Columns of the matrix that were taken to describe its features: {len(annotations):,}.")
    if renamed:
        notes.append(f"Features whose names were blank or repeated, and were made distinct: {renamed:,}.")
    if not filled.all():
        notes.append(f"Features that have no values, and were left out: {(~filled).sum():,}.")
    return Table(frame, decimal=matrix.decimal, notes=tuple(notes), path=matrix.path), samples


def _as_numbers(cells: pd.Series) -> pd.Series:
    """One "null" makes text of a whole sample, and after turning would do so to every feature."""
    if cells.dtype.kind in "iufb":
        return cells.astype(float)
    cells = cells.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    words = cells[numbers.isna()].dropna()
    return numbers if all(stands_for_no_number(text_of(word)) for word in words) else cells


def _feature_names(matrix: Table, annotations: Sequence[str]) -> tuple[list[str], int]:
    """By the first annotation; the second fills a blank and parts repeats. And how many needed that."""
    sources = [names_of(matrix.frame[name]) for name in annotations[:2]]
    if matrix.row_names is not None:
        own = names_of(matrix.row_names)
        are_only_numbers = all(map(str.isdigit, own))
        sources = [*sources, own] if are_only_numbers else [own, *sources]
    if not sources:
        raise InputError("The matrix has its samples in columns, but no first column that names its rows.")
    given = sources[0]
    spare = sources[1] if len(sources) > 1 else [""] * len(given)
    uses, names = Counter(given), []
    for name, other in zip(given, spare, strict=True):
        parts = [name] if name and uses[name] == 1 else [name, other]
        names.append("_".join(filter(None, parts)) or "unnamed")
    names = _distinct(names)
    return names, sum(new != old for new, old in zip(names, given, strict=True))


def _distinct(names: Sequence[str]) -> list[str]:
    """Repeats are numbered as R numbers them: A, A.1, A.2."""
    taken, repeats, found = set(names), Counter[str](), []
    for name in names:
        new = name
        if name in repeats:
            while (new := f"{name}.{repeats[name]}") in taken:
                repeats[name] += 1
            taken.add(new)
        repeats[name] += 1
        found.append(new)
    return found

"""Telling the columns that identify rows or people from those that describe them."""

import re

import numpy as np

from honestfit.tables.column import Column

FEW_LEVELS = 10
IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|pid|mrn|(patient|pat|subject|subj|record|sample|case)[\W_]?(id|no|nr|number))"
    r"|.*[a-z]I[Dd]"
)


def is_identifier(column: Column) -> bool:
    """By its name, or by being whole numbers that number the rows."""
    values = column.values
    if IDENTIFIER_NAME.fullmatch(column.name):
        return len(np.unique(values)) > FEW_LEVELS and not (values % 1 > 0).any()
    if column.levels or len(values) < 2 * FEW_LEVELS or values[0] % 1 or values[-1] % 1:
        return False
    ordered = np.sort(values)
    distinct_and_whole = (ordered[1:] > ordered[:-1]).all() and (values % 1 == 0).all()
    return bool(distinct_and_whole and (np.ptp(values) < 1.25 * len(values) or (ordered == values).all()))

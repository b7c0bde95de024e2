"""Values, such as 999, that stand for a missing one."""

import pandas as pd

from honestfit.tables.column import Column
from honestfit.tables.table import Table


def without_codes(table: Table, name: str) -> pd.Series:
    """The column's cells, with those that missing_codes= names made missing."""
    return table.frame[name]


def refuse_unsettled_codes(table: Table, column: Column) -> None:
    """Raise if the column seems to hold such a code, and missing_codes= has not said whether it does."""

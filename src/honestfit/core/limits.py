"""The largest inputs accepted. Each is checked before the memory is taken."""

from honestfit.core.errors import InputError

CELLS = 250_000_000  # of a table, of a formula's design matrix, or of supplied resamples
TEXT_BYTES = 4_000_000_000
SHEET_MEMORY = 500_000_000  # bytes for reading a spreadsheet, besides an allowance for each byte of its file
SHEET_SECONDS = 20  # likewise
MODEL_BYTES = 200_000_000
HORIZONS = 50
LEVELS = 1_000
SUBGROUPS = 100
TERMS = 1_000_000
NESTING = 50
SPLINE_SIZE = 20
UNPENALISED_COLUMNS = 5_000
RESAMPLES = 100_000
MAGNITUDE = 1e50  # of a number, so that sums of squares cannot overflow


def refuse_above(limit: int, found: int, what: str, advice: str) -> None:
    if found > limit:
        raise InputError(f"Too many {what}: {found:,}, and the limit is {limit:,}. {advice}")


def check_table(rows: int, columns: int) -> None:
    refuse_above(CELLS, rows * columns, "cells in the table", "Keep only the rows and columns in use.")

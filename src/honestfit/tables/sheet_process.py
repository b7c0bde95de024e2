"""A script that writes one sheet's cells to standard output. To start quickly, it imports nothing of ours."""

import contextlib
import pickle
import sys
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

XLS_COLUMNS = 256


def limit_memory(size: int) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has such limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def read(path: str, name: str) -> tuple[list[str], list[list[Any]]] | str:
    """The sheets' names and the rows, or else what is wrong."""
    try:
        with open(path, "rb") as file:
            is_xls = file.read(4) == b"\xd0\xcf\x11\xe0"
        book = CalamineWorkbook.from_path(path)
        if name and name not in book.sheet_names:
            return book.sheet_names, []
        sheet = book.get_sheet_by_name(name or book.sheet_names[0], load_merged_cells=False)
    except (CalamineError, OSError) as error:
        return str(error)
    if is_xls and sheet.width > XLS_COLUMNS:
        return "it is damaged, having more columns than its format allows."
    return book.sheet_names, sheet.to_python(skip_empty_area=False)


if __name__ == "__main__":
    limit_memory(int(sys.argv[3]))
    pickle.dump(read(sys.argv[1], sys.argv[2]), sys.stdout.buffer)

"""A published equation names some of a category's levels, and takes any other for the reference."""

from collections.abc import Collection
from dataclasses import replace

from honestfit.core.errors import InputError, listing
from honestfit.tables.column import Column

NUMERALS = "0123456789ivx"  # stage II is not another spelling of stage I


def with_levels(column: Column, named: Collection[str]) -> Column:
    """Also knowing the named levels that its rows lack, unless it seems to be coded in another way."""
    found = {level: column.find(level) for level in named}
    absent = tuple(level for level, place in found.items() if place is None)
    others = [level for place, level in enumerate(column.levels) if place not in found.values()]
    doubtful = [other for other in others if any(_may_mean(other, level) for level in named)]
    if named and len(absent) == len(found) and len(others) > 1:
        doubtful = others
    if doubtful:
        example = f"{column.name} == {next(iter(named))!r} & {column.name} != {doubtful[0]!r}"
        raise InputError(
            f"The equation names {listing(map(repr, named))}, but {column.name!r} holds "
            f"{listing(map(repr, doubtful))}. Spell them alike. If these are other levels, name them in the "
            f"equation, as in ({example})."
        )
    return replace(column, levels=column.levels + absent, codes=column.codes + absent)


def _may_mean(first: str, second: str) -> bool:
    short, long = sorted((first.casefold(), second.casefold()), key=len)
    return long.startswith(short) and bool(long.removeprefix(short).strip(NUMERALS))

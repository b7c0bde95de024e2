"""Table 1: who the cases are, by outcome and beside any outside data. No cell tells of one patient."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Mask, Vector
from honestfit.core.text import with_label
from honestfit.tables.column import Column

SMALLEST_GROUP = 10  # rows that are described together; the quartiles of fewer would spell them out
RAREST_LEVEL = 5  # rows in a category that is split by outcome
MOST_LEVELS, MOST_PREDICTORS = 12, 60
WITHHELD = "*"
MISSING, OUTSIDE, MISSING_OUTSIDE = "Missing", "Outside data", "Missing outside"


class Line(NamedTuple):
    label: str
    cells: dict[str, str]  # by heading
    is_level: bool = False  # of the variable that was last named


@dataclass(frozen=True)
class Description:
    headings: list[str]
    lines: list[Line]
    notes: list[str]


class _Group(NamedTuple):
    heading: str
    rows: Mask  # among the cases and then the outside cases
    cases: Cases | None = None  # unless it is a class of the outcome
    missing_heading: str = ""


def describe(each: Sequence[Cases], outsides: Sequence[Cases], used: Collection[str]) -> Description:
    """The same rows, for one model or several. A wide table shows only the `used` predictors."""
    cases, outside = _together(each), _together(outsides) if outsides else None
    predictors = cases.design.columns
    groups, notes = _groups(cases, outside)
    lines = [Line("Rows", {group.heading: f"{group.rows.sum():,}" for group in groups})]
    lines += _outcome(cases, outside, groups)
    shown = list(predictors)
    if len(predictors) > MOST_PREDICTORS:
        shown = [name for name in predictors if name in used] if len(used) <= MOST_PREDICTORS else []
        lines += _in_summary(list(predictors.values()), groups[0].heading)
        which = "; those in the model are shown" if shown else ""
        notes.append(f"The predictors are too many to list{which}.")
    for name in shown:
        lines += _predictor(predictors[name], cases, outside, groups)

    headings = [group.heading for group in groups if group.heading != OUTSIDE]
    headings += [MISSING, OUTSIDE, MISSING_OUTSIDE] if outside else [MISSING, MISSING_OUTSIDE]
    for heading in (MISSING, MISSING_OUTSIDE):
        if all(line.cells.get(heading, "0") == "0" for line in lines):
            headings.remove(heading)
    if any(group.missing_heading in headings for group in groups):
        notes.append("Missing values are counted before imputation, and include those of rows left out.")
    if cases.is_weighted or (outside and outside.is_weighted):
        notes.append("Counts and quartiles are not weighted.")
    if any(WITHHELD in line.cells.values() for line in lines):
        notes.append(f"{WITHHELD} Withheld, as it would tell of very few people.")
    return Description(headings, lines, notes)


def _together(each: Sequence[Cases]) -> Cases:
    """The first model's cases, with every model's predictors."""
    columns = {name: column for own in each for name, column in own.design.columns.items()}
    return replace(each[0], design=replace(each[0].design, columns=columns))


def _groups(cases: Cases, outside: Cases | None) -> tuple[list[_Group], list[str]]:
    """One tiny class withholds them all, since the total less the others would give it away."""
    classes = np.append(cases.outcome.classes, np.full(len(outside) if outside else 0, -1))
    whole = _Group("Development data" if outside else "All", classes >= 0, cases, MISSING)
    names = cases.family.class_headings(cases.outcome)
    taken = {whole.heading, MISSING, OUTSIDE, MISSING_OUTSIDE}
    by_class = [
        _Group(f"Class {name}" if name in taken else name, rows)
        for value, name in enumerate(names)
        if (rows := classes == value).any()
    ]
    notes = []
    if any(group.rows.sum() < SMALLEST_GROUP for group in by_class):
        by_class = []
        notes.append(f"The rows are not split by outcome, as one group has fewer than {SMALLEST_GROUP}.")
    beside = [_Group(OUTSIDE, classes < 0, outside, MISSING_OUTSIDE)] if outside else []
    return [whole, *(by_class if len(by_class) > 1 else []), *beside], notes


def _outcome(cases: Cases, outside: Cases | None, groups: list[_Group]) -> list[Line]:
    wholes = [group for group in groups if group.cases]
    parts = [part for part in (cases, outside) if part]
    lines: dict[str, dict[str, str]] = {}
    for group, part in zip(wholes, parts, strict=True):
        for label, cell in part.family.describe(part.outcome).items():
            lines.setdefault(label, {})[group.heading] = cell
    if lines:
        return [Line(label, cells) for label, cells in lines.items()]
    label = with_label(cases.family.subject, cases.account.descriptions)
    if names := tuple(cases.family.class_headings(cases.outcome)):
        classes = np.concatenate([part.outcome.classes for part in parts]).astype(float)
        return list(_category(label, Column(label, classes, names, names), wholes))
    return [_measurement(label, np.concatenate([part.outcome.y for part in parts]), wholes)]


def _in_summary(columns: list[Column], heading: str) -> list[Line]:
    categories = sum(bool(column.levels) for column in columns)
    holes = np.array([np.isnan(column.values).sum() for column in columns])
    counts = {
        "Predictors that are numbers": len(columns) - categories,
        "Predictors that are categories": categories,
        "Predictors with missing values": np.count_nonzero(holes),
        "Missing values in the rows analysed": holes.sum(),
    }
    return [Line(label, {heading: f"{count:,}"}) for label, count in counts.items()]


def _predictor(column: Column, cases: Cases, outside: Cases | None, groups: list[_Group]) -> list[Line]:
    name, label = column.name, with_label(column.name, cases.account.descriptions)
    if outside and name in outside.design.columns:
        column = replace(column, values=np.append(column.values, outside.design.columns[name].values))
    elif outside:  # the model does not use it, so it was not read there
        column = replace(column, values=np.append(column.values, np.full(len(outside), np.nan)))
        groups = groups[:-1]
    if column.levels or len(np.unique(column.values[column.observed])) <= 2:
        lines = list(_category(label, column.as_category(), groups))
    else:
        lines = [_measurement(label, column.values, groups)]
    for group in groups:
        if group.cases:
            dropped = group.cases.account.dropped_through.get(name, 0)
            lines[0].cells[group.missing_heading] = f"{dropped + (group.rows & ~column.observed).sum():,}"
    return lines


def _measurement(label: str, values: Vector, groups: list[_Group]) -> Line:
    """Rounded to two figures of the spread, with the same decimals all along the line."""
    samples = {group.heading: values[group.rows & ~np.isnan(values)] for group in groups}
    quartiles = {
        heading: np.quantile(sample, [0.5, 0.25, 0.75])
        for heading, sample in samples.items()
        if len(sample) >= SMALLEST_GROUP
    }
    cells = dict.fromkeys(samples, WITHHELD)
    if quartiles:
        median, low, high = next(iter(quartiles.values()))
        decimals = 1 - math.floor(math.log10(high - low or abs(median) or 1))
        if all((found % 1 == 0).all() for found in quartiles.values()):
            decimals = min(decimals, 0)
        form = f"z,.{max(decimals, 0)}f" if abs(decimals) <= 6 else ".2e"
        for heading, found in quartiles.items():
            median, low, high = found.round(decimals)
            cells[heading] = f"{median:{form}} ({low:{form}} to {high:{form}})"
    return Line(f"{label}, median (quartiles)", cells)


def _category(label: str, column: Column, groups: list[_Group]) -> Iterator[Line]:
    counts = {group.heading: column.take(group.rows).counts() for group in groups}
    first = counts[groups[0].heading]
    if first.max() < RAREST_LEVEL:  # its levels may well be people's identifiers
        yield Line(f"{label}, number of categories", {groups[0].heading: f"{np.count_nonzero(first):,}"})
        return
    pools = _pools(first, np.flatnonzero(column.counts()))
    is_lopsided = any(0 < first[pool].sum() < RAREST_LEVEL for pool in pools)

    def cell(group: _Group, pool: list[int]) -> str:
        own = counts[group.heading]
        if own.sum() < SMALLEST_GROUP or (is_lopsided and not group.cases):
            return WITHHELD
        return f"{own[pool].sum():,} ({own[pool].sum() / own.sum():.1%})"

    def name(pool: list[int]) -> str:
        return " or ".join(column.levels[i] for i in pool) if len(pool) <= 3 else f"{len(pool):,} others"

    if len(pools) <= 2 and len(pools[-1]) == 1:
        yield Line(f"{label}: {name(pools[-1])}", {group.heading: cell(group, pools[-1]) for group in groups})
        return
    yield Line(label, {})
    for pool in pools:
        yield Line(name(pool), {group.heading: cell(group, pool) for group in groups}, is_level=True)


def _pools(counts: Indices, present: Indices) -> list[list[int]]:
    """Each level alone, but for the rarest, which go together until they are enough or one other is left."""
    ranked = sorted(present.tolist(), key=lambda level: -counts[level])
    alone = min(MOST_LEVELS, int((counts >= RAREST_LEVEL).sum()))
    if alone > 1 and 0 < counts[ranked[alone:]].sum() < RAREST_LEVEL:
        alone -= 1
    pools = [[level] for level in ranked[:alone]]
    if rarest := ranked[alone:]:
        pools.append(sorted(rarest))
    return sorted(pools, key=lambda pool: (len(pool) > 1, pool))

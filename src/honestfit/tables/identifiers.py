"""Telling the columns that identify rows or people from those that describe them."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices, Vector
from honestfit.tables.cells import MISSING
from honestfit.tables.column import FEW_LEVELS, Column
from honestfit.tables.table import Table, has_fractions

FEWEST_PEOPLE = 5
MANY_VISITS = 30
COLUMNS_COMPARED = 30

_ID = r"[\W_]*(id|identifier)"
_NUMBER = r"[\W_]*(id|identifier|no|nr|num|number|code)\.?"
_PERSON = r"(patient|subject|subj|participant)"
_MAYBE_PERSON = (
    r"(person|individual|indiv|respondent|child|infant|baby|woman|student|pupil|donor|client|customer"
    r"|employee|user|animal|mouse|rat|dog|cow|pig|chick)"
)
PERSON_NAME = re.compile(
    rf"(.*[\W_])?(({_PERSON}|pat|pt|usubj){_NUMBER}|{_MAYBE_PERSON}{_ID}|mrn)|{_PERSON}"
    rf"|id[\W_]*({_PERSON}|{_MAYBE_PERSON}|pat)",
    re.IGNORECASE,
)
# These may also be a count, a birth order, or the number of something larger than a person.
VAGUE_NAME = re.compile(
    rf"[pe]?id|nr|seqn|{_MAYBE_PERSON}({_NUMBER})?|id{_NUMBER}|(record|case|study|unique){_ID}", re.IGNORECASE
)
CENTRE_NAME = re.compile(
    rf"(cent(re|er)|site|hospital|clinic|practice|school|study|trial|cohort|country)({_NUMBER})?",
    re.IGNORECASE,
)
IDENTIFIER_NAME = re.compile(
    rf"(?i:(.*[\W_])?id|id[\W_].*|pid|(record|sample|case|study){_NUMBER}|{PERSON_NAME.pattern})|.*[a-z]I[Dd]"
)
# A table may have one row to each year, age or dose, and that is a predictor like any other.
AXIS_NAME = re.compile(
    r"[tx]|(?i:(.*[\W_])?(year|yr|month|week|day|date|time|age|dose|trend)s?)([\W_A-Z].*)?"
)


class People(NamedTuple):
    columns: tuple[str, ...]  # the identifier, after the centre if it starts anew in each
    numbers: Indices  # of each row's person


def is_identifier(column: Column) -> bool:
    """By its name, or by being whole numbers that number the rows."""
    values = column.values
    if IDENTIFIER_NAME.fullmatch(column.name) and not _is_topic(column.name, column.levels):
        return len(np.unique(values)) > FEW_LEVELS and not (values % 1 > 0).any()
    if column.levels or len(values) < 2 * FEW_LEVELS or values[0] % 1 or values[-1] % 1:
        return False
    ordered = np.sort(values)
    if not (ordered[1:] > ordered[:-1]).all() or (values % 1).any() or AXIS_NAME.fullmatch(column.name):
        return False
    # A measurement by which the table is sorted rises unevenly.
    rises_evenly = (ordered == values).all() and np.corrcoef(values, np.arange(len(values)))[0, 1] > 0.99
    return bool(rises_evenly or np.ptp(values) < 1.25 * len(values))


def find_people(table: Table, centres: Collection[str | None] = ()) -> People | None:
    """Whose each row is, if a column says so. It may start anew in `centres`, whatever their names."""
    found = _candidates(table, PERSON_NAME) or _candidates(table, VAGUE_NAME)
    if not found:
        return None
    name = min(found, key=lambda name: found[name].max())
    ids = found[name]
    people = People((name,), np.where(ids < 0, ids.max() + np.cumsum(ids < 0), ids))  # the nameless are apart
    for centre in table.names:
        if centre != name and (centre in centres or CENTRE_NAME.fullmatch(centre)):
            places = _ranks(table.frame[centre]) + 1
            if _starts_anew(table.frame.drop(columns=[centre, *people.columns]), people.numbers, places):
                pairs = people.numbers * (places.max() + 1) + places
                people = People((centre, *people.columns), np.unique(pairs, return_inverse=True)[1])
    return people


def _candidates(table: Table, pattern: re.Pattern[str]) -> dict[str, Indices]:
    named = {name: _ranks(table.frame[name]) for name in table.names if pattern.fullmatch(name)}
    return {name: ids for name, ids in named.items() if _could_be_people(table.frame[name], ids)}


def _ranks(series: pd.Series) -> Indices:
    """Each cell's place among the distinct ones, or -1 if it is empty. No kind of cell is refused."""
    if series.dtype.kind not in "iuf":
        texts = series.astype(str).str.strip()
        series = texts.mask(series.isna() | texts.isin(MISSING))
    return pd.factorize(series, sort=True)[0]


def _could_be_people(series: pd.Series, ids: Indices) -> bool:
    name, known, count = str(series.name), series[ids >= 0], int(ids.max()) + 1
    if has_fractions(known) or _is_topic(name, list(known.head(100))):
        return False
    if PERSON_NAME.fullmatch(name):
        return count >= FEWEST_PEOPLE
    return count > FEW_LEVELS and len(known) / count < max(count, MANY_VISITS)


def _is_topic(name: str, cells: Sequence[object]) -> bool:
    """A subject that is all words is one of study."""
    return name.casefold() == "subject" and bool(cells) and not re.search(r"\d", "".join(map(str, cells)))


def _starts_anew(others: pd.DataFrame, people: Indices, places: Indices) -> bool:
    """Whether most identifiers recur in other places, and there on rows that are no more alike than any."""
    rows = np.unique(people * (places.max() + 1) + places, return_index=True)[1]  # by person, then place
    people, places = people[rows], places[rows]
    recurs = np.flatnonzero(people[1:] == people[:-1])
    if len(recurs) <= (len(rows) - np.bincount(places).max()) / 2:
        return False
    order = _within(places, people)
    for name in others.columns[:COLUMNS_COMPARED]:
        values = _within(places, _ranks(others[name].iloc[rows]))
        if abs(_correlation(values, order)) > 0.5:  # a row's number or a date, which follow any numbering
            continue
        if _correlation(values[recurs], values[recurs + 1]) > min(0.8, 3.3 / np.sqrt(len(recurs))):
            return False
    return True


def _within(places: Indices, values: Indices) -> Vector:
    """Less the mean of their place."""
    return values - np.bincount(places, values)[places] / np.bincount(places)[places]


def _correlation(first: Vector, second: Vector) -> float:
    size = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / size) if size else 0.0

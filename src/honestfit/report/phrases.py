"""How numbers and small facts are written, the same everywhere."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from honestfit.cases.cases import Cases
from honestfit.core.checks import Rule
from honestfit.core.errors import listing
from honestfit.core.text import with_label
from honestfit.families import Family
from honestfit.metrics.base import Metric
from honestfit.models.model import Model
from honestfit.resampling.schemes import Folds, Scheme

UNDEFINED = "n/a"
IN_THE_OUTCOMES_UNITS = ("mse", "mae")
SHORT_NAMES = {"bootstrap": "Harrell", "cv": "k-fold", "loo": "Leave-one-out"}


@dataclass(frozen=True)
class Section:
    """A piece of output, which the terminal and the page each lay out in their own way."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    grid: list[list[str]] = field(default_factory=list)  # the header, then the rows
    code: str = ""


def figure(value: float, metric: Metric | None = None, sign: str = "") -> str:
    if not math.isfinite(value):
        return UNDEFINED
    if abs(value) >= 1e5 or (metric and metric.name in IN_THE_OUTCOMES_UNITS):
        return f"{value:{sign}z#.4g}".rstrip(".")
    return f"{value:{sign}z.3f}"


def span(low: float, high: float, metric: Metric | None = None) -> str:
    return f"{figure(low, metric)} to {figure(high, metric)}" if math.isfinite(low + high) else ""


def with_interval(found: Any, metric: Metric | None = None, sign: str = "") -> str:
    """Of anything with an estimate, a low and a high."""
    interval = span(found.low, found.high, metric)
    return figure(found.estimate, metric, sign) + (f" ({interval})" if interval else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rows_and_events(cases: Cases) -> str:
    events = "" if cases.events is None else f", {count(cases.events, 'event')} ({cases.family.subject})"
    return count(len(cases), "row") + in_clusters(cases) + events


def in_clusters(cases: Cases) -> str:
    return f" in {cases.unit_count:,} clusters" if cases.clustered else ""


def by_horizon(family: Family) -> str:
    return f" by time {family.horizon:g}" if family.horizon else ""


def labelled(name: str, model: Model) -> str:
    return with_label(name, model.template.labels)


def short_name(method: str) -> str:
    """For the head of a column, or a plot's key."""
    return SHORT_NAMES.get(method, method.capitalize())


def scheme_in_words(scheme: Scheme) -> str:
    if isinstance(scheme, Folds) and scheme.rankable:
        return f"{len(scheme.assignments)} x {scheme.folds}-fold cross-validation"
    return count(len(scheme), "bootstrap resample" if scheme.with_replacement else f"{scheme.name} fit")


def with_counts(counts: Mapping[str, int]) -> str:
    return listing(f"{name} ({number:,})" for name, number in counts.items())


def far_out_in_words(counts: Mapping[str, int]) -> str:
    return (
        f"Values lie far outside the range that the model was fitted to, in {with_counts(counts)}. "
        "Check their units and their codes for missing."
    )


def rule_in_words(rule: Rule) -> str:
    if rule.name == "youden":
        return "the threshold with the largest sum of sensitivity and specificity"
    return f"the threshold for a {rule.name} of at least {100 * rule.target:g}%"

"""What each method reports when there is nothing to find."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from honestfit.cases.cases import Cases
from honestfit.cases.prepare import prepare
from honestfit.core import limits, parallel
from honestfit.core.checks import several, switch, whole
from honestfit.core.errors import InputError
from honestfit.core.keywords import NoiseOptions, keys
from honestfit.core.options import Options
from honestfit.core.progress import tracked
from honestfit.core.streams import stream
from honestfit.estimates.methods import corrected, value_of
from honestfit.families import Family, check_options, family_of_model
from honestfit.families.competing import CompetingFamily
from honestfit.formula.formula import Formula
from honestfit.models.choice import choose_learner
from honestfit.models.finishing import in_words
from honestfit.models.scikit import predicts_survival
from honestfit.resampling.loop import resample
from honestfit.studies.assessing import assess
from honestfit.tables.table import Table

METHODS = ("bootstrap", ".632+", "cv", "loo")


@dataclass(frozen=True, eq=False)
class NoiseStudy:
    rows: int
    events: int | None
    options: Options
    model: str  # in words
    label: str  # of the metric
    truth: float
    estimates: pd.DataFrame  # one row to a table, indexed by its number of predictors; one column to a method

    @property
    def tables(self) -> int:
        return len(self.estimates) // self.estimates.index.nunique()

    def table(self) -> pd.DataFrame:
        """Each method's mean over the tables, then its Monte Carlo standard error."""
        groups = self.estimates.groupby(level=0)
        return groups.mean().join(groups.sem(), suffixes=("", "_error"))


def noise_study(
    rows: Any, events: Any, predictors: Any, tables: Any, competing: Any, given: Mapping[str, Any]
) -> NoiseStudy:
    options = Options.of({"penalty": "none"} | {name: v for name, v in given.items() if v is not None})
    Options().updated(given, keys(NoiseOptions), "a noise study")
    rows, tables = whole(10, limits.CELLS)("rows", rows), whole(2)("tables", tables)
    sizes = sorted({whole(1, limits.TERMS)("predictors", size) for size in several("predictors", predictors)})
    if not sizes:
        raise InputError("predictors must list at least one number of columns, such as [2, 10, 100].")
    limits.check_table(rows, sizes[-1])
    family = _family(options, switch("competing", competing))
    if (events := whole(1)("events", events)) > rows and "event" in family.takes:
        raise InputError(f"events={events} is more than rows={rows}.")

    draw = functools.partial(_draw, family, rows, events, replace(options, jobs=1, progress=False))
    tasks = [(size, table) for table, size in itertools.product(range(tables), sizes)]
    example, _ = draw(tasks[0])
    results = parallel.in_processes(functools.partial(_one_table, draw), tasks, options.jobs)
    labels, values = zip(*tracked(results, len(tasks), "Noise tables", options.progress), strict=True)
    estimates = pd.DataFrame(list(values), pd.Index([size for size, _ in tasks], name="predictors"))
    model = in_words(options, family.name if competing else family.model)
    if classes := example.family.classes:
        model = f"{len(classes)}-class {model}"
    return NoiseStudy(rows, example.events, options, model, labels[0], example.family.chance, estimates)


def _family(options: Options, competing: bool) -> type[Family]:
    model = "cox" if predicts_survival(options.model) else options.model
    family = family_of_model(model, bool(options.classes))
    if not competing:
        return family
    if options.model not in (None, CompetingFamily.model):
        raise InputError("competing= needs the built-in Cox model.")
    check_options(CompetingFamily, options)
    return CompetingFamily


def _draw(
    family: type[Family], rows: int, events: int, options: Options, task: tuple[int, int]
) -> tuple[Cases, Options]:
    size, rng = task[0], stream(options.seed, "tables", *task)
    frame = pd.DataFrame(rng.standard_normal((rows, size)), columns=[f"x{j + 1}" for j in range(size)])
    outcome, columns, needed = family.noise(rows, events, rng)
    table, options = Table(frame.assign(**columns)), replace(options, seed=int(rng.integers(2**31)), **needed)
    return prepare(table, [Formula.resolve(f"{outcome} ~ .", table, None, options)], options)[0], options


def _one_table(draw: Any, task: tuple[int, int]) -> tuple[str, dict[str, float]]:
    cases, options = draw(task)
    learner = choose_learner(cases, options)
    assessment = assess(learner, cases, options)
    evidence, lead = resample(learner, assessment.evidence, ["loo"]), assessment.lead
    by_method = {method: corrected(evidence, method, [lead])[lead] for method in METHODS}
    values = {"apparent": value_of(lead, evidence.apparent), **by_method, "default": assessment.lead_estimate}
    return lead.in_sentence, {name: float(value) for name, value in values.items()}

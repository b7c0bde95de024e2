"""What each method reports when there is nothing to find."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import prepare
from honestfit.cases.coding import is_continuous
from honestfit.core import limits, parallel
from honestfit.core.errors import InputError
from honestfit.core.options import MODEL_OPTIONS, Options, several, whole
from honestfit.core.progress import tracked
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.methods import corrected, value_of
from honestfit.findings import Findings
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import Name
from honestfit.resampling.schemes import stream
from honestfit.tables.table import Table

METHODS = ("bootstrap", ".632+", "cv", "loo")
OPTIONS = (*MODEL_OPTIONS, "resamples", "folds", "repeats", "seed", "jobs", "progress")


@dataclass(frozen=True, eq=False, repr=False)
class NoiseStudy(Findings):
    rows: int
    events: int | None
    options: Options
    label: str  # of the metric
    truth: float
    estimates: pd.DataFrame  # one row to a table, indexed by its number of predictors; one column to a method

    @property
    def tables(self) -> int:
        return len(self.estimates) // self.estimates.index.nunique()

    def table(self) -> pd.DataFrame:
        """Each method's mean over the tables, then its Monte Carlo standard error."""
        groups = self.estimates.groupby(level=0)
        return groups.mean().join(groups.sem(), rsuffix="_error")

    def facts(self) -> dict[str, Any]:
        about = {name: getattr(self, name) for name in ("rows", "events", "tables", "truth")}
        return about | {"seed": self.options.seed, "estimates": self.table().reset_index().to_dict("records")}


def noise_study(
    rows: int = 53,
    events: int = 28,
    predictors: Any = (2, 10, 50, 100, 1000),
    tables: int = 30,
    **options: Any,
) -> NoiseStudy:
    """Validate a model on `tables` tables of pure noise for each number of predictors.

    It takes the model options of `validate`, and like R fits more columns than rows without complaint.
    """
    checked = Options.of({"penalty": "none"} | {name: v for name, v in options.items() if v is not None})
    if unused := [name for name in checked.changed() if name not in OPTIONS]:
        raise InputError(f"The option {unused[0]} has no meaning in a noise study.")
    rows, tables = whole(10, limits.CELLS)("rows", rows), whole(2)("tables", tables)
    sizes = sorted({whole(1, limits.TERMS)("predictors", size) for size in several("predictors", predictors)})
    if not sizes:
        raise InputError("predictors must list at least one number of columns, such as [2, 10, 100].")
    limits.check_table(rows, sizes[-1])
    is_survival = checked.model == "cox" or "sksurv" in repr(type(_last_step(checked.model)))
    is_measured = not is_survival and is_continuous(Name("y"), checked)
    if not is_measured and (events := whole(1)("events", events)) > rows:
        raise InputError(f"events={events} is more than rows={rows}.")

    count, formula = None if is_measured else events, "Surv(time, y) ~ ." if is_survival else "y ~ . - time"
    work = functools.partial(_one_table, rows, count, formula, replace(checked, jobs=1, progress=False))
    tasks = [(size, table) for table, size in itertools.product(range(tables), sizes)]
    results = parallel.in_processes(work, tasks, checked.jobs)
    labels, values = zip(*tracked(results, len(tasks), "Noise tables", checked.progress), strict=True)
    estimates = pd.DataFrame(list(values), pd.Index([size for size, _ in tasks], name="predictors"))
    return NoiseStudy(rows, count, checked, labels[0], 0.0 if is_measured else 0.5, estimates)


def _one_table(
    rows: int, events: int | None, formula: str, options: Options, task: tuple[int, int]
) -> tuple[str, dict[str, float]]:
    size, rng = task[0], stream(options.seed, "tables", *task)
    frame = pd.DataFrame(rng.standard_normal((rows, size)), columns=[f"x{j + 1}" for j in range(size)])
    y = rng.standard_normal(rows) if events is None else rng.permutation(np.arange(rows) < events).astype(int)
    table = Table(frame.assign(y=y, time=rng.exponential(size=rows)))
    options = replace(options, seed=int(rng.integers(2**31)), metrics=())
    assessment = Assessment(
        prepare(table, [Formula.resolve(formula, table, None, options)], options)[0], options
    )
    resampler, lead = assessment.resampler, assessment.lead
    by_method = {method: corrected(resampler, method, [lead])[lead] for method in METHODS}
    values = {
        "apparent": value_of(lead, resampler.apparent),
        **by_method,
        "default": assessment.lead_estimate,
    }
    return lead.label, {name: float(value) for name, value in values.items()}


def _last_step(model: Any) -> Any:
    inner = model.steps[-1][1] if hasattr(model, "steps") else getattr(model, "estimator", None)
    return model if inner is None else _last_step(inner)

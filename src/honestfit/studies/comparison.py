"""Several models on the same rows and the same resamples: does the new one add anything?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from honestfit.cases.cases import prepare
from honestfit.cases.coding import is_continuous
from honestfit.cases.request import open_data
from honestfit.core.errors import InputError, listing
from honestfit.core.options import MODEL_OPTIONS, Options
from honestfit.estimates.estimate import Assessment
from honestfit.estimates.intervals import multiplier, replicates, spread
from honestfit.findings import Findings
from honestfit.formula.formula import Formula
from honestfit.resampling.schemes import enough_repeats
from honestfit.result import Result

NOT_FOR_COMPARING = ("by", "subgroups", "permutations", "shrink", "external")


@dataclass(frozen=True)
class Difference:
    """A model's figure less the first model's, with the paired 95% interval."""

    apparent: float
    estimate: float
    low: float = math.nan
    high: float = math.nan


class Comparison(Findings):
    def __init__(self, results: Mapping[str, Result]) -> None:
        self.results = results
        self.baseline, *others = results
        self.first = results[self.baseline]
        self.method = self.first.method
        self.differences = {name: _differences(results[name], self.first) for name in others}

    @property
    def inputs(self) -> list[str]:
        return self.first.inputs

    def table(self) -> pd.DataFrame:
        """One row to a model and metric, with its difference from the first model."""
        tables = {name: result.table() for name, result in self.results.items()}
        for name, differences in self.differences.items():
            columns = [(d.estimate, d.low, d.high) for d in differences.values()]
            tables[name] = tables[name].join(
                pd.DataFrame(columns, list(differences), ["difference", "difference_low", "difference_high"])
            )
        return pd.concat(tables, names=["model"])

    def facts(self) -> dict[str, Any]:
        differences = {
            name: {metric: asdict(difference) for metric, difference in found.items()}
            for name, found in self.differences.items()
        }
        return {
            **self.first.cases.facts(),
            "seed": self.first.options.seed,
            "method": self.method,
            "baseline": self.baseline,
            "differences": differences,
            "models": self.results,
        }


def compare(
    data: Any, models: Mapping[str, Any] | Sequence[Any], *, y: Any = None, **options: Any
) -> Comparison:
    """Validate several models on the same rows and resamples, and compare each with the first.

    Each model is a formula, a scikit-learn estimator, or a dict of a formula and its own model options, such
    as {"formula": "y ~ .", "penalty": "lasso"}. The other options are those of `validate`, and apply to all.
    """
    named = _named(models)
    texts, own = zip(*(_split(name, model) for name, model in named.items()), strict=True)
    table, outcome, shared = open_data(data, texts, y, options)
    if unused := [name for name in NOT_FOR_COMPARING if name in shared.changed()]:
        raise InputError(f"The option {unused[0]} belongs to validate, not to compare.")
    each = [replace(Options.of(options | extra), cluster=shared.cluster) for extra in own]
    formulas = [Formula.resolve(text, table, outcome, o) for text, o in zip(texts, each, strict=True)]
    if len({(f.outcome, is_continuous(f.outcome, o)) for f, o in zip(formulas, each, strict=True)}) > 1:
        found = listing(f"{name!r} has {f.outcome}" for name, f in zip(named, formulas, strict=True))
        raise InputError(
            f"The models must predict the same outcome, and all as events or all as a measurement: {found}."
        )
    if len({formula.strata for formula in formulas}) > 1:
        raise InputError(
            "The models must have the same strata(), since only cases in one stratum are ranked."
        )

    samples = prepare(table, formulas, each[0])
    repeats = shared.repeats or max(map(enough_repeats, samples))
    assessments = [Assessment(s, replace(o, repeats=repeats)) for s, o in zip(samples, each, strict=True)]
    if any(assessment.doubts for assessment in assessments):
        for assessment in assessments:
            assessment.doubts = assessment.doubts or ["it fails for another model in the comparison"]
    return Comparison(dict(zip(named, map(Result, assessments), strict=True)))


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, list | tuple):
        models = {f"model {i + 1}": model for i, model in enumerate(models)}
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError(
            "compare needs two or more models, as in {'base': 'y ~ age', 'new': 'y ~ age + marker'}."
        )
    return {str(name): model for name, model in models.items()}


def _split(name: str, model: Any) -> tuple[str | None, dict[str, Any]]:
    """A model's formula, and its own options."""
    if isinstance(model, str):
        return model, {}
    own = dict(model) if isinstance(model, Mapping) else {"model": model}
    if stray := own.keys() - {"formula", *MODEL_OPTIONS}:
        raise InputError(
            f"Model {name!r} may set only formula, {listing(MODEL_OPTIONS)}; not {listing(stray)}."
        )
    return own.pop("formula", None), own


def _differences(result: Result, first: Result) -> dict[str, Difference]:
    widened = max(result.assessment.widening, first.assessment.widening)
    differences = {}
    for name in filter(first.metrics.__contains__, result.metrics):
        new, old, half = result.metrics[name], first.metrics[name], math.nan
        if math.isfinite(new.low + old.low):
            varied = [
                replicates(side.assessment.resampler, side.method, [found.metric])[found.metric]
                for side, found in ((result, new), (first, old))
            ]
            reach = multiplier(first.cases.unit_count, widened * new.metric.widening)
            half = reach * float(spread(varied[0] - varied[1]))
        gain = new.estimate - old.estimate
        differences[name] = Difference(new.apparent - old.apparent, gain, gain - half, gain + half)
    return differences

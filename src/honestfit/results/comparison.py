"""What a comparison gives back."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from honestfit.core.errors import InputError
from honestfit.report.verdict import comparison_verdict
from honestfit.results.findings import Findings, csv_bytes
from honestfit.results.result import Result
from honestfit.studies.comparison import Comparison, Differences


class ComparisonResult(Findings[Comparison]):
    @property
    def results(self) -> dict[str, Result]:
        return {name: Result(validation, self.sources) for name, validation in self.study.results.items()}

    @property
    def differences(self) -> Differences:
        """From the first model, by model and metric."""
        return self.study.differences

    @property
    def outside_differences(self) -> Differences:
        """The same on the data of external= or holdout=."""
        return self.study.outside_differences

    @property
    def best(self) -> Result:
        """The winner, with an estimate for which the choice was made again inside each fold."""
        if self.study.best is None:
            raise InputError("A best model is chosen from three or more. For two, see the differences.")
        return Result(self.study.best, self.sources)

    def content(self, what: str, format: str, kind: str | None) -> bytes:
        if what == "save_model":
            return self.best.content(what, format, kind)
        if what == "outside_table":
            tables = {name: one.external.table() for name, one in self.results.items() if one.external}
            return csv_bytes(_stacked(tables, self.outside_differences))
        return super().content(what, format, kind)

    @property
    def first(self) -> Result:
        return Result(self.study.first, self.sources)

    @property
    def inputs(self) -> list[str]:
        return self.first.inputs

    def at(self, horizon: float) -> ComparisonResult:
        """The comparison at one of its horizons."""
        return ComparisonResult(self.study.at(horizon), self.sources)

    def table(self) -> pd.DataFrame:
        """One row to a model and metric, with its difference from the first model."""
        return _stacked({name: result.table() for name, result in self.results.items()}, self.differences)

    def facts(self) -> dict[str, Any]:
        first = self.study.first
        facts = {
            "verdict": comparison_verdict(self.study),
            **first.cases.facts(),
            "seed": first.options.seed,
            "method": first.method,
            "adjusted_to_all_rows": first.assessment.takes_step,
            "baseline": self.study.baseline,
            "differences": _as_dicts(self.differences),
        }
        if self.study.best:
            facts["best"] = self.best
        if self.outside_differences:
            facts["outside_differences"] = _as_dicts(self.outside_differences)
        facts["models"] = self.results
        if first.earlier:
            facts["earlier"] = {f"{horizon:g}": self.at(horizon) for horizon in self.study.earlier}
        return facts


def _stacked(tables: dict[str, pd.DataFrame], differences: Differences) -> pd.DataFrame:
    for name, own in differences.items():
        rows = [(gain.estimate, gain.low, gain.high) for gain in own.values()]
        gains = pd.DataFrame(rows, list(own), ["difference", "difference_low", "difference_high"])
        tables[name] = tables[name].join(gains)
    return pd.concat(tables, names=["model"])


def _as_dicts(differences: Differences) -> dict[str, Any]:
    return {
        name: {metric: asdict(gain) for metric, gain in found.items()} for name, found in differences.items()
    }

"""What a comparison gives back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from honestfit.core.errors import InputError
from honestfit.estimates.differences import Difference
from honestfit.report.verdict import comparison_verdict
from honestfit.results.findings import Findings
from honestfit.results.result import Result
from honestfit.studies.comparison import Comparison


class ComparisonResult(Findings[Comparison]):
    @property
    def results(self) -> dict[str, Result]:
        return {name: Result(validation) for name, validation in self.study.results.items()}

    @property
    def differences(self) -> Mapping[str, Mapping[str, Difference]]:
        """From the first model, by model and metric."""
        return self.study.differences

    @property
    def outside_differences(self) -> Mapping[str, Mapping[str, Difference]]:
        """The same on the data of external= or holdout=."""
        return self.study.outside_differences

    @property
    def best(self) -> Result:
        """The winner, with an estimate for which the choice was made again inside each fold."""
        if self.study.best is None:
            raise InputError("A best model is chosen from three or more. For two, see the differences.")
        return Result(self.study.best, self.sources)

    def content(self, what: str, format: str, kind: str | None) -> bytes:
        return (
            self.best.content(what, format, kind)
            if what == "save_model"
            else super().content(what, format, kind)
        )

    @property
    def first(self) -> Result:
        return Result(self.study.first)

    @property
    def inputs(self) -> list[str]:
        return [*self.sources, *self.first.inputs]

    def at(self, horizon: float) -> "ComparisonResult":
        """The comparison at one of its horizons."""
        return ComparisonResult(self.study.at(horizon), self.sources)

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
        first = self.study.first
        extras = {
            "best": self.study.best and self.best,
            "outside_differences": _as_dicts(self.outside_differences),
        }
        return {
            "verdict": " ".join(comparison_verdict(self.study)),
            **first.cases.facts(),
            "seed": first.options.seed,
            "method": first.method,
            "baseline": self.study.baseline,
            "differences": _as_dicts(self.differences),
            **{name: extra for name, extra in extras.items() if extra},
            "models": self.results,
            **(
                {"earlier": {f"{h:g}": ComparisonResult(own) for h, own in self.study.earlier.items()}}
                if first.earlier
                else {}
            ),
        }


def _as_dicts(differences: Mapping[str, Mapping[str, Difference]]) -> dict[str, Any]:
    return {
        name: {metric: asdict(gain) for metric, gain in found.items()} for name, found in differences.items()
    }

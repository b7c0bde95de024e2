"""What a comparison gives back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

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
    def first(self) -> Result:
        return Result(self.study.first)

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
        first = self.study.first
        differences = {
            name: {metric: asdict(difference) for metric, difference in found.items()}
            for name, found in self.differences.items()
        }
        return {
            "verdict": " ".join(comparison_verdict(self.study)),
            **first.cases.facts(),
            "seed": first.options.seed,
            "method": first.method,
            "baseline": self.study.baseline,
            "differences": differences,
            "models": self.results,
        }

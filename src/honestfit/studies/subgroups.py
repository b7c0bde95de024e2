"""The one model's corrected metrics within each group of the cases."""

from typing import Any

import pandas as pd

from honestfit.core import limits
from honestfit.core.arrays import Indices
from honestfit.estimates.estimate import Assessment
from honestfit.findings import Findings, Scorecard


class Subgroup(Scorecard):
    def __init__(self, assessment: Assessment, name: str, rows: Indices) -> None:
        self.cases = assessment.cases.take(rows)
        within = {metric.name: metric.within(rows, f"{metric.name}:{name}") for metric in assessment.metrics}
        self.metrics = dict(zip(within, assessment.estimates(list(within.values()), rows), strict=True))

    def facts(self) -> dict[str, Any]:
        return {"rows": len(self.cases), "events": self.cases.events, "metrics": self.metric_facts()}


class Subgroups(Findings):
    def __init__(self, assessment: Assessment) -> None:
        self.column = str(assessment.options.subgroups)
        groups = assessment.cases.groups(self.column)
        limits.refuse_above(
            limits.SUBGROUPS, len(groups), f"values in subgroups={self.column!r}", "Group them."
        )
        self.each = {name: Subgroup(assessment, name, rows) for name, rows in groups.items()}

    def table(self) -> pd.DataFrame:
        """One row to a group and metric."""
        return pd.concat({name: group.table() for name, group in self.each.items()}, names=["group"])

    def facts(self) -> dict[str, Any]:
        return {"column": self.column, "each": self.each}

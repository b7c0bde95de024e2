"""Performance at each of several horizons, as users hold it."""

from typing import Any

import pandas as pd

from honestfit.results.findings import Findings, Scorecard
from honestfit.studies.horizons import OverTime


class _Card(Scorecard[Any]):
    def facts(self) -> dict[str, Any]:
        method = {"method": self.study.method} if hasattr(self.study, "method") else {}
        return {"horizon": self.study.cases.family.horizon, **method, "metrics": self.metric_facts()}


class OverTimeResult(Findings[OverTime[Any]]):
    """Each metric's name is also a kind of plot, as in `plot("brier")`."""

    def table(self) -> pd.DataFrame:
        """One row to a horizon and metric."""
        tables = {horizon: _Card(study).table() for horizon, study in self.study.each.items()}
        return pd.concat(tables, names=["horizon"])

    def facts(self) -> dict[str, Any]:
        return {"each": [_Card(study) for study in self.study.each.values()]}

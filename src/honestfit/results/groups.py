"""Subgroups and centres, as users hold them."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from honestfit.estimates.pooling import Summary
from honestfit.results.findings import Findings, Scorecard
from honestfit.studies.groups import Centres, Group, Subgroups


class GroupResult(Scorecard[Group]):
    def facts(self) -> dict[str, Any]:
        return {**self.study.cases.facts(), "metrics": self.metric_facts()}


class _EachGroup[Groups: (Subgroups, Centres)](Findings[Groups]):
    @property
    def each(self) -> dict[str, GroupResult]:
        return {name: GroupResult(group, self.inputs) for name, group in self.study.each.items()}

    def facts(self) -> dict[str, Any]:
        return {"column": self.study.column, "each": self.each}


class SubgroupsResult(_EachGroup[Subgroups]):
    def table(self) -> pd.DataFrame:
        """One row to a group and metric."""
        return pd.concat({name: group.table() for name, group in self.each.items()}, names=["group"])


class CentresResult(_EachGroup[Centres]):
    @property
    def summary(self) -> Mapping[str, Summary]:
        return self.study.summary

    def table(self) -> pd.DataFrame:
        """One row to a centre and metric."""
        return pd.concat({name: centre.table() for name, centre in self.each.items()}, names=["centre"])

    def facts(self) -> dict[str, Any]:
        summary = {name: asdict(found) for name, found in self.summary.items()}
        return super().facts() | {"summary": summary}

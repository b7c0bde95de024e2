"""What a model scored on data that it had never seen."""

from typing import Any

import pandas as pd

from honestfit.core.errors import InputError, listing
from honestfit.estimates.classes import calibration, curve_kinds
from honestfit.estimates.curves import CURVES, Source, kinds_of
from honestfit.report import classes
from honestfit.report.notes import evaluation_notes
from honestfit.report.verdict import evaluation_verdict
from honestfit.results.classes import ClassTables
from honestfit.results.findings import Scorecard
from honestfit.results.groups import CentresResult, SubgroupsResult
from honestfit.results.over_time import OverTimeResult
from honestfit.studies.evaluation import Evaluation


class EvaluationResult(Scorecard[Evaluation], ClassTables):
    """Print it for the verdict. Each metric is an attribute, as in `evaluation.auc.estimate`."""

    @property
    def centres(self) -> CentresResult | None:
        return CentresResult(self.study.centres) if self.study.centres else None

    @property
    def subgroups(self) -> SubgroupsResult | None:
        return SubgroupsResult(self.study.subgroups) if self.study.subgroups else None

    @property
    def _source(self) -> Source:
        return self.study.appraisal

    @property
    def notes(self) -> list[str]:
        return evaluation_notes(self.study)

    @property
    def inputs(self) -> list[str]:
        return [*self.sources, *self.study.cases.account.paths]

    @property
    def over_time(self) -> OverTimeResult:
        """The metrics at each of several horizons."""
        return OverTimeResult.of(self.study.over_time, self.inputs)

    def at(self, horizon: float) -> "EvaluationResult":
        """The result at one of its horizons. It is itself at the longest."""
        return EvaluationResult(self.study.at(horizon), self.sources)

    def curve(self, kind: str) -> pd.DataFrame:
        """The figures of the "calibration", "roc" or "decision" plot."""
        return curve_of(self.study.appraisal, kind)

    def facts(self) -> dict[str, Any]:
        extras = {
            "centres": self.centres,
            "subgroups": self.subgroups,
            "over_time": self.study.earlier and self.over_time,
        }
        return {
            "verdict": " ".join(evaluation_verdict(self.study)),
            **self.study.cases.facts(),
            "metrics": self.metric_facts(),
            **classes.facts(self.study.appraisal),
            **{name: extra for name, extra in extras.items() if extra},
            "notes": self.notes,
        }


def curve_of(source: Source, kind: str) -> pd.DataFrame:
    if kind in (by_class := curve_kinds(source.cases.family)):
        return calibration(source, kind)
    if kind not in (kinds := kinds_of(source) + by_class):
        raise InputError(f"This result has no {kind!r} curve. It has: {listing(kinds) or 'none'}.")
    return CURVES[kind](source)

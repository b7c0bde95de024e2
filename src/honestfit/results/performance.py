"""What a validation and an evaluation on outside data both offer."""

from typing import Self

import pandas as pd

from honestfit.core.errors import InputError, listing
from honestfit.estimates.classes import calibration, curve_kinds
from honestfit.estimates.curves import CURVES, kinds_of
from honestfit.results.classes import ClassTables
from honestfit.results.findings import Scorecard
from honestfit.results.groups import CentresResult, SubgroupsResult
from honestfit.results.over_time import OverTimeResult
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation


class Performance[Study: (Validation, Evaluation)](Scorecard[Study], ClassTables):
    @property
    def centres(self) -> CentresResult | None:
        return CentresResult(self.study.centres, self.inputs) if self.study.centres else None

    @property
    def subgroups(self) -> SubgroupsResult | None:
        return SubgroupsResult(self.study.subgroups, self.inputs) if self.study.subgroups else None

    @property
    def over_time(self) -> OverTimeResult:
        """The metrics at each of several horizons."""
        if self.study.over_time is None:
            raise InputError("Performance over time needs several horizons, as in horizon=[1, 3, 5].")
        return OverTimeResult(self.study.over_time, self.inputs)

    def at(self, horizon: float) -> Self:
        """The result at one of its horizons. It is itself at the longest."""
        return type(self)(self.study.at(horizon), self.sources)

    def curve(self, kind: str) -> pd.DataFrame:
        """The figures of the "calibration", "roc" or "decision" plot."""
        by_class = curve_kinds(self._source.cases.family)
        if kind in by_class:
            return calibration(self._source, kind)
        if kind not in (kinds := kinds_of(self._source) + by_class):
            raise InputError(f"This result has no {kind!r} curve. It has: {listing(kinds) or 'none'}.")
        return CURVES[kind](self._source)

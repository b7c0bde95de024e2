"""What planning a study's size gives back."""

from typing import Any

import pandas as pd

from honestfit.report.sections import sections
from honestfit.results.findings import Findings
from honestfit.studies.planning.plan import DevelopmentPlan, ValidationPlan


class PlanResult(Findings[DevelopmentPlan | ValidationPlan]):
    @property
    def rows(self) -> int:
        """The recommendation: the larger of `riley` and `simulated`."""
        return self.study.rows

    @property
    def events(self) -> int | None:
        """Expected among those rows."""
        return self.study.events

    @property
    def riley(self) -> int:
        """The largest of `by_criterion`."""
        return self.study.riley

    @property
    def by_criterion(self) -> pd.Series:
        """The rows that each criterion asks for, in Riley's order."""
        return pd.Series(self.study.criteria, name="rows").rename_axis("criterion")

    @property
    def simulated(self) -> int | None:
        """The rows for a median slope of 0.9. None if every size tried reaches it, or none was tried."""
        study = self.study
        return study.simulation.rows if isinstance(study, DevelopmentPlan) and study.simulation else None

    def table(self) -> pd.DataFrame:
        """What to expect at each size or, if the study was too large to simulate, the criteria."""
        if isinstance(self.study, ValidationPlan):
            return self.study.widths()
        return self.study.simulation.table.copy() if self.study.simulation else self.by_criterion.to_frame()

    def facts(self) -> dict[str, Any]:
        study, setting = self.study, self.study.setting
        facts = {
            "verdict": sections(study)[0].paragraphs[0],
            "rows": self.rows,
            "events": self.events,
            "riley": self.riley,
            "by_criterion": self.by_criterion,
            "simulated": self.simulated,
            "outcome": setting.name,
            "validation": isinstance(study, ValidationPlan),
            "assumed": {**study.given, "r2": setting.r2, setting.metric: setting.lead},
            "table": self.table().reset_index().to_dict("records"),
        }
        if isinstance(study, DevelopmentPlan) and study.simulation:
            facts |= {"studies": study.simulation.studies, "seed": study.seed}
        return facts

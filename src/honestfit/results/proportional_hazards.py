"""A Cox model's tests of proportional hazards, as users hold them."""

from typing import Any

import pandas as pd

from honestfit.core.errors import InputError, listing
from honestfit.results.findings import Findings
from honestfit.studies.proportional_hazards import ProportionalHazards, effect_over_time


class ProportionalHazardsResult(Findings[ProportionalHazards]):
    """Each term's name is also a kind of plot, as in `plot("age")`."""

    @property
    def failures(self) -> list[str]:
        """The terms that the verdict names."""
        return self.study.failures

    def table(self) -> pd.DataFrame:
        """One row to a term, then the test of all together."""
        tests = {**self.study.terms, **self.study.overall}
        table = pd.DataFrame(list(tests.values()), pd.Index(list(tests), name="term"))
        return table.drop(columns="drift")

    def curve(self, term: str) -> pd.DataFrame:
        """The figures of a term's plot."""
        if term not in self.study.curved:
            others = listing(self.study.curved) or "none"
            raise InputError(f"There is no curve for {term!r}. There is for: {others}.")
        return effect_over_time(self.study, term)

    def facts(self) -> dict[str, Any]:
        return {"tests": self.table().to_dict("index"), "failures": self.failures}

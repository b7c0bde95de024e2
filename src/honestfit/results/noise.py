"""What a noise study gives back."""

from typing import Any

import pandas as pd

from honestfit.results.findings import Findings
from honestfit.studies.noise import NoiseStudy


class NoiseResult(Findings[NoiseStudy]):
    @property
    def truth(self) -> float:
        return self.study.truth

    @property
    def estimates(self) -> pd.DataFrame:
        """One row to a table, indexed by its number of predictors; one column to a method."""
        return self.study.estimates

    def table(self) -> pd.DataFrame:
        """Each method's mean over the tables, then its Monte Carlo standard error."""
        return self.study.table()

    def facts(self) -> dict[str, Any]:
        return {
            "rows": self.study.rows,
            "events": self.study.events,
            "tables": self.study.tables,
            "truth": self.truth,
            "seed": self.study.options.seed,
            "estimates": self.table().reset_index().to_dict("records"),
        }

"""What the studies of predictors' importance and of the learning curve give back."""

from typing import Any

import pandas as pd

from honestfit.report.further import curve_answer, curve_verdict, importance_verdict
from honestfit.results.findings import Findings
from honestfit.studies.importance import Importance
from honestfit.studies.learning_curve import Gain, LearningCurve


class ImportanceResult(Findings[Importance]):
    def table(self) -> pd.DataFrame:
        """One row to a predictor, the greatest loss first. `clear` allows for the number of predictors."""
        return self.study.table.copy()

    def facts(self) -> dict[str, Any]:
        return {
            "verdict": importance_verdict(self.study),
            "metric": self.study.metric.name,
            "unused": self.study.unused,
            "predictors": self.study.table.to_dict("index"),
        }


class LearningCurveResult(Findings[LearningCurve]):
    @property
    def gain(self) -> Gain:
        """From half the training rows to all, with its 95% interval."""
        return self.study.gain

    @property
    def answer(self) -> str:
        """To "would more rows help?": "probably", "little" or "unclear"."""
        return curve_answer(self.study)

    def table(self) -> pd.DataFrame:
        """One row to a number of training rows."""
        return self.study.table.copy()

    def facts(self) -> dict[str, Any]:
        return {
            "verdict": curve_verdict(self.study),
            "metric": self.study.metric.name,
            "answer": self.answer,
            "gain": self.gain._asdict(),
            "sizes": self.study.table.reset_index().to_dict("records"),
        }

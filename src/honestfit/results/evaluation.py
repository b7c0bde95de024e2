"""What a model scored on data that it had never seen."""

from typing import Any

from honestfit.estimates.curves import Source
from honestfit.report import classes
from honestfit.report.notes import evaluation_notes
from honestfit.report.verdict import evaluation_verdict
from honestfit.results.performance import Performance
from honestfit.studies.evaluation import Evaluation


class EvaluationResult(Performance[Evaluation]):
    """Print it for the verdict. Each metric is an attribute, as in `evaluation.auc.estimate`."""

    @property
    def _source(self) -> Source:
        return self.study.appraisal

    @property
    def notes(self) -> list[str]:
        return evaluation_notes(self.study)

    @property
    def inputs(self) -> list[str]:
        return [*self.sources, *self.study.cases.account.paths]

    def facts(self) -> dict[str, Any]:
        extras = {
            "centres": self.centres,
            "subgroups": self.subgroups,
            "over_time": self.over_time if self.study.earlier else None,
        }
        return {
            "verdict": evaluation_verdict(self.study),
            **self.study.cases.facts(),
            "metrics": self.metric_facts(),
            **classes.facts(self.study.appraisal),
            **{name: extra for name, extra in extras.items() if extra},
            "notes": self.notes,
        }

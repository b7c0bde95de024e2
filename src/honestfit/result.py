"""What a validation gives back."""

from dataclasses import replace
from typing import Any

import pandas as pd

from honestfit.core.arrays import Vector, cached
from honestfit.core.options import METHODS, one_of
from honestfit.estimates.estimate import Assessment
from honestfit.final_model import FinalModel
from honestfit.findings import Scorecard
from honestfit.metrics.calibration import SLOPE
from honestfit.studies.centres import Centres
from honestfit.studies.external import Evaluation
from honestfit.studies.permutation import permutation_test
from honestfit.studies.subgroups import Subgroups


class Result(Scorecard):
    """Print it for the verdict. Each metric is an attribute, as in `result.auc.estimate`."""

    def __init__(self, assessment: Assessment) -> None:
        self.assessment, self.cases, self.options = assessment, assessment.cases, assessment.options
        self.method, options = assessment.method, assessment.options
        self.metrics = {found.metric.name: found for found in assessment.estimates(assessment.metrics)}
        self.model = FinalModel(assessment, assessment.resampler.final)
        self.models = {"model": self.model} | ({"shrunk": self.shrunk} if options.shrink else {})
        self.external = self.external_shrunk = None
        if options.external is not None:
            self.external = self.model.evaluate(options.external)
            self.external_shrunk = self.shrunk.evaluate(options.external) if options.shrink else None
        self.centres = Centres(assessment) if options.by else None
        self.subgroups = Subgroups(assessment) if options.subgroups else None
        self.permutation = permutation_test(assessment) if options.permutations else None

    @property
    def coefficients(self) -> pd.Series | None:
        return self.model.coefficients

    @cached
    def shrunk(self) -> FinalModel:
        """The model with its coefficients multiplied by the corrected calibration slope."""
        return self.model.shrunk_by(self.assessment.curve(SLOPE).estimate.item())

    @property
    def notes(self) -> list[str]:
        from honestfit.report.verdict import notes

        return notes(self)

    @property
    def inputs(self) -> list[str]:
        return [path for part in (self, self.external) if part and (path := part.cases.path)]

    def predict(self, new_rows: Any, scores: bool = False) -> Vector:
        """Each row's risk or mean, or with `scores` its linear predictor, from the final model."""
        return self.model.predict(new_rows, scores)

    def evaluate(self, new_data: Any, y: Any = None) -> Evaluation:
        """Score the model fitted to all rows on outside data."""
        return self.model.evaluate(new_data, y)

    def with_method(self, method: str) -> "Result":
        """The same validation by another method, sharing the fits already made."""
        options = replace(self.options, method=one_of(*METHODS)("method", method))
        return Result(Assessment(self.cases, options, self.assessment.resampler))

    def facts(self) -> dict[str, Any]:
        from honestfit.report.verdict import verdict

        cases, assessment = self.cases, self.assessment
        extras = {
            "shrunk": self.models.get("shrunk"),
            "external": self.external,
            "external_shrunk": self.external_shrunk,
            "centres": self.centres,
            "subgroups": self.subgroups,
            "permutation": self.permutation and self.permutation.facts(),
        }
        return {
            "verdict": " ".join(verdict(self)),
            "formula": cases.formula.text,
            **cases.facts(),
            "seed": self.options.seed,
            "method": self.method,
            "resamples": assessment.refits.counts(),
            "schemes": {refits.scheme.name: refits.counts() for refits in assessment.all_refits},
            "metrics": self.metric_facts(),
            **self.model.facts(),
            **{name: extra for name, extra in extras.items() if extra is not None},
            "notes": self.notes,
        }

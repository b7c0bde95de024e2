"""What a validation gives back."""

from typing import Any, Unpack

import pandas as pd

from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError
from honestfit.core.keywords import EvaluateOptions, PredictOptions, documenting
from honestfit.estimates.curves import Source
from honestfit.report import classes
from honestfit.report.notes import notes
from honestfit.report.verdict import verdict
from honestfit.results.evaluation import EvaluationResult
from honestfit.results.final_model import FinalModel
from honestfit.results.findings import csv_bytes
from honestfit.results.further import ImportanceResult, LearningCurveResult
from honestfit.results.over_time import OverTimeResult
from honestfit.results.performance import Performance
from honestfit.results.proportional_hazards import ProportionalHazardsResult
from honestfit.studies.assessing import SCHEME_OF_OPTION
from honestfit.studies.permutation import Permutation
from honestfit.studies.validation import Validation, by_other_method
from honestfit.tables.origin import Origin


class Result(Performance[Validation]):
    """Print it for the verdict. Each metric is an attribute, as in `result.auc.estimate`."""

    @property
    def method(self) -> str:
        """The method behind the estimates, never "auto"."""
        return self.study.method

    @property
    def _source(self) -> Source:
        return self.study.assessment

    @property
    def notes(self) -> list[str]:
        return notes(self.study)

    @property
    def model(self) -> FinalModel:
        """The model fitted to all rows."""
        return FinalModel(self.study.model, self.inputs)

    @property
    def shrunk(self) -> FinalModel:
        """The model with its coefficients multiplied by the corrected calibration slope."""
        return FinalModel(self.study.shrunk, self.inputs)

    @property
    def coefficients(self) -> pd.Series | None:
        return self.model.coefficients

    @property
    def external(self) -> EvaluationResult | None:
        return EvaluationResult(self.study.external, self.inputs) if self.study.external else None

    @property
    def external_shrunk(self) -> EvaluationResult | None:
        found = self.study.external_shrunk
        return EvaluationResult(found, self.inputs) if found else None

    @property
    def threshold(self) -> float | None:
        """The risk from which a case is positive: the one given, or the one that a rule chose on all rows."""
        return self.model.threshold

    @property
    def name(self) -> str | None:
        """Of `comparison.best`: the model that won."""
        return self.study.choice.name if self.study.choice else None

    @property
    def wins(self) -> dict[str, float] | None:
        """Of `comparison.best`: the share of the folds in which each model was chosen, from the best down."""
        return dict(self.study.choice.wins) if self.study.choice else None

    @property
    def update(self) -> dict[str, Any] | None:
        """Of `honestfit.update`: the step, how often refits took each, the tests, and the model before."""
        if (found := self.study.update) is None:
            return None
        tests = {step: test._asdict() | {"p_value": test.p_value} for step, test in found.tests.items()}
        return {
            "step": found.step,
            "shares": dict(found.shares),
            "tests": tests,
            "before": EvaluationResult(found.before, self.inputs),
        }

    @property
    def permutation(self) -> Permutation | None:
        return self.study.permutation

    @property
    def inputs(self) -> list[str]:
        parts = [part for part in (self.study, self.study.external) if part]
        return [*self.sources, *(path for part in parts for path in part.cases.account.paths)]

    def predictions(self) -> pd.DataFrame:
        """Each row's prediction by fits that never saw it, under the data's index; NaN if not in use."""
        return self._origin.spread(self.study.out_of_fold)

    def importance(self) -> ImportanceResult:
        """The loss in the leading metric on left-out rows when each predictor is shuffled."""
        return ImportanceResult(self.study.importance, self.inputs)

    def learning_curve(self) -> LearningCurveResult:
        """The leading metric by the number of training rows, and whether more would help."""
        return LearningCurveResult(self.study.learning_curve, self.inputs)

    @property
    def _origin(self) -> Origin:
        assert self.study.cases.account.origin is not None
        return self.study.cases.account.origin

    @property
    def proportional_hazards(self) -> ProportionalHazardsResult:
        """A Cox model's tests, with a plot for each term."""
        if self.study.hazards is None:
            why = self.study.why_hazards_are_untested
            raise InputError(f"This model has no test of proportional hazards, because {why}.")
        return ProportionalHazardsResult(self.study.hazards, self.inputs)

    @property
    def over_time(self) -> OverTimeResult:
        """The metrics at each of several horizons."""
        if self.study.choice:
            raise InputError("The winner may differ by horizon. Use comparison.at(horizon).best.")
        return super().over_time

    @documenting(PredictOptions)
    def predict(
        self, new_rows: Any, scores: bool = False, **options: Unpack[PredictOptions]
    ) -> Vector | pd.DataFrame:
        """Each row's risk or mean, or with `scores` its linear predictor, from the final model."""
        return self.model.predict(new_rows, scores, **options)

    @documenting(EvaluateOptions)
    def evaluate(self, new_data: Any, y: Any = None, **options: Unpack[EvaluateOptions]) -> EvaluationResult:
        """Score the model fitted to all rows on outside data."""
        return self.model.evaluate(new_data, y, **options)

    def curve(self, kind: str) -> pd.DataFrame:
        """The figures of the "calibration", "roc" or "decision" plot, or of one with "external-" in front."""
        if self.external and kind.startswith("external-"):
            return self.external.curve(kind.removeprefix("external-"))
        return super().curve(kind)

    def with_method(self, method: str, **options: Any) -> Result:
        """The same validation by another method, sharing the fits already made.

        The options are those of a scheme that has not run yet, such as `pairs`.
        """
        done = self.study.assessment.evidence.refits
        allowed = ["method", *(name for name, scheme in SCHEME_OF_OPTION.items() if scheme not in done)]
        checked = self.study.options.updated({"method": method, **options}, allowed, "with_method")
        return Result(by_other_method(self.study, checked), self.sources)

    def content(self, what: str, format: str, kind: str | None) -> bytes:
        if what == "coefficients":
            return self.model.content("table", format, kind)
        if what == "outside_table" and self.external:
            return self.external.content("table", format, kind)
        if what == "predictions":
            return csv_bytes(self._origin.numbered(self.study.out_of_fold).set_index("row"))
        if what in ("save_model", "calculator"):
            return self.model.content(what, format, kind)
        return super().content(what, format, kind)

    def facts(self) -> dict[str, Any]:
        study, assessment = self.study, self.study.assessment
        extras = {
            "imputations": study.imputations,
            "kept_by_chance": study.kept_by_chance if study.options.selects else None,
            "shrunk": self.shrunk if study.options.shrink else None,
            "external": self.external,
            "external_shrunk": self.external_shrunk,
            "centres": self.centres,
            "subgroups": self.subgroups,
            "update": self.update,
            "name": self.name,
            "wins": self.wins,
            "threshold": self.threshold,
            "importance": self.importance() if study.options.importance else None,
            "learning_curve": self.learning_curve() if study.options.learning_curve else None,
            "over_time": self.over_time if study.earlier else None,
            "proportional_hazards": self.proportional_hazards if study.hazards else None,
            "permutation": self.permutation.facts() if self.permutation else None,
        }
        return {
            "verdict": verdict(study),
            "formula": study.cases.formula,
            **study.cases.facts(),
            "seed": study.options.seed,
            "method": self.method,
            "adjusted_to_all_rows": assessment.takes_step,
            "resamples": assessment.refits.counts(),
            "schemes": {refits.scheme.name: refits.counts() for refits in assessment.all_refits},
            "metrics": self.metric_facts(),
            **classes.facts(assessment),
            **self.model.facts(),
            **{name: extra for name, extra in extras.items() if extra is not None},
            "notes": self.notes,
        }

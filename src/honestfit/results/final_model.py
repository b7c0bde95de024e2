"""The model to take away."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from honestfit.cases.conditions import take_subset
from honestfit.core.arrays import Vector
from honestfit.core.errors import InputError
from honestfit.core.files import PathLike
from honestfit.core.keywords import EvaluateOptions, PredictOptions, documenting, keys
from honestfit.families import check_options
from honestfit.models.coefficients import coefficient_table, coefficients, equation, model_facts
from honestfit.models.model import Model
from honestfit.models.wald import wald_tests
from honestfit.models.writing import as_json
from honestfit.report.effects import effect_facts
from honestfit.report.phrases import far_out_in_words
from honestfit.results.evaluation import EvaluationResult
from honestfit.results.findings import Findings
from honestfit.studies.evaluation import evaluate, with_outcome
from honestfit.tables.table import Table


class FinalModel(Findings[Model]):
    """It holds none of the rows that it was fitted to."""

    def __getstate__(self) -> dict[str, Any]:
        if getattr(self.study.fit, "keeps_rows", False):
            raise InputError(
                "A model made from a function holds all its training rows, so it cannot be saved on its "
                "own. Write the function as an estimator with fit and predict."
            )
        return vars(self)

    @documenting(PredictOptions)
    def predict(
        self, new_rows: Any, scores: bool = False, **options: Unpack[PredictOptions]
    ) -> Vector | pd.DataFrame:
        """Each row's risk (for survival, by the horizon) or mean; a score if the model has neither.

        `scores` asks for what ranks the rows, which for a built-in model is the linear predictor. An
        incomplete row gets NaN, unless the validation imputed. Several classes or horizons give a frame.
        """
        table, predicted = self._predicted(new_rows, scores, options)
        spread = table.origin.spread(predicted)
        return spread if spread.shape[1] > 1 else spread.to_numpy().ravel()

    @documenting(PredictOptions)
    def prediction_table(
        self, new_rows: Any, keep: Sequence[str] = (), **options: Unpack[PredictOptions]
    ) -> pd.DataFrame:
        """Each row's number, the columns in `keep` as they were typed, and its prediction."""
        table, predicted = self._predicted(new_rows, False, options, keep)
        table.require(keep)
        kept = {name: table.as_typed(name).to_numpy() for name in keep}
        if self.threshold and "risk" in predicted:
            is_positive = predicted.risk >= self.threshold
            predicted["positive"] = is_positive.astype("Int64").where(predicted.risk.notna())
        return table.origin.numbered(pd.concat([pd.DataFrame(kept, predicted.index), predicted], axis=1))

    def _predicted(
        self, new_rows: Any, scores: bool, given: Mapping[str, Any], keep: Sequence[str] = ()
    ) -> tuple[Table, pd.DataFrame]:
        options = self.study.options.updated(given, keys(PredictOptions), "predict")
        check_options(type(self.study.family), options)
        model = self.study.essential.under(self.study.family.under(options))
        table = model.template.open(new_rows, options).respelled(keep)
        predicted, far_out = model.predict(table, options, scores)
        if len(options.horizon) > 1:
            predicted = model.predict_over_time(table, options, scores)
        if far_out:
            warnings.warn(far_out_in_words(far_out), stacklevel=3)
        return table, predicted

    @documenting(EvaluateOptions)
    def evaluate(self, new_data: Any, y: Any = None, **options: Unpack[EvaluateOptions]) -> EvaluationResult:
        """Score the model, as it stands, on outside data."""
        model = self.study.essential
        checked = self.study.options.updated(options, keys(EvaluateOptions), "evaluate")
        check_options(type(model.family), checked)
        table = with_outcome(model.template.open(new_data, checked), y, model.family.expression)
        if checked.subset:
            table = take_subset(table, checked)
        return EvaluationResult(evaluate(model, model.template.cases(table, checked), checked), self.inputs)

    def save(self, path: PathLike) -> None:
        """As readable JSON, which `honestfit.load_model` reads. It holds no patient's value."""
        self.save_files({"save_model": path})

    def save_calculator(self, path: PathLike) -> None:
        """As one HTML page that predicts for the values typed into it, offline."""
        self.save_files({"calculator": path})

    def content(self, what: str, format: str, kind: str | None) -> bytes:
        if what == "calculator":
            from honestfit.report.calculator import as_calculator

            return as_calculator(self.study).encode()
        if what == "save_model":
            return as_json(self.study)
        return super().content(what, format, kind)

    @property
    def performance(self) -> dict[str, Any]:
        """What its validation found: the method, rows, events and metrics. Empty for a published model."""
        return dict(self.study.performance)

    @property
    def coefficients(self) -> pd.Series | None:
        return coefficients(self.study)

    @property
    def equation(self) -> str:
        return equation(self.study)

    @property
    def terms(self) -> list[str]:
        """Those that the model uses."""
        return self.study.terms

    @property
    def kept(self) -> pd.Series | None:
        """For a model that selects: the share of bootstrap refits that kept each term, commonest first."""
        return self.study.kept

    @property
    def threshold(self) -> float | None:
        """The risk from which a case is positive, if its validation had one."""
        return self.study.options.threshold

    @property
    def shrinkage(self) -> float | None:
        return self.study.shrinkage

    @property
    def estimator(self) -> Any:
        """An outside model's own object, fitted to all rows."""
        if (predictor := getattr(self.study.fit, "predictor", None)) is None:
            raise InputError(
                "Only an outside model has an estimator. This one has coefficients and an equation."
            )
        return predictor.estimator

    def table(self) -> pd.DataFrame:
        """One row to a coefficient, with its odds or hazard ratio, and 95% intervals where they are valid."""
        return coefficient_table(self.study)

    def tests(self) -> pd.DataFrame:
        """Wald tests of each predictor, of its non-linear part and of its interactions."""
        return wald_tests(self.study)

    def facts(self) -> dict[str, Any]:
        return model_facts(self.study) | effect_facts(self.study)

"""The model fitted to all rows: the one to take away."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import NEGLIGIBLE, complete_rows
from honestfit.cases.new_rows import new_design, open_new
from honestfit.core.arrays import Mask, Vector, cached
from honestfit.core.errors import InputError
from honestfit.core.linear_algebra import orthonormalise
from honestfit.core.options import SHRINKING_PENALTIES
from honestfit.estimates.estimate import Assessment
from honestfit.families import Binary, Continuous, Survival
from honestfit.findings import Findings
from honestfit.formula.design import Design
from honestfit.formula.terms import label
from honestfit.models.base import Fit
from honestfit.models.imputation import ImputedFit
from honestfit.models.newton import information
from honestfit.models.problem import Shrunk
from honestfit.models.regression import Regression, RegressionFit
from honestfit.studies.external import Evaluation, evaluate_on

RATIOS = {Binary: "odds_ratio", Survival: "hazard_ratio"}


@dataclass(frozen=True, eq=False, repr=False)
class FinalModel(Findings):
    assessment: Assessment
    fit: Fit
    shrinkage: float | None = None

    def predict(self, new_rows: Any, scores: bool = False) -> Vector:
        """Each row's risk (for survival, by the horizon) or mean; a score if the model has neither.

        `scores` asks for what ranks the rows, which for a built-in model is the linear predictor. An
        incomplete row gets NaN, unless the validation imputed.
        """
        cases, options = self.assessment.cases, self.assessment.options
        design, required = new_design(open_new(new_rows, cases, options), cases, options)
        complete, values = complete_rows(required, len(design))[0], np.full(len(design), np.nan)
        if complete.any():
            found = self.fit.predict(design.take(complete))
            has_risks = self.assessment.resampler.apparent.predictions.gives("expected")
            values[complete] = np.ravel(found.expected if has_risks and not scores else found.score)  # type: ignore[arg-type]
        return values

    def evaluate(self, new_data: Any, y: Any = None) -> Evaluation:
        """Score the model, as it stands, on outside data."""
        return evaluate_on(new_data, y, self.fit, self.assessment)

    def shrunk_by(self, slope: float) -> "FinalModel":
        """With every coefficient multiplied by the slope, if that is below 1, and the intercept refitted."""
        if self.fit.regression is None:
            raise InputError("Only a built-in model has coefficients to shrink.")
        if not slope > 0:
            found = "undefined" if np.isnan(slope) else f"{slope:.3f}, not above 0"
            raise InputError(
                f"Cannot shrink: the corrected calibration slope is {found}. Run without shrink."
            )
        cases = replace(self.assessment.cases, design=self._filled)
        fit: Fit = Regression(cases, Shrunk(self.fit.regression, min(slope, 1))).fit(np.ones(len(cases)), 0)
        fit = replace(self.fit, fit=fit) if isinstance(self.fit, ImputedFit) else fit
        return FinalModel(self.assessment, fit, min(slope, 1))

    @property
    def inputs(self) -> list[str]:
        return list(filter(None, [self.assessment.cases.path]))

    @property
    def coefficients(self) -> pd.Series | None:
        if self.fit.regression is None:
            return None
        design, values = self._coded
        first = int(isinstance(self.assessment.cases.outcome, Survival))
        return pd.Series(values, design.spec.names, name="coefficient").iloc[first:]

    @property
    def baselines(self) -> dict[str, float]:
        """A Cox model's cumulative hazard at the horizon where every column is 0, by stratum."""
        fit = self.fit.fit if isinstance(self.fit, ImputedFit) else self.fit
        if not isinstance(fit, RegressionFit) or fit.baselines is None or not self.assessment.options.horizon:
            return {}
        strata, hazards = self._filled.spec.strata, np.exp(fit.baselines + self._coded[1][0])
        if strata is None:
            return {"all": hazards[0]}
        return {strata.known.levels[i]: hazards[i] for i in sorted(strata.order)}

    @property
    def terms(self) -> list[str]:
        """Those that the model uses."""
        used = zip(self._filled.spec.terms, self._terms_in(self.fit), strict=True)
        return [label(term) for term, is_used in used if is_used]

    @cached
    def kept(self) -> pd.Series | None:
        """For a model that selects: the share of the refits that kept each term, the commonest first."""
        options, spec = self.assessment.options, self._filled.spec
        if not options.select and options.penalty not in ("lasso", "elastic-net"):
            return None
        times = np.mean([self._terms_in(fit) for fit in self.assessment.refits.fits], axis=0)
        return pd.Series(times, list(map(label, spec.terms)), name="kept").sort_values(
            ascending=False, kind="stable"
        )

    @property
    def why_no_intervals(self) -> str | None:
        cases, options, solution = self.assessment.cases, self.assessment.options, self.fit.regression
        reasons = {
            "the coefficients were shrunk": self.shrinkage is not None,
            "the model is penalised": options.penalty not in (None, "none"),
            "the predictors were selected on these rows": options.select,
            "the outcome is separated, so some coefficients have no finite value": solution.separated,
            "the model has as many columns as rows": solution.rank >= len(cases),
            "missing values were imputed once": cases.imputed,
            "the rows are not independent": cases.unit_count < (1 - NEGLIGIBLE) * len(cases),
        }
        return next((reason for reason, applies in reasons.items() if applies), None)

    def table(self) -> pd.DataFrame:
        """One row to a coefficient, with its odds or hazard ratio, and 95% intervals where they are valid."""
        if (coefficients := self.coefficients) is None:
            raise InputError("Only a built-in model has a table of coefficients.")
        table = coefficients.rename_axis("term").to_frame()
        ratio = RATIOS.get(type(self.assessment.cases.outcome))
        if not self.why_no_intervals:
            errors, reach = self._standard_errors()
            table["standard_error"] = errors[-len(table) :]
            table["low"], table["high"] = (
                coefficients + sign * reach * table.standard_error for sign in (-1, 1)
            )
            if ratio:  # of one unit of a column, which means nothing for the intercept or a piece of a curve
                spec = self._coded[0].spec
                plain = np.array([not set(term) & spec.curved for term in spec.terms] + [False])
                logs = table[["coefficient", "low", "high"]][plain[spec.owners][-len(table) :]]
                table[[ratio, f"{ratio}_low", f"{ratio}_high"]] = np.exp(logs.clip(upper=700))
        return table

    @property
    def equation(self) -> str:
        from honestfit.report.equation import equation

        return equation(self)

    def facts(self) -> dict[str, Any]:
        if self.fit.regression is None:
            return {"coefficients": None}
        curves = self._filled.spec.curves
        optional = {
            "coefficient_table": None if self.why_no_intervals else self.table().to_dict("index"),
            "knots": {name: curve.knots for name, curve in curves.items() if hasattr(curve, "knots")} or None,
            "baseline_hazard": self.baselines or None,
            "lambda": self.fit.regression.strength,
            "shrinkage": self.shrinkage,
            "kept": self.kept if self.shrinkage is None else None,
        }
        present = {name: value for name, value in optional.items() if value is not None}
        return {"coefficients": self.coefficients, "equation": self.equation, **present}

    @cached
    def _filled(self) -> Design:
        design = self.assessment.cases.design
        return self.fit.imputer.fill(design) if isinstance(self.fit, ImputedFit) else design

    def _terms_in(self, fit: Fit) -> Mask:
        spec = self._filled.spec
        return np.bincount(spec.owners + 1, fit.regression.coefficients != 0, len(spec.terms) + 1)[1:] > 0

    @cached
    def _coded(self) -> tuple[Design, Vector]:
        """The coefficients with each first level as the reference, where that is the same model."""
        design, values, options = self._filled, self.fit.regression.coefficients, self.assessment.options
        used = np.append(self._terms_in(self.fit), True)[design.spec.owners]
        by_column = options.penalty in SHRINKING_PENALTIES or options.select not in (None, "backward")
        if by_column or not values[used][1:].all():
            return design, values
        usual, recoded = replace(design, spec=design.spec.conventional()), np.zeros(len(values))
        basis, recipe = orthonormalise(usual.matrix[used], np.ones(len(design)))
        recoded[used] = basis @ (values @ design.matrix) @ recipe
        return usual, recoded

    def _standard_errors(self) -> tuple[Vector, float]:
        """Wald's, and how many of them make half a 95% interval."""
        (design, values), outcome = self._coded, self.assessment.cases.outcome
        ones, used = np.ones(len(design)), np.append(True, values[1:] != 0)
        basis, recipe = (
            part[int(isinstance(outcome, Survival)) :] for part in orthonormalise(design.matrix[used], ones)
        )
        lower = np.tril(information(basis, outcome, ones, values @ design.matrix))
        errors = np.full(len(values), np.nan)
        errors[used] = np.sqrt(np.vecdot(recipe.T @ np.linalg.pinv(lower + np.tril(lower, -1).T), recipe.T))
        if not isinstance(outcome, Continuous):
            return errors, 1.959964
        from scipy.special import stdtrit

        degrees = len(design) - len(basis)
        return errors * np.sqrt(2 * self.fit.regression.loss / degrees), stdtrit(degrees, 0.975)

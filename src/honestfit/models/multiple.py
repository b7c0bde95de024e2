"""Multiple imputation inside each resample. It fits with the outcome's help, and predicts without."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Vector
from honestfit.core.options import Options
from honestfit.models.completions import Completions, check_completable
from honestfit.models.imputation import ImputedFit, Imputing, fill_blind, without_start
from honestfit.models.learner import Learner
from honestfit.models.regression import RegressionFit
from honestfit.models.rubin import mean_baseline, mean_fit
from honestfit.models.stacking import for_stack

IN_A_RESAMPLE = 5  # imputations, at most: their noise averages out over the resamples


@dataclass(frozen=True, eq=False)
class PooledFit(ImputedFit):
    tables: Completions
    each: Sequence[RegressionFit]  # the tables' own fits, unless they were stacked

    def lean(self) -> ImputedFit:
        return ImputedFit(self.coding, self.found, self.fit.lean())


@dataclass(frozen=True, eq=False)
class MultiplyImputing:
    learner: Learner
    imputations: int  # for the final model
    chooses: bool  # columns, a penalty or an update, which must be the same for all the tables

    @property
    def compiled(self) -> bool:
        return self.learner.compiled

    def fit(self, cases: Cases, counts: Vector, seed: int) -> PooledFit:
        return self._fit(cases, counts, seed, min(self.imputations, IN_A_RESAMPLE))

    def fit_final(self, cases: Cases, counts: Vector, seed: int) -> PooledFit:
        return self._fit(cases, counts, seed, self.imputations)

    def _fit(self, cases: Cases, counts: Vector, seed: int, imputations: int) -> PooledFit:
        coding, found, blind = fill_blind(cases, counts)
        tables, each = Completions.draw(cases, blind, counts, imputations, seed), []
        if self.chooses:
            fit = for_stack(self.learner, cases).fit(*tables.stacked(), seed).regression
        else:
            learner = without_start(self.learner)
            each = [learner.fit(table, counts, seed).regression for table in tables]
            fit = mean_fit(each)
        if fit.baseline and fit.step != "original":
            baseline = mean_baseline(tables, cases.weighted(counts), fit.coefficients, whole=False)
            fit = replace(fit, baseline=baseline)
        return PooledFit(coding, found, fit, tables, each)


def with_imputation(learner: Learner, cases: Cases, options: Options, chooses: bool) -> Learner:
    """Whichever the options ask for. A table without holes still gets an imputer, for new rows."""
    if options.missing == "multiple" and cases.account.imputed:
        check_completable(cases)
        return MultiplyImputing(learner, options.imputations, chooses)
    return Imputing(learner) if options.imputes else learner

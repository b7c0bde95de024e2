"""From the fit to all rows to a model that stands alone."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.cases.new_rows import Template
from honestfit.cases.typical import typical_of
from honestfit.core.arrays import Matrix
from honestfit.core.errors import InputError
from honestfit.core.linear_algebra import orthonormalise
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.formula.design import Design
from honestfit.models.imputation import ImputedFit, Imputer
from honestfit.models.learner import Fit
from honestfit.models.model import Model
from honestfit.models.multiple import PooledFit
from honestfit.models.newton import newton
from honestfit.models.outside import OutsideFit
from honestfit.models.regression import RegressionFit, links_of
from honestfit.models.rubin import mean_baseline, pooled_uncertainty
from honestfit.models.screening import columns_used
from honestfit.models.uncertainty import Uncertainty, uncertainty, why_no_intervals

CARRIED = (
    "metrics",
    "threshold",
    "cluster",
    "weights",
    "missing",
    "missing_codes",
    "letter_case",
    "decimal",
    "seed",
)
OF_THE_MACHINE = ("jobs", "progress")
SHRUNK = "the coefficients were shrunk"
UPDATED = {
    "original": "left as it was",
    "intercept": "updated in its intercept or baseline",
    "slope": "updated in its intercept or baseline and its slope",
    "refit": "refitted in full",
}


def finish(cases: Cases, final: Fit, options: Options, shrinkage: float | None = None) -> Model:
    """With `shrinkage`, every coefficient is multiplied by it and the intercept or baseline is refitted."""
    template, imputer, observed = Template.of(cases), None, cases.design.columns
    pooled = final if isinstance(final, PooledFit) else None
    if isinstance(final, ImputedFit):
        spec = cases.design.spec
        needed = spec.inputs if (used := columns_used(final)) is None else spec.narrowed(used).inputs
        imputer = Imputer.learn(cases.design, cases.weights, needed)  # new rows may have other holes
        cases, final = replace(cases, design=final.imputer.fill(cases.design)), final.fit
    carried = Options(**{name: getattr(options, name) for name in (*CARRIED, *OF_THE_MACHINE)})
    if options.imputes:  # however it was fitted, new rows are imputed once
        carried = replace(carried, missing="impute")
    description = in_words(options, cases.family.model)
    if isinstance(final, OutsideFit):
        return Model(template, replace(final, own=None), carried, description, imputer)

    fitted_to = next(iter(pooled.tables)) if pooled else cases
    design, fit = _with_first_levels(fitted_to.design, final.regression, options)
    cases = replace(cases, design=design)

    def tables() -> Iterable[Cases]:
        return (table.coded_as(design.spec) for table in pooled.tables) if pooled else [cases]

    if shrinkage is not None:
        fit = _shrunk(tables(), fit, shrinkage)
    if fit.baseline and fit.step != "original":
        fit = replace(fit, coefficients=fit.coefficients * (design.spec.owners >= 0))  # it has no intercept
        whole = not cases.account.strata  # the curve of a matched set would tell of its few patients
        fit = replace(fit, baseline=mean_baseline(tables(), cases.weights, fit.coefficients, whole))
    if fit.step:
        description = f"{description}, {UPDATED[fit.step]}"
    found, why_not = _intervals(cases, fit, pooled, options) if shrinkage is None else (None, SHRUNK)
    essential = design.spec if fit.used.all() else design.spec.narrowed(fit.used)
    typical = {name: typical_of(observed[name]) for name in essential.inputs}
    template = replace(template, spec=design.spec, typical=typical)
    return Model(template, fit, carried, description, imputer, found, why_not, shrinkage)


def in_words(options: Options, built_in: str) -> str:
    """Short, for a title."""
    if options.outside_model:
        return getattr(options.model, "__name__", None) or " ".join(repr(options.model).split())
    penalty = options.penalty if options.penalty != "none" else None
    return " ".join(filter(None, [options.select, penalty, built_in]))


def shrinkage_by(slope: float, options: Options) -> float:
    if options.outside_model:
        raise InputError("Only a built-in model has coefficients to shrink.")
    if not slope > 0:
        found = "undefined" if np.isnan(slope) else f"{slope:.3f}, not above 0"
        raise InputError(f"Cannot shrink: the corrected calibration slope is {found}. Run without shrink.")
    return min(slope, 1)


def _shrunk(tables: Iterable[Cases], fit: RegressionFit, factor: float) -> RegressionFit:
    each = [_with_new_intercept(cases, factor * fit.coefficients) for cases in tables]
    return replace(fit, coefficients=np.mean(each, axis=0))


def _with_new_intercept(cases: Cases, coefficients: Matrix) -> Matrix:
    if cases.outcome.has_intercept:
        ones, start = np.ones((1, 1, len(cases))), links_of(coefficients, cases.design)
        coefficients[0, 0] += newton(ones, cases.outcome, cases.weights[None], start, False)[0].item()
    return coefficients


def _intervals(
    cases: Cases, fit: RegressionFit, pooled: PooledFit | None, options: Options
) -> tuple[Uncertainty | None, str | None]:
    """The coefficients' uncertainty, or else why none is valid."""
    why_not = _why_not_pooled(pooled, options) if pooled else why_no_intervals(cases, fit, options)
    if why_not:
        return None, why_not
    return _pooled_uncertainty(pooled, fit, options) if pooled else uncertainty(cases, fit), None


def _why_not_pooled(pooled: PooledFit, options: Options) -> str | None:
    fit = pooled.regression
    if reason := why_no_intervals(pooled.tables.blind, fit, options):
        return reason
    if any((own.used != fit.used).any() for own in pooled.each):
        return "a coefficient cannot be estimated in some of the imputed tables"
    return None


def _pooled_uncertainty(pooled: PooledFit, fit: RegressionFit, options: Options) -> Uncertainty:
    """Of `fit`, which is the mean of the tables' fits, and may have other references than they have."""
    estimates, each = [], []
    for cases, own in zip(pooled.tables, pooled.each, strict=True):
        design, own = _with_first_levels(cases.design, own, options)
        estimates.append(own.coefficients[:, fit.used])
        if fit.baseline:
            estimates[-1][:, 0] = 0  # it has no intercept
        each.append(uncertainty(replace(cases, design=design), own))
    return pooled_uncertainty(np.reshape(estimates, (len(each), -1)), each)


def _with_first_levels(design: Design, fit: RegressionFit, options: Options) -> tuple[Design, RegressionFit]:
    """With each first level as the reference, as readers expect, where that is the same model."""
    by_column = options.penalty in SHRINKING_PENALTIES or options.select not in (None, "backward")
    usual = replace(design, spec=design.spec.conventional())
    if by_column or usual.spec.names == design.spec.names:
        return design, fit
    owners, coefficients = design.spec.owners, np.zeros_like(fit.coefficients)
    for own, recoded in zip(fit.coefficients, coefficients, strict=True):  # each cause keeps its own terms
        in_terms = np.isin(owners, owners[own != 0]) | (owners < 0)
        if not own[1:][in_terms[1:]].all():  # a term is kept only in part
            return design, fit
        basis, recipe = orthonormalise(usual.matrix[in_terms], np.ones(len(design)))
        if len(basis) < in_terms.sum():  # these rows do not fix every coefficient
            return design, fit
        recoded[in_terms] = (own @ design.matrix) @ basis.T @ recipe
    return usual, replace(fit, coefficients=coefficients)

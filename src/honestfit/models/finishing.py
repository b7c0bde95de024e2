"""From the fit to all rows to a model that stands alone."""

from dataclasses import replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.cases.new_rows import Template
from honestfit.core.errors import InputError
from honestfit.core.linear_algebra import orthonormalise
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.formula.design import Design
from honestfit.models.imputation import ImputedFit, Imputer
from honestfit.models.learner import Fit
from honestfit.models.model import Model, terms_used
from honestfit.models.newton import newton
from honestfit.models.outside import OutsideFit
from honestfit.models.regression import RegressionFit, baseline_of, links_of
from honestfit.models.screening import columns_used
from honestfit.models.uncertainty import uncertainty, why_no_intervals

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
UPDATED = {
    "original": "left as it was",
    "intercept": "updated in its intercept or baseline",
    "slope": "updated in its intercept or baseline and its slope",
    "refit": "refitted in full",
}


def finish(cases: Cases, final: Fit, options: Options, shrinkage: float | None = None) -> Model:
    """With `shrinkage`, every coefficient is multiplied by it and the intercept or baseline is refitted."""
    template, imputer = Template.of(cases), None
    if isinstance(final, ImputedFit):
        spec = cases.design.spec
        needed = spec.inputs if (used := columns_used(final)) is None else spec.narrowed(used).inputs
        imputer = Imputer.learn(cases.design, cases.weights, needed)  # new rows may have other holes
        cases, final = replace(cases, design=final.imputer.fill(cases.design)), final.fit
    carried = Options(**{name: getattr(options, name) for name in (*CARRIED, *OF_THE_MACHINE)})
    description = in_words(options, cases.family.model)
    if isinstance(final, OutsideFit):
        return Model(template, replace(final, own=None), carried, description, imputer)

    design, fit = _with_first_levels(cases.design, final.regression, options)
    cases = replace(cases, design=design)
    if shrinkage is not None:
        fit = _shrunk(cases, fit, shrinkage)
    if fit.baseline and fit.step != "original":
        fit = replace(fit, coefficients=fit.coefficients * (design.spec.owners >= 0))  # it has no intercept
        whole = not cases.account.strata  # the curve of a matched set would tell of its few patients
        fit = replace(fit, baseline=baseline_of(cases, cases.weights, fit.coefficients, whole))
    if fit.step:
        description = f"{description}, {UPDATED[fit.step]}"
    why_not = (
        "the coefficients were shrunk" if shrinkage is not None else why_no_intervals(cases, fit, options)
    )
    return Model(
        replace(template, spec=design.spec),
        fit,
        carried,
        description,
        imputer,
        None if why_not else uncertainty(cases, fit),
        why_not,
        shrinkage,
    )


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


def _shrunk(cases: Cases, fit: RegressionFit, factor: float) -> RegressionFit:
    coefficients = factor * fit.coefficients
    if cases.outcome.has_intercept:
        ones, start = np.ones((1, 1, len(cases))), links_of(coefficients, cases.design)
        coefficients[0, 0] += newton(ones, cases.outcome, cases.weights[None], start, False)[0].item()
    return replace(fit, coefficients=coefficients)


def _with_first_levels(design: Design, fit: RegressionFit, options: Options) -> tuple[Design, RegressionFit]:
    """With each first level as the reference, as readers expect, where that is the same model."""
    by_column = options.penalty in SHRINKING_PENALTIES or options.select not in (None, "backward")
    in_terms = np.append(terms_used(design.spec, fit), True)[design.spec.owners]
    usual = replace(design, spec=design.spec.conventional())
    is_whole = fit.coefficients[:, 1:][:, in_terms[1:]].all()
    if by_column or not is_whole or usual.spec.names == design.spec.names:
        return design, fit
    basis, recipe = orthonormalise(usual.matrix[in_terms], np.ones(len(design)))
    coefficients = np.zeros_like(fit.coefficients)
    coefficients[:, in_terms] = (fit.coefficients @ design.matrix) @ basis.T @ recipe
    return usual, replace(fit, coefficients=coefficients)

"""Rubin's rules: one model, and its uncertainty, from those of several completed tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Matrix, Vector
from honestfit.families import Baseline
from honestfit.models.regression import RegressionFit, baseline_of
from honestfit.models.uncertainty import Uncertainty

LEAST_MISSING = 1e-6  # of a coefficient's information, which keeps its degrees of freedom finite


def mean_fit(fits: Sequence[RegressionFit]) -> RegressionFit:
    """Its baseline is still the first fit's."""
    return replace(
        fits[0],
        coefficients=np.mean([fit.coefficients for fit in fits], axis=0),
        loss=float(np.mean([fit.loss for fit in fits])),
        rank=max(fit.rank for fit in fits),
        separated=any(fit.separated for fit in fits),
    )


def mean_baseline(tables: Iterable[Cases], weights: Vector, coefficients: Matrix, whole: bool) -> Baseline:
    each = [found for table in tables if (found := baseline_of(table, weights, coefficients, whole))]
    centres, levels = [found.centres for found in each], [found.levels for found in each]
    return each[0]._replace(centres=np.mean(centres, axis=0), levels=np.mean(levels, axis=0))


def pooled_uncertainty(estimates: Matrix, each: Sequence[Uncertainty]) -> Uncertainty:
    """From one row of estimates to an imputation. The degrees of freedom are Barnard and Rubin's."""
    count, complete = len(each), each[0].degrees
    between = (1 + 1 / count) * np.atleast_2d(np.cov(estimates, rowvar=False))
    total = np.mean([own.covariance for own in each], axis=0) + between
    missing = np.nan_to_num(between.diagonal() / np.where(total.diagonal() > 0, total.diagonal(), np.nan))
    missing = missing.clip(LEAST_MISSING, 1 - LEAST_MISSING)
    observed = (1 - 2 / (complete + 3)) * complete * (1 - missing)
    return Uncertainty(total, 1 / (missing**2 / (count - 1) + 1 / observed))

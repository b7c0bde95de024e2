"""The covariance of a plain fit's coefficients, where it is valid."""

from dataclasses import dataclass

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.linear_algebra import orthonormalise
from honestfit.core.options import Options
from honestfit.families import Outcome
from honestfit.families.likelihood import link_count, row_scores
from honestfit.models.newton import information
from honestfit.models.regression import RegressionFit, links_of


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Of the coefficients of the columns in use, one linear predictor after another."""

    covariance: Matrix
    degrees: float | Vector = np.inf  # of freedom, for Student's t: of all coefficients, or of each

    def fewest_degrees(self, places: Indices) -> float:
        """Which is safe for any combination of those coefficients."""
        each = np.broadcast_to(np.asarray(self.degrees, float), len(self.covariance))
        return float(each[places].min(initial=np.inf))


def why_no_intervals(cases: Cases, fit: RegressionFit, options: Options) -> str | None:
    fitted = fit.rank - 1 if cases.outcome.has_intercept else fit.rank  # coefficients, besides an intercept
    keeps_untested = fit.step and fit.used[1:].sum() > fitted
    reasons = {
        "it is another model's update": fit.step and options.how != "refit",
        "a term that does not vary in these rows kept its coefficient": keeps_untested,
        "the model is penalised": options.penalty not in (None, "none"),
        "the predictors were selected on these rows": options.select,
        "the outcome is separated, so some coefficients have no finite value": fit.separated,
        "the model has as many columns as rows": fit.rank >= len(cases),
        "missing values were imputed once": cases.account.imputed,
        "the rows are not independent": cases.has_dependent_rows,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def uncertainty(cases: Cases, fit: RegressionFit) -> Uncertainty:
    """Wald's, or under sampling weights the sandwich's."""
    from scipy.linalg import block_diag

    weights = np.ones(len(cases)) if fit.shift else cases.weights
    columns, links = cases.design.matrix[fit.used], links_of(fit.coefficients, cases.design) - fit.shift
    parts, mixing = cases.family.parts(cases.outcome), cases.family.from_solved(np.eye(len(links)))
    solved = np.asarray(np.linalg.solve(mixing, links), np.float64)
    each = zip(parts, solved.reshape(len(parts), -1), strict=True)
    covariance = block_diag(*(_covariance(outcome, columns, weights, link) for outcome, link in each))
    by_column = np.kron(mixing, np.eye(len(columns)))
    covariance = by_column @ covariance @ by_column.T
    if not cases.outcome.has_scale:
        return Uncertainty(covariance)
    degrees = len(cases) - fit.rank
    return Uncertainty(covariance * (1 if cases.is_weighted else 2 * fit.loss / degrees), degrees)


def _covariance(outcome: Outcome, columns: Matrix, weights: Vector, link: Vector) -> Matrix:
    first = 0 if outcome.has_intercept else 1
    basis, recipe = (part[first:] for part in orthonormalise(columns, weights))
    lower = np.tril(information(basis, outcome, weights, link))
    covariance = np.linalg.pinv(lower + np.tril(lower, -1).T)
    if (weights != 1).any():
        pulls = covariance @ row_scores(outcome, weights, link, basis)
        covariance = pulls @ pulls.T * len(weights) / (len(weights) - 1)
    by_link = np.kron(np.eye(link_count(outcome)), recipe)
    return by_link.T @ covariance @ by_link

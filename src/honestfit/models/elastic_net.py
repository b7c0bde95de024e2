"""Lasso, ridge and elastic net with glmnet's conventions, tuned anew in every resample."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector, ratio
from honestfit.core.errors import InputError
from honestfit.core.folds import deal_folds
from honestfit.models.descent import descend
from honestfit.models.problem import Problem, Solution, lengths, spreads, widened

PATH_LENGTH = 100
LEAST_ALPHA = 1e-3  # no lambda makes a ridge keep nothing, so its path starts as this mixture's would
TUNING_PRECISION = 2e-7  # glmnet's own
FINAL_PRECISION = 1e-10
ALL_ALIKE = 1e-6  # a loss left by the intercepts when only one class is present
STAGE = 25  # steps that all the tuning folds take before their losses are looked at
WELL_PAST = 1.1  # a held-out loss this many times its minimum, and still rising, will not come back


class _Path(NamedTuple):
    """One fit, which can be taken on through smaller and smaller lambdas."""

    onward: Callable[[Vector], tuple[Vector, bool]]
    coefficients: Callable[[], Matrix]  # by column and link
    link: Matrix


@dataclass(frozen=True, eq=False)
class ElasticNet:
    alpha: float
    rule: str | float  # "min", "1se", or lambda itself
    folds: Any  # a count, or each row's fold

    def __call__(self, problem: Problem, weights: Vector, seed: int) -> Solution:
        rows = np.flatnonzero(weights)
        counts, outcome = weights[rows], problem.outcome.take(rows)
        standardised, centres, scales = problem.standardised
        columns = standardised[1:].take(rows, axis=1)
        held_out = counts * self._fold_masks(problem, rows, seed)
        training = counts - held_out
        deviations, sizes = spreads(columns, training)

        # glmnet scales the penalty factors to sum to the number of columns.
        penalised = ~problem.protected[1:]
        factors = penalised * len(penalised) / max(int(penalised.sum()), 1)
        null, _ = problem.residual(weights, problem.owners < 0)
        base, residual = problem.residual(weights, problem.protected)
        pulls = lengths(problem.by_link(residual)[..., rows] @ columns.T)
        pulls = np.nan_to_num(ratio(pulls, deviations[0] * factors))
        largest = pulls.max(initial=0) / counts.sum() / max(self.alpha, LEAST_ALPHA)
        if (null.separated and null.loss < ALL_ALIKE) or largest == 0:
            return widened(base, problem.protected)
        strengths = self._path(largest, wide=float(counts.sum()) < len(columns))
        # It also scales a measured outcome, which changes the ridge part.
        unit = np.sqrt(2 * null.loss / counts.sum()) if outcome.has_scale else 1.0

        origin = null.coefficients[0] if outcome.has_scale else 0.0
        if origin:  # a link far from 0 would gather rounding errors along the path
            outcome = cast(Any, outcome)._replace(y=outcome.y - origin)

        def path(k: int, precision: float) -> _Path:
            total = training[k].sum()
            lasso = np.where(deviations[k] > 0, self.alpha * factors * deviations[k], np.inf)
            ridge = (1 - self.alpha) * factors * deviations[k] ** 2 / unit
            penalties = np.stack([lasso, ridge, sizes[k] * np.sqrt(total)])
            few, penalties, restore = (
                _rotated(columns, penalties, training[k] > 0)
                if self.alpha == 0
                else (columns, penalties, None)
            )
            restore = restore if k == 0 else None  # it holds a copy of the columns
            beta = np.zeros((len(few), problem.links))
            link = null.coefficients.reshape(-1, 1) - origin + problem.offset[rows]

            def onward(strengths: Vector) -> tuple[Vector, bool]:
                return descend(
                    few, outcome, training[k], held_out[k], penalties, strengths * total, beta, link.ravel(),
                    null.loss * total / counts.sum(), precision, isinstance(self.rule, str),
                )  # fmt: skip

            return _Path(onward, lambda: restore(beta) if restore else beta, link)

        if isinstance(self.rule, str):
            folds = [path(k, TUNING_PRECISION) for k in range(1, len(training))]
            # A squared error can rise and fall again; a deviance grows with the confidence of the fit.
            losses = _held_out_losses(folds, strengths, not outcome.has_scale)
            strengths = strengths[: self._choose(losses, held_out[1:].sum(axis=1)) + 1]
        if self.alpha >= LEAST_ALPHA and strengths[-1] >= largest:  # rounding would let a column slip in
            return widened(base, problem.protected)._replace(rank=0, strength=float(strengths[-1]))
        final = path(0, FINAL_PRECISION)
        final.onward(strengths)
        beta, link = final.coefficients().T, final.link
        slopes = beta / scales[1:]
        intercept = link[:, 0] - problem.offset[rows[0]] - beta @ columns[:, 0] - slopes @ centres[1:]
        coefficients = np.column_stack([origin + intercept, slopes]).ravel()
        return Solution(problem.by_link(coefficients), strength=float(strengths[-1]))

    def _fold_masks(self, problem: Problem, rows: Indices, seed: int) -> Matrix:
        """Which rows each fit holds out: none for the first, the final fit, then one tuning fold each."""
        if not isinstance(self.rule, str):
            return np.zeros((1, len(rows)))
        if isinstance(self.folds, int):
            rng = np.random.default_rng(seed)
            folds = deal_folds(problem.units[rows], problem.outcome.classes[rows], self.folds, rng)
        elif len(self.folds) == len(problem.units) and len(set(self.folds[rows])) > 1:
            folds = self.folds[rows]
        else:
            raise InputError(
                f"tuning_folds must name several folds, one for each of {len(problem.units)} rows."
            )
        return np.vstack([np.zeros(len(rows)), folds == np.unique(folds)[:, None]])

    def _path(self, largest: float, wide: bool) -> Vector:
        if isinstance(self.rule, str):
            return largest * (0.01 if wide else 1e-4) ** np.linspace(0, 1, PATH_LENGTH)
        steps = int(np.clip(10 * np.log(largest / self.rule), 0, 2 * PATH_LENGTH))
        return np.geomspace(self.rule, max(largest, self.rule), steps + 1)[::-1].copy()

    def _choose(self, losses: Matrix, fold_sizes: Vector) -> int:
        mean = losses.sum(axis=0) / fold_sizes.sum()
        best = int(mean.argmin())
        slack = 1e-9 * abs(mean[best])  # of equals, the simplest
        if self.rule == "1se":
            variance = np.average((losses[:, best] / fold_sizes - mean[best]) ** 2, weights=fold_sizes)
            slack += np.sqrt(variance / (len(losses) - 1))
        return int(np.argmax(mean <= mean[best] + slack))


def _held_out_losses(folds: list[_Path], strengths: Vector, may_stop: bool) -> Matrix:
    """Each fold's loss along the path. Its end costs the most, and is left out where it cannot matter."""
    losses, ended = np.zeros((len(folds), len(strengths))), [False] * len(folds)
    for start in range(0, len(strengths), STAGE):
        stop = start + STAGE
        for k, fold in enumerate(folds):
            stage = (losses[k, start - 1], True) if ended[k] else fold.onward(strengths[start:stop])
            losses[k, start:stop], ended[k] = stage
        total = losses[:, :stop].sum(axis=0)
        if may_stop and total[-1] > WELL_PAST * total.min() and total[-1] == total[-STAGE:].max():
            break
    return losses[:, :stop]


def _rotated(columns: Matrix, penalties: Matrix, training: Mask) -> tuple[Matrix, Matrix, Any]:
    """A ridge is the same problem in any rotation, and wide data have one with as many columns as rows."""
    lasso, ridge, _ = penalties
    free = (ridge == 0) & (lasso == 0)
    if len(columns) <= columns.shape[1]:
        return columns, penalties, None
    scales = np.nan_to_num(ratio(1.0, np.sqrt(ridge)))
    scaled = columns * scales[:, None]
    products = (scaled.T @ scaled)[training]  # a wild value that is held out must not set the scale
    squares, directions = np.linalg.eigh(products[:, training])
    real = squares > 1e-10 * squares[-1]
    rotation = directions.T[real] / np.sqrt(squares[real])[:, None]
    few = np.vstack([columns[free], rotation @ products])
    is_penalised = np.arange(len(few)) >= free.sum()

    def restore(rotated: Matrix) -> Matrix:
        beta = scales[:, None] * (scaled[:, training] @ (rotation.T @ rotated[is_penalised]))
        beta[free] = rotated[~is_penalised]
        return beta

    return np.ascontiguousarray(few), np.stack([np.zeros(len(few)), is_penalised, np.ones(len(few))]), restore

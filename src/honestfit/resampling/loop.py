"""The one resampling loop: refit the model to each resample of a scheme, then measure those fits."""

import functools
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core import parallel
from honestfit.core.arrays import Indices, Matrix, cached
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.core.progress import tracked
from honestfit.metrics.base import Metric, Scored
from honestfit.models.base import Fit, Model, Predictions, predict_all
from honestfit.models.choice import choose_model
from honestfit.resampling.alignment import Alignment
from honestfit.resampling.schemes import Folds, Scheme, make_scheme, stream

BLOCK_CELLS = 2**15  # resamples times rows in one task, so that its arrays stay in the cache
BLOCK_SECONDS = 0.2  # so that the progress bar moves and Ctrl-C is heard
MOST_FAILURES = 0.1

T = TypeVar("T")
Values = dict[str, Matrix]  # one metric's value in each resample, by view


class Resampler:
    """A model on a sample. Fits are made when first needed, and kept, so that later metrics share them."""

    def __init__(self, cases: Cases, options: Options) -> None:
        self.cases, self.options, self.model = cases, options, choose_model(cases, options)
        self._refits: dict[str, Refits] = {}
        started = time.perf_counter()
        fit_all = functools.partial(self.model.fit, np.ones(len(cases)))
        seed = int(stream(options.seed, "fits").integers(2**31))
        (self.final,) = parallel.in_threads(fit_all, [seed], 1) if self.model.compiled else [fit_all(seed)]
        self.seconds_a_fit = time.perf_counter() - started
        if self.final.error:
            raise InputError(f"The model cannot be fitted to these data. {self.final.error}")

    @cached
    def apparent(self) -> Scored:
        return Scored(
            self.cases.outcome, self.final.predict(self.cases.design), np.ones((1, len(self.cases)))
        )

    def refits(self, scheme: str) -> "Refits":
        if scheme not in self._refits:
            self._refits[scheme] = Refits(self, make_scheme(scheme, self.cases, self.options))
        return self._refits[scheme]


class Refits:
    """The fits to one scheme's resamples, seen in these views:

    training   each fit on its own resample (bootstrap only)
    original   each fit on all rows (bootstrap only)
    left_out   each fit on the rows that it did not see; for a pooled metric of folds, each repeat on all rows
    """

    def __init__(self, resampler: Resampler, scheme: Scheme) -> None:
        self.cases, self.options, self.scheme = resampler.cases, resampler.options, scheme
        self._values: dict[Metric, Values] = {}
        self._final_link = resampler.apparent.predictions.link
        self.fits: list[Fit] = []
        seeds = stream(self.options.seed, "fits", zlib.crc32(scheme.name.encode())).integers(
            2**31, size=len(scheme)
        )
        work = functools.partial(_fit_block, resampler.model, scheme, seeds)
        blocks = self._blocks(int(BLOCK_SECONDS / resampler.seconds_a_fit))
        in_threads = resampler.model.compiled and not parallel.cluster_in_use()
        results = (parallel.in_threads if in_threads else parallel.in_processes)(
            work, blocks, self.options.jobs
        )
        self.errors: list[str] = []
        for fits in tracked(results, len(blocks), f"Fitting: {scheme.name}", self.options.progress):
            self.fits += fits
            self.errors += [fit.error for fit in fits if fit.error]
            if len(self.errors) > MOST_FAILURES * len(scheme):
                raise InputError(
                    f"The model failed in more than a tenth of the {len(scheme)} fits of the {scheme.name}. "
                    f"The first error: {self.errors[0]}"
                )

    def counts(self) -> dict[str, int]:
        separated = sum(bool(fit.regression and fit.regression.separated) for fit in self.fits)
        return {
            "requested": len(self.fits),
            "used": len(self.fits) - len(self.errors),
            "separated": separated,
        }

    def measure(self, metrics: Sequence[Metric]) -> dict[Metric, Values]:
        new = [metric for metric in metrics if metric not in self._values]
        pooled = [metric for metric in new if self._pools(metric)]
        if each := [metric for metric in new if metric not in pooled]:
            parts = list(self._over_blocks(functools.partial(self._measure_block, each)))
            for metric in each:
                views = next(values[metric] for _, values in parts if values)
                self._values[metric] = {
                    view: self._placed([(kept, values[metric][view]) for kept, values in parts if values])
                    for view in views
                }
        if pooled:
            repeats = list(
                parallel.in_threads(lambda s: [m.compute(s) for m in pooled], self.pooled, self.options.jobs)
            )
            for metric, values in zip(pooled, zip(*repeats, strict=True), strict=True):
                self._values[metric] = {"left_out": np.concatenate(values)}
        return {metric: self._values[metric] for metric in metrics}

    @cached
    def pooled(self) -> list[Scored]:
        """For each repeat of a scheme of folds, every row as predicted by the fit that left it out."""
        assert isinstance(self.scheme, Folds)
        pieces = [piece for block in self._over_blocks(self._left_out_pieces) for piece in block]
        repeats = []
        for repeat in range(len(self.scheme.assignments)):
            rows, parts = zip(*((rows, part) for r, rows, part in pieces if r == repeat), strict=True)
            joined, source = Predictions.merge(parts, np.hstack), np.full(len(self.cases), -1)
            source[np.concatenate(rows)] = np.arange(joined.score.shape[1])
            in_place = joined.map(functools.partial(np.take, indices=source, axis=1))
            repeats.append(Scored(self.cases.outcome, in_place, (source[None] >= 0).astype(np.float64)))
        return repeats

    def predictions(self, rows: Indices) -> Predictions:
        """What every fit that worked predicts for some rows."""

        def predict(block: range) -> list[Predictions]:
            fits = (self.fits[i] for i in self._working(block))
            return [fit.predict(self.cases.design).map(lambda values: values[:, rows]) for fit in fits]

        return Predictions.merge(
            [part for parts in self._over_blocks(predict) for part in parts], np.concatenate
        )

    @cached
    def _align(self) -> Alignment | None:
        return None if self._final_link is None else Alignment(self._final_link[0], self.cases.design.strata)

    def _pools(self, metric: Metric) -> bool:
        return isinstance(self.scheme, Folds) and (metric.pooled or self.scheme.name != "cross-validation")

    def _measure_block(self, metrics: list[Metric], block: range) -> tuple[list[int], dict[Metric, Values]]:
        if not (kept := self._working(block)):
            return kept, {}
        predictions = predict_all([self.fits[i] for i in kept], self.cases.design)
        training = self.scheme.training(block)
        weights = {"left_out": self.scheme.testing(block, training)}
        if self.scheme.name == "bootstrap":
            weights |= {"training": training, "original": np.ones_like(training)}
        rows = slice(None) if len(kept) == len(block) else np.subtract(kept, block.start)
        views = {
            view: Scored(self.cases.outcome, predictions, counts[rows]) for view, counts in weights.items()
        }
        return kept, {
            metric: {view: metric.compute(scored) for view, scored in views.items()} for metric in metrics
        }

    def _left_out_pieces(self, block: range) -> list[tuple[int, Indices, Predictions]]:
        assert isinstance(self.scheme, Folds)
        pieces, training = [], self.scheme.training(block)
        for i in self._working(block):
            rows = np.flatnonzero(training[i - block.start] == 0)
            all_rows = self.fits[i].predict(self.cases.design)
            part = all_rows.map(functools.partial(np.take, indices=rows, axis=1))
            if self._align and all_rows.link is not None:
                part = replace(part, aligned=self._align(all_rows.link[0], rows))
            pieces.append((i // self.scheme.folds, rows, part))
        return pieces

    def _placed(self, parts: list[tuple[list[int], Matrix]]) -> Matrix:
        """One value for each resample, undefined where the fit failed."""
        values = np.full((len(self.scheme), *parts[0][1].shape[1:]), np.nan)
        for kept, part in parts:
            values[kept] = part
        return values

    def _working(self, block: range) -> list[int]:
        return [i for i in block if not self.fits[i].error]

    def _over_blocks(self, work: Callable[[range], T]) -> Iterable[T]:
        blocks = self._blocks(len(self.scheme))
        results = parallel.in_threads(work, blocks, self.options.jobs)
        return tracked(results, len(blocks), f"Scoring: {self.scheme.name}", self.options.progress)

    def _blocks(self, most: int) -> list[range]:
        return blocks_of(range(len(self.scheme)), len(self.cases), self.options.jobs, most)


def blocks_of(resamples: range, rows: int, jobs: int | None, most: int) -> list[range]:
    size = max(1, min(most, BLOCK_CELLS // rows, -(-len(resamples) // parallel.cores(jobs))))
    return [resamples[start : start + size] for start in range(0, len(resamples), size)]


def _fit_block(model: Model, scheme: Scheme, seeds: Indices, block: range) -> list[Fit]:
    return [model.fit(counts, int(seeds[i])) for i, counts in zip(block, scheme.training(block), strict=True)]

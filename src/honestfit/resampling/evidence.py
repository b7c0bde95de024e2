"""What the refits showed. It makes no fit, and measures any metric on those that were made."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core import parallel
from honestfit.core.arrays import Indices, Matrix, Remembers
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.core.progress import tracked
from honestfit.metrics.base import Metric, Scored
from honestfit.metrics.cutoffs import with_cutoffs
from honestfit.models.learner import Fit
from honestfit.models.regression import predict_each
from honestfit.resampling.alignment import Alignment, EachOutput, alignment, standardised
from honestfit.resampling.schemes import Folds, Scheme

BLOCK_CELLS = 2**16  # resamples times rows in one task, so that its arrays stay in the cache

HARRELLS_VIEWS, LEFT_OUT = ("training", "original"), ("left_out",)
Values = dict[str, Matrix]  # one metric's value in each resample, by view


@dataclass(frozen=True, eq=False)
class Evidence(Remembers):
    cases: Cases
    options: Options
    final: Fit  # to all rows
    apparent: Scored  # that fit on those rows
    refits: Mapping[str, Refits]  # by scheme
    seconds_a_fit: float
    is_fixed: bool = False  # whether the model ignores its cases, and so has no optimism


class Repeat(NamedTuple):
    """One prediction for every row."""

    scored: Scored
    ranked: Scored  # with scores that can be ranked across the fits that gave them

    def seen_by(self, metric: Metric) -> Scored:
        return self.ranked if metric.reads_order else self.scored


@dataclass(frozen=True, eq=False)
class Refits:
    """The fits to one scheme's resamples, seen in these views:

    training   each fit on its own resample (bootstrap only)
    original   each fit on all rows
    left_out   each fit on the rows that it did not see; for a pooled metric of folds, each repeat on all rows
    """

    cases: Cases
    options: Options
    scheme: Scheme
    fits: Sequence[Fit]
    final_link: Matrix | None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def errors(self) -> list[str]:
        return [fit.error for fit in self.fits if fit.error]

    def counts(self) -> dict[str, int]:
        separated = sum(bool(fit.regression and fit.regression.separated) for fit in self.fits)
        return {
            "requested": len(self.fits),
            "used": len(self.fits) - len(self.errors),
            "separated": separated,
        }

    def measure(self, metrics: Sequence[Metric], views: Sequence[str]) -> dict[Metric, Values]:
        """Each metric is measured once in each view."""
        new = [(metric, view) for metric in metrics for view in views if (metric, view) not in self._values]
        if each := [(metric, view) for metric, view in new if not self._pools(metric, view)]:
            blocks = list(self._over_blocks(functools.partial(self._measure_block, each)))
            for k, wanted in enumerate(each):
                self._values[wanted] = self._placed([(kept, values[k]) for kept, values in blocks if kept])
        if pooled := [metric for metric, view in new if self._pools(metric, view)]:

            def measure(repeat: Repeat) -> list[Matrix]:
                return [metric.compute(repeat.seen_by(metric)) for metric in pooled]

            repeats = list(parallel.in_threads(measure, self.repeats, self.options.jobs))
            for metric, values in zip(pooled, zip(*repeats, strict=True), strict=True):
                self._values[metric, "left_out"] = np.concatenate(values)
        return {metric: {view: self._values[metric, view] for view in views} for metric in metrics}

    @property
    def pooled(self) -> list[Scored]:
        return [repeat.scored for repeat in self.repeats]

    @cached_property
    def repeats(self) -> list[Repeat]:
        """For each repeat of a scheme of folds, every row as predicted by the fit that left it out."""
        assert isinstance(self.scheme, Folds)
        pieces = [piece for block in self._over_blocks(self._left_out_pieces) for piece in block]
        repeats = []
        for repeat in range(len(self.scheme.assignments)):
            _, rows, parts, scores = zip(*(piece for piece in pieces if piece[0] == repeat), strict=True)
            joined, source = Predictions.merge(parts, np.hstack), np.full(len(self.cases), -1)
            source[np.concatenate(rows)] = np.arange(joined.score.shape[1])
            weights = self.cases.weighted(np.where(source[None] >= 0, 1.0, 0.0))
            scored = ranked = Scored(self.cases.outcome, joined.take(source), weights)
            if self.scheme.rankable:
                ranked = Scored(self.cases.outcome, Predictions(np.hstack(scores)).take(source), weights)
            repeats.append(Repeat(scored, ranked))
        return repeats

    def predictions(self, rows: Indices) -> Predictions:
        """What every fit that worked predicts for some rows."""

        def predict(block: range) -> list[Predictions]:
            fits = (self.fits[i] for i in self._working(block))
            return [fit.predict(self.cases.design).take(rows) for fit in fits]

        return Predictions.merge(
            [part for parts in self._over_blocks(predict) for part in parts], np.concatenate
        )

    @cached_property
    def _values(self) -> dict[tuple[Metric, str], Matrix]:
        """What has been measured so far, by metric and view."""
        return {}

    @cached_property
    def _align(self) -> Alignment | EachOutput | None:
        if self.final_link is None:
            return None
        return alignment(self.final_link[0], self.cases.design.strata, self.cases.outcome.has_intercept)

    def _pools(self, metric: Metric, view: str) -> bool:
        return (
            view == "left_out"
            and isinstance(self.scheme, Folds)
            and (metric.pooled or not self.scheme.rankable)
        )

    def _measure_block(
        self, wanted: list[tuple[Metric, str]], block: range
    ) -> tuple[list[int], list[Matrix]]:
        if not (kept := self._working(block)):
            return kept, []
        predictions = predict_each([self.fits[i] for i in kept], self.cases.design)
        training = self.scheme.training(block)
        rows = slice(None) if len(kept) == len(block) else np.subtract(kept, block.start)
        predictions = self._with_cutoffs(predictions, training[rows])

        @functools.cache
        def seen(view: str) -> Scored:
            if view == "left_out":
                counts = self.scheme.testing(block, training)
            else:
                counts = training if view == "training" else np.ones_like(training)
            return Scored(self.cases.outcome, predictions, self.cases.weighted(counts[rows]))

        return kept, [metric.compute(seen(view)) for metric, view in wanted]

    def _left_out_pieces(self, block: range) -> list[tuple[int, Indices, Predictions, Matrix]]:
        assert isinstance(self.scheme, Folds)
        pieces, training = [], self.scheme.training(block)
        for i in self._working(block):
            rows = np.flatnonzero(training[i - block.start] == 0)
            all_rows = self._with_cutoffs(
                self.fits[i].predict(self.cases.design), training[None, i - block.start]
            )
            part = all_rows.take(rows)
            if self._align and all_rows.link is not None:
                part = replace(part, aligned=self._align(all_rows.link[0], rows))
            pieces.append((i // self.scheme.folds, rows, part, standardised(all_rows, rows)))
        return pieces

    def _with_cutoffs(self, predictions: Predictions, training: Matrix) -> Predictions:
        return with_cutoffs(
            predictions, self.cases.outcome, self.cases.weighted(training), self.options.threshold
        )

    def _placed(self, parts: list[tuple[list[int], Matrix]]) -> Matrix:
        """One value for each resample, undefined where the fit failed."""
        values = np.full((len(self.scheme), *parts[0][1].shape[1:]), np.nan)
        for kept, part in parts:
            values[kept] = part
        return values

    def _working(self, block: range) -> list[int]:
        return [i for i in block if not self.fits[i].error]

    def _over_blocks[T](self, work: Callable[[range], T]) -> Iterable[T]:
        blocks = blocks_of(range(len(self.scheme)), len(self.cases), self.options.jobs, len(self.scheme))
        results = parallel.in_threads(work, blocks, self.options.jobs)
        return tracked(results, len(blocks), f"Scoring: {self.scheme.name}", self.options.progress)


def blocks_of(resamples: range, rows: int, jobs: int | None, most: int) -> list[range]:
    """Of even size, and as many for each core."""
    cores, largest = parallel.cores(jobs), max(1, min(most, BLOCK_CELLS // rows))
    count = min(len(resamples), cores * math.ceil(len(resamples) / largest / cores))
    return [resamples[len(resamples) * k // count : len(resamples) * (k + 1) // count] for k in range(count)]

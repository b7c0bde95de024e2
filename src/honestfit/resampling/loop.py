"""The one resampling loop: fit a learner to all rows, and refit it to each resample of some schemes."""

import functools
import time
import warnings
import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.core import parallel
from honestfit.core.arrays import Indices
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.core.progress import stage, tracked
from honestfit.core.shared_state import Shared
from honestfit.core.streams import stream
from honestfit.metrics.base import Scored
from honestfit.metrics.cutoffs import with_cutoffs
from honestfit.models.learner import Fit, Learner, fit_each, fit_final
from honestfit.resampling.evidence import Evidence, Refits, blocks_of
from honestfit.resampling.schemes import SCHEMES, Scheme

BLOCK_SECONDS = 0.2  # so that the progress bar moves and Ctrl-C is heard
MOST_FAILURES = 0.1

_no_warnings = Shared(lambda: warnings.catch_warnings(action="ignore"))


def fit_all_rows(learner: Learner, cases: Cases, options: Options) -> Evidence:
    """The evidence before any resampling."""
    started, ones = time.perf_counter(), np.ones(len(cases))
    fit = functools.partial(fit_final, learner, cases, ones)
    seed = int(stream(options.seed, "fits").integers(2**31))
    repeats = _fewest_refits(cases, options) / parallel.cores(options.jobs)
    with stage("Fitting to all rows", options.progress, repeats=repeats):
        (final,) = parallel.in_threads(fit, [seed], 1) if learner.compiled else [fit(seed)]
    seconds = time.perf_counter() - started
    if final.error:
        raise InputError(f"The model cannot be fitted to these data. {final.error}")
    weights = cases.weighted(ones[None])
    apparent = Scored(
        cases.outcome,
        with_cutoffs(final.predict(cases.design), cases.outcome, weights, options.threshold),
        weights,
    )
    return Evidence(cases, options, final, apparent, {}, seconds)


def _fewest_refits(cases: Cases, options: Options) -> int:
    """For a first word on the time, before any scheme is drawn."""
    if options.method == "cv":
        return options.folds * (options.repeats or 1)
    if options.method in ("loo", "leave-pair-out"):
        return cases.unit_count if options.method == "loo" else min(cases.unit_count, options.pairs)
    return options.resamples if isinstance(options.resamples, int) else len(options.resamples)


def resample(learner: Learner, evidence: Evidence, names: Iterable[str]) -> Evidence:
    """With the refits of these schemes too."""
    cases, options = evidence.cases, evidence.options
    schemes = {name: SCHEMES[name](cases, options) for name in names if name not in evidence.refits}
    link = evidence.apparent.predictions.link
    new = {
        name: Refits(
            cases, options, scheme, refit(learner, cases, scheme, options, evidence.seconds_a_fit), link
        )
        for name, scheme in schemes.items()
    }
    return replace(evidence, refits={**evidence.refits, **new})


def refit(
    learner: Learner, cases: Cases, scheme: Scheme, options: Options, seconds_a_fit: float
) -> list[Fit]:
    seeds = stream(options.seed, "fits", zlib.crc32(scheme.name.encode())).integers(2**31, size=len(scheme))
    blocks = blocks_of(range(len(scheme)), len(cases), options.jobs, int(BLOCK_SECONDS / seconds_a_fit))
    if learner.compiled and not parallel.cluster_in_use():
        results = parallel.in_threads(
            functools.partial(_fit_block, learner, cases, scheme, seeds), blocks, options.jobs
        )
    else:
        work = functools.partial(_fit_block_quietly, learner, cases, scheme, seeds)
        results = parallel.in_processes(work, blocks, options.jobs)
    fits: list[Fit] = []
    errors: list[str] = []
    expected = seconds_a_fit * len(scheme) / parallel.cores(options.jobs)
    for block in tracked(results, len(blocks), f"Fitting: {scheme.name}", options.progress, expected):
        fits += block
        errors += [fit.error for fit in block if fit.error]
        if len(errors) > MOST_FAILURES * len(scheme):
            raise InputError(
                f"The model failed in more than a tenth of the {len(scheme)} fits of the {scheme.name}. "
                f"The first error: {errors[0]}"
            )
    return fits


def _fit_block(learner: Learner, cases: Cases, scheme: Scheme, seeds: Indices, block: range) -> list[Fit]:
    return fit_each(learner, cases, scheme.training(block), seeds[block.start : block.stop].tolist())


def _fit_block_quietly(
    learner: Learner, cases: Cases, scheme: Scheme, seeds: Indices, block: range
) -> list[Fit]:
    """An outside model has given its warnings once already, in the fit to all rows."""
    with _no_warnings:
        return _fit_block(learner, cases, scheme, seeds, block)

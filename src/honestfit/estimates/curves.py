"""The figures behind each curve."""

from dataclasses import replace

import numpy as np
import pandas as pd

from honestfit.core.arrays import Vector
from honestfit.estimates.appraisal import Appraisal
from honestfit.estimates.estimate import Assessment, Curve
from honestfit.estimates.limits import Sample, share_limits
from honestfit.metrics.base import Metric, events_and_others
from honestfit.metrics.decisions import decision_curve
from honestfit.metrics.discrimination import roc_curve
from honestfit.metrics.smooth import calibration_curve

Source = Assessment | Appraisal


def kinds_of(source: Source) -> list[str]:
    if isinstance(source, Assessment) and source.method == "leave-pair-out":
        return []
    has_values = source.scored.predictions.gives("expected")
    return [kind for kind in source.cases.family.curves if has_values or kind == "roc"]


def calibration(source: Source) -> pd.DataFrame:
    low, high = np.quantile(source.scored.expected[0], [0.01, 0.99])
    grid = np.linspace(low, high, 60)
    return _frame("predicted", grid, source.curve(calibration_curve(grid, source.cases.family.bounds)))


def roc(source: Source) -> pd.DataFrame:
    grid, sample = np.linspace(0, 1, 101), source.sample()
    metric = roc_curve(grid)
    frame = _frame("false_positive_rate", grid, source.curve(metric))
    estimate = _rising(frame.estimate.to_numpy())
    below, above = _through_the_cutoff(metric, grid, estimate, sample)
    low = estimate - np.hypot(np.maximum(estimate - frame.low.to_numpy(), 0), below)
    high = estimate + np.hypot(np.maximum(frame.high.to_numpy() - estimate, 0), above)
    return frame.assign(estimate=estimate, low=_rising(low.clip(0, 1)), high=_rising(high.clip(0, 1)))


def _through_the_cutoff(metric: Metric, grid: Vector, curve: Vector, sample: Sample) -> tuple[Vector, Vector]:
    """How far the truth may lie below and above the curve, as a cut-off's false-positive rate is not known.

    Resamples cannot show this at the ends, since none holds a control beyond the sample's highest.
    """
    others = events_and_others(sample.scored)[1]
    rates = share_limits(
        grid, 0, sample.reach(metric), others, replace(sample, units=len(sample.scored.outcome.y))
    )
    from_nothing = np.append(0, curve[1:])
    return curve - np.interp(rates.low, grid, from_nothing), np.interp(rates.high, grid, curve) - curve


def _rising(curve: Vector) -> Vector:
    """Subtracting optimism point by point can leave dips. A curve that has none stays as it is."""
    return (np.maximum.accumulate(curve) + np.minimum.accumulate(curve[::-1])[::-1]) / 2


def decision(source: Source) -> pd.DataFrame:
    plain = source.scored.plain
    rate = plain.mean(plain.outcome.y).item()
    last = np.clip(max(np.quantile(plain.expected, 0.99), 1.5 * rate), 0.05, 0.9)
    grid = np.linspace(last / 100, last, 100)
    frame = _frame("threshold", grid, source.curve(decision_curve(grid)))
    frame[["estimate", "low", "high"]] = frame[["estimate", "low", "high"]].clip(
        upper=rate
    )  # all events, at no cost
    return frame.assign(treat_all=rate - (1 - rate) * grid / (1 - grid))


CURVES = {"calibration": calibration, "roc": roc, "decision": decision}


def _frame(name: str, grid: Vector, curve: Curve) -> pd.DataFrame:
    low, high = curve.band[:2] if curve.band else (np.nan, np.nan)
    return pd.DataFrame(
        {name: grid, "apparent": curve.apparent, "estimate": curve.estimate, "low": low, "high": high}
    )

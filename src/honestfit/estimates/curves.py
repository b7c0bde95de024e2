"""The figures behind each curve."""

from dataclasses import replace

import numpy as np
import pandas as pd

from honestfit.core.arrays import Vector
from honestfit.estimates.appraisal import Appraisal
from honestfit.estimates.estimate import Assessment, Curve
from honestfit.estimates.limits import share_limits
from honestfit.metrics.base import events_and_others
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
    return curve_frame("predicted", grid, source.curve(calibration_curve(grid, source.cases.family.bounds)))


def roc(source: Source) -> pd.DataFrame:
    grid, sample = np.linspace(0, 1, 101), source.sample()
    metric = roc_curve(grid)
    frame = curve_frame("false_positive_rate", grid, source.curve(metric))
    seen = _rising(frame.estimate.to_numpy())
    assured = np.append(0, seen[1:])  # no cut-off is sure to be above every new control

    # A cut-off's true false-positive rate is uncertain too, which resamples cannot show at the ends.
    others, rows = events_and_others(sample.scored)[1], len(source.cases)
    rates = share_limits(grid, 0, sample.reach(metric), others, replace(sample, units=rows))
    below = np.hypot(frame.estimate - frame.low, seen - np.interp(rates.low, grid, assured))
    above = np.hypot(frame.high - frame.estimate, np.interp(rates.high, grid, seen) - seen)
    low, high = (_rising(np.clip(np.asarray(end), 0, 1)) for end in (seen - below, seen + above))
    return frame.assign(estimate=assured if sample.corrected else seen, low=low, high=high)


def _rising(curve: Vector) -> Vector:
    """Subtracting optimism point by point can leave dips. A curve that has none stays as it is."""
    return (np.maximum.accumulate(curve) + np.minimum.accumulate(curve[::-1])[::-1]) / 2


def decision(source: Source) -> pd.DataFrame:
    plain = source.scored.plain
    rate = plain.mean(plain.outcome.y).item()
    last = np.clip(max(np.quantile(plain.expected, 0.99), 1.5 * rate), 0.05, 0.9)
    grid = np.linspace(last / 100, last, 100)
    frame = curve_frame("threshold", grid, source.curve(decision_curve(grid)))
    figures = ["estimate", "low", "high"]
    frame[figures] = frame[figures].clip(upper=rate)  # the gain from finding every event at no cost
    return frame.assign(treat_all=rate - (1 - rate) * grid / (1 - grid))


CURVES = {"calibration": calibration, "roc": roc, "decision": decision}


def curve_frame(name: str, grid: Vector, curve: Curve) -> pd.DataFrame:
    low, high = curve.band[:2] if curve.band else (np.nan, np.nan)
    return pd.DataFrame(
        {name: grid, "apparent": curve.apparent, "estimate": curve.estimate, "low": low, "high": high}
    )

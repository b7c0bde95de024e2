"""The figures behind each curve."""

import numpy as np
import pandas as pd

from honestfit.core.arrays import Vector
from honestfit.estimates.appraisal import Appraisal
from honestfit.estimates.estimate import Assessment, Curve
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
    grid = np.linspace(0, 1, 101)
    return _frame("false_positive_rate", grid, source.curve(roc_curve(grid)))


def decision(source: Source) -> pd.DataFrame:
    plain = source.scored.plain
    rate = plain.mean(plain.outcome.y).item()
    last = np.clip(max(np.quantile(plain.expected, 0.99), 1.5 * rate), 0.05, 0.9)
    grid = np.linspace(last / 100, last, 100)
    frame = _frame("threshold", grid, source.curve(decision_curve(grid)))
    return frame.assign(treat_all=rate - (1 - rate) * grid / (1 - grid))


CURVES = {"calibration": calibration, "roc": roc, "decision": decision}


def _frame(name: str, grid: Vector, curve: Curve) -> pd.DataFrame:
    low, high = curve.band or (np.nan, np.nan)
    return pd.DataFrame(
        {name: grid, "apparent": curve.apparent, "estimate": curve.estimate, "low": low, "high": high}
    )

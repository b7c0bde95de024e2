"""Every metric, under the key by which a family lists it, and which of them a user asked for."""

from dataclasses import replace

import numpy as np

from honestfit.core.errors import InputError, listing, unknown
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.families.family import AT_THRESHOLD
from honestfit.metrics import (
    accuracy,
    calibration,
    classes,
    competing,
    custom,
    decisions,
    discrimination,
    rms,
    smooth,
    splits,
)
from honestfit.metrics.base import Metric

METRICS = {
    "auc": discrimination.AUC,
    "c_index": discrimination.C_INDEX,
    "uno_c": discrimination.UNO_C,
    "wolbers_c": competing.WOLBERS_C,
    "weighted_c": competing.WEIGHTED_C,
    "slope_at_horizon": competing.SLOPE_AT_HORIZON,
    "dxy": discrimination.DXY,
    "concordance_dxy": discrimination.CONCORDANCE_DXY,
    "average_precision": discrimination.AVERAGE_PRECISION,
    "brier": accuracy.BRIER,
    "scaled_brier": accuracy.SCALED_BRIER,
    "log_loss": accuracy.LOG_LOSS,
    "nagelkerke": accuracy.NAGELKERKE,
    "r2": accuracy.R2,
    "mse": accuracy.MSE,
    "mae": accuracy.MAE,
    "calibration_intercept": calibration.INTERCEPT,
    "mean_error": calibration.MEAN_ERROR,
    "calibration_slope": calibration.SLOPE,
    "recalibration_intercept": calibration.RECALIBRATION_INTERCEPT,
    "oe_ratio": calibration.OBSERVED_TO_EXPECTED,
    "ici": smooth.ICI,
    "pdi": classes.PDI,
    "ordinal_c": classes.ORDINAL_C,
    "class_brier": classes.BRIER,
    "class_log_loss": classes.LOG_LOSS,
    "accuracy": classes.ACCURACY,
    "balanced_accuracy": classes.BALANCED_ACCURACY,
    "mean_slope": splits.MEAN_SLOPE,
    **{metric.name: metric for metric in (rms.EMAX, rms.D, rms.U, rms.Q, rms.G, rms.GP)},
}
AT_HORIZON = ("auc", "brier", "oe_ratio", "weighted_c")  # those whose labels say when


def catalogue(family: Family, options: Options) -> tuple[list[Metric], list[Metric]]:
    """The default metrics, the leading one first, and the others."""
    known = dict(METRICS)
    if options.threshold:
        known |= {metric.name: metric for metric in decisions.at_threshold(options.threshold)}
    if family.horizon:
        known |= {
            key: replace(known[key], label=f"{known[key].label} at {family.horizon:g}") for key in AT_HORIZON
        }
    defaults, others = family.metrics(options.threshold)
    return [known[key] for key in defaults if key in known], [known[key] for key in others]


def check_metrics(family: Family, options: Options) -> None:
    """Refuse, before any fit, a metric that no model of this outcome has."""
    everything = np.zeros((1, 1))
    choose_metrics(family, Predictions(everything, everything, everything), options)


def choose_metrics(family: Family, predictions: Predictions, options: Options) -> list[Metric]:
    """Those asked for, after the leading one. Defaults that the model cannot give are left out."""
    defaults, others = catalogue(family, options)
    known = {metric.name: metric for metric in (*defaults, *others)}
    chosen = {defaults[0].name: defaults[0]}
    for wanted in options.metrics or ["default"]:
        if isinstance(wanted, Metric) or callable(wanted):
            own = wanted if isinstance(wanted, Metric) else custom.metric(wanted)
            while own.name in chosen or own.name in known:
                own = replace(own, name=own.name + "_")
            chosen[own.name] = own
        elif (name := str(wanted).lower()) in ("default", "all"):
            group = defaults if name == "default" else known.values()
            chosen |= {metric.name: metric for metric in group if predictions.gives(metric.needs)}
        elif name in AT_THRESHOLD and not options.threshold:
            raise InputError(
                f"{listing(AT_THRESHOLD)} need threshold=, the risk at which a case is positive."
            )
        elif name not in known:
            raise unknown("metric", wanted, known)
        elif not predictions.gives(known[name].needs):
            raise InputError(f"The metric {name!r} needs probabilities, and this model gives only scores.")
        else:
            chosen[name] = known[name]
    return list(chosen.values())

"""Which metrics each kind of outcome has, and which of them a user asked for."""

from dataclasses import replace

from honestfit.core.errors import InputError, listing, unknown
from honestfit.core.options import Options
from honestfit.families import Binary, Continuous, Outcome
from honestfit.metrics import accuracy, calibration, custom, decisions, discrimination, rms, smooth
from honestfit.metrics.base import Metric
from honestfit.models.base import Predictions

AT_THRESHOLD = [metric.name for metric in decisions.at_threshold(0.5)]


def catalogue(outcome: Outcome, options: Options) -> tuple[list[Metric], list[Metric]]:
    """The default metrics, the leading one first, and the others."""
    if isinstance(outcome, Continuous):
        if options.threshold:
            raise InputError(
                "The option threshold needs predicted risks, which a linear model does not give."
            )
        defaults = [accuracy.R2, accuracy.MSE, accuracy.MAE, calibration.INTERCEPT, calibration.SLOPE]
        return defaults, [calibration.RECALIBRATION_INTERCEPT, smooth.ICI, rms.G]
    decided = decisions.at_threshold(options.threshold) if options.threshold else []
    of_risks = [accuracy.SCALED_BRIER, smooth.ICI, calibration.OBSERVED_TO_EXPECTED]
    if isinstance(outcome, Binary):
        defaults = [discrimination.AUC, accuracy.BRIER, calibration.INTERCEPT, calibration.SLOPE, *decided]
        others = [
            discrimination.DXY,
            discrimination.AVERAGE_PRECISION,
            accuracy.LOG_LOSS,
            accuracy.NAGELKERKE,
        ]
        indexes = [calibration.RECALIBRATION_INTERCEPT, rms.EMAX, rms.D, rms.U, rms.Q, rms.G, rms.GP]
        return defaults, [*others, *of_risks, *indexes]
    defaults, others = (
        [discrimination.C_INDEX, discrimination.UNO_C, calibration.SLOPE],
        [discrimination.DXY, rms.G],
    )
    if not options.horizon:
        if decided:
            raise InputError("The option threshold needs a horizon, the time by which risks are predicted.")
        return defaults, others
    timed = [
        replace(m, label=f"{m.label} at {options.horizon:g}") for m in (discrimination.AUC, accuracy.BRIER)
    ]
    return [*defaults, *timed, *decided], [*others, *of_risks]


def choose_metrics(outcome: Outcome, predictions: Predictions, options: Options) -> list[Metric]:
    """Those asked for, after the leading one. Defaults that the model cannot give are left out."""
    defaults, others = catalogue(outcome, options)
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

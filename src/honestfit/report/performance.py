"""The sentences that say how well a model ranks its cases, and whether its predictions can be believed."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from honestfit.cases.cases import Cases
from honestfit.estimates.estimate import Estimate
from honestfit.metrics.base import Metric
from honestfit.report.phrases import figure, span

FAIR_SLOPE = (0.8, 1.25)
FAIR_RATIO = (0.9, 1 / 0.9)  # of observed to expected
FAIR_SHIFT = 0.1  # of the calibration intercept: in log odds, or in standard deviations of a measurement


class Setting(NamedTuple):
    """The leading metric's figure for some kind of new case."""

    where: str
    found: Any  # with an estimate, a low and a high
    is_forecast: bool = True
    more: str = ""  # said beside the interval


def performance(setting: Setting, metric: Metric, cases: Cases) -> str:
    found, name = setting.found, metric.in_sentence
    if not math.isfinite(found.estimate):
        return f"{setting.where}, the {name} cannot be estimated from these data."
    interval = span(found.low, found.high)
    value = figure(found.estimate) + (f" (95% interval {interval}{setting.more})" if interval else "")
    if found.estimate <= cases.family.chance + 1e-9:  # 1/6 has no exact sum
        finding = "expect it to do" if setting.is_forecast else "the model does"
        return f"{setting.where}, {finding} no better than chance: the estimated {name} is {value}."
    finding = "expect" if setting.is_forecast else "the model has"
    article = "an" if name[0].lower() in "aeiou" or name[0] == "R" else "a"  # an R2
    return f"{setting.where}, {finding} {article} {name} of {value}."


def miscalibration(metrics: Mapping[str, Estimate], cases: Cases, whose: str) -> Iterator[str]:
    if "oe_ratio" in metrics:
        level = _fault(metrics["oe_ratio"], FAIR_RATIO, "too high", "too low")
    else:
        shift = FAIR_SHIFT * (cases.outcome.y.std() if cases.outcome.has_scale else 1)
        level = _fault(metrics.get("calibration_intercept"), (-shift, shift), "too high", "too low")
    spread = _fault(metrics.get("calibration_slope"), FAIR_SLOPE, "too extreme", "too cautious")
    if faults := [fault for fault in (level, spread) if fault]:
        yield f"{whose} predicted {cases.family.predicted}s are {' and '.join(faults)}."


def _fault(found: Estimate | None, fair: tuple[float, float], if_below: str, if_above: str) -> str | None:
    """Only where the interval excludes the ideal, and the estimate is far enough from it to matter."""
    if found is None:
        return None
    ideal, (least, most) = float(found.metric.better or 0), fair
    evidence = f"({found.metric.in_sentence} {figure(found.estimate)})"
    if found.high < ideal and found.estimate < least:
        return f"{if_below} {evidence}"
    if found.low > ideal and found.estimate > most:
        return f"{if_above} {evidence}"
    return None

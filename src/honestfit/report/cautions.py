"""Signs that a run does not answer the question that its user had in mind."""

import math
import re
from collections.abc import Iterator

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.report.phrases import far_out_in_words
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

MISREAD = 3  # times too high or too low: a published model is seldom that far off by itself
RISK_NAME = re.compile(r"risk|prob|pred(?!n)", re.IGNORECASE)


def far_out(cases: Cases) -> Iterator[str]:
    if cases.account.far_out:
        yield far_out_in_words(cases.account.far_out)


def refitted_risk(result: Validation) -> Iterator[str]:
    """A risk that is refitted as the only predictor is recalibrated, which hides how far off it was."""
    columns = list(result.cases.design.columns.values())
    if len(columns) != 1 or columns[0].levels or result.update:
        return
    name, values = columns[0].name, columns[0].values[columns[0].observed]
    most = 100 if RISK_NAME.search(name) else 1
    if values.min() >= 0 and values.max() <= most and len(np.unique(values)) > 2:
        yield (
            f"This refits {name}, so if that is another model's prediction, its own calibration is not "
            "shown: to judge it as it stands, use evaluate (in Python, honestfit.published)."
        )


def of_evaluation(evaluation: Evaluation) -> Iterator[str]:
    model = evaluation.model
    if model.is_published and _is_far_off(evaluation):
        yield (
            "So large a gap often means a misread equation: check the units, that no odds or hazard ratio "
            "stands for its coefficient, and that terms are centred if the baseline was given at their means."
        )
    if (rate := model.performance.get("prevalence")) and not evaluation.cases.is_weighted:
        yield (
            f"The model is for an event rate of {100 * rate:g}%. If these rows too were sampled by outcome, "
            "evaluate them with prevalence=."
        )
    if _is_on_its_own_rows(evaluation):
        yield "These seem to be the same rows that the model was fitted to, so the figures are too good."


def _is_far_off(evaluation: Evaluation) -> bool:
    if (ratio := evaluation.metrics.get("oe_ratio")) is None:
        return False
    if not 1 / MISREAD < ratio.estimate < MISREAD:
        return True
    shift = evaluation.metrics.get("calibration_intercept")  # it sees risks stuck at 1, as the ratio may not
    return shift is not None and abs(shift.estimate) > MISREAD


def _is_on_its_own_rows(evaluation: Evaluation) -> bool:
    recorded, lead = evaluation.model.performance, evaluation.lead
    apparent = recorded.get("metrics", {}).get(lead.metric.name, {}).get("apparent")
    return recorded.get("rows") == len(evaluation.cases) and math.isclose(apparent or 0, lead.estimate)

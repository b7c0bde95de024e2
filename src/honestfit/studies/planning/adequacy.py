"""How a finished study's rows compare with Riley's minimum. Nothing is simulated."""

from dataclasses import dataclass

from honestfit.core.errors import InputError
from honestfit.studies.planning.plan import SETTINGS, Plan
from honestfit.studies.validation import Validation

BARELY = 0.005  # above chance, in the leading metric


@dataclass(frozen=True, eq=False)
class Adequacy:
    parameters: int  # all the candidates, whatever was kept
    plan: Plan | None = None
    why_not: str = ""


def adequacy(result: Validation) -> Adequacy:
    cases, lead = result.cases, result.lead
    parameters = sum(cases.design.spec.widths)
    if why_not := _obstacle(result, parameters):
        return Adequacy(parameters, why_not=why_not)
    kind = SETTINGS[cases.family.name]
    given = kind.observed(cases.outcome) | {kind.metric: lead.estimate}
    try:
        setting = kind.of(given)
        return Adequacy(parameters, Plan(given, setting, setting.criteria(parameters)))
    except InputError:
        why_not = f"the corrected {lead.metric.in_sentence}, or the horizon, is beyond the formulas' range"
        return Adequacy(parameters, why_not=why_not)


def _obstacle(result: Validation, parameters: int) -> str:
    family, lead = result.cases.family, result.lead
    if family.name not in SETTINGS:
        return f"honestfit has no formula for {family.name} outcomes"
    if result.is_fixed or result.update or not parameters:
        return "it is for a model that is developed afresh"
    if result.options.outside_model:
        return "it is for a regression, and an outside model's parameters cannot be counted"
    if result.cases.is_weighted:
        return "it is for rows of equal weight"
    if not lead.estimate > family.chance + BARELY:
        return f"the corrected {lead.metric.in_sentence} is no better than chance, or barely so"
    if lead.estimate > 1 - 1e-6:
        return f"the corrected {lead.metric.in_sentence} is that of a perfect model"
    return ""

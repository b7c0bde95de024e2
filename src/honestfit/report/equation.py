"""A fitted model, written out so that it can be used without honestfit."""

from honestfit.families import Binary, Continuous
from honestfit.final_model import FinalModel
from honestfit.report.phrases import event_of


def equation(model: FinalModel) -> str:
    cases, coefficients = model.assessment.cases, model.coefficients
    if coefficients is None:
        return ""
    terms = [
        f"{'-' if value < 0 else '+'} {abs(value):.8g}"
        + ("" if i == 0 and name == "Intercept" else f" * {_written(name)}")
        for i, (name, value) in enumerate(coefficients.items())
        if value
    ]
    lines = ["lp = " + ("\n     ".join(terms).removeprefix("+ ") or "0")]
    if isinstance(cases.outcome, Binary):
        lines.insert(0, f"risk of {event_of(cases)}: 1 / (1 + exp(-lp))")
    elif isinstance(cases.outcome, Continuous):
        lines.insert(0, f"expected {cases.formula.outcome}: lp")
    elif model.baselines:
        lines.insert(0, f"risk of {event_of(cases)} by {cases.outcome.horizon:g}: 1 - exp(-H * exp(lp))")
        suffix = " in stratum {}" if cases.formula.strata else ""
        lines += [f"H = {hazard:.8g}{suffix.format(name)}" for name, hazard in model.baselines.items()]
    else:
        lines.insert(0, f"relative hazard of {event_of(cases)}: exp(lp)")
    for name, curve in cases.design.spec.curves.items():
        lines += curve.definitions(name)
    if any("[" in term for term in terms):
        lines.append("[a=b] is 1 where it is true, and 0 elsewhere")
    return "\n".join(lines)


def _written(column: str) -> str:
    return " * ".join(f"[{part}]" if "=" in part else part for part in column.split(":"))

"""A fitted model, written out so that it can be used without honestfit."""

from honestfit.final_model import FinalModel
from honestfit.outcomes import Binary, Continuous
from honestfit.report.phrases import event_of


def equation(model: FinalModel) -> str:
    sample, coefficients = model.assessment.sample, model.coefficients
    if coefficients is None:
        return ""
    terms = [
        f"{'-' if value < 0 else '+'} {abs(value):.8g}"
        + ("" if i == 0 and name == "Intercept" else f" * {_written(name)}")
        for i, (name, value) in enumerate(coefficients.items())
        if value
    ]
    lines = ["lp = " + ("\n     ".join(terms).removeprefix("+ ") or "0")]
    if isinstance(sample.outcome, Binary):
        lines.insert(0, f"risk of {event_of(sample)}: 1 / (1 + exp(-lp))")
    elif isinstance(sample.outcome, Continuous):
        lines.insert(0, f"expected {sample.formula.outcome}: lp")
    elif model.baselines:
        lines.insert(0, f"risk of {event_of(sample)} by {sample.outcome.horizon:g}: 1 - exp(-H * exp(lp))")
        suffix = " in stratum {}" if sample.formula.strata else ""
        lines += [f"H = {hazard:.8g}{suffix.format(name)}" for name, hazard in model.baselines.items()]
    else:
        lines.insert(0, f"relative hazard of {event_of(sample)}: exp(lp)")
    for name, curve in sample.design.recipe.curves.items():
        lines += curve.definitions(name)
    if any("[" in term for term in terms):
        lines.append("[a=b] is 1 where it is true, and 0 elsewhere")
    return "\n".join(lines)


def _written(column: str) -> str:
    return " * ".join(f"[{part}]" if "=" in part else part for part in column.split(":"))

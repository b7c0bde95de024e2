"""The words for a planned study's size, and for how a finished study's compares."""

from collections.abc import Mapping
from typing import NamedTuple

from honestfit.report.phrases import Section, count, figure
from honestfit.studies.planning.adequacy import adequacy
from honestfit.studies.planning.plan import DevelopmentPlan, Plan, ValidationPlan
from honestfit.studies.planning.setting import SLOPE
from honestfit.studies.validation import Validation


class _Words(NamedTuple):
    outcome: str
    model: str  # that is simulated
    variances: str  # of an outside validation


CRITERIA = {
    "shrinkage": f"Shrinkage factor of {SLOPE} or more",
    "optimism": "Optimism in R2 within 5% of its range",
    "overall_risk": "Overall risk within 0.05",
    "risk_by_horizon": "Those, and the overall risk within 0.05",
    "residual_sd": "Residual standard deviation within 10%",
    "mean": "Those, and the mean within 10%",
}
METRICS = {
    "oe_ratio": "Observed/expected",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "auc": "AUC",
    "c_index": "Harrell's C",
    "r2": "R2",
}
WORDS = {
    "binary": _Words(
        "an event rate of {event_rate:g}",
        "logistic regression",
        "the formulas of Riley and others (2021)",
    ),
    "survival": _Words(
        "an event rate of {rate:g} per unit of time, a mean follow-up of {follow_up:g}, a horizon of "
        "{horizon:g}",
        "Cox regression, with constant hazards and evenly spread censoring",
        "Greenwood's formula, the Cox model's information and the variance of C, with constant hazards and "
        "evenly spread censoring",
    ),
    "continuous": _Words(
        "a mean of {mean:g}, a standard deviation of {sd:g}",
        "linear regression",
        "large-sample formulas for normal errors, after Archer and others (2021)",
    ),
}
STRONG = 0.8  # an AUC or C from which the formulas fall short


def development(plan: DevelopmentPlan) -> list[Section]:
    parameters = count(plan.parameters, "candidate parameter")
    opening = f"Plan for {_size(plan)} to develop a model with {parameters}."
    grid = [["Criterion", "Rows"], *([CRITERIA[name], f"{rows:,}"] for name, rows in plan.criteria.items())]
    grid.append(["Riley's minimum", f"{plan.riley:,}"])
    if plan.simulation and plan.simulation.rows:
        grid.append([f"Simulated median slope of {SLOPE}", f"{plan.simulation.rows:,}"])
    method = [_assumptions(plan), "The criteria are those of Riley and others (2019, 2020)."]
    if plan.given.get("mean") == 0:
        method.append("The criterion for the mean is left out, as 10% of 0 is no margin.")
    if plan.simulation:
        method.append(
            f"At each size, {plan.simulation.studies:,} studies with normal predictors were simulated (seed "
            f"{plan.seed}) and fitted by unpenalised {WORDS[plan.setting.name].model}. Each fit was scored "
            "on the population. The median slope at the recommended size has a Monte Carlo error of about "
            f"{plan.simulation.slope_error(plan.rows):.1g}. The recommendation is the larger of Riley's "
            "minimum and the size at which a line through the simulated medians reaches the aim."
        )
    return [
        Section("", [" ".join([opening, *_findings(plan)])], grid),
        *_expected(plan),
        Section("Methods", [" ".join(method)]),
    ]


def _findings(plan: DevelopmentPlan) -> list[str]:
    if plan.simulation is None:
        return ["That is Riley's minimum. So large a study is not simulated; a strong model may need more."]
    table, setting = plan.simulation.table, plan.setting
    there = table.loc[plan.rows]
    if plan.rows > plan.riley:
        why = f"Riley's minimum is {plan.riley:,}, but simulated studies need more"
    else:
        why = "That is Riley's minimum, and simulated studies need no more"
    return [
        f"{why} for a median calibration slope of {SLOPE}.",
        f"At this size, expect {setting.label} = {figure(there[setting.metric])} or so on new cases.",
        f"Eight studies in ten get a slope of {there.calibration_slope_low:.2f} to "
        f"{there.calibration_slope_high:.2f}.",
    ]


def _expected(plan: DevelopmentPlan) -> list[Section]:
    if plan.simulation is None:
        return []
    names = ("calibration_slope", plan.setting.metric)
    marks = {plan.riley: " (Riley)", plan.rows: " (plan)"}
    grid = [["Rows", *(METRICS[name] for name in names)]]
    for rows, row in plan.simulation.table.iterrows():
        cells = [f"{rows:,}{marks.get(rows, '')}"]
        for name in names:
            median, low, high = (figure(row[name + part]) for part in ("", "_low", "_high"))
            cells.append(f"{median} ({low} to {high})")
        grid.append(cells)
    words = "On new cases: the median, and the range of the middle 80% of simulated studies."
    return [Section("What to expect", [words], grid)]


def validation(plan: ValidationPlan) -> list[Section]:
    words = (
        f"Plan for {_size(plan)} to validate the model on outside data. Each 95% interval should then be "
        "about as wide as wanted, or narrower."
    )
    grid = [["95% interval", "Width wanted", "Rows", f"Width at {plan.rows:,}"]] + [
        [METRICS[name], f"{wanted.width:.3g}", f"{wanted.rows:,}", f"{wanted.width_at(plan.rows):.3g}"]
        for name, wanted in plan.precisions.items()
    ]
    grid += [[CRITERIA[name], "", f"{rows:,}", ""] for name, rows in plan.setting.fewest_to_validate.items()]
    method = (
        f"{_assumptions(plan)} The model is taken to be well calibrated there, with a normal linear "
        f"predictor. The widths come from {WORDS[plan.setting.name].variances}."
    )
    return [Section("", [words], grid), Section("Methods", [method])]


def _size(plan: Plan) -> str:
    events = "" if plan.events is None else f" (about {count(plan.events, 'event')})"
    return count(plan.rows, "row") + events


def _assumptions(plan: Plan) -> str:
    setting = plan.setting
    lead, r2 = f"{setting.label} = {setting.lead:.3g}", f"Cox-Snell R2 = {setting.r2:.3g}"
    if setting.metric == "r2":
        strength = lead
    elif "r2" in plan.given:
        strength = f"{r2}, which implies {lead}"
    else:
        strength = f"{lead}, which implies {r2}"
    outcome = WORDS[setting.name].outcome.format(**plan.given)
    return f"The plan assumes {outcome} and, for the true model, {strength}."


def against_riley(results: Mapping[str, Validation]) -> Section:
    """Of one validation, under an empty name, or of each in a comparison."""
    paragraphs = [f"{name}: {_compared(one)}" if name else _compared(one) for name, one in results.items()]
    return Section("Sample size", paragraphs)


def _compared(result: Validation) -> str:
    found, cases, lead = adequacy(result), result.cases, result.lead
    if found.plan is None:
        return f"Riley's minimum sample size is not given, because {found.why_not}."
    minimum = found.plan.riley
    sentences = [
        f"The {len(cases):,} rows {'meet' if len(cases) >= minimum else 'fall short of'} Riley's minimum of "
        f"{minimum:,}, for {count(found.parameters, 'candidate parameter')} and the corrected "
        f"{lead.metric.in_sentence} of {figure(lead.estimate)}."
    ]
    if found.plan.given.get("mean") == 0:
        sentences.append("The criterion for the mean, which depends on the scale's zero, is left out.")
    if lead.low <= cases.family.chance:
        sentences.append("That minimum is very uncertain, as the model is not shown to beat chance.")
    elif found.plan.events is not None and lead.estimate >= STRONG:
        sentences.append("For so strong a model the formulas tend to ask for too few.")
    if cases.clustered:
        sentences.append("The formulas count rows as independent, and clustered rows may be worth less.")
    return " ".join(sentences)

"""A report's title and first lines, which name the outcome, the model and the data."""

from pathlib import Path

from honestfit.cases.cases import Cases
from honestfit.families import Family
from honestfit.formula.syntax import names_in
from honestfit.models.model import Model
from honestfit.report.phrases import by_horizon, count, in_clusters
from honestfit.studies.comparison import Comparison
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.noise import NoiseStudy
from honestfit.studies.planning.plan import DevelopmentPlan, ValidationPlan
from honestfit.studies.validation import Validation

LONGEST_FORMULA = 400


def title(study: object) -> str:
    match study:
        case Validation() if study.is_fixed:
            return f"Evaluation of a prediction model: {_subject(study.cases)}"
        case Validation():
            work = "Update" if study.update else "Development"
            return f"{work} and validation of a prediction model: {_subject(study.cases)}"
        case Evaluation():
            return f"Evaluation of a prediction model: {_subject(study.cases)}"
        case Comparison():
            return f"Comparison of prediction models: {_subject(study.first.cases)}"
        case Model():
            return f"A prediction model: {study.family.subject}"
        case NoiseStudy():
            return "What validation reports on pure noise"
        case DevelopmentPlan():
            return "The sample size for developing a prediction model"
        case ValidationPlan():
            return "The sample size for validating a prediction model"
    return "Results for a prediction model"


def particulars(study: object) -> dict[str, str]:
    match study:
        case Validation():
            return _about(study.cases, {"Model": _model(study.model)}) | _outside(study)
        case Evaluation():
            return _about(study.cases, {"Model": _model(study.model)})
        case Comparison():
            models = {f"Model {name!r}": _model(result.model) for name, result in study.results.items()}
            return _about(study.first.cases, models) | _outside(study.first)
        case Model():
            return {"Outcome": study.family.subject + _when(study.family), "Model": _model(study)}
        case NoiseStudy():
            data = f"{count(study.tables, 'simulated table')} of {study.rows:,} rows for each size"
            return {"Outcome": "random, and unrelated to every predictor", "Model": study.model, "Data": data}
    return {}


def _about(cases: Cases, models: dict[str, str]) -> dict[str, str]:
    outcome = _subject(cases) + _when(cases.family)
    return {"Outcome": outcome, **models, "Data": _data(cases)}


def _outside(study: Validation) -> dict[str, str]:
    if study.external is None:
        return {}
    source = f"the rows held out by {study.options.holdout}" if study.options.holdout else None
    return {"Outside data": _data(study.external.cases, source)}


def _subject(cases: Cases) -> str:
    """With the variable label of the outcome's last column, which for a time to an event is the status."""
    subject = cases.family.subject
    label = " ".join(cases.account.descriptions.get(names_in(cases.family.expression)[-1], "").split())
    return f"{label} [{subject}]" if label and label.casefold() not in subject.casefold() else subject


def _when(family: Family) -> str:
    return f",{by_horizon(family)}" if family.horizon else ""


def _model(model: Model) -> str:
    formula, family = model.template.formula, model.family
    if len(formula) > LONGEST_FORMULA:
        formula = formula[:LONGEST_FORMULA] + "…"
    words = model.description
    if model.regression and not model.is_published and family.regression not in words:
        words = words.replace(family.model, family.regression, 1)
    return f"{words}; {formula}"


def _data(cases: Cases, source: str | None = None) -> str:
    """A file's folder is left out, as it may name a person."""
    path = cases.account.path
    source = source or (Path(path).name if path else "a table in memory")
    events = "" if cases.events is None else f", with {count(cases.events, 'event')}"
    return f"{source}; {count(len(cases), 'row')} analysed{in_clusters(cases)}{events}"

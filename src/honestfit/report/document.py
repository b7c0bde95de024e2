"""A study's whole report: what comes before its plots, and what comes after."""

from typing import NamedTuple

from honestfit.cases.cases import Cases
from honestfit.report.methods import evaluation_methods, methods
from honestfit.report.phrases import Section, count
from honestfit.report.planning import against_riley
from honestfit.report.repeat import repeat
from honestfit.report.sections import sections, side_by_side
from honestfit.studies.comparison import Comparison
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

MOST_MISSING_SHOWN = 20
PAIRED = "All models were fitted to the same rows and resamples, so each difference's interval is paired."


class Document(NamedTuple):
    opening: list[Section]
    later: list[Section]


def document(study: object, plots: list[str]) -> Document:
    found = sections(study)
    if found[0].title:
        return Document(found, [])
    opening, later = [s for s in found if not s.title], [s for s in found if s.title]
    match study:
        case Validation():
            beside = [] if study.options.method == "all" else [side_by_side(study)]
            closing = [_data(study.cases), methods(study, plots), repeat({"": study})]
            hazards = sections(study.hazards) if study.hazards else []
            later = [*beside, *sections(study.model), *hazards, *later, *closing]
        case Evaluation():
            later = [
                *sections(study.model),
                *later,
                _data(study.cases, fitted=False),
                evaluation_methods(study, plots),
            ]
        case Comparison():
            each = [methods(result, [], f"Methods: {name}") for name, result in study.results.items()]
            each += [methods(study.best, [], "Methods: the best model")] if study.best else []
            later += [_data(study.first.cases), against_riley(study.results)]
            later += [*each, Section("Methods: differences", [PAIRED])]
            later.append(repeat(study.results))
    return Document(opening, later)


def _data(cases: Cases, fitted: bool = True) -> Section:
    account, parameters = cases.account, cases.family.links * sum(cases.design.spec.widths)
    missing = list((account.dropped_through | account.imputed).items())[:MOST_MISSING_SHOWN]
    rows = {"Rows in use": f"{len(cases):,}", "Rows left out": f"{account.rows_dropped:,}"}
    rows |= {f"Missing in {name}": f"{cells:,}" for name, cells in missing}
    if cases.clustered:
        rows["Clusters"] = f"{cases.unit_count:,}"
    rows |= cases.family.describe(cases.outcome)
    rows |= {f"Competing events ({name})": f"{events:,}" for name, events in account.competing.items()}
    if fitted:
        rows["Candidate predictors"] = (
            f"{len(cases.design.columns):,}, making {count(parameters, 'parameter')}"
        )
        rows[f"{cases.family.limited_by(cases.outcome)} per parameter"] = (
            f"{cases.outcome.effective_size / parameters:.3g}"
        )
    return Section("The data", grid=[["", "Count"], *map(list, rows.items())])

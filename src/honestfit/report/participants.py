"""The flow of rows from the file to the analysis, and Table 1."""

import pandas as pd

from honestfit.cases.cases import Cases, complete_rows
from honestfit.core.errors import InputError
from honestfit.report.blocks import Block, Grid, Paragraph
from honestfit.report.phrases import count
from honestfit.studies.comparison import Comparison
from honestfit.studies.description import Description, describe
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

MOST_MISSING_SHOWN = 10


def flow(cases: Cases, caption: str, start: str = "") -> Grid:
    """The rows at the start, less each step that is not indented, are the rows analysed."""
    account = cases.account
    steps = {reason: rows for reason, rows in account.set_aside if rows}
    total = len(cases) + account.rows_dropped + sum(steps.values())
    lines = [(start or f"Rows in the {'file' if account.path else 'table'}", total), *steps.items()]
    lines.append(("Left out for missing values", account.rows_dropped))
    causes = [(f"in {name}", rows) for name, rows in account.dropped_through.items()][:MOST_MISSING_SHOWN]
    indented = set(range(len(lines) + 1, len(lines) + 1 + len(causes)))
    lines += [*causes, ("Rows analysed", len(cases))]
    within = {}
    if account.imputed:
        within["with a value imputed"] = _rows_with_holes(cases)
    if cases.events is not None:
        within["with the event"] = cases.events
    within |= {f"with a competing event ({name})": rows for name, rows in account.competing.items()}
    indented |= set(range(len(lines) + 1, len(lines) + 1 + len(within)))
    lines += within.items()
    return Grid([["", "Rows"], *([step, f"{rows:,}"] for step, rows in lines)], caption, frozenset(indented))


def _rows_with_holes(cases: Cases) -> int:
    columns = {name: cases.design.columns[name] for name in cases.account.imputed}
    return int((~complete_rows(columns, len(cases))[0]).sum())


def size(cases: Cases) -> str:
    parameters = sum(cases.design.spec.widths) * cases.family.links
    counted = cases.family.limited_by(cases.outcome)
    words = f"Candidate predictors: {len(cases.design.columns):,}, making {count(parameters, 'parameter')}."
    if not parameters:
        return words
    each = cases.outcome.effective_size / parameters
    return f"{words} {counted} per parameter: {each:{',.0f' if each >= 100 else '.3g'}}."


def description_of(study: object) -> Description:
    if isinstance(study, Evaluation):
        return describe([study.cases], [], set(study.model.spec.inputs))
    if isinstance(study, Validation | Comparison):
        each = study.results.values() if isinstance(study, Comparison) else [study]
        used = {name for one in each for name in one.model.essential.spec.inputs}
        outsides = [one.external.cases for one in each if one.external]
        return describe([one.cases for one in each], outsides, used)
    raise InputError("Only a validation, an update, an evaluation or a comparison has rows to describe.")


def characteristics(study: object) -> list[Block]:
    found = description_of(study)
    rows = [
        [line.label, *(line.cells.get(heading, "") for heading in found.headings)] for line in found.lines
    ]
    levels = frozenset(i + 1 for i, line in enumerate(found.lines) if line.is_level)
    caption = "The cases analysed. Percentages are of those with a value."
    grid = Grid([["", *found.headings], *rows], caption, levels)
    return [grid, Paragraph(" ".join(found.notes), "note")] if found.notes else [grid]


def as_frame(found: Description) -> pd.DataFrame:
    """Each line stands alone, so a level carries its variable's name."""
    labels, variable = [], ""
    for line in found.lines:
        variable = variable if line.is_level else line.label
        labels.append(f"{variable}: {line.label}" if line.is_level else line.label)
    index = pd.Index(labels, name="Characteristic")
    frame = pd.DataFrame([line.cells for line in found.lines], index, found.headings, object).fillna("")
    frame = frame[(frame != "").any(axis=1)]
    frame.attrs["notes"] = found.notes
    return frame

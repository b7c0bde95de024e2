"""Which rows were analysed: in words, as a flow from the file, and as Table 1."""

from collections.abc import Iterator

import pandas as pd

from honestfit.cases.cases import Cases, complete_rows
from honestfit.core.errors import InputError
from honestfit.report.blocks import Block, Grid, Paragraph
from honestfit.report.phrases import count, rows_and_events, with_counts
from honestfit.studies.comparison import Comparison
from honestfit.studies.description import Description, describe
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.validation import Validation

MOST_MISSING_SHOWN = 10


def rows_in_words(cases: Cases) -> str:
    return " ".join([f"{rows_and_events(cases)}.", *rows_in_use(cases)])


def rows_in_use(cases: Cases) -> Iterator[str]:
    account = cases.account
    if account.rows_dropped:
        why = "that the fit did not use"
        if account.dropped_through:
            why = f"for missing values in {with_counts(account.dropped_through)}"
        yield f"Left out: {account.rows_dropped:,} of {len(cases) + account.rows_dropped:,} rows {why}."
    if account.imputed:
        yield f"Missing values were imputed in {with_counts(account.imputed)}."
    if account.competing:
        yield f"Counted as competing events: {with_counts(account.competing)}."
    if account.censored:
        yield f"Counted as censoring: {with_counts(account.censored)}."
    if account.weights:
        worth = f"{cases.effective_rows:,.0f}"
        yield f"Rows are weighted by {account.weights}, and tell as much as {worth} unweighted ones."
    if account.prevalence:
        yield f"Risks and figures are for a population in which {100 * account.prevalence:g}% have the event."
    if account.people:
        yield (
            f"Rows with the same {' and '.join(account.people)} were taken for one person's, "
            "and kept together in resampling (cluster='none' parts them)."
        )
    if account.strata:
        yield f"The rows of each {' and '.join(account.strata)} were kept together in resampling."
    if account.copies:
        yield (
            f"Copies of another row, kept with it in resampling: {account.copies:,} "
            "(copies='separate' parts them)."
        )


def flow(cases: Cases, caption: str, start: str = "") -> Grid:
    """The rows at the start, less each step that is not indented, are the rows analysed."""
    account = cases.account
    grid, indented = [["", "Rows"]], set()

    def add(step: str, rows: int, is_indented: bool = False) -> None:
        if is_indented:
            indented.add(len(grid))
        grid.append([step, f"{rows:,}"])

    set_aside = {reason: rows for reason, rows in account.set_aside if rows}
    total = len(cases) + account.rows_dropped + sum(set_aside.values())
    add(start or f"Rows in the {'file' if account.path else 'table'}", total)
    for reason, rows in set_aside.items():
        add(reason, rows)
    add("Left out for missing values", account.rows_dropped)
    for name, rows in list(account.dropped_through.items())[:MOST_MISSING_SHOWN]:
        add(f"in {name}", rows, is_indented=True)
    add("Rows analysed", len(cases))
    if account.imputed:
        add("with a value imputed", _rows_with_holes(cases), is_indented=True)
    if cases.events is not None:
        add("with the event", cases.events, is_indented=True)
    for name, rows in account.competing.items():
        add(f"with a competing event ({name})", rows, is_indented=True)
    return Grid(grid, caption, frozenset(indented))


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
    written = f"{each:,.0f}" if each >= 100 else f"{each:.3g}"
    return f"{words} {counted} per parameter: {written}."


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
    rows = [[line.label, *(line.cells.get(name, "") for name in found.headings)] for line in found.lines]
    levels = frozenset(i + 1 for i, line in enumerate(found.lines) if line.is_level)
    caption = "The cases analysed. Percentages are of those with a value."
    grid = Grid([["", *found.headings], *rows], caption, levels)
    return [grid, Paragraph(" ".join(found.notes), "note")] if found.notes else [grid]


def as_frame(found: Description) -> pd.DataFrame:
    """Each line stands alone, so a level carries its variable's name."""
    labels, variable = [], ""
    for line in found.lines:
        if line.is_level:
            labels.append(f"{variable}: {line.label}")
        else:
            variable = line.label
            labels.append(variable)
    index = pd.Index(labels, name="Characteristic")
    frame = pd.DataFrame([line.cells for line in found.lines], index, found.headings, object).fillna("")
    frame = frame[(frame != "").any(axis=1)]
    frame.attrs["notes"] = found.notes
    return frame

"""A fitted model's coefficients and equation."""

from collections.abc import Iterator

import pandas as pd

from honestfit.models.coefficients import coefficient_table, equation
from honestfit.models.model import Model
from honestfit.report.decimals import even_spans, evenly
from honestfit.report.effects import effect_sections, references_in_words
from honestfit.report.grids import transposed
from honestfit.report.phrases import Section, with_interval

MOST_COEFFICIENTS_SHOWN = 200


def model_sections(model: Model) -> list[Section]:
    if model.regression is None:
        return [Section("The model", [f"{model.description}, fitted to all rows."])]
    table = coefficient_table(model)
    table = table[table.coefficient != 0]
    if len(table) > MOST_COEFFICIENTS_SHOWN:
        advice = f"It has {len(table):,} coefficients. Save them with --coefficients or model.save_table()."
        return [Section("The model", [" ".join([*_origin(model), advice])])]
    title = "The model" if model.shrinkage is None else "The shrunk model"
    words = " ".join([*_origin(model), *references_in_words(model)])
    grid = _coefficients(table, model.family.ratio)
    return [Section(title, [words], grid, equation(model)), *effect_sections(model)]


def _origin(model: Model) -> Iterator[str]:
    if (factor := model.shrinkage) is not None:
        yield f"Each coefficient is multiplied by {factor:.3f}, and the intercept or baseline refitted."
    elif model.is_published:
        yield f"This is {model.description}."
    else:
        yield "Fitted to all the development data."
        if model.why_no_intervals:
            yield f"No intervals are given, because {model.why_no_intervals}."


def _coefficients(table: pd.DataFrame, ratio: str | None) -> list[list[str]]:
    has_intervals = "low" in table
    columns = [["Term", *table.index], ["Coefficient", *evenly(table.coefficient)]]
    if has_intervals:
        columns.append(["95% interval", *even_spans(table.low, table.high)])
    if ratio and ratio in table:
        heading = ratio.capitalize().replace("_", " ") + (" (95% interval)" if has_intervals else "")
        ratios = table.reindex(columns=[ratio, f"{ratio}_low", f"{ratio}_high"])
        rows = ratios.set_axis(["estimate", "low", "high"], axis=1).itertuples()
        columns.append([heading, *(with_interval(row) if row.estimate > 0 else "" for row in rows)])
    return transposed(columns)

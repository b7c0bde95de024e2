"""A model's effects and its Wald tests, as sections and as facts."""

from typing import Any

import pandas as pd

from honestfit.core.errors import InputError
from honestfit.models.effects import contrasts, reference_levels
from honestfit.models.model import Model
from honestfit.models.profiles import ratio_in_words
from honestfit.models.wald import wald_tests
from honestfit.report.phrases import Section, with_interval

SMALLEST_P = 0.0001


def effect_sections(model: Model) -> list[Section]:
    found = []
    if (table := _contrasts(model)) is not None:
        found.append(_effects(model, table))
    if model.uncertainty and model.terms:
        found.append(_tests(model))
    return found


def references_in_words(model: Model) -> list[str]:
    levels = "; ".join(f"{name} = {level}" for name, level in reference_levels(model).items())
    return [f"Reference levels: {levels}."] if levels else []


def effect_facts(model: Model) -> dict[str, Any]:
    if model.regression is None:
        return {}
    table = _contrasts(model)
    facts = {
        "reference_levels": reference_levels(model),
        "contrasts": None if table is None else table.to_dict("records"),
        "wald_tests": wald_tests(model).reset_index().to_dict("records") if model.uncertainty else None,
    }
    return {name: value for name, value in facts.items() if value}


def _contrasts(model: Model) -> pd.DataFrame | None:
    """Only where the coefficients are shown as ratios too: a penalty or a selection biases them."""
    if not (model.uncertainty or model.imputer):
        return None
    try:
        table = contrasts(model)
    except InputError:
        return None
    return None if table.empty else table


def _effects(model: Model, table: pd.DataFrame) -> Section:
    ratio = model.family.ratio
    shown = [ratio, f"{ratio}_low", f"{ratio}_high"] if ratio else ["difference", "low", "high"]
    heading = ratio_in_words(model.family) + (" (95% interval)" if model.uncertainty else "")
    figures = table[shown].set_axis(["estimate", "low", "high"], axis=1).itertuples()
    grid = [["Comparison", heading]]
    for row, found in zip(table.to_dict("records"), figures, strict=True):
        whose = f"{row['of']}: " if "of" in row else ""
        at = f", at {row['at']}" if row["at"] else ""
        cell = with_interval(found) if ratio else _difference(found)
        grid.append([f"{whose}{row['predictor']}: {row['value']} against {row['against']}{at}", cell])
    words = (
        "A number's upper quartile against its lower (or the ends of its range, where those coincide), and "
        "each level against the first, with the other predictors held still."
    )
    return Section("Effects", [words], grid)


def _difference(found: Any) -> str:
    """In the outcome's own unit, which may be large or small."""
    return f"{found.estimate:.4g}" + ("" if pd.isna(found.low) else f" ({found.low:.4g} to {found.high:.4g})")


def _tests(model: Model) -> Section:
    table = wald_tests(model)
    statistic, heading = ("f", "F") if "f" in table else ("chi_square", "Chi-square")
    grid = [["Term", heading, "Degrees of freedom", "p"]]
    for row in table.reset_index().to_dict("records"):
        name = row["term"] if row["part"] in ("all", "together") else f"{row['term']}: {row['part']}"
        p = f"<{SMALLEST_P}" if row["p_value"] < SMALLEST_P else f"{row['p_value']:#.2g}"
        degrees = f"{row['degrees']} and {row['error_degrees']:.0f}" if "f" in row else str(row["degrees"])
        grid.append([name, f"{row[statistic]:.2f}", degrees, p])
    words = "Each tests that all of a term's coefficients are 0. A predictor's include its interactions'."
    return Section("Wald tests", [words], grid)

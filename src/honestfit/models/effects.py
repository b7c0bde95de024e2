"""What each predictor does to the prediction, while the others stay at typical values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices, Matrix, Vector, expit, logit
from honestfit.core.quantiles import student
from honestfit.formula.factors import Category
from honestfit.models.model import Model
from honestfit.models.profiles import Profiles, profiles_for, refusal

POINTS = 60  # evenly spaced along a curve
NUDGE = 1e-4  # of a linear predictor, to find how fast a prediction moves with it


class Effect(NamedTuple):
    """The matrices have a row to each line of the plot, and a column to each value."""

    name: str
    values: Vector
    estimate: Matrix
    low: Matrix  # NaN where no interval is valid
    high: Matrix


def is_relative(profiles: Profiles) -> bool:
    """The covariance leaves a baseline out, so with one only ratios between patients have an interval."""
    return profiles.fit.baseline is not None


def line_names(profiles: Profiles) -> list[str]:
    family = profiles.model.family
    return family.link_names if is_relative(profiles) else family.outputs


def plotted(model: Model) -> Profiles:
    profiles = profiles_for("plot of effects", model)
    if not np.isfinite(model.once(_typical_row)).all():
        raise refusal("plot of effects", "one of its terms is undefined where all predictors are typical")
    return profiles


def strongest(profiles: Profiles, most: int) -> list[str]:
    """By how far the linear predictor moves over their quartiles or levels. In the formula's order."""
    names = list(profiles.parts_of)
    if len(names) <= most:
        return names

    def reach(name: str) -> float:
        links = profiles.links(profiles.parts_of[name], {name: _landmarks(profiles, name)})
        return float(np.nan_to_num(np.fmax.reduce(links, axis=1) - np.fmin.reduce(links, axis=1)).max())

    return [names[i] for i in sorted(np.argsort([-reach(name) for name in names], kind="stable")[:most])]


def effect(model: Model, name: str) -> Effect:
    """The risk or the mean, or else the ratio to a patient who is typical in this predictor too."""
    profiles = plotted(model)
    values, parts = profiles.span(name, POINTS), profiles.parts_of[name]
    if is_relative(profiles):
        change, _, margin = _change(profiles, name, values, profiles.typical(name))
        ends = (np.exp(np.clip(end, -50, 50)) for end in (change, change - margin, change + margin))
        return Effect(name, values, *ends)

    matrix = np.repeat(model.once(_typical_row), len(values), axis=1)
    matrix[profiles.positions(parts)] = profiles.encoded(parts, {name: values})
    links, family = profiles.coefficients @ matrix, profiles.model.family
    there, back = (logit, expit) if family.bounds == (0, 1) else (np.asarray, np.asarray)

    def predicted(links: Matrix) -> Matrix:
        expected = family.predictions(links, None, np.zeros(len(values), np.intp)).expected
        return np.reshape(np.asarray(expected), (len(values), -1)).T

    # The delta method, on the scale of log odds for a risk. With one linear predictor it is exact.
    centre, nudges = there(predicted(links)), NUDGE * np.eye(len(links))[:, :, None]
    slopes = [np.ones_like(centre)]
    if len(links) > 1:
        slopes = [(there(predicted(links + nudge)) - centre) / NUDGE for nudge in nudges]
    margins = [
        _error_and_margin(profiles, np.arange(len(matrix)), np.array(by_link)[:, None] * matrix)[1]
        for by_link in zip(*slopes, strict=True)
    ]
    return Effect(name, values, predicted(links), back(centre - margins), back(centre + margins))


def contrasts(model: Model) -> pd.DataFrame:
    """A number's upper quartile against its lower, and each level against the first.

    `difference` is in the linear predictor, and `at` holds the typical values on which it depends.
    """
    profiles, rows = profiles_for("table of effects", model), []
    for name in profiles.parts_of:
        values = profiles.possible(name, _landmarks(profiles, name))
        if len(values) < 2:
            continue
        others = values[1:] if profiles.known(name).levels else values[-1:]
        found = np.array(_change(profiles, name, others, values[0]))
        for link, own in zip(model.family.link_names, found.swapaxes(0, 1), strict=True):
            for value, change, error, margin in zip(others, *own, strict=True):
                compared = (profiles.in_words(name, end) for end in (value, values[0]))
                figures = [change, error, change - margin, change + margin]
                rows.append([link, name, *compared, held_at(profiles, name), *figures])
    names = ["of", "predictor", "value", "against", "at", "difference", "standard_error", "low", "high"]
    table = pd.DataFrame(rows, columns=names).astype(dict.fromkeys(names[-4:], float))
    if ratio := model.family.ratio:
        logs = table[["difference", "low", "high"]]
        table[[ratio, f"{ratio}_low", f"{ratio}_high"]] = np.exp(logs.clip(upper=700))
    return table if model.family.links > 1 else table.drop(columns="of")


def held_at(profiles: Profiles, name: str) -> str:
    others = profiles.partners(name)
    return ", ".join(f"{other} = {profiles.in_words(other, profiles.typical(other))}" for other in others)


def reference_levels(model: Model) -> dict[str, str]:
    categories = (f for f in model.essential.spec.factors.values() if isinstance(f, Category))
    return {category.known.name: category.known.levels[category.order[0]] for category in categories}


def _landmarks(profiles: Profiles, name: str) -> Vector:
    """The levels or the quartiles, or the ends of the range where the quartiles coincide."""
    template = profiles.model.template
    if (quartiles := template.typical[name].quartiles) is None:
        return np.arange(len(profiles.known(name).levels), dtype=float)
    return np.array(quartiles if quartiles[0] < quartiles[2] else template.ranges[name], dtype=float)


def _typical_row(model: Model) -> Matrix:
    profiles = model.once(Profiles.of)
    row, parts = np.zeros((profiles.coefficients.shape[1], 1)), list(profiles.factors)
    row[0], row[profiles.positions(parts)] = 1, profiles.encoded(parts, {})
    return row


def _change(profiles: Profiles, name: str, values: Vector, against: float) -> tuple[Matrix, Matrix, Matrix]:
    """In each linear predictor, with its standard error and half its interval."""
    parts = profiles.parts_of[name]
    matrix, positions = profiles.encoded(parts, {name: np.append(values, against)}), profiles.positions(parts)
    gaps, each_link = matrix[:, :-1] - matrix[:, -1:], np.eye(len(profiles.coefficients))
    found = [_error_and_margin(profiles, positions, only[:, None, None] * gaps) for only in each_link]
    errors, margins = np.swapaxes(found, 0, 1)
    return profiles.coefficients[:, positions] @ gaps, errors, margins


def _error_and_margin(profiles: Profiles, positions: Indices, weights: Matrix) -> Matrix:
    """Of weighted sums of coefficients. `weights` run by linear predictor, position and patient."""
    if (uncertainty := profiles.model.uncertainty) is None:
        return np.full((2, weights.shape[2]), np.nan)
    links, width = profiles.fit.coefficients.shape
    is_fitted = positions < width  # the offset is not
    places = (width * np.arange(links)[:, None] + positions[is_fitted]).ravel()
    flat = weights[:, is_fitted].reshape(len(places), weights.shape[2])
    errors = np.sqrt(np.abs(np.sum(flat * (uncertainty.covariance[np.ix_(places, places)] @ flat), axis=0)))
    degrees = [uncertainty.fewest_degrees(places[own != 0]) for own in flat.T]
    reach = {own: student(own) for own in set(degrees)}
    return np.array([errors, errors * [reach[own] for own in degrees]])

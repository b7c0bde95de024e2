"""A linear predictor as a sum of scales that can each be read on their own, and what the total means."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from honestfit.cases.cases import stratum_names
from honestfit.core.arrays import Matrix, Vector, round_step
from honestfit.core.errors import InputError, listing
from honestfit.formula.factors import Category, Condition
from honestfit.formula.syntax import Call, Expression, names_in
from honestfit.models.profiles import Profiles, at_each_horizon, predicted_in_words, refusal

MOST_LINES = 45
POINTS = 1000  # along a number's scale
MOST_MISREAD = 0.005  # in log odds or log hazard, on any one scale
STEPS_ACROSS = 4  # at least, of a number on which another number's scale depends

Variable = str | Expression  # a predictor, or a condition or a category that is computed from numbers


class Scale(NamedTuple):
    name: str
    values: Vector
    links: Vector  # what each value adds to the linear predictor
    labels: Sequence[str] = ()  # of values that stand alone, with nothing between them
    condition: str = ""  # under which it holds, such as ", if sex = male"


def too_long() -> InputError:
    return refusal("nomogram", f"it would need more than {MOST_LINES} lines. Use save_calculator")


def predictor_scales(profiles: Profiles) -> list[list[Scale]]:
    """Groups of scales. A patient is read on exactly one scale of each group."""
    if profiles.model.family.links > 1:
        raise refusal("nomogram", "it has several linear predictors, which no one total can stand for")
    if not profiles.has_level:
        raise refusal("nomogram", "it gives no risks without horizon=")
    if profiles.fit.separated:
        raise refusal("nomogram", "the outcome is separated, so some points would be infinite. Use penalty=")
    if len(profiles.parts_of) > MOST_LINES:
        raise too_long()
    return [_scales(profiles, variables, parts) for variables, parts in _groups(profiles)]


def outcome_scales(profiles: Profiles, links: Vector) -> list[Scale]:
    """What is predicted at these values of the linear predictor, by horizon, stratum and output."""
    scales, strata = [], stratum_names(profiles.model.spec)
    if len(strata) > MOST_LINES:
        raise too_long()
    for family, stratum in itertools.product(at_each_horizon(profiles.model.family), strata or [0]):
        found = family.predictions(links[None], profiles.fit.baseline, np.full(len(links), stratum))
        values = np.reshape(np.asarray(found.expected), (len(links), -1)).T
        names = [predicted_in_words(family)]
        if len(values) > 1:  # classes that share one linear predictor are in order
            values = np.cumsum(values[::-1], axis=0)[::-1][1:]
            names = [f"{names[0]} = {output} or higher" for output in family.outputs[1:]]
        when = f" by {family.horizon:g}" if family.horizon else ""
        where = f", if {by.known.name} = {strata[stratum]}" if (by := profiles.model.spec.strata) else ""
        scales += [Scale(name + when, own, links, (), where) for name, own in zip(names, values, strict=True)]
    return scales


def _groups(profiles: Profiles) -> list[tuple[list[Variable], list[int]]]:
    """Each group's variables, the one along its scales first, and its parts of the linear predictor."""
    variables = {part: _variables(profiles, part) for part in profiles.factors}
    groups: dict[Variable, tuple[list[Variable], list[int]]] = {}
    for part in sorted(variables, key=lambda part: -len(variables[part])):
        own = variables[part]
        host = next((host for host, (held, _) in groups.items() if set(own) <= set(held)), None)
        host = host or max(own, key=lambda variable: _detail(profiles, variable))
        held, parts = groups.setdefault(host, ([host], []))
        held += [variable for variable in own if variable not in held]
        parts.append(part)
    return sorted(groups.values(), key=lambda group: min(group[1]))


def _variables(profiles: Profiles, part: int) -> list[Variable]:
    found: list[Variable] = []
    for expression in profiles.factors[part]:
        names, factor = names_in(expression), profiles.model.spec.factors.get(expression)
        cuts = isinstance(factor, Condition | Category) and any(profiles.choices(n) is None for n in names)
        found += [expression] if cuts else names
    return list(dict.fromkeys(found))


def _detail(profiles: Profiles, variable: Variable) -> tuple[float, int]:
    """A number goes along the scale rather than a category, and a curve rather than a line."""
    if not isinstance(variable, str):
        return len(_choices(profiles, variable)), 0
    choices = profiles.choices(variable)
    return math.inf if choices is None else len(choices), len(profiles.positions(profiles.parts_of[variable]))


def _is_number(profiles: Profiles, variable: Variable) -> bool:
    return isinstance(variable, str) and profiles.choices(variable) is None


def _choices(profiles: Profiles, variable: Variable) -> dict[float, str]:
    if not isinstance(variable, str):
        factor = profiles.model.spec.factors[variable]
        return dict(enumerate(factor.known.levels if isinstance(factor, Category) else ("no", "yes")))
    if _is_number(profiles, variable):
        low, high = profiles.model.template.ranges[variable]
        step = round_step((high - low) / STEPS_ACROSS)
        inside = np.arange(math.floor(low / step + 1.3), math.ceil(high / step - 0.3))  # not near an end
        values = np.r_[low, step * inside, high]
    else:
        values = profiles.span(variable, POINTS)
    return {value: profiles.in_words(variable, value) for value in values}


def _scales(profiles: Profiles, variables: list[Variable], parts: list[int]) -> list[Scale]:
    host, *others = variables
    numbers = [str(variable) for variable in variables if _is_number(profiles, variable)]
    settings = [_choices(profiles, other) for other in others]
    if len(numbers) > 2:
        raise refusal("nomogram", f"the numbers {listing(numbers)} act together. Use save_calculator")
    if math.prod(map(len, settings)) > MOST_LINES:
        raise too_long()
    levels = {} if numbers else _choices(profiles, host)
    values = profiles.span(str(host), POINTS) if numbers else np.array(list(levels), dtype=float)

    def links_at(setting: Sequence[float], values: Vector = values) -> Vector:
        given = dict(zip(variables, [values, *(np.full(len(values), v) for v in setting)], strict=True))
        chosen = {name: own for name, own in given.items() if isinstance(name, str)}
        forced = {factor: own for factor, own in given.items() if not isinstance(factor, str)}
        return profiles.links(parts, chosen, forced)[0]

    scales = []
    for setting in itertools.product(*settings):
        named = zip(others, settings, setting, strict=True)
        where = " and ".join(_stated(other, words[value]) for other, words, value in named)
        condition = f", if {where}" if where else ""
        scales.append(Scale(_named(host), values, links_at(setting), list(levels.values()), condition))
    links = np.array([scale.links for scale in scales])
    if len(values) == 0 or not np.isfinite(links).all():
        names = listing(map(_named, variables))
        raise refusal("nomogram", f"its terms in {names} are undefined in part of their range")
    if numbers:
        middles = (values[1:] + values[:-1]) / 2
        middles = middles.round() if profiles.model.template.typical[str(host)].is_whole else middles
        true = np.array([links_at(setting, middles) for setting in itertools.product(*settings)])
        misses = true - [np.interp(middles, values, own) for own in links]
        if not np.abs(misses).max(initial=0) <= 3 * _allowed(profiles, links):
            advice = "Write a step as a term of its own, such as I(x > 50)"
            raise refusal("nomogram", f"the scale of {host} jumps, or is too steep somewhere. {advice}")
    if len(numbers) == 2:
        miss = _miss_between_scales(links_at, links, settings, others.index(numbers[1]))
        if not miss <= _allowed(profiles, links):
            both = " and ".join(numbers)
            raise refusal("nomogram", f"{both} act together and both are curved. Use save_calculator")
    return scales


def _miss_between_scales(
    links_at: Callable[[Sequence[float]], Vector], links: Matrix, settings: list[dict[float, str]], axis: int
) -> float:
    """The worst error of a reader who goes straight from one scale to the next, along this setting."""
    grid, misses = links.reshape(*map(len, settings), -1), []
    for share in (0.2, 0.5, 0.8):
        between = [a + share * (b - a) for a, b in itertools.pairwise(settings[axis])]
        each = itertools.product(*settings[:axis], between, *settings[axis + 1 :])
        read = np.delete(grid, -1, axis) + share * np.diff(grid, axis=axis)
        misses.append(read.reshape(-1, links.shape[1]) - [links_at(setting) for setting in each])
    return float(np.abs(misses).max())


def _allowed(profiles: Profiles, links: Matrix) -> float:
    return misreading_allowed(profiles, float(np.ptp(links)))


def misreading_allowed(profiles: Profiles, reach: float) -> float:
    """A mean has its own unit, so it is judged by how far the linear predictor reaches."""
    return MOST_MISREAD if profiles.model.family.ratio else reach / 500


def _named(variable: Variable) -> str:
    if isinstance(variable, Call) and variable.function in ("I", "(", "factor"):
        return str(variable.arguments[0])
    return str(variable)


def _stated(variable: Variable, value: str) -> str:
    return f"{variable} = {value}" if isinstance(variable, str) else f"({_named(variable)}) = {value}"

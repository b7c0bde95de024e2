"""From what a researcher expects to the rows that a study needs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from honestfit.core import limits
from honestfit.core.checks import Check, number, switch, whole
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.studies.planning.binary import BinarySetting
from honestfit.studies.planning.continuous import ContinuousSetting
from honestfit.studies.planning.setting import Precision, Setting
from honestfit.studies.planning.simulation import STEP, Simulation, simulate
from honestfit.studies.planning.survival import SurvivalSetting

SETTINGS: dict[str, type[Setting]] = {
    kind.name: kind for kind in (BinarySetting, SurvivalSetting, ContinuousSetting)
}
MOST_ROWS = 1_000_000_000
MOST_PARAMETERS = 1_000_000
RAREST = 1e-6  # share of the cases, or of the variance
_POSITIVE = number(1 / limits.MAGNITUDE, limits.MAGNITUDE)
CHECKS: dict[str, Check] = {
    "parameters": whole(1, MOST_PARAMETERS),
    "event_rate": number(0, 1),
    "auc": number(0.5, 1),
    "c_index": number(0.5, 1),
    "r2": number(0, 1),
    **dict.fromkeys(("rate", "follow_up", "horizon", "sd"), number(0)),
    "mean": number(-limits.MAGNITUDE, limits.MAGNITUDE),
}


@dataclass(frozen=True, eq=False)
class Plan:
    given: Mapping[str, float]
    setting: Setting
    criteria: Mapping[str, int]

    @property
    def riley(self) -> int:
        return max(self.criteria.values())

    @property
    def rows(self) -> int:
        return self.riley

    @property
    def events(self) -> int | None:
        share = self.setting.event_share
        return None if share is None else round(share * self.rows)


@dataclass(frozen=True, eq=False)
class DevelopmentPlan(Plan):
    parameters: int
    simulation: Simulation | None
    seed: int

    @property
    def rows(self) -> int:
        return max(self.riley, self.simulation.rows or 0) if self.simulation else self.riley


@dataclass(frozen=True, eq=False)
class ValidationPlan(Plan):
    precisions: Mapping[str, Precision]

    def widths(self) -> pd.DataFrame:
        """Of each 95% interval, at sizes around the recommendation."""
        sizes = np.unique(np.ceil(self.rows * STEP ** np.arange(-4, 3)).astype(int))
        widths = {f"{name}_width": wanted.width_at(sizes) for name, wanted in self.precisions.items()}
        return pd.DataFrame(widths, index=pd.Index(sizes, name="rows"))


def plan(expected: Mapping[str, Any], validation: bool, options: Options) -> DevelopmentPlan | ValidationPlan:
    given = {name: CHECKS[name](name, value) for name, value in expected.items() if value is not None}
    kind = _kind_of(given)
    _check_strength(kind, given)
    if switch("validation", validation) and "parameters" in given:
        raise InputError("An outside validation fits no model, so leave out parameters=.")
    if not validation and "parameters" not in given:
        raise InputError(
            "Give parameters=, the number of candidate parameters, or validation=True for an outside "
            "validation.",
            option="parameters",
        )
    _refuse_extremes(given)
    setting = kind.of(given)
    if setting.r2 < 1 / MOST_ROWS:
        raise InputError(f"So weak a model would need over {MOST_ROWS:,} rows. Check what you expect of it.")
    if validation:
        precisions = setting.precisions()
        criteria = {name: wanted.rows for name, wanted in precisions.items()} | dict(kind.fewest_to_validate)
        return ValidationPlan(given, setting, _within_reason(criteria), precisions)
    parameters = given["parameters"]
    criteria = _within_reason(setting.criteria(parameters))
    simulation = simulate(setting, parameters, max(criteria.values()), options)
    return DevelopmentPlan(given, setting, criteria, parameters, simulation, options.seed)


def _kind_of(given: Mapping[str, float]) -> type[Setting]:
    named = {kind: [name for name in kind.described_by if name in given] for kind in SETTINGS.values()}
    kinds = [kind for kind, names in named.items() if names]
    if not kinds:
        ways = "; ".join(f"{_together(kind.described_by)} for a {kind.name} one" for kind in named)
        raise InputError(f"Describe the outcome. Give {ways}.")
    if len(kinds) > 1:
        first, second = (f"{named[kind][0]}= is for a {kind.name} outcome" for kind in kinds[:2])
        raise InputError(f"The inputs contradict each other: {first}, and {second}.")
    if absent := tuple(name for name in kinds[0].described_by if name not in given):
        raise InputError(f"A {kinds[0].name} outcome also needs {_together(absent)}.", option=absent[0])
    return kinds[0]


def _check_strength(kind: type[Setting], given: Mapping[str, float]) -> None:
    ways = " or ".join(f"{name}=" for name in dict.fromkeys([kind.metric, "r2"]))
    stated = [other.metric for other in SETTINGS.values() if other.metric in given]
    if foreign := [name for name in stated if name not in (kind.metric, "r2")]:
        raise InputError(f"A {kind.name} outcome takes {ways}, not {foreign[0]}=.")
    if len(stated) > 1:
        raise InputError(f"Give {ways}, not both, as each fixes the other.")
    if not stated:
        raise InputError(f"Give {ways}, as you expect it on new cases.", option=kind.metric)


def _refuse_extremes(given: Mapping[str, float]) -> None:
    """Those for which the formulas would lose their digits."""
    for name in ("rate", "follow_up", "horizon", "sd", "mean"):
        if given.get(name):
            _POSITIVE(name, abs(given[name]))
    if "event_rate" in given and not RAREST <= given["event_rate"] <= 1 - RAREST:
        raise InputError("With this event_rate=, under one case in a million is in the rarer class.")
    if given.get("r2", 0) > 1 - RAREST:
        raise InputError("This r2= is that of a perfect model. Expect less of it.", option="r2")
    for time in ("follow_up", "horizon"):
        if given.get("rate", math.inf) * given.get(time, 1) < RAREST:
            raise InputError(f"With this rate= and {time}=, under one case in a million has the event.")


def _within_reason(criteria: dict[str, int]) -> dict[str, int]:
    for name, rows in criteria.items():
        if rows > MOST_ROWS:
            raise InputError(
                f"The criterion {name!r} asks for over {MOST_ROWS:,} rows. Check the inputs and their units."
            )
    return criteria


def _together(names: tuple[str, ...]) -> str:
    *first, last = (f"{name}=" for name in names)
    return f"{', '.join(first)} and {last}" if first else last

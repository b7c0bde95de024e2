"""Competing risks: a Cox model for each cause, and from them the absolute risk of the event."""

import functools
import textwrap
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, logit
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.families.cox import NO_HAZARD, Survival
from honestfit.families.family import FEWEST_CASES, Baseline, Family, Noise, StoredOutcome
from honestfit.families.incidence import incidence
from honestfit.families.survival import SurvivalFamily, baseline_at, levels_at, regular_grid
from honestfit.formula.evaluate import Columns
from honestfit.formula.stored import require
from honestfit.formula.syntax import Expression

STEPS = 200  # equal ones up to a horizon, in each of which the causes' hazards keep one ratio
MOST_LOG_HAZARD = 50.0


@dataclass(frozen=True, eq=False)
class CompetingFamily(SurvivalFamily):
    causes: tuple[str, ...] = ()  # the competing events that have a model; other data may code them otherwise

    name, regression = "competing-risks", "cause-specific Cox regression with Efron's ties"
    stated_as = ()

    @classmethod
    def to_fit(cls, family: Family) -> Family:
        """A new model for an outcome that has competing events must model them too."""
        if isinstance(family, SurvivalFamily) and family.competing:
            return cls(family.expression, family.status).seen_as(family)
        return family

    def check_model(self, options: Options) -> None:
        if options.outside_model:
            raise InputError(
                "competing= needs the built-in Cox model, as an outside model knows only one kind of event. "
                "To judge risks that were made elsewhere, use honestfit.published(outcome, risk=column)."
            )

    def under(self, options: Options) -> Self:
        if options.competing == ("none",):
            raise InputError("This model's risks allow for competing events, so competing='none' is refused.")
        return super().under(options)

    def coded(self, columns: Columns) -> Self:
        family = super().coded(columns)
        return replace(family, causes=self.causes or family.competing)

    def stored(self) -> StoredOutcome:
        return SurvivalFamily.stored(replace(self, competing=self.causes))

    @classmethod
    def restored(cls, expression: Expression, stored: StoredOutcome) -> Self:
        require(bool(stored.competing and stored.horizons), "it has no competing event or no horizon")
        family = super().restored(expression, stored)
        return replace(family, causes=family.competing)

    @classmethod
    def noise(cls, rows: int, events: int, rng: np.random.Generator) -> Noise:
        """Half of the other rows have a competing event, and half of the events come by the horizon."""
        if rows < events + 2 * FEWEST_CASES:
            raise InputError(
                f"For competing events, rows must be at least {2 * FEWEST_CASES} more than events."
            )
        status = rng.permutation(np.where(np.arange(rows) < events, 1, 2 * (np.arange(rows) % 2)))
        time = rng.exponential(size=rows)
        options = {"event": 1, "competing": (2,), "horizon": (float(np.median(time[status == 1])),)}
        return Noise("Surv(time, y)", {"y": status, "time": time}, options)

    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Any:
        if not self.horizon:
            raise InputError(
                "competing= needs horizon=, the time by which the risk of the event is predicted.",
                option="horizon",
            )
        return super().outcome(columns, strata, weights)

    @property
    def link_names(self) -> list[str]:
        return [self.status.short_name, *self.causes]

    def parts(self, outcome: Any) -> list[Survival]:
        parts = [outcome.only(cause + 1) for cause in range(self.links)]
        for name, part in zip(self.link_names, parts, strict=True):
            if part.events < FEWEST_CASES:
                raise InputError(
                    f"Only {part.events} rows end in {name!r}, and its Cox model needs {FEWEST_CASES}. Merge "
                    "it with another competing event, or leave it out of competing= (competing='none' if it "
                    "is the only one), which censors it."
                )
        return parts

    def baseline(self, outcome: Any, weights: Vector, links: Matrix, whole: bool) -> Baseline:
        steps = np.concatenate([_steps(horizon) for horizon in self.horizons])
        times = np.union1d(steps, regular_grid(outcome.time.max()) if whole else [])
        each = [baseline_at(times, outcome.only(k + 1), weights, link, whole) for k, link in enumerate(links)]
        return Baseline(np.concatenate([b.centres for b in each]), times, np.vstack([b.levels for b in each]))

    def predictions(self, links: Matrix, baseline: Baseline, strata: Indices) -> Predictions:
        risks = incidence(self._hazards(baseline), links - baseline.centres[:, None], strata)[None]
        return Predictions(risks, logit(risks), risks)

    def _hazards(self, baseline: Baseline) -> Matrix:
        """In each step to the horizon: by cause, step and stratum."""
        levels = levels_at(baseline, _steps(self.horizons[-1]))
        cumulative = np.exp(np.minimum(levels, MOST_LOG_HAZARD)) * (levels != NO_HAZARD)
        return np.diff(cumulative, axis=1, prepend=0).clip(0)

    def equation(self, baseline: Baseline, strata: dict[int, str]) -> tuple[str, list[str]]:
        """In Python, since a sum over time needs a loop."""
        hazards = self._hazards(baseline)
        lines = [
            f"# Each cause's hazard at lp = 0, in each step of time: {listing(map(repr, self.link_names))}."
        ]
        for stratum, name in (strata or {0: ""}).items():
            steps = (",".join(f"{h:.12g}" for h in step) for step in hazards[:, :, stratum].T if step.any())
            text = textwrap.fill(" ".join(f"({step})," for step in steps), 100, subsequent_indent="    ")
            lines.append(f"steps = [{text}]" + f"  # in stratum {name!r}" * bool(strata))
        each = " + ".join(f"h[{k}] * exp(lp{k + 1})" for k in range(self.links))
        lines += [
            "risk = 0; free = 1",
            "for h in steps:",
            f"    total = {each}; leaving = free * (1 - exp(-total));",
            "    risk = risk + leaving * h[0] * exp(lp1) / total; free = free - leaving",
        ]
        return f"risk of {self.subject} by {self.horizon:g}: risk", lines

    def baseline_facts(self, baseline: Any, intercepts: Vector, strata: dict[int, str]) -> dict[str, Any]:
        """No one figure gives the risk."""
        return {}


@functools.lru_cache(maxsize=64)
def _steps(horizon: float) -> Vector:
    return np.array([*(float(f"{horizon * k / STEPS:.12g}") for k in range(1, STEPS)), horizon])

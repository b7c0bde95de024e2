"""Time to an event. The likelihood is in cox.py."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector, logit, round_step
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.core.outliers import tamed
from honestfit.core.predictions import Predictions
from honestfit.families.causes import Causes
from honestfit.families.cox import NO_HAZARD, Survival, log_hazards, risk_of, uncensored
from honestfit.families.family import (
    AT_THRESHOLD,
    FEWEST_CASES,
    Baseline,
    Family,
    Noise,
    Outcome,
    StoredOutcome,
)
from honestfit.families.status import Status
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.stored import require
from honestfit.formula.syntax import Call, Expression, Name, names_in, source
from honestfit.tables.cells import text_of

GRID_STEPS = 50  # at least, in a baseline curve
LOPSIDED = (
    4  # how many times as often a time must be missing on one side for dropping it to select by outcome
)


def time_and_status(expression: Expression) -> tuple[Expression, Expression] | None:
    match expression:
        case Call("Surv", (time, status), ()) | Call("Surv", (time,), (("event", status),)):
            return time, status
        case Call("Surv", (), (("time", time), ("event", status))):
            return time, status
        case Call("Surv"):
            raise InputError(
                f"Cannot use {expression}. Write Surv(time, status); only right censoring is known."
            )
    return None


@dataclass(frozen=True, eq=False)
class SurvivalFamily(Family):
    """It can judge a given model where events compete. competing.py fits a model for them."""

    status: Status
    horizons: tuple[float, ...] = ()  # in rising order; risks are at the last
    others_are_censored: bool = False  # whether the user has said that no event competes
    competing: tuple[str, ...] = ()  # the values of the status that rule the event out
    unchecked: bool = False  # whether those are as the user typed them, and not yet found in data

    name, model, regression = "survival", "cox", "Cox regression with Efron's ties"
    ratio, asks, has_strata, has_baseline = "hazard_ratio", "survival", True, True
    stated_as: ClassVar[tuple[str, ...]] = ("risk", "score", "log_hazard")
    link_function = "cloglog"
    takes = ("event", "threshold", "horizon", "competing")

    @classmethod
    def labels(cls, expression: Expression) -> set[str]:
        status = _split(expression)[1]
        return {status.name} if isinstance(status, Name) else set()

    @classmethod
    def check_missing(cls, expression: Expression, columns: Columns) -> None:
        if not all(map(names_in, _split(expression))):
            raise InputError(f"Cannot use {expression}. Its time and its status must each name a column.")
        time, status = (evaluate(part, columns) for part in _split(expression))
        status = status.as_category()
        blank = int((time.observed & ~status.observed).sum())
        if blank >= FEWEST_CASES and len(status.present()) == 1:
            raise InputError(
                f"The status {status.name!r} has one value, and is blank in {blank:,} rows that have a time. "
                "If those are the censored, give them a value such as 0."
            )
        for position, level in enumerate(status.levels):
            own = ~time.observed[status.values == position]
            rest = ~time.observed[status.observed & (status.values != position)]
            is_common = own.sum() >= FEWEST_CASES and own.mean() > 1 / LOPSIDED
            if is_common and len(rest) and own.mean() > LOPSIDED * rest.mean():
                raise InputError(
                    f"The time {time.name!r} is missing in {own.sum():,} of the {len(own):,} rows where "
                    f"{status.name} is {level!r}, and seldom elsewhere. Dropping them would distort every "
                    "risk. "
                    "The censored need a time too: the last at which they were seen without the event."
                )

    @classmethod
    def declare(cls, expression: Expression, options: Options) -> Self:
        return cls(expression, Status(_split(expression)[1])).under(options)

    def coded(self, columns: Columns) -> Self:
        competing = self.status.spelled(columns, self.competing) if self.unchecked else self.competing
        status = self.status.of_follow_up(columns, competing)
        return replace(self, status=status, competing=competing, unchecked=False)

    def stated(self, form: str, baseline_survival: Any) -> tuple[Self, Baseline]:
        """Without a baseline there is a ranking and a slope, but no risk."""
        survival = _by_time(baseline_survival) if baseline_survival is not None else {}
        if survival and form != "log_hazard":
            raise InputError("baseline_survival goes with log_hazard=.")
        if form == "risk" and not self.horizon:
            raise InputError("A risk needs horizon=, the time by which it is predicted.", option="horizon")
        if form == "risk" and len(self.horizons) > 1:
            raise InputError("A column of risks is for one time, so give horizon= only that one.")
        times, levels = np.array(list(survival), float), np.log(-np.log(list(survival.values())))
        if form == "risk":  # its link is already the log cumulative hazard
            times, levels = np.array([self.horizon]), np.zeros(1)
        horizons = self.horizons or tuple(times[-1:].tolist())
        return replace(self, horizons=horizons), Baseline(np.zeros(1), times, levels.reshape(1, -1, 1))

    def stored(self) -> StoredOutcome:
        competing = self.competing or (() if self.others_are_censored else None)
        status = self.status.stored()
        return StoredOutcome(
            self.name, source(self.expression), horizons=self.horizons, competing=competing, **status
        )

    @classmethod
    def restored(cls, expression: Expression, stored: StoredOutcome) -> Self:
        require(time_and_status(expression) is not None, "its outcome has no time")
        require(all(horizon > 0 for horizon in stored.horizons), "a horizon is not above 0")
        status = Status.restored(_split(expression)[1], stored)
        return cls(expression, status, stored.horizons, stored.competing == (), stored.competing or ())

    @classmethod
    def noise(cls, rows: int, events: int, rng: np.random.Generator) -> Noise:
        status = rng.permutation(np.arange(rows) < events).astype(int)
        return Noise("Surv(time, y)", {"y": status, "time": rng.exponential(size=rows)}, {})

    def class_headings(self, outcome: Outcome) -> list[str]:
        return ["Censored or competing event" if self.competing else "No event", "Event"]

    def under(self, options: Options) -> Self:
        family = replace(
            self, status=self.status.under(options.event), horizons=options.horizon or self.horizons
        )
        if not options.competing:
            return family
        competing = competing_in(options)
        return replace(
            family, others_are_censored=not competing, competing=competing, unchecked=bool(competing)
        )

    def seen_as(self, other: Any) -> Self:
        return replace(self, **{field.name: getattr(other, field.name) for field in fields(SurvivalFamily)})

    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Survival | Causes:
        happened, time = self.status.happened(columns), evaluate(_split(self.expression)[0], columns)
        times = np.array(time.numbers())
        if (times < 0).any():
            raise InputError(
                f"The time {time.name!r} is negative in {(times < 0).sum()} rows, such as {times.min():g}. "
                "Correct those rows."
            )
        self._check_horizons(times, happened)
        cause = self.status.causes(columns, self.competing) if self.competing else happened
        is_settled = self.others_are_censored or cause.max() > 1
        if self.horizon and not is_settled and len(endings := self.censored(columns)) > 1:
            column = self.status.other_endings(columns).name  # type: ignore[union-attr]
            raise InputError(
                f"Besides the event, {column!r} holds "
                f"{listing(f'{v!r} ({n:,})' for v, n in endings.items())}. "
                "If one of these, such as death, rules the event out, censoring it makes every risk too "
                "high. Name it with competing= for risks that allow for it, or give competing='none' if all "
                "are censoring.",
                column,
                "competing",
                [*endings, "none"],
            )
        if self.competing:
            return Causes.of(cause.astype(np.intp), times, strata, self.horizon or math.nan, weights)
        return Survival.of(happened, times, strata, self.horizon or math.nan, weights)

    def censored(self, columns: Columns) -> dict[str, int]:
        endings = self.status.other_endings(columns)
        if endings is None:
            return {}
        found, competing = endings.present(), set(map(endings.find, self.competing))
        if not competing and len(found) < 2:
            return {}
        return {value: count for value, count in found.items() if endings.find(value) not in competing}

    def competed(self, columns: Columns) -> dict[str, int]:
        if not self.competing:
            return {}
        counts = np.bincount(self.status.causes(columns, self.competing), minlength=len(self.competing) + 2)
        return dict(zip(self.competing, counts[2:].tolist(), strict=True))

    def _check_horizons(self, time: Vector, happened: Vector) -> None:
        for horizon in self.horizons:
            if horizon > time.max():
                raise InputError(
                    f"horizon={horizon:g} is not within the follow-up, which ends at {time.max():g}."
                )
            if happened.any() and horizon < (first := time[happened > 0].min()):
                raise InputError(
                    f"horizon={horizon:g} is before the first event, at {first:g}. Check its unit."
                )

    def check_enough(self, outcome: Any) -> None:
        if outcome.events < FEWEST_CASES:
            raise InputError(
                f"The outcome {self.subject!r} has only {outcome.events} events in {len(outcome.y)} rows. "
                f"At least {FEWEST_CASES} are needed."
            )
        first = outcome.time[outcome.y > 0].min()
        if not ((outcome.time > first) | ((outcome.time == first) & (outcome.y == 0))).any():
            raise InputError(
                f"Every event is at time {first:g}, and nobody was followed that long without one, so no two "
                "cases can be ranked. Check the time's column."
            )

    def check_strata(self, outcome: Any, names: dict[int, str]) -> None:
        ends = _ends(outcome)
        if self.horizon and (short := {n: ends[i] for i, n in names.items() if ends[i] < self.horizon}):
            found = listing(f"{name!r} (at {end:g})" for name, end in short.items())
            raise InputError(
                f"Follow-up ends before horizon={self.horizon:g} in the stratum {found}, so its risks by "
                "then "
                "are unknown. Use an earlier horizon, merge that stratum with another, or leave it out."
            )

    def baseline(self, outcome: Any, weights: Vector, links: Matrix, whole: bool) -> Baseline:
        times = np.array(self.horizons, float)
        if whole:
            times = np.union1d(times, regular_grid(outcome.time.max()))
        return baseline_at(times, outcome, weights, links[0], whole)

    def predictions(self, links: Matrix, baseline: Baseline, strata: Indices) -> Predictions:
        link = links - baseline.centres[0]
        if self.horizon is None or not len(baseline.times):
            return Predictions(link, None if self.competing else link)
        link += level_at(baseline, self.horizon)[strata]
        risks = risk_of(link)
        return Predictions(link, logit(risks) if self.competing else link, risks)

    @property
    def horizon(self) -> float | None:
        return self.horizons[-1] if self.horizons else None

    @property
    def curves(self) -> tuple[str, ...]:
        return super().curves if self.horizon else ()

    def metrics(self, threshold: float | None) -> tuple[list[str], list[str]]:
        defaults, others = ["c_index", "uno_c", "calibration_slope"], ["concordance_dxy", "g"]
        if self.competing:
            defaults, others = (
                ["wolbers_c", "weighted_c", *(["slope_at_horizon"] if self.horizon else [])],
                [],
            )
        if self.horizon:
            timed = ["auc", "brier", *(AT_THRESHOLD if threshold else [])]
            return defaults + timed, [*others, "scaled_brier", "ici", "oe_ratio"]
        if threshold:
            raise InputError("The option threshold needs a horizon, the time by which risks are predicted.")
        return defaults, others

    def with_risks(self, outcome: Any, baseline: Baseline | None) -> tuple[Self, Any]:
        """Without a horizon: at the time on the baseline's curve by which half of the events have come."""
        if self.horizon or baseline is None:
            return self, outcome
        known = baseline.times[np.isfinite(baseline.levels[0][:, np.unique(outcome.strata)]).all(axis=1)]
        known = known[known <= outcome.time.max()]
        if not len(known):
            return self, outcome
        middle = np.median(outcome.time[outcome.y > 0])
        horizon = float(known[min(np.searchsorted(known, middle), len(known) - 1)])
        return replace(self, horizons=(horizon,)), outcome.at(horizon)

    @property
    def event(self) -> str | None:
        return self.status.level

    @property
    def subject(self) -> str:
        return self.status.words

    @property
    def notes(self) -> list[str]:
        return (
            []
            if self.horizon
            else ["Give a horizon for risks, calibration and the Brier score at that time."]
        )

    def equation(self, baseline: Baseline, strata: dict[int, str]) -> tuple[str, list[str]]:
        if self.horizon is None or not len(baseline.times):
            return f"relative hazard of {self.subject}: exp(lp)", []
        hazards = np.exp(level_at(baseline, self.horizon))
        lines = [f"H = {hazards[i]:.10g} in stratum {name}" for i, name in strata.items()]
        heading = f"risk of {self.subject} by {self.horizon:g}: 1 - exp(-H * exp(lp))"
        return heading, lines or [f"H = {hazards[0]:.10g}"]

    def baseline_facts(
        self, baseline: Baseline, intercepts: Vector, strata: dict[int, str]
    ) -> dict[str, Any]:
        """The cumulative hazard at the horizon where every column is 0. Only its log need be in range."""
        if self.horizon is None or not len(baseline.times):
            return {}
        levels = level_at(baseline, self.horizon) + intercepts[0] - baseline.centres[0]
        logs = {name: levels[i] for i, name in (strata or {0: "all"}).items()}
        hazards = {name: math.exp(log) if abs(log) < 700 else None for name, log in logs.items()}
        return {"baseline_hazard": hazards, "log_baseline_hazard": logs}

    def describe(self, outcome: Any) -> dict[str, str]:
        times = regular_grid(outcome.time.max())
        ended = outcome.ended if self.competing else outcome
        followed = uncensored(ended.y, outcome.time, outcome.weights, times)
        median = f"about {times[followed > 0.5].max(initial=times[0]):g}"
        return super().describe(outcome) | {"Median follow-up (reverse Kaplan-Meier)": median}


def competing_in(options: Options) -> tuple[str, ...]:
    return () if options.competing == ("none",) else tuple(map(text_of, options.competing))


def baseline_at(times: Vector, outcome: Survival, weights: Vector, link: Vector, whole: bool) -> Baseline:
    """With `whole`, a stratum has no level past its own follow-up."""
    centre = weights @ tamed(link[None])[0] / weights.sum()
    present = np.bincount(outcome.strata, weights)
    levels = np.zeros((0, len(present)))
    if len(times):
        levels = log_hazards(outcome, weights, link - centre, times, len(present))
        levels = np.where(present > 0, levels, levels[:, [present.argmax()]])
    if whole:
        levels[times[:, None] > _ends(outcome)] = np.nan
    return Baseline(np.array([centre]), times, levels[None])


def regular_grid(end: float) -> Vector:
    """Round times up to the end, which say nothing of any one patient."""
    step = round_step(end / GRID_STEPS)
    return np.array([float(f"{k * step:.12g}") for k in range(1, int(end / step + 1e-9) + 1)]).clip(max=end)


def level_at(baseline: Baseline, time: float) -> Vector:
    """Each stratum's log cumulative hazard."""
    return levels_at(baseline, np.array([time]))[0, 0]


def levels_at(baseline: Baseline, wanted: Vector) -> Matrix:
    """By linear predictor, time and stratum. Between the curve's times, the hazard is taken as constant."""
    times, levels = baseline.times, baseline.levels
    after = np.searchsorted(times, wanted)
    if after[-1] < len(times) and (times[after] == wanted).all():
        return levels[:, after]
    if after[-1] == len(times) or len(times) < GRID_STEPS:
        known = (
            f"at {listing(f'{t:g}' for t in times)}" if len(times) < GRID_STEPS else f"up to {times[-1]:g}"
        )
        raise InputError(
            f"horizon={wanted[-1]:g} cannot be used: the model's baseline is known only {known}."
        )
    start = np.append(0, times)[after]
    before = np.where(after[:, None] > 0, np.exp(levels[:, after - 1]), 0)
    share = ((wanted - start) / (times[after] - start))[:, None]
    between = before + share * (np.exp(levels[:, after]) - before)
    return np.log(np.maximum(between, math.exp(NO_HAZARD)))


def _by_time(baseline_survival: Any) -> dict[float, float]:
    """From a mapping, or from "5=0.93" as on the command line."""
    advice = "baseline_survival must map each time to the chance of no event by then, such as {5: 0.93}."
    try:
        pairs = (
            baseline_survival.items()
            if isinstance(baseline_survival, Mapping)
            else (text.split("=") for text in baseline_survival)
        )
        survival = dict(sorted((float(time), float(chance)) for time, chance in pairs))
    except AttributeError, TypeError, ValueError:
        raise InputError(advice) from None
    chances = [1.0, *survival.values(), 0.0]
    if not survival or min(survival) <= 0 or not (np.diff(chances) < 0).all():
        raise InputError(f"{advice} The chances lie between 0 and 1, and fall with time.")
    return survival


def _split(expression: Expression) -> tuple[Expression, Expression]:
    parts = time_and_status(expression)
    assert parts is not None
    return parts


def _ends(outcome: Survival) -> Vector:
    """Where each stratum's follow-up ends."""
    ends = np.zeros(outcome.strata.max() + 1)
    np.maximum.at(ends, outcome.strata, outcome.time)
    return ends

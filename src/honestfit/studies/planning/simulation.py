"""What a model developed on so many rows will score, found by developing it many times."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from honestfit.core import parallel
from honestfit.core.arrays import Matrix
from honestfit.core.options import Options
from honestfit.core.progress import tracked
from honestfit.core.streams import stream
from honestfit.models.newton import CONVERGED, newton
from honestfit.studies.planning.numerics import rounded_up
from honestfit.studies.planning.setting import SLOPE, Setting

STEP = 2**0.5  # from one size to the next
CLOSE = 0.1  # a size this near the recommendation would differ from it mostly by noise
BATCH = 20  # studies to a task
COEFFICIENTS = (2_000, 12_000)  # fitted at each size, at least and at most; they set a median's error
MOST_STUDIES = 1_000
QUICK, MOST_WORK = 1.8e7, 3e8  # at Riley's minimum, in the units of `_work`
QUANTILES = {"": 0.5, "_low": 0.1, "_high": 0.9}


@dataclass(frozen=True, eq=False)
class Simulation:
    table: pd.DataFrame  # by rows: the median and the outer deciles of the slope and the leading metric
    studies: int  # at each size
    rows: int | None  # for the slope aimed at; None if even the smallest size reaches it

    def slope_error(self, rows: int) -> float:
        """The Monte Carlo error of a median slope, as for normal values with these deciles."""
        there = self.table.loc[rows]
        return 0.49 * (there.calibration_slope_high - there.calibration_slope_low) / self.studies**0.5


def simulate(setting: Setting, parameters: int, riley: int, options: Options) -> Simulation | None:
    """From half of Riley's minimum to beyond the recommendation. None if that would take too long."""
    fewest, most = (count / parameters for count in COEFFICIENTS)
    wanted = min(np.clip(QUICK / _work(riley, parameters), fewest, most), MOST_STUDIES)
    batches = rounded_up(wanted / BATCH)
    if BATCH * batches * _work(riley, parameters) > MOST_WORK:
        return None
    found: dict[int, dict[str, float]] = {}

    def reaches_the_slope(rows: int) -> bool:
        if rows not in found:
            found[rows] = _summary(setting, parameters, rows, batches, options)
        return found[rows]["calibration_slope"] >= SLOPE

    reached: list[bool] = []
    while len(reached) < 4 or not all(reached[-2:]):
        size = round(riley * STEP ** (len(reached) - 2))
        reached.append(reaches_the_slope(max(size, parameters + 2)))
    needed = None if all(reached) else _crossing({n: row["calibration_slope"] for n, row in found.items()})
    reaches_the_slope(planned := max(riley, needed or 0))
    shown = {n: row for n, row in found.items() if n in (riley, planned) or abs(n / planned - 1) > CLOSE}
    table = pd.DataFrame.from_dict(shown, orient="index").sort_index().rename_axis("rows")
    return Simulation(table, BATCH * batches, needed)


def _work(rows: float, parameters: int) -> float:
    """In proportion to the time that one study takes."""
    return rows * (parameters + 10) * (1 + parameters / 100)


def _crossing(slopes: dict[int, float]) -> int:
    """The slope is nearly straight in 1 / rows, so a line through the nearest sizes averages their noise."""
    sizes, values = np.array(list(slopes)), np.array(list(slopes.values()))
    last_short = np.flatnonzero(values < SLOPE)[-1]
    near = slice(max(last_short - 1, 0), last_short + 3)
    gradient, level = np.polyfit(1 / sizes[near], values[near], 1)
    if gradient >= 0 or level <= SLOPE:
        return int(sizes[last_short + 1])
    return rounded_up(np.clip(gradient / (SLOPE - level), sizes[near][0], sizes[near][-1]))


def _summary(
    setting: Setting, parameters: int, rows: int, batches: int, options: Options
) -> dict[str, float]:
    truth = np.zeros(1 + parameters)
    truth[:2] = setting.intercept, setting.signal

    def batch(number: int) -> Matrix:
        rng = stream(options.seed, "planning", rows, number)
        return np.array([_fit(setting, truth, rows, rng) for _ in range(BATCH)])

    work = parallel.in_threads(batch, range(batches), options.jobs)
    fits = np.vstack(list(tracked(work, batches, f"Studies of {rows:,} rows", options.progress)))
    slopes, leads = setting.judge(fits[:, 0], fits[:, 1:])
    # A study with no finite fit is among the worst, and is kept.
    found = {"calibration_slope": np.nan_to_num(slopes), setting.metric: np.nan_to_num(leads, nan=0.5)}
    return {
        name + suffix: float(np.quantile(values, share))
        for name, values in found.items()
        for suffix, share in QUANTILES.items()
    }


def _fit(setting: Setting, truth: Matrix, rows: int, rng: np.random.Generator) -> Matrix:
    """One study's coefficients, the intercept first. They are NaN if its outcome is separated."""
    columns = np.ones((len(truth), rows))
    rng.standard_normal(out=columns[1:])
    link = truth[0] + truth[1] * columns[1]
    outcome = setting.draw(link, rng)
    first = 0 if outcome.has_intercept else 1
    moves, _, statuses = newton(columns[None, first:], outcome, np.ones((1, rows)), link[None], False)
    fitted = truth.copy()
    fitted[first:] += moves[0]
    is_finite = outcome.has_scale or (statuses[0] == CONVERGED and outcome.effective_size > 0)
    return fitted if is_finite else fitted * np.nan

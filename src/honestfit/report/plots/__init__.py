"""Which plots each kind of findings has, the main one first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from honestfit.families import Continuous, Survival
from honestfit.findings import Findings
from honestfit.report.plots import curves, resamples, studies
from honestfit.result import Result
from honestfit.studies.centres import Centres
from honestfit.studies.comparison import Comparison
from honestfit.studies.external import Evaluation
from honestfit.studies.noise import NoiseStudy
from honestfit.studies.subgroups import Subgroups


@dataclass(frozen=True)
class Plot:
    draw: Callable[[Any], None]  # on an Axes
    caption: str
    height: float = 4.8  # inches


def plots_of(findings: Findings | None) -> dict[str, Plot]:
    match findings:
        case Result():
            return _of_result(findings)
        case Evaluation():
            return _curves(curves.Source(findings.scored, findings.curve, "Outside data"))
        case Centres():
            caption = (
                f"Each {findings.column} as scored by the model fitted to the others, with 95% intervals."
            )
            return {
                "forest": Plot(partial(studies.centres, findings), caption, _height(len(findings.each) + 2))
            }
        case Subgroups():
            caption = f"The corrected estimate within each {findings.column}, with 95% intervals."
            return {
                "subgroups": Plot(partial(studies.subgroups, findings), caption, _height(len(findings.each)))
            }
        case Comparison():
            caption = "Each model's difference from the first, with its paired 95% interval."
            return {
                "difference": Plot(
                    partial(studies.differences, findings), caption, _height(len(findings.results))
                )
            }
        case NoiseStudy():
            caption = "What each method reports on pure noise; bars are two Monte Carlo errors."
            return {"noise": Plot(partial(studies.noise, findings), caption)}
    return {}


def _of_result(result: Result) -> dict[str, Plot]:
    assessment, plots = result.assessment, {}
    if "bootstrap" in assessment.methods:
        caption = (
            "Each bootstrap fit on its own resample, and on the original rows. The mean gap is "
            "Harrell's optimism."
        )
        plots["optimism"] = Plot(partial(resamples.optimism, result), caption)
    if result.method != "leave-pair-out":
        plots |= _curves(curves.Source(assessment.resampler.apparent, assessment.curve, "Corrected"))
    if assessment.resampler.apparent.predictions.gives("expected"):
        caption = (
            "How far a case's prediction moves when the model is refitted. Long bars mean an unstable model."
        )
        plots["stability"] = Plot(partial(resamples.stability, result), caption)
    if result.model.kept is not None:
        plots["kept"] = Plot(partial(resamples.kept, result), "How often the refits kept each predictor.")
    if result.permutation:
        plots["permutation"] = Plot(
            partial(resamples.permutation, result), "The estimate beside those of shuffled outcomes."
        )
    plots |= plots_of(result.centres) | plots_of(result.subgroups)
    return plots | {f"external-{kind}": plot for kind, plot in plots_of(result.external).items()}


def _curves(source: curves.Source) -> dict[str, Plot]:
    outcome, has_values = source.scored.outcome, source.scored.predictions.gives("expected")
    has_events = not isinstance(outcome, Continuous) and not (
        isinstance(outcome, Survival) and not outcome.horizon > 0
    )
    plots = {
        "calibration": (
            has_values,
            "Observed against predicted, with a 95% band. The bars show where the predictions lie.",
        ),
        "roc": (has_events, "Sensitivity against the false-positive rate, over all cut-offs."),
        "decision": (
            has_events and has_values,
            "The net benefit of acting on the model. It is useful where it lies above both other policies.",
        ),
    }
    return {
        kind: Plot(partial(getattr(curves, kind), source), caption)
        for kind, (has, caption) in plots.items()
        if has
    }


def _height(rows: int) -> float:
    return min(1.6 + 0.26 * rows, 40)

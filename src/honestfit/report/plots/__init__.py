"""Which plots each kind of study has, the main one first."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from honestfit.core.errors import InputError
from honestfit.estimates.classes import curve_kinds
from honestfit.estimates.curves import Source, kinds_of
from honestfit.models.model import Model
from honestfit.report.plots import (
    classes,
    comparisons,
    curves,
    effects,
    further,
    hazards,
    nomogram,
    over_time,
    panels,
    planning,
    resamples,
    studies,
)
from honestfit.studies.comparison import Comparison
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.groups import Centres, Subgroups
from honestfit.studies.horizons import OverTime
from honestfit.studies.importance import Importance
from honestfit.studies.learning_curve import LearningCurve
from honestfit.studies.noise import NoiseStudy
from honestfit.studies.planning.plan import DevelopmentPlan, ValidationPlan
from honestfit.studies.proportional_hazards import ProportionalHazards
from honestfit.studies.validation import Validation

CURVE_KINDS = (*curves.CAPTIONS, "calibration-by-cut", "confusion")
OF_A_MODEL = {"effects": effects, "nomogram": nomogram}
KINDS = (
    "optimism",
    *CURVE_KINDS,
    "stability",
    "kept",
    "permutation",
    "forest",
    "subgroups",
    "difference",
    "importance",
    "learning-curve",
    *OF_A_MODEL,
    "over-time",
    "hazards",
    "external-over-time",
    *(f"external-{kind}" for kind in CURVE_KINDS),
)


@dataclass(frozen=True)
class Plot:
    draw: Callable[[Any], None]  # on an Axes
    caption: str
    height: float = 4.8  # inches
    width: float = 6.4


def plots_of(study: object) -> dict[str, Plot]:
    match study:
        case Validation():
            return _of_validation(study)
        case Model():
            return _of_model(study)
        case Evaluation():
            plots = _curves(study.appraisal) | _main("over-time", study.over_time)
            return plots | plots_of(study.centres) | plots_of(study.subgroups)
        case OverTime():
            names = over_time.metrics_of(study)
            return {name: Plot(partial(over_time.draw, study, name), over_time.CAPTION) for name in names}
        case ProportionalHazards():
            return {term: Plot(partial(hazards.draw, study, term), hazards.CAPTION) for term in study.curved}
        case Centres():
            how = " as scored by the model fitted to the others" if study.refitted else ""
            caption = f"Each {study.column}{how}, with 95% intervals."
            return {"forest": Plot(partial(studies.centres, study), caption, _height(len(study.each) + 2))}
        case Subgroups():
            caption = f"The estimate within each {study.column}, with 95% intervals."
            return {"subgroups": Plot(partial(studies.subgroups, study), caption, _height(len(study.each)))}
        case Comparison():
            return _of_comparison(study)
        case Importance():
            height = _height(min(len(study.table), further.MOST_SHOWN))
            return {"importance": Plot(partial(further.importance, study), further.IMPORTANCE, height)}
        case LearningCurve():
            return {"learning-curve": Plot(partial(further.learning_curve, study), further.LEARNING_CURVE)}
        case NoiseStudy():
            caption = "What each method reports on pure noise; bars are two Monte Carlo errors."
            return {"noise": Plot(partial(studies.noise, study), caption)}
        case DevelopmentPlan() | ValidationPlan():
            return {kind: Plot(*parts) for kind, parts in planning.plots(study).items()}
    return {}


def _of_validation(result: Validation) -> dict[str, Plot]:
    assessment, plots = result.assessment, {}
    if "bootstrap" in assessment.methods:
        plots["optimism"] = Plot(partial(resamples.optimism, result), resamples.OPTIMISM)
    plots |= _curves(assessment)
    if assessment.scored.predictions.gives("expected") and not result.cases.family.classes:
        plots["stability"] = Plot(partial(resamples.stability, result), resamples.STABILITY)
    if result.options.selects:
        plots["kept"] = Plot(partial(resamples.kept, result), resamples.KEPT)
    if result.permutation:
        plots["permutation"] = Plot(partial(resamples.permutation, result), resamples.PERMUTATION)
    if result.options.importance:
        plots |= plots_of(result.importance)
    if result.options.learning_curve:
        plots |= plots_of(result.learning_curve)
    plots |= plots_of(result.model)
    plots |= _main("over-time", result.over_time) | _main("hazards", result.hazards)
    plots |= plots_of(result.centres) | plots_of(result.subgroups)
    return plots | {f"external-{kind}": plot for kind, plot in plots_of(result.external).items()}


def _of_comparison(study: Comparison) -> dict[str, Plot]:
    caption = "Each model's difference from the first, with its paired 95% interval."
    plots = {"difference": Plot(partial(studies.differences, study), caption, _height(len(study.results)))}
    inside: dict[str, Source] = {name: result.assessment for name, result in study.results.items()}
    outside: dict[str, Source] = {
        name: r.external.appraisal for name, r in study.results.items() if r.external
    }
    for prefix, where, sources in (("", "", inside), ("external-", " on outside data", outside)):
        for kind, caption in comparisons.CAPTIONS.items():
            if any(kind in kinds_of(source) for source in sources.values()):
                plots[prefix + kind] = Plot(partial(comparisons.overlaid, kind, sources, where), caption)
    return plots


def _main(kind: str, study: object) -> dict[str, Plot]:
    """The first of a part's plots, under the name that it has in the whole."""
    main = next(iter(plots_of(study).values()), None)
    return {kind: main} if main else {}


def refuse_with_reason(study: object, kind: str | None) -> None:
    """Raise the reason for which a model lacks one of its own plots, if that is what was asked for."""
    model = study.model if isinstance(study, Validation) else study
    if isinstance(model, Model) and kind in (None, *OF_A_MODEL):
        _model_plot(model, kind or "effects")


def _of_model(model: Model) -> dict[str, Plot]:
    plots = {}
    for kind in OF_A_MODEL:
        with contextlib.suppress(InputError):
            plots[kind] = _model_plot(model, kind)
    return plots


def _model_plot(model: Model, kind: str) -> Plot:
    plot = OF_A_MODEL[kind]
    size = panels.inches(plot.height_of(model)), panels.inches(panels.WIDTH)
    return Plot(partial(plot.draw, model), plot.caption(model), *size)


def _curves(source: Source) -> dict[str, Plot]:
    plots = {}
    if by_class := curve_kinds(source.cases.family):
        for kind in by_class:
            plots[kind] = Plot(partial(classes.calibration, source, kind), classes.CAPTIONS[kind])
        plots["confusion"] = Plot(partial(classes.confusion, source), classes.CONFUSION_CAPTION)
    else:
        for kind in kinds_of(source):
            plots[kind] = Plot(partial(curves.DRAW[kind], source), curves.CAPTIONS[kind])
    return plots


def _height(rows: int) -> float:
    return min(1.6 + 0.26 * rows, 40)

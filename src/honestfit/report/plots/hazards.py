"""A term's effect over time, from the scaled Schoenfeld residuals. No mark is one patient's."""

from matplotlib.axes import Axes

from honestfit.report.plots.style import BLUE, GREY, LONGEST_LABEL
from honestfit.studies.proportional_hazards import ProportionalHazards, effect_over_time

CAPTION = (
    "A smooth of the scaled Schoenfeld residuals, with a 95% band, for the term whose hazards look least "
    "proportional. If they are proportional, the true curve is level."
)


def draw(study: ProportionalHazards, term: str, ax: Axes) -> None:
    frame, is_single = effect_over_time(study, term), len(study.part_of(term).terms[term]) == 1
    ax.axhline(0, color="black", linewidth=0.8, label="No effect")
    ax.axhline(frame.fitted[0], color=GREY, linestyle="--", label="As the model has it")
    ax.plot(frame.time, frame.estimate, color=BLUE, linewidth=2, label="Smoothed residuals")
    ax.fill_between(frame.time, frame.low, frame.high, color=BLUE, alpha=0.15, linewidth=0, label="95% band")
    ax.set(
        xlim=(0, frame.time.max()),
        xlabel="Time",
        ylabel="Log hazard ratio" if is_single else "Multiple of the term's fitted effect",
        title=f"{term[:LONGEST_LABEL]}\nIts effect over time (p = {study.terms[term].p_value:.2g})",
    )
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2)

"""What is said of the tests of proportional hazards."""

from collections.abc import Iterator

from honestfit.core.errors import listing
from honestfit.report.phrases import UNDEFINED, Section
from honestfit.studies.proportional_hazards import ProportionalHazards

MOST_NAMED = 3
EXPLAINED = "Score tests of whether each term's effect drifts with time. A small p is evidence that it does."


def failure(study: ProportionalHazards | None) -> Iterator[str]:
    if study and (terms := study.failures):
        named = listing((f"{term} ({_p(study.terms[term].p_value)})" for term in terms), MOST_NAMED)
        yield (
            f"Hazards are not proportional for {named}. One hazard ratio does not hold at all times (see the "
            "plot 'hazards'), so check calibration at each horizon that you need."
        )


def sections(study: ProportionalHazards) -> list[Section]:
    words = [EXPLAINED]
    if study.units is not None:
        words.append("They use the sandwich's variance, for the clusters or weights.")
    words += failure(study) if study.failures else ["No term fails clearly."]
    grid = [["", "Chi-squared", "Degrees of freedom", "p"]]
    for name, test in {**study.terms, **study.overall}.items():
        if test.degrees:
            grid.append([name, f"{test.chi_squared:.2f}", str(test.degrees), f"{test.p_value:.2g}"])
        else:
            grid.append([name, UNDEFINED, "0", UNDEFINED])
    return [Section("Proportional hazards", [" ".join(words)], grid)]


def method(study: ProportionalHazards) -> str:
    robust = ", with robust variances" if study.units is not None else ""
    return f"Proportional hazards were checked by score tests against Kaplan-Meier-transformed time{robust}"


def _p(value: float) -> str:
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"

"""What is said of each class, cut and pair of classes. For any other outcome, nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from honestfit.core.errors import listing
from honestfit.estimates import classes
from honestfit.estimates.curves import Source
from honestfit.report.performance import FAIR_SHIFT, FAIR_SLOPE
from honestfit.report.phrases import UNDEFINED, Section, with_interval

SPLITS = {
    "Class": "Each class against all the others.",
    "Cut": "Slopes that differ speak against proportional odds.",
    "Pair": "The cases of two classes, ranked by the ratio of those two risks.",
}


def sections(source: Source, where: str = "") -> list[Section]:
    if not source.cases.family.classes:
        return []
    tables = {
        "Class": classes.by_class(source),
        "Cut": classes.by_cut(source),
        "Pair": classes.by_pair(source),
    }
    found = [
        Section(f"By {split.lower()}{where}", [f"{SPLITS[split]} With 95% intervals."], _grid(split, table))
        for split, table in tables.items()
        if table
    ]
    return [*found, _confusion(source, where)]


def _confusion(source: Source, where: str) -> Section:
    grid = [["Observed", *source.cases.family.classes]]
    for name, row in classes.confusion(source).iterrows():
        grid.append([str(name), *(f"{share:.1%}" if np.isfinite(share) else UNDEFINED for share in row)])
    words = "Of each observed class's cases, the share for which each class is predicted to be the likeliest"
    corrected = ", corrected for optimism" if source.sample().corrected else ""
    return Section(f"Confusion matrix{where}", [f"{words}{corrected}."], grid)


def _grid(split: str, table: classes.Table) -> list[list[str]]:
    labels = [found.metric.label for found in next(iter(table.values())).values()]
    return [[split, *labels], *([name, *map(with_interval, own.values())] for name, own in table.items())]


def facts(source: Source) -> dict[str, Any]:
    family = source.cases.family
    if not family.classes:
        return {}
    tables = {"by_class": classes.by_class, "by_cut": classes.by_cut, "by_pair": classes.by_pair}
    figures = {
        key: {name: {metric: found.figures() for metric, found in own.items()} for name, own in table.items()}
        for key, compute in tables.items()
        if (table := compute(source))
    }
    return {"classes": family.classes, **figures, "confusion": classes.confusion(source).to_dict("index")}


def wrong_levels(source: Source, whose: str) -> Iterator[str]:
    """Only where the interval excludes the ideal, and the estimate is far enough from it to matter."""
    shifts = {name: own["calibration_intercept"] for name, own in classes.by_class(source).items()}
    faults = {
        "too high": [name for name, e in shifts.items() if e.high < 0 and e.estimate < -FAIR_SHIFT],
        "too low": [name for name, e in shifts.items() if e.low > 0 and e.estimate > FAIR_SHIFT],
    }
    if found := [f"{fault} for {listing(map(repr, names))}" for fault, names in faults.items() if names]:
        yield f"{whose} predicted risks are {' and '.join(found)}."


def uneven_cuts(source: Source) -> Iterator[str]:
    slopes = {name: own["calibration_slope"] for name, own in classes.by_cut(source).items()}
    known = [name for name, found in slopes.items() if np.isfinite(found.low + found.high)]
    if not known:
        return
    least = min(known, key=lambda name: slopes[name].estimate)
    most = max(known, key=lambda name: slopes[name].estimate)
    low, high = slopes[least], slopes[most]
    if low.high < high.low and low.estimate < FAIR_SLOPE[0] * high.estimate:
        yield (
            f"Proportional odds fits badly: the calibration slope is {low.estimate:.2f} for {least}, but "
            f"{high.estimate:.2f} for {most}. Try model='multinomial'."
        )


def absent(source: Source) -> Iterator[str]:
    cases = source.cases
    if names := [name for c, name in enumerate(cases.family.classes) if c not in cases.outcome.y]:
        yield f"No row is of the class {listing(map(repr, names))}, so see the figures by pair."


def methods(source: Source) -> Iterator[str]:
    family = source.cases.family
    if not family.classes:
        return
    if family.cuts:
        yield (
            f"The classes were, in order, {', '.join(family.classes)}. The ordinal C is the mean of the AUCs "
            "of all pairs of classes. Calibration was assessed for each class and each cut."
        )
    else:
        yield (
            f"The classes were {', '.join(family.classes)}, so the polytomous discrimination index is "
            f"{family.chance:.3g} by chance. Calibration was assessed for each class against the rest."
        )
    yield "The Brier score is summed over the classes."
    if source.options.penalty in ("lasso", "elastic-net") and family.links > 1:
        yield "The penalty kept or dropped each column for all classes at once."

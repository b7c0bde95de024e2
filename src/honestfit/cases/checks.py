"""Refusing cases on which no validation can be run."""

import numpy as np

from honestfit.cases.cases import NEGLIGIBLE, Cases, stratum_names
from honestfit.core import limits
from honestfit.core.arrays import Mask
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families.family import FEWEST_CASES


def refuse_losing_most(complete: Mask, missing: dict[str, int], imputable: set[str]) -> None:
    if complete.mean() < 0.5:
        columns = listing(f"{name!r} ({count:,})" for name, count in missing.items())
        advice = "Remove those rows first if that is what you intend."
        if imputable & set(missing):
            advice = "Leave those columns out, or use missing='impute'."
        raise InputError(
            f"{(~complete).sum():,} of {len(complete):,} rows, more than half, would be dropped for missing "
            f"values in {columns}. {advice}"
        )


def check_cases(cases: Cases, options: Options) -> None:
    if cases.design.spec.strata and not cases.family.has_strata:
        raise InputError("strata() needs a Surv(time, status) outcome. For categories use factor().")
    if cases.design.spec.offset and options.outside_model:
        raise InputError("offset() needs a built-in model.")
    if cases.design.spec.offset and not cases.family.has_offset:
        raise InputError(f"offset() has no meaning for a {cases.family.name} outcome.")
    cases.family.check_enough(cases.outcome)
    cases.family.check_strata(cases.outcome, stratum_names(cases.design.spec))
    check_groups(cases, options)
    if cases.clustered and (cases.unit_count < FEWEST_CASES or cases.outcome.most_folds(cases.units) < 2):
        raise InputError(
            f"The rows form only {cases.unit_count} clusters, or only one of them has the rarer outcome. "
            f"Resampling needs {FEWEST_CASES}, and 2 with each outcome. For a few centres use by= instead; "
            "cluster='none' treats the rows as unrelated."
        )
    if options.by:
        _check_unseen(cases, options.by)


def check_groups(cases: Cases, options: Options) -> None:
    if options.subgroups:
        count = len(cases.extras[options.subgroups].present())
        limits.refuse_above(
            limits.SUBGROUPS, count, f"values in subgroups={options.subgroups!r}", "Group them."
        )
    if options.by:
        count = len(cases.extras[options.by].present())
        limits.refuse_above(limits.LEVELS, count, f"values in by={options.by!r}", "Group them.")
        if count < 2:
            raise InputError(
                f"by={options.by!r} has only one value, so there are no centres to set side by side."
            )


def _check_unseen(cases: Cases, by: str) -> None:
    if by in cases.design.columns:
        raise InputError(f"{by!r} cannot be both by= and in the formula: a new centre's value is unseen.")
    shared = sum(len(np.unique(cases.units[rows])) for rows in cases.groups(by).values()) - cases.unit_count
    if shared > NEGLIGIBLE * cases.unit_count:
        raise InputError(
            f"Some clusters or copied rows are in more than one {by!r}, so no centre would be unseen. "
            f"If identifiers start anew in each centre, add {by!r} to cluster=; if the rows are "
            "unrelated, use cluster='none'."
        )

"""From a table and formulas to cases, refusing those on which no validation can be run."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from honestfit.cases.cases import NEGLIGIBLE, Account, Cases, complete_rows, stratum_names, taken
from honestfit.cases.units import find_units
from honestfit.cases.weights import at_prevalence, in_use_with_mean_one, read_weights
from honestfit.core import limits
from honestfit.core.arrays import Mask
from honestfit.core.errors import InputError, listing
from honestfit.core.options import Options
from honestfit.families import Family, check_options, family_for, family_to_fit
from honestfit.families.family import FEWEST_CASES
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.evaluate import Columns, wanted_as_categories
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import Expression, names_in, quote
from honestfit.tables.column import Column
from honestfit.tables.identifiers import is_identifier
from honestfit.tables.interpret import interpret
from honestfit.tables.missing_codes import refuse_unsettled_codes
from honestfit.tables.table import Table


def prepare(
    table: Table, formulas: Sequence[Formula], options: Options, declared: Family | None = None
) -> list[Cases]:
    """One set of cases to a formula, all of the same rows and units, so that their models can be compared.

    `declared` is the outcome as an existing model knows it.
    """
    expression = formulas[0].outcome
    family = (
        family_to_fit(declared, options)
        if declared
        else family_for(expression, options).declare(expression, options)
    )
    check_options(kind := type(family), options)
    extras = read_extras(table, options)
    each = [_read_predictors(table, formula, options) for formula in formulas]
    predictors = {name: column for columns in reversed(each) for name, column in columns.items()}
    responses = read_responses(table, kind, expression, options)

    stratified = filter(None, (formula.stratified_by for formula in formulas))
    strata = {name: predictors[name] for name in names_in(*stratified)}
    droppable = predictors if options.missing == "drop" else {}
    clusters = read_clusters(table, options.cluster_columns, options)
    in_use, missing = complete_rows(responses | clusters | extras | strata | droppable, len(table.frame))
    _refuse_losing_most(in_use, missing, set(droppable))
    responses, extras, predictors = (taken(columns, in_use) for columns in (responses, extras, predictors))
    holes = count_holes(predictors, int(in_use.sum()))

    family, weights = family.coded(responses), in_use_with_mean_one(read_weights(table, options), in_use)
    grouping = find_units(table, in_use, formulas, predictors, options)
    aside, prepared = {*responses, *clusters, *table.attached, options.weights}, []
    for formula, columns in zip(formulas, each, strict=True):
        if formula.base:
            spec = formula.base.extended(formula.terms, columns, in_use)
        else:
            spec = DesignSpec.learn(
                formula.terms, formula.strata, columns, formula.raw, in_use, formula.offset
            )
        design = design_of(spec, taken(columns, in_use), table, in_use)
        account = Account(
            table.path,
            table.notes,
            set_aside=table.set_aside,
            descriptions=table.descriptions,
            positions=tuple(name for name in table.names if name not in aside),
            rows_dropped=int((~in_use).sum()),
            dropped_through=missing,
            imputed={name: holes[name] for name in columns if name in holes and options.imputes},
            censored=family.censored(responses),
            competing=family.competed(responses),
            weights=options.weights,
            copies=grouping.copies,
            people=grouping.people,
            strata=grouping.strata,
            attached=table.attached,
            origin=table.origin.take(in_use),
        )
        outcome = family.outcome(responses, design.strata, weights)
        prepared.append(
            Cases(formula.text, family, design, outcome, grouping.units, weights, extras, account)
        )
        _check(prepared[-1], options)
    return [at_prevalence(cases, options.prevalence) for cases in prepared]


def design_of(spec: DesignSpec, columns: Columns, table: Table, rows: Mask) -> Design:
    """The user's own cells are copied only for a model that is given them."""
    if spec.is_raw:
        source = table.frame.loc[rows, list(columns)].copy()
    else:
        source = pd.DataFrame(index=table.frame.index[rows])
    return Design(spec, columns, source, table.is_array)


def read_responses(
    table: Table, kind: type[Family], expression: Expression, options: Options
) -> dict[str, Column]:
    table.require(names := names_in(expression))
    labels = kind.labels(expression)
    responses = {name: interpret(table, name, options.letter_case, name in labels) for name in names}
    for name in labels:
        refuse_unsettled_codes(table, responses[name], is_outcome=True)
    kind.check_missing(expression, responses)
    return responses


def read_like(known: Mapping[str, Column | None], table: Table, options: Options) -> dict[str, Column]:
    """Columns in the terms of those that a model was fitted to. A published model takes them as they come."""
    table.require(list(known))
    columns = {}
    for name, model in known.items():
        column = interpret(table, name, options.letter_case, bool(model and model.levels))
        columns[name] = column.like(model) if model else column
    return columns


def read_clusters(table: Table, names: Sequence[str], options: Options) -> dict[str, Column]:
    table.require(names)
    return {name: interpret(table, name, options.letter_case, True) for name in names}


def read_extras(table: Table, options: Options) -> dict[str, Column]:
    return read_clusters(table, [name for name in (options.by, options.subgroups) if name], options)


def count_holes(predictors: Columns, rows: int) -> dict[str, int]:
    holes = complete_rows(predictors, rows)[1]
    if empty := [name for name, count in holes.items() if count == rows]:
        raise InputError(
            f"There are no values in {listing(map(repr, empty))}. A model cannot use a column that is empty."
        )
    return holes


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


def _read_predictors(table: Table, formula: Formula, options: Options) -> dict[str, Column]:
    categories = wanted_as_categories(*formula.parts)
    columns = read_like(formula.known, table, options)
    for name in filter(lambda name: name not in formula.known, formula.predictors):
        columns[name] = interpret(table, name, options.letter_case, name in categories)
    swept_in = (column for name, column in columns.items() if name not in formula.named)
    reasons = {c.name: c.unfit or "looks like an identifier" for c in swept_in if c.unfit or is_identifier(c)}
    if reasons:
        found = listing(f"{name!r} {reason}" for name, reason in reasons.items())
        without = "".join(f" - {quote(name)}" for name in list(reasons)[:8])
        raise InputError(
            f"The formula's '.' takes in columns that cannot predict new cases: {found}. Leave them out, "
            f'as in "{formula.text}{without}". To keep one, name it in the formula.'
        )
    return columns


def _refuse_losing_most(complete: Mask, missing: dict[str, int], imputable: set[str]) -> None:
    if complete.mean() < 0.5:
        columns = listing(f"{name!r} ({count:,})" for name, count in missing.items())
        advice = "Leave those columns out, or use missing='impute'." if imputable & set(missing) else ""
        raise InputError(
            f"{(~complete).sum():,} of {len(complete):,} rows, more than half, would be dropped for missing "
            f"values in {columns}. {advice or 'Remove those rows first if that is what you intend.'}"
        )


def _check(cases: Cases, options: Options) -> None:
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

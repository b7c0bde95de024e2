"""From a table and formulas to cases that a model can be fitted to."""

from collections.abc import Sequence
from dataclasses import replace

from honestfit.cases.cases import Account, Cases, complete_rows, taken
from honestfit.cases.checks import check_cases, refuse_losing_most
from honestfit.cases.reading import (
    count_holes,
    design_of,
    read_clusters,
    read_extras,
    read_predictors,
    read_responses,
)
from honestfit.cases.units import find_units
from honestfit.cases.weights import at_prevalence, read_weights
from honestfit.core.arrays import Mask
from honestfit.core.options import Options
from honestfit.families import Family, check_options, family_for, family_to_fit
from honestfit.formula.design import DesignSpec
from honestfit.formula.evaluate import Columns
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import names_in
from honestfit.tables.table import Table


def prepare(
    table: Table, formulas: Sequence[Formula], options: Options, declared: Family | None = None
) -> list[Cases]:
    """One set of cases to a formula, all of the same rows and units, so that their models can be compared.

    `declared` is the outcome as an existing model knows it.
    """
    expression = formulas[0].outcome
    if declared:
        family = family_to_fit(declared, options)
    else:
        family = family_for(expression, options).declare(expression, options)
    check_options(type(family), options)
    extras = read_extras(table, options)
    each = [read_predictors(table, formula, options) for formula in formulas]
    predictors = {name: column for columns in reversed(each) for name, column in columns.items()}
    responses = read_responses(table, type(family), expression, options)

    stratified = filter(None, (formula.stratified_by for formula in formulas))
    strata = {name: predictors[name] for name in names_in(*stratified)}
    droppable = predictors if options.missing == "drop" else {}
    clusters = read_clusters(table, options.cluster_columns, options)
    in_use, missing = complete_rows(responses | clusters | extras | strata | droppable, len(table.frame))
    refuse_losing_most(in_use, missing, set(droppable))
    responses, extras, predictors = (taken(columns, in_use) for columns in (responses, extras, predictors))
    holes = count_holes(predictors, int(in_use.sum()))

    family, weights = family.coded(responses), read_weights(table, in_use, options)
    grouping = find_units(table, in_use, formulas, predictors, options)
    aside = {*responses, *clusters, *table.attached, options.weights}
    shared = replace(
        Account.of(table, in_use, missing, family, responses),
        positions=tuple(name for name in table.names if name not in aside),
        weights=options.weights,
        copies=grouping.copies,
        people=grouping.people,
        strata=grouping.strata,
        attached=table.attached,
    )
    prepared = []
    for formula, columns in zip(formulas, each, strict=True):
        design = design_of(_learn_spec(formula, columns, in_use), taken(columns, in_use), table, in_use)
        imputed = {name: holes[name] for name in columns if name in holes} if options.imputes else {}
        account, outcome = replace(shared, imputed=imputed), family.outcome(responses, design.strata, weights)
        cases = Cases(formula.text, family, design, outcome, grouping.units, weights, extras, account)
        check_cases(cases, options)
        prepared.append(at_prevalence(cases, options.prevalence))
    return prepared


def _learn_spec(formula: Formula, columns: Columns, in_use: Mask) -> DesignSpec:
    if formula.base:
        return formula.base.extended(formula.terms, columns, in_use)
    return DesignSpec.learn(formula.terms, formula.strata, columns, formula.raw, in_use, formula.offset)

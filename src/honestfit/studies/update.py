"""Updating a model for a new setting. The choice of update is repeated in every resample."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.cases.prepare import prepare
from honestfit.cases.request import open_data
from honestfit.core.errors import InputError
from honestfit.core.keywords import UpdateOptions, keys
from honestfit.core.options import Options
from honestfit.formula.formula import Formula
from honestfit.formula.syntax import quote, source
from honestfit.models.imputation import ImputedFit
from honestfit.models.model import Model
from honestfit.models.multiple import PooledFit, with_imputation
from honestfit.models.regression import RegressionFit
from honestfit.models.stacking import for_stack
from honestfit.models.updating import Updating
from honestfit.studies.evaluation import evaluate, with_outcome
from honestfit.studies.validation import Update, Validation, validate
from honestfit.tables.table import Table

STEPS = ("original", "intercept", "slope", "refit")


def update(data: Any, model: Model, y: Any, given: Mapping[str, Any]) -> Validation:
    Options().updated(given, keys(UpdateOptions), "update")
    if model.regression is None:
        raise InputError(
            "Only a model with an equation can be updated. Put this one's predictions in a column, and "
            "update honestfit.published(outcome, risk=column)."
        )
    if len(model.regression.coefficients) > 1 or not model.family.stated_as:
        raise InputError(f"A {model.family.name} model cannot be updated. Validate a new one on these data.")
    model = model.essential
    remembered = {
        name: value for name, value in model.options.changed().items() if name not in ("weights", "cluster")
    }
    given = remembered | {name: value for name, value in given.items() if value is not None}
    table, _, options = open_data(data, [as_text(model), f"~ {given.get('add', 1)}"], None, given)
    table = with_outcome(model.template.open(table, options), y, model.family.expression)
    (cases,) = prepare(table, [formula_of(model, table, options, options.add)], options, model.family)

    if cases.account.competing:
        raise InputError("A model cannot be updated under competing=. Validate a new one on these data.")

    before = model.under(cases.family)
    assert before.regression is not None
    updating = Updating(before.regression, _steps(before.regression, options))
    learner = with_imputation(updating, cases, options, chooses=len(updating.steps) > 1)
    validation = validate(learner, cases, options)
    final = validation.assessment.evidence.final
    filled = cases
    if isinstance(final, ImputedFit):
        filled = replace(cases, design=final.imputer.fill(cases.design))
    if isinstance(final, PooledFit):
        tests = for_stack(updating, cases).tests(*final.tables.stacked())
    else:
        tests = updating.tests(filled, np.ones(len(cases)))
    choices = Counter(fit.regression.step for fit in validation.assessment.refits.fits)
    shares = {step: choices[step] / choices.total() for step in updating.steps}
    plain = replace(options, by=None, subgroups=None, metrics=(), threshold=None)
    as_it_was = evaluate(replace(before, imputer=None), filled, plain)
    return replace(validation, update=Update(as_it_was, final.regression.step, tests, shares))


def as_text(model: Model) -> str:
    """A formula that mentions every column that the model reads."""
    return f"{source(model.family.expression)} ~ {' + '.join(map(quote, model.template.columns))}"


def formula_of(
    model: Model, table: Table, options: Options, add: str | None = None, with_helpers: bool = False
) -> Formula:
    """The model's own terms, coded as it codes them, and any that are added."""
    outcome, template = model.family.expression, model.template
    table.require([*template.columns])
    known = {**template.helpers, **template.columns} if with_helpers else template.columns
    formula = Formula(template.formula, outcome, [], None, set(known), base=model.spec, known=known)
    if add is None:
        return formula
    added = Formula.resolve(f"~ {add}", table, outcome, options)
    terms = [term for term in added.terms if set(term) not in map(set, model.spec.terms)]
    if added.strata or added.offset or not terms:
        raise InputError(f"add={add!r} must name terms that the model lacks, with no strata() or offset().")
    text = f"{template.formula} + {add}"
    return replace(formula, text=text, terms=terms, named=formula.named | added.named)


def _steps(original: RegressionFit, options: Options) -> tuple[str, ...]:
    """Those that are open to this model, or the one asked for."""
    first = 0
    if original.gives == "score":
        first = STEPS.index("slope")
    elif options.add or not original.has_level:
        first = STEPS.index("intercept")
    if options.how == "closed-test":
        return STEPS[first:]
    if options.how not in STEPS[first:]:
        raise InputError(
            "A score that only ranks needs a slope as well. Use how='slope'.",
            option="how",
            answers=STEPS[first:],
        )
    return (options.how,)

"""Scoring a fitted model, as it stands, on rows that it has never seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from honestfit.cases.attaching import attach_outcome
from honestfit.cases.cases import Cases
from honestfit.core.checks import Rule
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.estimates.appraisal import Appraisal
from honestfit.estimates.estimate import Estimate
from honestfit.formula.syntax import Expression, names_in
from honestfit.metrics.catalogue import catalogue, choose_metrics
from honestfit.models.model import Model
from honestfit.studies.groups import Centres, Subgroups, plain_centres, plain_subgroups
from honestfit.studies.horizons import OverTime, cases_at, chosen_horizon
from honestfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: Model
    appraisal: Appraisal
    metrics: Mapping[str, Estimate]
    centres: Centres | None = None
    subgroups: Subgroups | None = None
    earlier: Mapping[float, Evaluation] = field(default_factory=dict)  # at each horizon but the longest

    @property
    def cases(self) -> Cases:
        return self.appraisal.cases

    @property
    def options(self) -> Options:
        return self.appraisal.options

    @property
    def lead(self) -> Estimate:
        return next(iter(self.metrics.values()))

    @property
    def over_time(self) -> OverTime[Evaluation] | None:
        return OverTime({**self.earlier, self.cases.family.horizons[-1]: self}) if self.earlier else None

    def at(self, horizon: float) -> Evaluation:
        return self.earlier.get(chosen_horizon(self.cases, horizon), self)


def evaluate(model: Model, cases: Cases, options: Options) -> Evaluation:
    if isinstance(options.threshold, Rule):
        raise InputError(
            "A threshold that is chosen on these data would flatter the model, and evaluate corrects "
            f"nothing. Give a number, or use update with threshold={str(options.threshold)!r}."
        )
    model = model.under(cases.family)
    appraisal = Appraisal(cases, model.predictions(cases.design), options)
    metrics = choose_metrics(cases.family, appraisal.predictions, options)
    estimates = {found.metric.name: found for found in appraisal.estimates(metrics)}
    if "oe_ratio" not in estimates:
        estimates |= _observed_to_expected(model, appraisal)
    return Evaluation(
        model,
        appraisal,
        estimates,
        plain_centres(appraisal, metrics, options.by) if options.by else None,
        plain_subgroups(appraisal, metrics, options.subgroups) if options.subgroups else None,
        {
            horizon: evaluate(model, cases_at(cases, horizon), replace(options, horizon=(horizon,)))
            for horizon in cases.family.horizons[:-1]
        },
    )


def with_outcome(table: Table, y: Any, expression: Expression) -> Table:
    """With an outcome that was passed as y=, under the names that the model knows."""
    table, given = attach_outcome(table, y)
    if given is None:
        return table
    theirs, ours = names_in(given), names_in(expression)
    if len(theirs) != len(ours):
        raise InputError(f"y does not have the form of the model's outcome, {expression}.")
    columns = {our: table.frame[their] for our, their in zip(ours, theirs, strict=True)}
    retype = {name: read for name, read in table.retype.items() if name not in columns}
    return replace(table, frame=table.frame.assign(**columns), retype=retype)


def _observed_to_expected(model: Model, appraisal: Appraisal) -> dict[str, Estimate]:
    """Wherever the model has risks, since a ranking and a slope cannot show that all of them are off."""
    cases = appraisal.cases
    family, outcome = cases.family.with_risks(cases.outcome, model.regression and model.regression.baseline)
    if family is not cases.family:
        cases = replace(cases, family=family, outcome=outcome)
        appraisal = Appraisal(cases, model.under(family).predictions(cases.design), appraisal.options)
    wanted = [metric for metric in catalogue(family, Options())[1] if metric.name == "oe_ratio"]
    found = appraisal.estimates(wanted) if wanted and appraisal.predictions.gives("expected") else []
    return {estimate.metric.name: estimate for estimate in found}

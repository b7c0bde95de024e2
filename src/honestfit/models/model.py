"""A fitted model that stands alone: it reads a table and predicts, and holds none of the rows that it saw."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from honestfit.cases.cases import complete_rows
from honestfit.cases.new_rows import Template
from honestfit.core.arrays import Mask, Remembers
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.terms import label
from honestfit.models.imputation import Imputer
from honestfit.models.learner import Fit
from honestfit.models.regression import RegressionFit
from honestfit.models.screening import ScreenedFit, columns_used
from honestfit.models.uncertainty import Uncertainty
from honestfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Model(Remembers):
    template: Template
    fit: Fit
    options: Options  # how tables are read and metrics chosen, unless the user says otherwise
    description: str
    imputer: Imputer | None = None
    uncertainty: Uncertainty | None = None
    why_no_intervals: str | None = None
    shrinkage: float | None = None
    kept: pd.Series | None = None  # if it selects: the share of bootstrap refits that kept each term
    performance: Mapping[str, Any] = field(default_factory=dict)  # what its validation found
    is_published: bool = False

    @property
    def family(self) -> Family:
        return self.template.family

    @property
    def spec(self) -> DesignSpec:
        return self.template.spec

    @property
    def regression(self) -> RegressionFit | None:
        return self.fit.regression

    @property
    def terms(self) -> list[str]:
        """Those that the model uses."""
        used = terms_used(self.spec, self.fit)
        return [label(term) for term, is_used in zip(self.spec.terms, used, strict=True) if is_used]

    @cached_property
    def essential(self) -> Model:
        """The same predictions, from only those columns that have a coefficient."""
        fit, template, used = self.fit, self.template, columns_used(self.fit)
        if used is None or used.all():
            return self
        spec = self.spec.narrowed(used)
        guesses = self.imputer.guesses.values() if self.imputer else []
        helpers = {helper for guess in guesses for helper, _ in guess.helpers} - set(spec.inputs)
        template = replace(
            template,
            spec=spec,
            columns={name: template.columns[name] for name in spec.inputs},
            helpers={name: known for name, known in template.columns.items() if name in helpers},
            ranges={name: template.ranges[name] for name in spec.inputs if name in template.ranges},
        )
        if isinstance(fit, ScreenedFit):
            return replace(self, template=template, fit=replace(fit, used=used[used]))
        narrow = replace(fit.regression, coefficients=fit.regression.coefficients[:, used])
        return replace(self, template=template, fit=narrow)

    def under(self, family: Family) -> Model:
        """The same model with its outcome seen another way, such as at another horizon."""
        family = self.family.seen_as(family)
        return replace(self, template=replace(self.template, family=family), fit=self.fit.under(family))

    def filled(self, design: Design) -> Design:
        """Any design that has the model's columns, coded as the model codes them, and without holes."""
        design = design if design.spec is self.spec else replace(design, spec=self.spec)
        return self.imputer.fill(design) if self.imputer else design

    def predictions(self, design: Design) -> Predictions:
        predictions = self.fit.predict(self.filled(design))
        if self.regression and self.family.horizon and np.isnan(predictions.score).any():
            raise InputError(
                f"horizon={self.family.horizon:g} is past the follow-up of a stratum that these rows are in."
            )
        return predictions

    def predict(
        self, table: Table, options: Options, scores: bool = False
    ) -> tuple[pd.DataFrame, dict[str, int]]:
        """A column to each output, NaN in an incomplete row; and the counts of far-out values."""
        columns, required = self.template.read(table, options)
        complete = complete_rows(required, len(table.frame))[0]
        design = self.template.design(columns, table, complete)
        found = self.predictions(design) if complete.any() else Predictions(np.zeros((1, 0)))
        wants_values = not scores and (found.gives("expected") or not complete.any())
        names = self.family.outputs if wants_values or found.score.ndim == 3 else ["score"]
        values = np.full((len(complete), len(names)), np.nan)
        if complete.any():
            chosen = np.asarray(found.expected) if wants_values else found.score
            values[complete] = np.reshape(chosen, (len(design), -1))
        return pd.DataFrame(values, columns=names), self.template.far_out(columns)

    def predict_over_time(self, table: Table, options: Options, scores: bool) -> pd.DataFrame:
        """A column to each horizon."""
        each = []
        for horizon in self.family.horizons:
            model = self.under(self.family.under(Options(horizon=(horizon,))))
            each.append(model.predict(table, options, scores)[0].add_suffix(f"_{horizon:g}"))
        return pd.concat(each, axis=1)


def terms_used(spec: DesignSpec, fit: Fit) -> Mask:
    if (used := columns_used(fit)) is None:
        return np.ones(len(spec.terms), bool)
    return np.bincount(spec.owners + 1, used, len(spec.terms) + 1)[1:] > 0

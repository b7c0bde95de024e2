"""What a fit predicts for some rows when one predictor at a time takes the values of other rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices, Mask, Matrix
from honestfit.core.predictions import Predictions
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.layout import Layout
from honestfit.formula.syntax import names_in
from honestfit.models.imputation import ImputedFit
from honestfit.models.learner import Fit
from honestfit.models.regression import RegressionFit, links_of
from honestfit.models.screening import ScreenedFit, columns_used, only

CELLS_A_CALL = 2**21  # given to an outside model at once


@dataclass(frozen=True, eq=False)
class Shuffler:
    spec: DesignSpec

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """Those that each predictor is in. A column that only makes strata is no predictor."""
        terms = defaultdict(list)
        for position, term in enumerate(self.spec.terms):
            for name in names_in(*term):
                terms[name].append(position)
        return {name: [] for name in self._in_offset} | terms

    def predict(
        self, fit: Fit, design: Design, rows: Indices, donors: Indices
    ) -> tuple[list[str], Predictions]:
        """The predictors that the fit uses, and a row of predictions for each, after one with none shuffled.

        Scores are centred on the fit's mean over all rows, so that those of several fits can be pooled.
        """
        if isinstance(fit, ImputedFit):
            design = fit.coding.fill(design, fit.found)
            fit = fit.fit
        if isinstance(fit, RegressionFit):
            names, found = self._by_links(fit, design, rows, donors)
        else:
            names = self._using(columns_used(fit))
            design = only(design, fit.spec) if isinstance(fit, ScreenedFit) else design
            found = _by_asking(fit, design, rows, donors, names)
        return names, replace(found, score=found.score - fit.predict(design).score.mean(axis=1))

    @cached_property
    def _in_offset(self) -> list[str]:
        return names_in(self.spec.offset) if self.spec.offset else []

    def _using(self, columns: Mask | None) -> list[str]:
        used = set((self.spec.owners if columns is None else self.spec.owners[columns]).tolist())
        return [
            name for name, own in self.terms.items() if not used.isdisjoint(own) or name in self._in_offset
        ]

    def _by_links(
        self, fit: RegressionFit, design: Design, rows: Indices, donors: Indices
    ) -> tuple[list[str], Predictions]:
        """Only a predictor's own terms are made again, so the table's width does not matter."""
        names = self._using(fit.used)
        links, twice = links_of(fit.coefficients, design)[:, rows], pd.DataFrame(index=range(2 * len(rows)))
        shuffled = [links + self._change(fit, design, name, rows, donors, twice) for name in names]
        strata = np.tile(design.strata[rows], len(names) + 1)
        found = fit.family.predictions(np.hstack([links, *shuffled]), fit.baseline, strata)
        return names, _unstacked(found, len(rows))

    def _change(
        self,
        fit: RegressionFit,
        design: Design,
        name: str,
        rows: Indices,
        donors: Indices,
        twice: pd.DataFrame,
    ) -> Matrix:
        spec, own = self.spec, self.terms[name]
        places = [0, *(j for term in own for j in range(spec.starts[term], spec.starts[term + 1]))]
        layout = Layout([spec.layout.pieces[term] for term in own], [spec.names[j] for j in places])
        small = DesignSpec([spec.terms[term] for term in own], spec.factors, None, spec.offset, layout)
        columns = {
            other: design.columns[other].take(np.append(rows, donors if other == name else rows))
            for other in small.inputs
        }
        links = links_of(np.ascontiguousarray(fit.coefficients[:, places]), Design(small, columns, twice))
        return links[:, len(rows) :] - links[:, : len(rows)]


def _by_asking(fit: Fit, design: Design, rows: Indices, donors: Indices, names: Sequence[str]) -> Predictions:
    """Many shuffled copies of the rows go into one call, as each call of an outside model is slow."""
    step, parts = max(1, CELLS_A_CALL // (len(rows) * len(design.columns))), [fit.predict(design).take(rows)]
    for start in range(0, len(names), step):
        block = names[start : start + step]
        stacked = design.take(np.tile(rows, len(block)))
        columns = dict(stacked.columns)
        for position, name in enumerate(block):
            taken = np.concatenate([donors if i == position else rows for i in range(len(block))])
            columns[name] = design.columns[name].take(taken)
        parts.append(_unstacked(fit.predict(replace(stacked, columns=columns)), len(rows)))
    return Predictions.merge(parts, np.concatenate)


def _unstacked(found: Predictions, rows: int) -> Predictions:
    return found.map(lambda values: values.reshape(-1, rows, *values.shape[2:]))

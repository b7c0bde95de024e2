"""Made-up patients: typical in all but the predictors that are being looked at."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from honestfit.core.arrays import Indices, Mask, Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.families import Family
from honestfit.formula.evaluate import Columns, evaluate
from honestfit.formula.factors import Category
from honestfit.formula.syntax import Expression, names_in
from honestfit.models.model import Model
from honestfit.models.regression import RegressionFit
from honestfit.tables.column import Column

MOST_STEPS = 6  # in a range of whole numbers that are shown one by one


@dataclass(frozen=True, eq=False)
class Profiles:
    """A `part` is the number of a term, and the offset is the part after the last term."""

    model: Model
    fit: RegressionFit

    @classmethod
    def of(cls, model: Model) -> Profiles:
        model = model.essential
        if model.regression is None:
            raise InputError("it is an outside model, which has no equation")
        if model.regression.gives == "score":
            raise InputError("it only ranks cases")
        if not set(model.spec.inputs) <= set(model.template.typical):
            raise InputError("it was not fitted here, so the ranges of its predictors are unknown")
        profiles = cls(model, model.regression)
        if not profiles.parts_of:
            raise InputError("it keeps no predictor")
        return profiles

    @cached_property
    def factors(self) -> dict[int, Sequence[Expression]]:
        spec = self.model.spec
        terms: dict[int, Sequence[Expression]] = {i: t for i, t in enumerate(spec.terms) if spec.widths[i]}
        return terms | ({len(spec.terms): [spec.offset]} if spec.offset else {})

    @cached_property
    def parts_of(self) -> dict[str, list[int]]:
        """For each predictor, the parts that read it."""
        parts = defaultdict(list)
        for part, factors in self.factors.items():
            for name in names_in(*factors):
                parts[name].append(part)
        return dict(parts)

    @cached_property
    def coefficients(self) -> Matrix:
        """With a last column for the offset."""
        return np.column_stack([self.fit.coefficients, np.ones(len(self.fit.coefficients))])

    @property
    def has_level(self) -> bool:
        """Whether it predicts risks or means, and does not only compare cases."""
        links = np.zeros((len(self.fit.coefficients), 1))
        found = self.model.family.predictions(links, self.fit.baseline, np.zeros(1, np.intp))
        return found.expected is not None

    @cached_property
    def _starts(self) -> Indices:
        starts = self.model.spec.starts
        return np.append(starts, starts[-1] + 1)  # the offset has one column

    def positions(self, parts: Iterable[int]) -> Indices:
        """Of these parts' columns, among the coefficients."""
        return np.concatenate([np.arange(*self._starts[part : part + 2]) for part in parts])

    def known(self, name: str) -> Column:
        column = self.model.template.columns[name]
        assert column is not None
        return column

    def typical(self, name: str) -> float:
        return self.model.template.typical[name].value

    def in_words(self, name: str, value: float) -> str:
        levels = self.known(name).levels
        return levels[int(value)] if levels else f"{value:.12g}"

    def partners(self, name: str) -> list[str]:
        """The predictors on which this one's effect depends."""
        together = names_in(*(factor for part in self.parts_of[name] for factor in self.factors[part]))
        return [other for other in together if other != name]

    def choices(self, name: str) -> Vector | None:
        """All the values of a category, or of a few whole numbers."""
        if levels := self.known(name).levels:
            return np.arange(len(levels), dtype=float)
        low, high = self.model.template.ranges[name]
        is_short = self.model.template.typical[name].is_whole and high - low <= MOST_STEPS
        return np.arange(np.ceil(low), np.floor(high) + 1) if is_short else None

    def span(self, name: str, points: int) -> Vector:
        """Values over the range at which the model is defined, closer together where a log would bend."""
        values = self.choices(name)
        if values is None:
            low, high = self.model.template.ranges[name]
            near_low = low + (high - low) * np.geomspace(1e-5, 1, points)[:-1]
            values = np.union1d(np.linspace(low, high, points), near_low)
            if self.model.template.typical[name].is_whole:
                values = np.unique(values.round())
        return self.possible(name, values)

    def possible(self, name: str, values: Vector) -> Vector:
        """Those that the model can take, where the other predictors are typical."""
        columns = self.encoded(self.parts_of[name], {name: values})
        return values[np.isfinite(columns).all(axis=0)]

    def encoded(
        self, parts: Sequence[int], chosen: Mapping[str, Vector], forced: Mapping[Expression, Vector] = {}
    ) -> Matrix:
        """These parts' columns of the design, with NaN for a patient whom the model cannot take.

        `forced` gives a condition or a category its piece, whatever the predictors say.
        """
        spec, size = self.model.spec, max(map(len, [*chosen.values(), *forced.values()]), default=1)
        columns = {
            name: replace(self.known(name), values=chosen.get(name, np.full(size, float(self.typical(name)))))
            for name in names_in(*(factor for part in parts for factor in self.factors[part]))
        }
        blocks = []
        for part in parts:
            if part == len(spec.terms):
                blocks.append(evaluate(self.factors[part][0], columns, False).numbers()[None])
                continue
            block = np.ones((spec.widths[part], size))
            by_factor = zip(*spec.layout.pieces[part], strict=True)
            for factor, pieces in zip(spec.terms[part], by_factor, strict=True):
                if factor in forced:
                    block *= forced[factor] == np.array(pieces)[:, None]
                    continue
                is_defined = self._is_defined(factor, columns)
                block[:, ~is_defined] = np.nan
                if is_defined.any():
                    own = {name: columns[name].take(is_defined) for name in names_in(factor)}
                    block[:, is_defined] *= spec.factors[factor].encode(own, pieces)
            blocks.append(block)
        matrix = np.vstack(blocks)
        return np.where(np.isfinite(matrix), matrix, np.nan)

    def links(
        self, parts: Sequence[int], chosen: Mapping[str, Vector], forced: Mapping[Expression, Vector] = {}
    ) -> Matrix:
        """What these parts add to each linear predictor."""
        return self.coefficients[:, self.positions(parts)] @ self.encoded(parts, chosen, forced)

    def _is_defined(self, expression: Expression, columns: Columns) -> Mask:
        factor = self.model.spec.factors[expression]
        column = evaluate(factor.expression, columns, False)
        if not isinstance(factor, Category):
            return np.isfinite(column.numbers())
        column = column.as_category()
        return column.by_level([float(level in factor.known.levels) for level in column.levels]) == 1


def at_each_horizon(family: Family) -> list[Family]:
    return [family.under(Options(horizon=(time,))) for time in family.stored().horizons] or [family]


def predicted_in_words(family: Family) -> str:
    return f"Risk of {family.subject}" if family.bounds == (0, 1) else f"Expected {family.subject}"


def ratio_in_words(family: Family) -> str:
    is_ordered = len(family.outputs) > family.links == 1
    words = (family.ratio or "difference").capitalize().replace("_", " ")
    return f"{words} of a higher {family.subject}" if is_ordered else words


def profiles_for(product: str, model: Model) -> Profiles:
    try:
        return model.once(Profiles.of)
    except InputError as error:
        raise refusal(product, str(error)) from None


def refusal(product: str, reason: str) -> InputError:
    return InputError(f"This model has no {product}, because {reason}.")

"""A model as data for the calculator's script, which knows arithmetic and nothing of any kind of model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.cases.cases import stratum_names
from honestfit.families import Family
from honestfit.formula.evaluate import CATEGORY_MAKERS, evaluate
from honestfit.formula.factors import Category, Condition
from honestfit.formula.syntax import Call, Constant, Expression, Name, is_call, literal_of, names_in
from honestfit.models.coefficients import linear_predictors
from honestfit.models.profiles import Profiles, at_each_horizon
from honestfit.models.steps import Tree, as_steps
from honestfit.tables.cells import number_in
from honestfit.tables.column import Column


def program(profiles: Profiles) -> dict[str, Any]:
    """The design's columns, the coefficients, and for each stratum the family's own equations."""
    model = profiles.model
    spec, trees = model.spec, _Trees(profiles)
    return {
        "columns": [["*", 1, *(trees.piece(*piece) for piece in identity)] for identity in spec.identities],
        "offset": trees.of(spec.offset) if spec.offset else 0,
        "links": {name: row.tolist() for name, row in linear_predictors(profiles.fit).items()},
        "stratum": trees.position(spec.strata) if spec.strata else 0,
        "equations": [
            [as_steps(*_written(profiles, family, stratum)) for family in at_each_horizon(model.family)]
            for stratum in stratum_names(spec) or [0]
        ],
    }


def output_names(profiles: Profiles) -> list[str]:
    names = []
    for family in at_each_horizon(profiles.model.family):
        each_output = [f"{family.predicted} of {family.subject} = {output}" for output in family.outputs]
        label = _written(profiles, family, 0)[0].rpartition(": ")[0]
        names += each_output if len(each_output) > 1 else [label]
    return [name[0].upper() + name[1:] for name in names]


def _written(profiles: Profiles, family: Family, stratum: int) -> tuple[str, list[str]]:
    """The equation as it would be if this were the only stratum."""
    baseline = profiles.fit.baseline
    return family.equation(baseline and baseline._replace(levels=baseline.levels[:, :, [stratum]]), {})


@dataclass(frozen=True)
class _Trees:
    profiles: Profiles

    def piece(self, part: Expression, number: int) -> Tree:
        factor = self.profiles.model.spec.factors[part]
        if isinstance(factor, Category):
            return ["==", self.position(factor), number]
        if isinstance(factor, Condition):
            return ["==", self.of(factor.expression), number]
        if factor.curve:
            return self.of(factor.curve.expressions(factor.expression)[number])
        return self.of(factor.expression)

    def position(self, category: Category) -> Tree:
        """Among its levels, each of which is the texts of its parts joined by commas."""
        expression = category.expression
        parts = expression.arguments if is_call(expression, "strata") else [expression]
        return ["position", list(category.known.levels), *map(self._text, parts)]

    def of(self, expression: Expression) -> Tree:
        if not names_in(expression):
            return _finite(evaluate(expression, {}).numbers()[0])
        if found := self._by_level(expression):
            return ["level", found[0], [_finite(value) for value in found[1].numbers()]]
        match expression:
            case Name(name):
                return ["input", self.profiles.model.spec.inputs.index(name)]
            case Call(wrapper, (inside,)) if wrapper in ("I", "(", *CATEGORY_MAKERS):
                return self.of(inside)
            case Call("==" | "!=" as operator, (inside, Constant(str()) as level)):
                return [operator, self._among(inside, [level]), 1]
            case Call("%in%", (inside, Call("c", levels))):
                return self._among(inside, list(levels))
        assert isinstance(expression, Call)
        return [expression.function.removeprefix("np."), *map(self.of, expression.arguments)]

    def _among(self, inside: Expression, levels: list[Expression]) -> Tree:
        values = map(literal_of, levels)
        numbers = [number_in(value, ".") if isinstance(value, str) else value for value in values]
        return ["%in%", self.of(inside), *(number for number in numbers if number is not None)]

    def _text(self, expression: Expression) -> Tree:
        if (found := self._by_level(expression)) is None:
            return self.of(expression)
        category = found[1].as_category()
        texts = [None if np.isnan(i) else category.levels[int(i)] for i in category.values]
        return ["level", found[0], texts]

    def _by_level(self, expression: Expression) -> tuple[int, Column] | None:
        """What reads only one category is worked out here for each level, by the rules of formulas."""
        name, *others = names_in(expression)
        if others or not (known := self.profiles.known(name)).levels:
            return None
        every_level = replace(known, values=np.arange(len(known.levels), dtype=float))
        return self.profiles.model.spec.inputs.index(name), evaluate(expression, {name: every_level}, False)


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None

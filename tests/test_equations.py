"""A design, written as an equation, narrowed or saved, still gives the same numbers."""

import pickle
import re
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from honestfit import InputError
from honestfit.formula.evaluate import evaluate
from honestfit.formula.stored import StoredSpec, from_stored, to_stored
from honestfit.formula.syntax import BINDING, Call, Constant, Name, parse_equation, parse_expression, source
from honestfit.formula.writing import definitions, written_columns, written_sum
from honestfit.tables.column import Column
from tests.random_formulas import design_of, random_formula, random_table

RNG = np.random.default_rng(0)
ODD_NAMES = ["chr1:12345", "a`b\\", "x'", "lp", "Intercept", "TRUE", ".5a", "a + -b", "two\nlines", "x (2)"]
ODD = random_table(RNG).pipe(
    lambda frame: frame.assign(
        titre=np.resize(["1:32", "it's", "both ' and \"", "`", "back\\", "a + -b", "2"], len(frame)),
        half=np.resize([-0.5, 0.1 + 0.2, -2], len(frame)),
        **{name: RNG.normal(size=len(frame)) for name in ODD_NAMES},
    )
)
ODD_FORMULAS = [
    "y ~ . + rcs(x, 4) + ns(x, 3) + poly(x, 2) + rcs(x, 3)",
    "y ~ titre * `chr1:12345` + factor(half) + strata(arm, flag) + offset(x - z)",
    "y ~ rcs(x - z, 3) + poly(-x, 2):I(x > 0 | z > 0) + ns(x / size, 1):z + I(-x^2) + I(1 / size):I(z - 1)",
    "y ~ rcs(x > 0 & z > 0 | flag, c(-1, 0.5, 2)) + factor(3 * half) + factor(scale(x) > 1) + I(2^-x)",
    "y ~ offset(lp)",
]
SPLINES = design_of(ODD, "y ~ ns(x, 3) + rcs(z, 3) * arm + poly(year, 2) + offset(w)")


def designs():
    yield from (design_of(ODD, formula) for formula in ODD_FORMULAS)
    rng = np.random.default_rng(1)
    for _ in range(80):
        design = design_of(random_table(rng), random_formula(rng))
        try:
            assert design.spec.names
        except InputError as error:
            assert "order of the levels" in str(error)
        else:
            yield design


DESIGNS = list(designs())


def value_of(text, columns):
    return evaluate(parse_equation(text), columns).numbers()


def saved(spec):
    return msgspec.json.encode(to_stored(spec)).decode()


def loaded(text):
    return from_stored(msgspec.json.decode(text, type=StoredSpec))


def test_the_written_sum_is_the_linear_predictor():
    rng = np.random.default_rng(2)
    for design in DESIGNS:
        sizes = 1 + design.matrix.std(axis=1)
        coefficients = rng.normal(size=len(sizes)) / sizes * np.append(1, rng.random(len(sizes) - 1) < 0.8)
        text = written_sum(design.spec, coefficients)
        stretched = {
            name: replace(column, values=3 * column.values) if name in ("x", "z", "dose", "size") else column
            for name, column in design.columns.items()
        }
        for rows in (design, design.take(np.arange(1)), replace(design, columns=stretched)):
            expected = coefficients @ rows.matrix + rows.offset
            assert np.allclose(value_of(text, rows.columns), expected, rtol=1e-9, atol=1e-7), text


def test_an_equation_reads_as_it_would_be_typed():
    spec = design_of(ODD, "y ~ `chr1:12345` + I(x > 0) + factor(grade) + rcs(x - z, c(-1, 0, 3))").spec
    spec = spec.conventional()
    columns = ["1", "`chr1:12345`", "(x > 0)", "(grade == 2)", "(grade == 3)", "(x - z)", "`x - z'`"]
    assert written_columns(spec) == columns
    assert definitions(spec, np.arange(7) == 6) == [
        "`x - z'` = (pmax((x - z) + 1, 0)^3 - 1.3333333333333333 * pmax(x - z, 0)^3"
        " + 0.33333333333333326 * pmax((x - z) - 3, 0)^3) / 16"
    ]
    assert written_sum(spec, np.array([-2, 0, 0.5, 0, 0, 0, 0])) == "lp = -2\n     + 0.5 * (x > 0)"
    assert written_sum(spec, np.zeros(7)) == "lp = 0"


def test_labels_are_distinct():
    assert all(len(set(design.spec.names)) == len(design.matrix) for design in DESIGNS)


def test_narrowed_saved_and_pickled_specs_give_the_same_bits():
    rng = np.random.default_rng(3)
    for design in DESIGNS:
        for share in (0, 0.3, 1):
            used = np.append(True, rng.random(len(design.matrix) - 1) < share)
            spec = design.spec if share == 1 else design.spec.narrowed(used)
            for copy in (spec, loaded(saved(spec)), pickle.loads(pickle.dumps(spec))):
                again = replace(
                    design, spec=copy, columns={name: design.columns[name] for name in copy.inputs}
                )
                assert again.matrix.tobytes() == design.matrix[used].tobytes()
                assert again.offset.tobytes() == design.offset.tobytes()
                assert again.strata.tolist() == design.strata.tolist()
                assert copy.names == np.array(design.spec.names)[used].tolist()
                assert saved(copy) == saved(spec)


def test_a_wide_table_is_written_whole_and_narrowed_to_what_is_used():
    frame = pd.DataFrame(np.random.default_rng(4).normal(size=(5, 3000))).add_prefix("g").assign(y=1.0)
    design, coefficients = design_of(frame, "y ~ ."), np.sin(np.arange(3001))
    text = written_sum(design.spec, coefficients)
    assert value_of(text, design.columns) == approx(coefficients @ design.matrix)
    assert design.spec.narrowed(np.isin(np.arange(3001), [8, 2001])).inputs == ["g7", "g2000"]


@pytest.mark.parametrize("terms", ["ns(x, 1):z", "ns(x, 3)", "ns(x, 4):arm"])
def test_the_ends_of_a_natural_spline_are_not_written(terms):
    spec = design_of(ODD, f"y ~ {terms}").spec
    text = saved(spec) + written_sum(spec, np.ones(len(spec.names)))
    numbers = np.array(re.findall(r"\d+\.\d+", text), dtype=float)
    assert np.abs(numbers[:, None] - np.abs([ODD.x.min(), ODD.x.max()])).min() > 1e-6
    curve = spec.curves["x"]
    assert curve.low < ODD.x.min() and ODD.x.max() < curve.high
    for end, step in ((curve.low, -1), (curve.high, 1)):  # it goes on straight, without a kink
        slopes = np.diff(curve(end + step * np.array([-1e-6, 0, 1, 2]))) / [1e-6, 1, 1]
        assert slopes == approx(slopes[:, [1, 1, 1]], abs=1e-5)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"factors":["arm"]', '"factors":["sex"]'),
        ('"factors":["arm"]', '"factors":[]'),
        ('"offset":"w"', '"offset":"w +"'),
        ('"offset":"w"', '"offset":"2"'),
        ('"value":"x"', '"value":"w"'),
        ('"levels":["a","b"', '"levels":["a","a"'),
        ('"order":[', '"order":[0,'),
        ('"x":[0]', '"x":[9]'),
        ('"x":[0]', '"x":[0,0]'),
        ('"x":[0]', '"z":[0]'),
        ('"kind":"rcs","knots":[', '"kind":"rcs","knots":[99,'),
        ('"starts_with_x":true', '"starts_with_x":false'),
        ("]]}}", ",1]]}}"),
    ],
)
def test_a_damaged_spec_is_refused(old, new):
    text = saved(SPLINES.spec)
    assert old in text
    with pytest.raises(InputError, match="damaged"):
        loaded(text.replace(old, new))


def random_tree(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        leaves = [*map(Name, ODD_NAMES), Constant(0.1 + 0.2), Constant(1e-30), Constant("'\"\\")]
        return leaves[rng.integers(len(leaves))]
    function = str(rng.choice([*BINDING, "!", "pmax"]))
    count = 1 if function in "-!" else rng.integers(1, 4) if function == "+" else 2
    return Call(function, tuple(random_tree(rng, depth - 1) for _ in range(count)))


def unbracketed(tree):
    if not isinstance(tree, Call):
        return tree
    arguments = tuple(map(unbracketed, tree.arguments))
    return arguments[0] if tree.function == "(" else Call(tree.function, arguments)


def test_source_parses_back():
    rng = np.random.default_rng(5)
    for _ in range(1500):
        tree = random_tree(rng, 4)
        parsed = parse_expression(source(tree))
        assert unbracketed(parsed) == tree, source(tree)
        assert parse_expression(source(parsed)) == parsed


PATIENTS = {
    "age": Column("age", np.array([0, 70, np.nan])),
    "sex": Column("sex", np.array([1.0, 0, 0]), ("female", "male"), ("female", "male")),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2 + 0.03*age + 0.4*(sex == 'male')", [-1.6, 0.1]),
        ("\u22122 + 0.5 \u00d7 (age \u2265 70) \u2013 1", [-3, -2.5]),
        ("max(age, 50) - min(age, 1)", [50, 69]),
        ("ifelse(age > 0, ln(age), -1)", [-1, np.log(70)]),
        ("a = age - 60\nb = a^2; lp = 2 * a\n - b", [-3720, -80]),
        ("age = age / 10\nlp = age", [0, 7]),
    ],
)
def test_equations_as_papers_print_them(text, expected):
    assert value_of(text, PATIENTS) == approx([*expected, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "unexpected end"),
        ("0.03 age", "unexpected 'age'"),
        ("0\u00b703 * age", "unexpected"),
        ("1,5 * age", "unexpected ','"),
        ("risk = age", "must be 'lp = "),
        ("lp = age\na = 2", "unexpected 'a'"),
        ("a = 1\na = 2\nlp = a", "twice"),
        ("a = b\nb = 2\nlp = a", "after it is used"),
        ("max(age)", "pmax"),
        ("50 < age < 60", "chained"),
        ("sex == 'mail'", "Did you mean 'male'"),
        ("".join(f"a{i + 1} = a{i} + a{i}\n" for i in range(40)) + "lp = a40", "Too many parts"),
        ("".join(f"a{i + 1} = a{i}\n" for i in range(600)) + "lp = a600", "nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_unclear_equations_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        value_of(text, PATIENTS)

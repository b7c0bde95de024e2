"""What must not matter does not, and no input ends in a traceback."""

import contextlib
import json

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import roc_auc_score

import honestfit
from tests.support import assert_same, quick, simulated
from tests.test_files import WRITERS

seeded = settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
many = settings(seeded, max_examples=300)
MODELS = st.sampled_from([{}, {"penalty": "firth"}, {"select": "backward"}, {"missing": "impute"}])
SEEDS = st.integers(0, 10**6)


def table(seed):
    """With a hole, and a category so rare that many resamples lack it."""
    frame, rng = simulated(90, seed=seed).round(4), np.random.default_rng(seed)
    frame["größe"] = rng.permutation(np.repeat(["common", "usual", "rare"], [55, 32, 3]))
    frame.loc[4, "x2"] = np.nan
    return frame


def run(data, formula="y", **options):
    return honestfit.validate(data, formula, **quick(options, 15, 1))


@seeded
@given(SEEDS, st.permutations(range(5)), MODELS)
def test_column_order_does_not_matter(seed, order, options):
    assert_same(run(table(seed).iloc[:, order], **options), run(table(seed), **options), 1e-3)


@seeded
@given(SEEDS, st.integers(-8, 8), st.integers(-1000, 1000), MODELS | st.just({"penalty": "lasso"}))
def test_units_do_not_matter(seed, power, shift, options):
    frame = table(seed)
    assert_same(
        run(frame.assign(x1=(frame.x1 + shift) * 10.0**power), **options), run(frame, **options), 1e-3
    )


@seeded
@given(SEEDS, st.permutations(["alpha", "None", "zulu"]), MODELS | st.just({"penalty": "lasso"}))
def test_category_names_do_not_matter(seed, names, options):
    renamed = table(seed).replace(["common", "usual", "rare"], names)
    assert_same(run(renamed, **options), run(table(seed), **options))


@seeded
@given(SEEDS, st.sampled_from(list(WRITERS)))
def test_the_file_format_does_not_matter(tmp_path, seed, extension):
    WRITERS[extension](table(seed), path := tmp_path / f"data.{extension}")
    assert_same(run(path), run(table(seed)))


@seeded
@given(st.lists(st.integers(-3, 3), min_size=12, max_size=40))
def test_the_auc_of_any_scores_counts_ties_as_half(scores):
    frame = pd.DataFrame({"y": np.arange(len(scores)) % 2, "score": scores})
    result = run(frame, model=lambda X, y, new: new.score + 10, method="bootstrap", copies="separate")
    assert result.auc.apparent == approx(roc_auc_score(frame.y, scores))


def ends_well(*arguments, is_valid=False, **options):
    """In a result that prints and is strict JSON, or, if the input may be bad, in an InputError."""
    with contextlib.nullcontext() if is_valid else contextlib.suppress(honestfit.InputError):
        result = honestfit.validate(*arguments, **quick(options, 4, 1))
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"].split()[0] in str(result)
        assert not result.lead.metric.bounds[1] < result.lead.estimate


NAMES = st.sampled_from(["x1", "x2", "größe", "y", ".", "`x3`", "0", "1", "2", "3", "'rare'", "1e999"])
EXPRESSIONS = st.recursive(
    NAMES,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from([*"+++-*:/^|&>,=", "==", "%in%"]), inner)
        | st.builds(
            "{}({})".format, st.sampled_from(["", "-", "I", "log", "exp", "factor", "strata", "c"]), inner
        )
        | st.builds(
            "{}({}, {})".format, st.sampled_from(["rcs", "ns", "poly", "Surv", "pmin", "c"]), inner, inner
        )
    ),
    max_leaves=5,
)


@many
@given(
    st.builds("{} ~ {}".format, st.just("y") | EXPRESSIONS, EXPRESSIONS)
    | st.text("yx12 ~+(`'.,", max_size=12)
)
def test_no_formula_ends_in_a_traceback(formula):
    ends_well(table(0), formula)


CELLS = st.sampled_from(
    [0, 1, 2.5, -1e9, 1e-9, 1e300, "a", "A", "", " 1", "1,5", "<5", None, np.nan, True, "2020-01-01"]
)
COLUMNS = st.lists(
    st.lists(CELLS, min_size=1, max_size=5) | st.lists(st.floats(-9, 9), min_size=1), min_size=1, max_size=4
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "penalty": st.sampled_from(["none", "lasso", "ridge", "firth"]),
        "select": st.sampled_from(["backward", "top-1"]),
        "missing": st.just("impute"),
        "method": st.sampled_from(["all", ".632+", "loo"]),
        "metrics": st.just("all"),
    },
)
OUTCOMES = st.sampled_from([("y", "logistic"), ("y", "linear"), ("Surv(c0, y)", "cox")])


@many
@given(COLUMNS, st.integers(9, 30), OUTCOMES, OPTIONS, st.booleans())
def test_no_table_ends_in_a_traceback(tmp_path, columns, rows, outcome, options, as_file):
    cells = {f"c{j}": (column * rows)[:rows] for j, column in enumerate(columns)}
    frame = pd.DataFrame({"y": np.arange(rows) // 2 % 2} | cells)
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    ends_well(path if as_file else frame, outcome[0], model=outcome[1], **few_pairs(options, outcome[1]))


def few_pairs(options, model):
    return options | ({"pairs": 10} if options.get("method") == "all" and model != "linear" else {})


@settings(seeded, max_examples=60)
@given(SEEDS, OUTCOMES, OPTIONS)
def test_every_valid_table_ends_in_a_result(seed, outcome, options):
    penalty = options.get("penalty", "none")
    assume(penalty == "none" or options.get("select") != "backward")
    assume(penalty != "firth" or outcome[1] == "logistic")
    frame = table(seed).assign(c0=np.random.default_rng(seed).exponential(size=90))
    ends_well(frame, outcome[0], is_valid=True, model=outcome[1], **few_pairs(options, outcome[1]))


TERMS = [
    "x1",
    "x2",
    "größe",
    "log(x3 + 9)",
    "I(x1 > 0)",
    "rcs(x3, 3)",
    "poly(x2, 2)",
    "x1 * x2",
    "x3 * größe",
]


@seeded
@given(st.lists(st.sampled_from(TERMS), min_size=1, max_size=4))
def test_every_valid_formula_ends_in_a_result(terms):
    ends_well(table(0), f"y ~ {' + '.join(terms)}", is_valid=True)

"""The solvers under wild values, other units and origins, offsets and weights."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import Ridge

import honestfit
from honestfit.families.binary import Binary
from honestfit.families.continuous import Continuous
from honestfit.families.cox import Survival
from honestfit.models.dropping import Dropping
from honestfit.models.elastic_net import ElasticNet
from honestfit.models.firth import firth
from honestfit.models.problem import Problem, from_scratch, maximum_likelihood
from honestfit.models.selection import Backward, Top
from tests.support import draws, lifetimes, plain_harrell, public, reference, simulated

X = ["x1", "x2", "x3"]
FORMULAS = {
    "logistic": "y ~ x1 + x2 + x3",
    "cox": "Surv(time, y) ~ x1 + x2 + x3",
    "linear": "y ~ x1 + x2 + x3",
}
FEW = {"resamples": 20, "method": "bootstrap", "jobs": 1}


def table(kind, rows=300, seed=0):
    if kind == "cox":
        return lifetimes(rows, seed=seed).rename(columns={"status": "y"})
    frame = simulated(rows, seed=seed)
    if kind == "linear":
        frame["y"] = frame.x1 - frame.x2 / 2 + np.random.default_rng(seed + 1).standard_normal(rows)
    return frame


def problem(kind, frame, names=X, offset=0.0, weights=1.0, protected=()):
    rows, y = len(frame), np.array(frame.y, float)
    ones = np.ones(rows)
    if kind == "cox":
        outcome = Survival.of(y, np.array(frame.time, float), np.zeros(rows, np.intp), np.nan, weights * ones)
    else:
        outcome = (Binary if kind == "logistic" else Continuous)(y)
    columns = np.ascontiguousarray(np.vstack([ones, frame[names].to_numpy(float).T]))
    kept, terms = np.array([True, *(name in protected for name in names)]), [(name,) for name in names]
    return Problem(columns, outcome, offset * ones, np.arange(rows), terms, np.arange(-1, len(names)), kept)


def theirs(kind, frame, names=X, offset=None):
    """The slopes by statsmodels."""
    if kind == "cox":
        return sm.PHReg(frame.time, frame[names], frame.y, offset=offset, ties="efron").fit().params
    family = sm.families.Binomial() if kind == "logistic" else sm.families.Gaussian()
    return sm.GLM(frame.y, sm.add_constant(frame[names]), family, offset=offset).fit().params.to_numpy()[1:]


def with_outlier(kind, value, agrees):
    """The first row's x1 is wild. A higher x1 means a higher risk."""
    frame, has_event = table(kind), (value > 0) == agrees
    frame.loc[0, ["x1", "y"]] = value, int(has_event)
    if kind == "cox":
        frame.loc[0, "time"] = frame.time.min() / 2 if has_event else frame.time.max()
    return frame


@pytest.mark.parametrize("kind", ["logistic", "cox"])
@pytest.mark.parametrize("value", [1e3, -1e5, 1e9, -1e15])
@pytest.mark.parametrize("agrees", [True, False])
def test_a_wild_value_is_not_separation(kind, value, agrees):
    frame = with_outlier(kind, value, agrees)
    own = problem(kind, frame)
    for counts in [np.ones(300), *(np.bincount(rows, minlength=300) * 1.0 for rows in draws(300, 5))]:
        found, others = (
            maximum_likelihood(own, counts, 0),
            frame.loc[frame.index.repeat(counts)].query("index > 0"),
        )
        assert not found.separated
        if agrees or not counts[0]:  # the row then says nothing
            assert found.coefficients[1:] == approx(theirs(kind, others), abs=1e-5)
        elif abs(value) >= 1e9:  # it holds its column's coefficient at 0
            assert found.coefficients[1:] == approx([0, *theirs(kind, others, X[1:])], abs=1e-4)


@pytest.mark.parametrize("kind", ["logistic", "cox"])
@pytest.mark.parametrize("value", [1e5, -1e9, 1e12])
@pytest.mark.parametrize("agrees", [True, False])
def test_a_wild_value_does_not_decide_the_slope(kind, value, agrees):
    frame = with_outlier(kind, value, agrees)
    clean = honestfit.validate(frame[1:], FORMULAS[kind], **FEW)
    assert clean.evaluate(frame).calibration_slope.estimate == approx(1, abs=0.06)
    if agrees:
        wild = honestfit.validate(frame, FORMULAS[kind], **FEW)
        assert wild.calibration_slope.estimate == approx(clean.calibration_slope.estimate, abs=0.08)


@pytest.mark.parametrize("kind", ["logistic", "cox"])
@pytest.mark.parametrize("wild", [1.0, 1e9])
def test_separation_is_found_and_knows_nothing_of_left_out_rows(kind, wild):
    frame = with_outlier(kind, wild, True)
    frame["x3"] = (frame.y == 0) & (frame.index % 10 == 1)
    counts = np.where(frame.index < 250, 1.0, 0.0)
    changed = frame.assign(y=np.where(counts, frame.y, 1 - frame.y), x3=frame.x3 | (frame.index == 299))
    first, second = (maximum_likelihood(problem(kind, f), counts, 0) for f in (frame, changed))
    assert first.separated and second.separated
    assert first.coefficients == approx(second.coefficients, abs=1e-9)


@pytest.mark.parametrize("kind", ["logistic", "cox"])
@pytest.mark.parametrize("solver", [ElasticNet(1.0, 0.01, 5), Backward(None), Top(1, maximum_likelihood)])
def test_a_wild_value_that_is_left_out_changes_nothing(kind, solver):
    counts = np.append(0, np.ones(299))
    wild, clean = (
        solver(problem(kind, f), counts, 0) for f in (with_outlier(kind, 1e12, False), table(kind))
    )
    assert wild.coefficients[1] > 0.3
    assert wild.coefficients[1:] == approx(clean.coefficients[1:], abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [{}, {"penalty": "lasso"}, {"penalty": "ridge"}, {"select": "backward"}, {"select": "top-2"},
     {"missing": "impute"}],
)  # fmt: skip
@pytest.mark.parametrize("kind", FORMULAS)
def test_no_unit_or_origin_matters(kind, options):
    frame = table(kind, 120)
    if "missing" in options:
        frame.loc[::7, "x1"] = frame.loc[::9, "x2"] = np.nan

    def figures(frame):
        result = honestfit.validate(frame, FORMULAS[kind], model=kind, **FEW | {"resamples": 4}, **options)
        names = {"logistic": "brier", "cox": "c_index", "linear": "r2"}[kind], "calibration_slope"
        return [getattr(result, name).estimate for name in names]

    changes = [{"x1": 1e9 + 0.05 * frame.x1}, {"x1": 1e-9 * frame.x1, "x2": 1e12 * frame.x2}]
    if kind == "linear":
        changes += [
            {"y": y} for y in (1e11 * frame.y, 1e-9 * frame.y, 1e9 + frame.y / 20, 1e-15 * (frame.y + 1e6))
        ]
    expected = figures(frame)
    for change in changes:
        assert figures(frame.assign(**change)) == approx(expected, abs=2e-4)


def test_a_shifted_copy_of_a_column_adds_nothing():
    frame = table("logistic").assign(shifted=lambda f: f.x1 + 1e9)
    for names in (["x1", "shifted"], ["shifted", "x1"]):
        assert from_scratch(problem("logistic", frame, names), np.ones(300)).rank == 2


@pytest.mark.parametrize("kind", FORMULAS)
def test_top_keeps_what_adds_to_the_protected_columns(kind):
    frame, rng = table(kind, 600), np.random.default_rng(5)
    frame = frame.assign(
        adds=frame.x1 + 0.1 * frame.x2, **{f"m{j}": frame.x1 + rng.normal(0, 0.2, 600) for j in range(20)}
    )
    frame["unrelated"] = rng.standard_normal(600)
    names = ["x1", "unrelated", *(f"m{j}" for j in range(20)), "adds"]
    found = Top(1, maximum_likelihood)(problem(kind, frame, names, protected=["x1"]), np.ones(600), 0)
    assert [names[j] for j in np.flatnonzero(found.coefficients[1:])] == ["x1", "adds"]


@pytest.mark.parametrize("kind", FORMULAS)
@pytest.mark.parametrize(
    "solver",
    [
        maximum_likelihood,
        ElasticNet(1.0, 1e-8, 5),
        ElasticNet(0.0, 1e-8, 5),
        Backward(0.999),
        Top(2, maximum_likelihood),
    ],
)
def test_every_solver_keeps_an_offset(kind, solver):
    frame, names = table(kind), ["x2", "x3"]
    offset, rows = np.array(0.8 * frame.x1 + 0.5 * frame.x3 + 3), draws(300, 1)[0]
    found = solver(problem(kind, frame, names, offset), np.bincount(rows, minlength=300) * 1.0, 0)
    assert found.coefficients[1:] == approx(theirs(kind, frame.iloc[rows], names, offset[rows]), abs=2e-4)


@pytest.mark.parametrize("value", [1e4, -1e7])
def test_firth_is_not_caught_on_a_wild_values_own_peak(value):
    own = problem("logistic", with_outlier("logistic", value, True))
    without = firth(own, np.append(0, np.ones(299)), 0)
    assert firth(own, np.ones(300), 0).coefficients == approx(without.coefficients, abs=1e-5)


def test_firth_keeps_an_offset():
    frame = table("logistic", 60)
    own = problem("logistic", frame, ["x2", "x3"], np.array(frame.x1 + 2))

    def penalised(beta):
        link = beta @ own.columns + own.offset
        information = (own.columns * expit(link) * expit(-link)) @ own.columns.T
        return np.logaddexp(0, (1 - 2 * own.outcome.y) * link).sum() - np.linalg.slogdet(information)[1] / 2

    assert firth(own, np.ones(60), 0).coefficients == approx(minimize(penalised, np.zeros(3)).x, abs=1e-4)


@pytest.mark.parametrize("kind", FORMULAS)
@pytest.mark.parametrize("options", [{}, {"penalty": "lasso"}, {"select": "backward"}, {"missing": "impute"}])
def test_a_formula_that_is_only_an_offset(kind, options):
    frame, formula = table(kind), FORMULAS[kind].split("~")[0] + "~ offset(x1)"
    result = honestfit.validate(frame, formula, model=kind, **FEW, **options)
    assert result.calibration_slope.apparent == approx(theirs(kind, frame, ["x1"])[0], abs=1e-5)


def test_an_offset_as_in_r():
    known, frame = reference("updating_gusto"), public("gusto.csv.gz").query("regl == 2")
    columns = [
        np.ones(len(frame)),
        frame.age,
        frame.sex == "male",
        frame.sysbp,
        frame.pulse,
        frame.pmi == "yes",
    ]
    frame = frame.assign(lp=np.array(list(known["coefficients"].values())) @ np.array(columns, float))
    result = honestfit.validate(frame, "day30 ~ offset(lp) + ste", **FEW)
    assert list(result.coefficients) == approx(list(known["offset_plus_ste"].values()), abs=1e-6)


@pytest.mark.parametrize(("kind", "key"), [("logistic", "coefficients"), ("cox", "cox_coefficients")])
@pytest.mark.parametrize(("solver", "within"), [(maximum_likelihood, 1e-6), (ElasticNet(1.0, 1e-9, 5), 1e-3)])
def test_sampling_weights_as_in_r(kind, key, solver, within):
    known, frame = reference("weighted_wilms"), public("wilms.csv").query("rel == 1 or subcohort == 1")
    weights = np.where(frame.rel == 1, 1, known["weight_of_controls"])
    weights /= weights.mean()
    columns = {
        "histol": frame.histol == 2,
        **{f"s{k}": frame.stage == k for k in (2, 3, 4)},
        "age": frame.age,
    }
    frame = pd.DataFrame(columns).assign(y=frame.rel, time=frame.edrel)
    found = solver(problem(kind, frame, list(columns), weights=weights), weights, 0).coefficients
    assert found[-len(known[key]) :] == approx(list(known[key].values()), abs=within)


def test_a_wide_table_is_imputed_from_each_resamples_rows_and_the_closest_columns():
    rng, rows = np.random.default_rng(0), 300
    x = pd.DataFrame(rng.standard_normal((rows, 250)) + rng.standard_normal((rows, 1))).add_prefix("g")
    y = (rng.random(rows) < expit(3 * x.g0)).astype(int)
    x.loc[::5, "g0"] = np.nan
    helpers = (
        x.drop(columns="g0")
        .pipe(lambda h: ((x.g0 - x.g0.mean()).fillna(0) @ (h / h.std())).abs())
        .nlargest(20)
        .index
    )

    def impute_and_fit(drawn):
        seen, scaled = x.g0.iloc[drawn].dropna(), x[helpers] / x[helpers].iloc[drawn].std(ddof=0)
        guesses = Ridge(1.0).fit(scaled.loc[seen.index], seen).predict(scaled)
        return x.g0.fillna(pd.Series(guesses).clip(*x.g0.quantile([0.01, 0.99])))

    drawn = draws(rows, 4)
    result = honestfit.validate(
        x.assign(y=y), "y ~ .", select="top-1", missing="impute", **FEW | {"resamples": drawn}
    )
    assert (result.auc.apparent, result.auc.estimate) == approx(plain_harrell(impute_and_fit, y, drawn))


@pytest.mark.parametrize("kind", ["logistic", "cox", "linear"])
def test_a_fit_without_a_column_is_the_same_from_the_fit_with_it(kind):
    frame = table(kind)
    frame = frame.assign(x1=1e3 * frame.x1 + 2e4, x2=frame.x2 + frame.x1)
    own, counts = problem(kind, frame), np.bincount(draws(300, 1)[0], minlength=300) * 1.0
    dropping = Dropping(own, counts, np.ones(4, bool), from_scratch(own, counts))
    for position, name in enumerate(X, 1):
        found = dropping.fit_without(np.arange(4) == position)
        others = [other for other in X if other != name]
        expected = theirs(kind, frame.loc[frame.index.repeat(counts)], others)
        assert found.coefficients[1:] == approx(expected, rel=1e-5)
        assert found.loss == approx(from_scratch(problem(kind, frame, others), counts).loss, rel=1e-10)

"""Formulas span the same models as statsmodels' do."""

import numpy as np
import pytest
from pytest import approx

import honestfit
from tests.support import glm, simulated

FRAME = simulated(300).assign(
    x3=lambda f: np.exp(f.x3), arm=np.resize(["a", "b", "c", "b"], 300), grade=np.resize([1, 2, 3], 300)
)
THIRDS = np.quantile(FRAME.x1, [1 / 3, 2 / 3]).tolist()


def fit(formula, frame=FRAME):
    return honestfit.validate(frame, formula, method="bootstrap", resamples=1)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (None, "x1 + x2 + x3 + arm + grade"),
        ("y", "x1 + x2 + x3 + arm + grade"),
        ("y ~ . - x2 - arm", "x1 + x3 + grade"),
        ("y ~ x1 * arm", "x1 * arm"),
        ("y ~ x1:arm", "x1:arm"),
        ("y ~ arm:factor(grade)", "arm:C(grade)"),
        ("y ~ (x1 + x2 + arm)^2 - x1:x2", "(x1 + x2 + arm)**2 - x1:x2"),
        ("y ~ arm / x1", "arm / x1"),
        ("y ~ log(x3) + I(x1^2) + I(x1 - 2 * x2)", "I(x1**2) + I(x1 - 2 * x2) + logged"),
        ("y ~ poly(x1, 3)", "x1 + I(x1**2) + I(x1**3)"),
        ("y ~ ns(x1, 3)", f"cr(x1, knots={THIRDS}) - 1"),
        ("y ~ rcs(x1, c(-1, 0, 1))", "cr(x1, knots=[0], lower_bound=-1, upper_bound=1) - 1"),
        ("y ~ I(arm == 'a') + I(grade >= 2)", "I(arm == 'a') + I(grade >= 2)"),
    ],
)
def test_predictions_match_statsmodels(ours, theirs):
    expected = glm(f"y ~ {theirs}", FRAME.assign(logged=np.log(FRAME.x3))).fittedvalues
    assert fit(ours).predict(FRAME) == approx(expected, abs=1e-6)


def test_a_spline_keeps_its_knots_on_new_rows():
    result = fit("y ~ rcs(x1, 4) + poly(x2, 2) + arm")
    assert result.predict(FRAME.iloc[[7]]) == approx(result.predict(FRAME)[[7]])


def test_odd_names_are_only_names(tmp_path):
    code = f"open('{tmp_path / 'ran'}', 'w')"
    frame = FRAME[["y", "x1", "x2", "x3"]].set_axis(["d.mort", "age (years)", "1", code], axis=1)
    expected = glm("y ~ x1 + x2 + x3", FRAME).fittedvalues
    for formula in ("d.mort ~ .", f"d.mort ~ `age (years)` + `1` + `{code}`"):
        assert fit(formula, frame).predict(frame) == approx(expected, abs=1e-6)
    assert not list(tmp_path.iterdir())


def test_a_dependent_column_is_passed_over_and_named():
    result = fit("y ~ x1 + x2 + total", FRAME.eval("total = x1 + x2"))
    assert result.coefficients["total"] == 0
    assert "not fitted: total" in str(result)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ x1 + grad", "Did you mean 'grade'"),
        ("y ~ lgo(x3)", "Did you mean 'log'"),
        ("y ~ log(x1)", "undefined in"),
        ("y ~ x1^2", r"I\(x1\^2\)"),
        ("y ~ x1 - 1", "intercept"),
        ("y ~ x1 * offset(x2)", "offset is added on its own"),
        ("y ~ x1 - offset(x2)", "offset is added on its own"),
        ("cbind(y, grade) ~ x1", "one row to each case"),
        ("y ~ x1 + cluster(grade)", "cluster="),
        ("y ~ max(x1, 0)", "pmax"),
        ("y ~ I(0 < x1 < 1)", "chained"),
        ("y ~ x1:x2 + x1:arm", "Add the term x1"),
        ("y ~ scale(x1, center = 1)", "Write scale"),
        ("y ~ ns(pmax(x1, 1), 3)", "too few different values"),
        ("y ~ x1 + (1 | arm)", "cluster="),
        ("y ~ x1 + y", "both the outcome and a predictor"),
        ("y ~ x1 +", "unexpected end"),
        ("y ~ log(arm)", "categories"),
        ("y ~ I(2)", "no predictors"),
        ("y ~ x1 + eval('1')", "Unknown function"),
        ("y ~ " + "(" * 500 + "x1" + ")" * 500, "nesting"),
        ("y ~ rcs(x1, 500)", "from 3 to 20"),
    ],
)
def test_errors_name_their_cause(formula, cause):
    with pytest.raises(honestfit.InputError, match=cause):
        fit(formula)

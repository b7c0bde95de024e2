"""Each metric's value against scikit-learn, statsmodels or dcurves."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import logit
from sklearn import metrics

import honestfit
from honestfit.metrics.decisions import decision_curve
from tests.support import draws, glm, plain_harrell, simulated

FRAME = simulated(300).round(0)  # with many tied predictions


def binomial(y, columns, offset=None):
    return sm.GLM(y, columns, sm.families.Binomial(), offset=offset).fit(tol=1e-12)


def smooth_gap(y, risks):
    link = logit(risks)
    knots = np.quantile(link, [0.05, 0.35, 0.65, 0.95])
    frame = pd.DataFrame({"y": y, "link": link})
    spline = f"cr(link, knots={knots[1:-1].tolist()}, lower_bound={knots[0]}, upper_bound={knots[-1]})"
    return np.abs(glm(f"y ~ {spline} - 1", frame).fittedvalues - risks).mean()


ORACLES = {
    "auc": metrics.roc_auc_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "average_precision": metrics.average_precision_score,
    "scaled_brier": metrics.r2_score,
    "dxy": lambda y, p: 2 * metrics.roc_auc_score(y, p) - 1,
    "oe_ratio": lambda y, p: y.sum() / p.sum(),
    "calibration_intercept": lambda y, p: binomial(y, np.ones(len(y)), logit(p)).params[0],
    "calibration_slope": lambda y, p: binomial(y, sm.add_constant(logit(p))).params[1],
    "sensitivity": lambda y, p: metrics.recall_score(y, p >= 0.3),
    "specificity": lambda y, p: metrics.recall_score(1 - y, p < 0.3),
    "ppv": lambda y, p: metrics.precision_score(y, p >= 0.3),
    "npv": lambda y, p: metrics.precision_score(1 - y, p < 0.3),
}


@pytest.fixture(scope="module")
def result():
    return honestfit.validate(
        FRAME, resamples=draws(300, 5), method="bootstrap", metrics="all", threshold=0.3
    )


def predict(rows):
    return glm("y ~ x1 + x2 + x3", FRAME.iloc[rows]).predict(FRAME).round(12)


@pytest.mark.parametrize("name", ORACLES)
def test_apparent_and_corrected_values(result, name):
    found = result.metrics[name]
    expected = plain_harrell(predict, FRAME.y, draws(300, 5), ORACLES[name])
    assert (found.apparent, found.estimate) == approx(expected, abs=1e-6)
    assert found.optimism == found.apparent - found.estimate


def test_the_integrated_calibration_index():
    frame = simulated(2000).eval("x1 = exp(x1)")
    result = honestfit.validate(frame, metrics="ici", resamples=2, method="bootstrap")
    assert result.ici.apparent == approx(smooth_gap(frame.y, result.predict(frame)), rel=0.01)


def test_net_benefit_matches_dcurves(result):
    from dcurves import dca

    thresholds = np.linspace(0.05, 0.8, 16)
    table = dca(FRAME.assign(risk=result.predict(FRAME)), "y", ["risk"], thresholds=list(thresholds))
    expected = table.net_benefit[table.model == "risk"].to_numpy()
    assert result.study.assessment.curve(decision_curve(thresholds)).apparent == approx(expected)
    assert result.net_benefit.apparent == approx(expected[5])


def test_a_users_own_metric():
    own = honestfit.metric(metrics.brier_score_loss, "mine", higher_is_better=False, bounds=(0, 1))
    result = honestfit.validate(
        FRAME, metrics=["brier", own, metrics.roc_auc_score], resamples=10, method=".632"
    )
    assert result.mine.estimate == approx(result.brier.estimate)
    assert result.roc_auc_score.estimate == approx(result.auc.estimate)


def test_default_metrics_have_intervals_inside_their_range():
    for found in honestfit.validate(simulated(40, signal=2)).metrics.values():
        assert found.metric.better is not None
        assert found.metric.bounds[0] <= found.low <= found.estimate <= found.high <= found.metric.bounds[1]


def test_a_linear_models_metrics():
    frame = simulated(100).eval("y = 5 + x1 + sin(9 * x2)")
    result = honestfit.validate(frame, model="linear", resamples=draws(100), method="bootstrap")
    oracles = {"r2": metrics.r2_score, "mse": metrics.mean_squared_error, "mae": metrics.mean_absolute_error}
    oracles |= {"calibration_intercept": lambda y, p: np.mean(y - p)}
    oracles |= {"calibration_slope": lambda y, p: np.polyfit(p, y, 1)[0]}

    def refit(rows):
        return sm.OLS.from_formula("y ~ x1 + x2 + x3", frame.iloc[rows]).fit().predict(frame)

    assert list(result.metrics) == list(oracles)
    for name, oracle in oracles.items():
        assert result.metrics[name].estimate == approx(plain_harrell(refit, frame.y, draws(100), oracle)[1])


def test_a_linear_model_that_predicts_one_value_has_no_slope():
    frame = simulated(100).drop(columns="y") + 0.1
    result = honestfit.validate(frame, "x1", model="linear", penalty="lasso", lambda_=100.0, resamples=10)
    slope = result.calibration_slope
    assert np.isnan([slope.apparent, *slope.by_method.values()]).all()
    assert result.mse.apparent == approx(frame.x1.var(ddof=0))

"""Cox models against lifelines and scikit-survival."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from pytest import approx
from sksurv import metrics
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

import honestfit
from tests.support import assert_same, draws, lifetimes, plain_harrell

FORMULA = "Surv(time, status) ~ x1 + x2 + x3"
X = ["x1", "x2", "x3"]


def records(frame):
    return Surv.from_dataframe("status", "time", frame)


def efrons_survival(frame, horizon):
    hazard = 0
    for time, dying in frame[(frame.status == 1) & (frame.time <= horizon)].groupby("time"):
        at_risk = frame.relative[frame.time >= time].sum()
        hazard += sum(1 / (at_risk - k / len(dying) * dying.relative.sum()) for k in range(len(dying)))
    return np.exp(-hazard * frame.relative)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("strata", [None, "ward"])
def test_coefficients_errors_and_risks_match_lifelines(ties, strata):
    frame = lifetimes(ties=ties).assign(**{"ward": np.arange(200) % 3} if strata else {})
    result = honestfit.validate(frame, FORMULA + " + strata(ward)" * bool(strata), horizon=1, resamples=5)
    theirs = CoxPHFitter().fit(
        frame, "time", "status", strata=strata, fit_options={"precision": 1e-12, "r_precision": 0}
    )
    table = result.model.table()
    assert list(table.coefficient) == approx(list(theirs.params_), abs=1e-5)
    assert list(table.standard_error) == approx(list(theirs.standard_errors_), abs=1e-5)
    survival = theirs.predict_survival_function(frame).loc[:1].iloc[-1]
    if ties:  # the baseline of lifelines is Breslow's
        scored = frame.assign(relative=theirs.predict_partial_hazard(frame), stratum=frame.get("ward", 0))
        survival = pd.concat([efrons_survival(own, 1) for _, own in scored.groupby("stratum")])
    assert result.predict(frame) == approx(1 - survival[frame.index], abs=1e-5)


def test_metrics_match_scikit_survival():
    frame = lifetimes()
    result = honestfit.validate(frame, FORMULA, horizon=1, resamples=5)
    y, risks = records(frame), result.predict(frame)
    assert result.c_index.apparent == approx(
        metrics.concordance_index_censored(y["status"], y["time"], risks)[0]
    )
    assert result.uno_c.apparent == approx(metrics.concordance_index_ipcw(y, y, risks, tau=1)[0])
    assert result.auc.apparent == approx(metrics.cumulative_dynamic_auc(y, y, risks, 1)[1])
    assert result.brier.apparent == approx(metrics.brier_score(y, y, 1 - risks, 1)[1][0])


def test_with_tied_times_the_censoring_weights_give_kaplan_and_meiers_risk():
    frame = lifetimes(ties=True)
    result = honestfit.validate(frame, FORMULA, horizon=1, metrics="oe_ratio", resamples=5)
    observed = 1 - KaplanMeierFitter().fit(frame.time, frame.status).predict(1)
    assert result.oe_ratio.apparent == approx(observed / result.predict(frame).mean())
    pairs = metrics.concordance_index_censored(frame.status == 1, frame.time, result.predict(frame))
    assert result.c_index.apparent == approx(pairs[0])


def test_the_bootstrap_of_tied_times_matches_a_plain_loop():
    frame = lifetimes(ties=True)
    y, model = records(frame), CoxPHSurvivalAnalysis(ties="efron")
    expected = plain_harrell(
        lambda rows: model.fit(frame[X].iloc[rows], y[rows]).predict(frame[X]),
        y,
        draws(200, 8),
        lambda y, risk: metrics.concordance_index_censored(y["status"], y["time"], risk)[0],
    )
    for options in ({}, {"model": model}):
        found = honestfit.validate(frame, FORMULA, resamples=draws(200, 8), method="bootstrap", **options)
        assert (found.c_index.apparent, found.c_index.estimate) == approx(expected)


def test_a_scikit_survival_model_gives_risks_at_the_horizon():
    frame, options = lifetimes(), {"horizon": 1, "method": "cv", "repeats": 1}
    outside = honestfit.validate(frame[X], y=records(frame), model=CoxPHSurvivalAnalysis(), **options)
    built_in = honestfit.validate(frame, FORMULA, **options)
    assert outside.table().estimate.to_dict() == approx(built_in.table().estimate.to_dict(), abs=1e-4)


def test_the_lasso_matches_coxnet():
    frame = lifetimes()
    frame[X] = (frame[X] - frame[X].mean()) / frame[X].std(ddof=0)
    theirs = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=[0.05], tol=1e-12).fit(frame[X], records(frame))
    ours = honestfit.validate(frame, FORMULA, penalty="lasso", lambda_=0.05, resamples=2, method="bootstrap")
    assert list(ours.coefficients) == approx(theirs.coef_[:, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("status", "written", "event"),
    [([1, 2], "status", "2"), ([False, True], "status", "True"), ([0, 2], "status == 2", "1")],
)
def test_every_coding_of_the_status_gives_one_result(status, written, event):
    frame = lifetimes()
    recoded = frame.assign(status=np.array(status)[frame.status])
    result = honestfit.validate(recoded, f"Surv(time, {written}) ~ x1 + x2 + x3", resamples=10)
    assert_same(result, honestfit.validate(frame, FORMULA, resamples=10))
    assert result.to_dict()["event"] == event


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ("status = status + (x1 > 1) * status", {}, "which is the event"),
        ("time = time - 0.1", {}, "negative"),
        ("time = time", {"horizon": 99}, "follow-up"),
        ("time = time", {"penalty": "firth"}, "logistic"),
        ("time = time", {"threshold": 0.2}, "horizon"),
    ],
)
def test_errors_name_their_cause(change, options, cause):
    with pytest.raises(honestfit.InputError, match=cause):
        honestfit.validate(lifetimes().eval(change), FORMULA, **options)


@pytest.mark.parametrize("formula", ["Surv(time, status) ~ . - size", "size ~ . - time - status"])
@pytest.mark.parametrize(
    "options",
    [{"penalty": name} for name in ("lasso", "ridge", "elastic-net")]
    + [{"select": "backward"}, {"select": "top-2"}, {"method": "all"}],
)
def test_cox_and_linear_models_take_every_option(formula, options):
    frame = lifetimes(120).assign(patient=np.arange(120) // 2)
    frame["size"] = frame.x1 + np.random.default_rng(5).standard_normal(120)
    frame.loc[::9, "x2"] = np.nan
    model = "cox" if "Surv" in formula else "linear"
    shared = {"cluster": "patient", "missing": "impute", "resamples": 20, "repeats": 2}
    result = honestfit.validate(frame, formula, model=model, **shared, **options)
    plain = honestfit.validate(frame, formula, model=model, **shared)
    assert result.lead.estimate == approx(plain.lead.estimate, abs=0.03)
    assert "x1" in result.model.terms


@pytest.mark.parametrize("wards", [2, 25])
def test_only_cases_in_one_stratum_are_ranked(wards):
    frame = lifetimes(ties=True).round({"x1": 0, "x2": 0, "x3": 0}).assign(ward=np.arange(200) % wards)
    result = honestfit.validate(frame, FORMULA + " + strata(ward)", resamples=5, repeats=1)
    score = result.predict(frame, scores=True)
    time, status, ward = frame[["time", "status", "ward"]].to_numpy().T
    outlasted = (time[:, None] < time) | ((time[:, None] == time) & (status == 0))
    pairs = (status[:, None] == 1) & outlasted & (ward[:, None] == ward)
    assert result.c_index.apparent == approx(np.mean(np.sign(score[:, None] - score)[pairs] / 2 + 0.5))


def yearly(rows=4000):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(rows)
    time = np.ceil(rng.exponential(3 * np.exp(-0.6 * x)))
    return pd.DataFrame({"x": x, "time": np.minimum(time, 5), "status": (time <= 5).astype(int)})


@pytest.mark.parametrize("horizon", [1, 3])
def test_times_in_whole_years_give_the_observed_risk_and_count_events_at_the_horizon(horizon):
    frame = yearly()
    result = honestfit.validate(
        frame, "Surv(time, status) ~ x", horizon=horizon, method="bootstrap", resamples=2
    )
    assert result.predict(frame).mean() == approx((frame.time <= horizon).mean(), abs=0.005)
    x, time = frame.x.to_numpy(), frame.time.to_numpy()
    pairs = (time[:, None] <= horizon) & (time[:, None] < time)  # nobody is censored before the end
    assert result.uno_c.apparent == approx((x[:, None] > x)[pairs].mean())


def test_the_cross_validated_slope_is_the_same_at_any_horizon():
    frame = lifetimes(60).assign(ward=np.resize(["a", "b"], 60))
    formula, options = "Surv(time, status) ~ x1 + x2 + x3 + strata(ward)", {"method": "cv", "repeats": 2}
    each = [honestfit.validate(frame, formula, horizon=horizon, **options) for horizon in (None, 0.3, 1.2)]
    assert np.ptp([result.calibration_slope.estimate for result in each]) < 1e-6

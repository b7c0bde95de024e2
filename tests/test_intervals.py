"""Intervals and curves against textbook formulas, what is possible, and known truths."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.proportion import proportion_confint

import honestfit
from honestfit.estimates.pooling import random_effects
from honestfit.metrics.decisions import at_threshold
from tests.support import lifetimes, noise, public, shared, simulated

FEW = {"resamples": 30, "repeats": 2, "jobs": 1}
EVERYTHING = [
    (simulated(240), "y ~ x1 + x2", {"threshold": 0.3}),
    (lifetimes(240), "Surv(time, status) ~ x1 + x2", {"threshold": 0.4, "horizon": 1}),
    (simulated(240).eval("y = x1 + sin(9 * x3)"), "y ~ x1 + x2", {"model": "linear"}),
]


def own_metric(y, predicted):
    return np.mean(predicted)


@pytest.fixture(scope="module")
def fitted():
    return honestfit.validate(simulated(300, signal=1.5), **FEW)


@pytest.mark.parametrize(("frame", "formula", "options"), EVERYTHING)
def test_every_figure_has_an_interval_and_results_pickle(frame, formula, options):
    options = options | {"metrics": ["all", own_metric]}
    frame = frame.assign(group=np.arange(240) % 2, centre=np.arange(240) % 3)
    result = honestfit.validate(
        frame, formula, subgroups="group", by="centre", external=frame, **FEW, **options
    )
    comparison = honestfit.compare(frame, [formula, f"{formula} + x3"], **FEW, **options)
    cards = [result, result.external, *result.subgroups.each.values(), *result.centres.each.values()]
    for found in [
        *(card.metrics for card in cards),
        result.centres.summary,
        comparison.differences["model 2"],
    ]:
        assert found.keys() >= result.metrics.keys()
        for name, figure in found.items():
            assert figure.low <= figure.estimate <= figure.high, name
            assert figure.low < figure.high, name
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_metrics_made_twice_are_equal():
    first, again = ({m.within(np.arange(5)) for m in at_threshold(0.3)} for _ in range(2))
    assert first == again
    assert not set(at_threshold(0.3)) & set(at_threshold(0.4))


def test_a_near_perfect_model_has_a_high_lower_end():
    iris = pd.DataFrame(load_iris().data[50:], columns=list("abcd")).assign(y=load_iris().target[50:] - 1)
    for data in iris, shared("faults/near_perfect.csv"):
        assert 0.9 < honestfit.validate(data, "y ~ .").auc.low < 0.98


def test_the_interval_of_a_near_perfect_auc_covers_and_is_short():
    everyone, covered, lows = simulated(20_000, signal=10, seed=999), [], []
    for seed in range(30):
        result = honestfit.validate(simulated(90, signal=10, seed=seed), **FEW)
        true = roc_auc_score(everyone.y, result.predict(everyone, scores=True))
        covered.append(result.auc.low <= true <= result.auc.high)
        lows.append(result.auc.low)
    assert np.mean(covered) >= 0.9
    assert np.mean(np.array(lows) > 0.9) >= 0.8


def test_a_reversed_outcome_mirrors_the_interval_and_the_summary_of_centres(fitted):
    new = simulated(400, signal=1.5, seed=1).assign(centre=np.arange(400) % 4)
    right, wrong = (fitted.evaluate(frame, by="centre") for frame in (new, new.assign(y=1 - new.y)))
    for one, other in (right.auc, wrong.auc), (right.centres.summary["auc"], wrong.centres.summary["auc"]):
        assert (other.low, other.high) == approx((1 - one.high, 1 - one.low))
        assert other.high < 0.3


def test_dxy_has_the_interval_of_the_auc():
    result = honestfit.validate(simulated(), metrics="dxy", **FEW)
    assert (result.dxy.low, result.dxy.high) == approx((2 * result.auc.low - 1, 2 * result.auc.high - 1))


@pytest.mark.parametrize("threshold", [0.001, 0.5])
def test_a_sensitivity_has_wilsons_interval(fitted, threshold):
    new = simulated(60, signal=1.5, seed=2)
    called = fitted.predict(new)[new.y == 1] >= threshold
    found = fitted.evaluate(new, threshold=threshold).sensitivity
    assert (found.low, found.high) == approx(
        proportion_confint(called.sum(), len(called), method="wilson"), abs=0.02
    )


def test_a_centre_without_events_has_a_poisson_limit_for_observed_to_expected(fitted):
    new = simulated(200, seed=3).assign(centre=np.arange(200) % 2).eval("y = y * centre")
    found = fitted.evaluate(new, by="centre", metrics="oe_ratio").centres.each["0"].oe_ratio
    expected = fitted.predict(new)[::2].sum()
    assert (found.low, found.high) == approx((0, stats.t.ppf(0.975, 99) ** 2 / expected))


def test_the_calibration_index_can_reach_zero_and_excludes_it_when_risks_are_off(fitted):
    rng, lows = np.random.default_rng(0), []
    for seed in range(20):
        new = simulated(200, seed=seed)
        lows.append(
            fitted.evaluate(new.assign(y=rng.binomial(1, fitted.predict(new))), metrics="ici").ici.low
        )
    assert np.count_nonzero(lows) <= 2
    new = simulated(500)
    off = fitted.evaluate(new.assign(y=rng.binomial(1, fitted.predict(new) / 2)), metrics="ici").ici
    assert 0.1 < off.low < fitted.predict(new).mean() / 2 < off.high


def test_five_clusters_use_students_exact_quantile(fitted):
    new = simulated(200, seed=4).assign(ward=np.arange(200) % 5)
    own = honestfit.metric(brier_score_loss, "own")
    found = fitted.evaluate(new, cluster="ward", metrics=own).own
    assert (found.high - found.estimate) / found.for_pooling[1] == approx(2.776445)


@pytest.mark.parametrize("seed", range(6))
def test_tiny_centres_and_a_lasso_on_noise_give_a_result(seed):
    frame = noise(40, 10, 20, seed).assign(centre=np.arange(40) % 4)
    result = honestfit.validate(frame, by="centre", penalty="lasso", resamples=10, repeats=1, jobs=1)
    summary = result.centres.summary["auc"]
    assert summary.centres == 4
    assert summary.low < 0.5 < summary.high


def test_one_very_precise_centre_does_not_break_the_pooling():
    assert np.isfinite(random_effects(np.array([0.0, 1, 2]), np.array([1e-20, 1, 1]))).all()


def test_the_roc_curve_of_a_selection_from_noise_is_the_diagonal():
    options = {
        "select": "top-10",
        "penalty": "ridge",
        "lambda_": 0.1,
        "method": "cv",
        "repeats": 2,
        "resamples": 2,
    }
    curves = [
        honestfit.validate(noise(50, 200, 25, seed), jobs=1, **options).curve("roc") for seed in range(80)
    ]
    found = np.mean([curve.estimate[[0, 5, 10]] for curve in curves], axis=0)
    assert found == approx([0, 0.05, 0.1], abs=0.05)


def test_the_roc_curve_on_outside_data_is_the_empirical_one(fitted):
    new = simulated(211, seed=5)
    curve = fitted.evaluate(new).curve("roc")
    false, true, _ = roc_curve(new.y, fitted.predict(new))
    assert curve.estimate.to_numpy() == approx(np.interp(curve.false_positive_rate, false, true))
    assert curve.low[0] == 0


@pytest.mark.parametrize("method", ["bootstrap", "cv"])
def test_curves_under_heavy_censoring_are_possible_and_follow_kaplan_meier(method):
    frame = public("mgus2.csv").dropna(subset=["mspike", "hgb"])
    formula = "Surv(months, first == 'progression') ~ age + sex + mspike + hgb"
    few = {"resamples": 50} if method == "bootstrap" else {"repeats": 2}
    result = honestfit.validate(frame, formula, horizon=240, competing="none", method=method, **few)

    def observed(rows):
        fit = SurvfuncRight(rows.months, rows["first"] == "progression")
        last = np.searchsorted(fit.surv_times, 240, side="right") - 1
        return 1 - fit.surv_prob[last], fit.surv_prob_se[last]

    roc, decision, calibration = map(result.curve, ["roc", "decision", "calibration"])
    assert (roc[["estimate", "low", "high"]].diff()[1:] >= 0).all(axis=None)
    assert (roc.low <= roc.estimate).all() and (roc.estimate <= roc.high).all()
    assert decision[["estimate", "high"]].max(axis=None) <= observed(frame)[0] + 1e-9
    frame = frame.assign(risk=result.predict(frame))
    for _, rows in frame.groupby(pd.qcut(frame.risk, 5), observed=True):
        risk, error = observed(rows)
        drawn = np.interp(rows.risk, calibration.predicted, calibration.estimate).mean()
        assert drawn == approx(risk, abs=2 * error)


def test_the_calibration_curve_is_right_when_censoring_goes_with_the_risk():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(6000)
    time, censored = rng.exponential(2 * np.exp(-0.7 * x)), rng.exponential(1.5 * np.exp(-0.7 * x))
    frame = pd.DataFrame({"x": x, "time": np.minimum(time, censored), "status": time <= censored})
    result = honestfit.validate(frame, "Surv(time, status) ~ x", horizon=1, method="bootstrap", resamples=5)
    curve = result.curve("calibration")[:40]
    assert curve.estimate.to_numpy() == approx(curve.predicted.to_numpy(), abs=0.04)


def test_a_wild_value_does_not_shift_the_cross_validated_recalibration():
    frame, options = simulated(200, signal=1.5), {"method": "cv", "metrics": "all", "repeats": 2}
    wild = frame.assign(x1=frame.x1.mask(frame.index == (frame.x1 * frame.y).idxmax(), 1e4))
    clean, found = (honestfit.validate(data, **options).recalibration_intercept for data in (frame, wild))
    assert found.estimate == approx(clean.estimate, abs=0.05)


def test_unos_c_rests_only_on_the_events_before_its_horizon():
    frame = lifetimes(400)
    frame["score"] = -frame.time  # perfect, so that only the count of events sets the width
    model = honestfit.published("Surv(time, status)", score="score")
    early, late = (model.evaluate(frame, horizon=time, metrics=["uno_c"]).uno_c for time in (0.03, 1))
    assert 1 - early.low > 2 * (1 - late.low)


def test_groups_that_are_ranked_perfectly_claim_no_more_than_they_show():
    frame = simulated(200, 2, signal=0).assign(group=np.resize(list("abcd"), 200))
    frame["y"] = (frame.x1 > 0).astype(int)
    nearest = frame[frame.group == "a"].x1.abs().nsmallest(4).index
    frame.loc[nearest, "y"] = 1 - frame.y[nearest]
    result = honestfit.validate(frame, "y ~ x1", subgroups="group", by="group", **FEW)
    mixed, perfect = (result.subgroups.each[name].metrics["calibration_slope"] for name in "ab")
    assert np.isfinite(mixed.low) and np.isnan(perfect.low)
    assert result.centres.summary["auc"].high == 1

"""Sampling weights, and cases and controls from a population with a known event rate."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import honestfit
from honestfit import InputError
from tests.support import assert_same, draws, glm, lifetimes, public, reference, simulated

FRAME = simulated(300).assign(w=np.random.default_rng(1).uniform(1, 9, 300))
QUICK = {"resamples": 10, "repeats": 1}


def test_the_wilms_sample_matches_svyglm_and_coxph():
    case, frame = reference("weighted_wilms"), public("wilms.csv")
    frame = frame.query(case["rows"]).assign(w=lambda f: np.where(f.rel == 1, 1, case["weight_of_controls"]))
    logistic = honestfit.validate(frame, case["formula"], weights="w", **QUICK)
    cox = honestfit.validate(frame, case["formula"].replace("rel", "Surv(edrel, rel)"), weights="w", **QUICK)
    assert (logistic.auc.apparent, logistic.brier.apparent) == approx((case["auc"], case["brier"]), abs=1e-5)
    for result, prefix in ((logistic, ""), (cox, "cox_")):
        table = result.model.table()
        assert list(table.coefficient) == approx(list(case[f"{prefix}coefficients"].values()), abs=1e-5)
        assert list(table.standard_error) == approx(list(case[f"{prefix}standard_errors"].values()), rel=0.01)


def test_weights_enter_every_fit_and_metric_of_the_bootstrap():
    x, y, w = FRAME[["x1", "x2", "x3"]].to_numpy(), FRAME.y.to_numpy(), FRAME.w.to_numpy()
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)

    def score(oracle, fitted, scored):
        risks = model.fit(x[fitted], y[fitted], sample_weight=w[fitted]).predict_proba(x[scored])[:, 1]
        return oracle(y[scored], risks, sample_weight=w[scored])

    options, everyone = {"weights": "w", "resamples": draws(300, 5), "method": "bootstrap"}, np.arange(300)
    own = honestfit.metric(metrics.log_loss, "own")
    results = [
        honestfit.validate(FRAME, metrics=["brier", own], **options, **m) for m in ({}, {"model": model})
    ]
    for name, oracle in {
        "auc": metrics.roc_auc_score,
        "brier": metrics.brier_score_loss,
        "own": metrics.log_loss,
    }.items():
        gaps = [score(oracle, rows, rows) - score(oracle, rows, everyone) for rows in draws(300, 5)]
        for result in results:
            assert result.metrics[name].estimate == approx(score(oracle, everyone, everyone) - np.mean(gaps))


def test_a_weighted_linear_model_has_the_sandwichs_errors():
    table = honestfit.validate(FRAME, "x1 ~ x2 + y", model="linear", weights=FRAME.w, **QUICK).model.table()
    theirs = sm.WLS.from_formula("x1 ~ x2 + y", FRAME, weights=FRAME.w).fit(cov_type="HC0")
    assert list(table.coefficient) == approx(list(theirs.params))
    assert list(table.standard_error) == approx(list(theirs.bse), rel=0.005)


@pytest.mark.parametrize("options", [{}, {"penalty": "lasso"}, {"select": "backward"}, {"missing": "impute"}])
def test_the_weights_unit_does_not_matter(options):
    frame = lifetimes(150).assign(w=FRAME.w, x2=lambda f: f.x2.mask(f.index % 15 == 0))
    options = options | QUICK | {"weights": "w", "horizon": 1}
    one, other = (
        honestfit.validate(frame.assign(w=unit * frame.w), "Surv(time, status)", **options)
        for unit in (1, 1e4)
    )
    assert_same(one, other)


def test_a_prevalence_moves_the_intercept_and_weights_the_metrics(tmp_path):
    result, theirs = (
        honestfit.validate(FRAME, "y ~ x1 + x2", prevalence=0.02, threshold=0.03, **QUICK),
        glm("y ~ x1 + x2", FRAME),
    )
    risks = expit(logit(theirs.fittedvalues) + logit(0.02) - logit(FRAME.y.mean()))
    sensitivity, specificity = (risks[FRAME.y == 1] >= 0.03).mean(), (risks[FRAME.y == 0] < 0.03).mean()
    assert result.predict(FRAME) == approx(risks, abs=1e-8)
    assert list(result.model.table().standard_error) == approx(list(theirs.bse), rel=1e-5)
    assert result.ppv.apparent == approx(0.02 * sensitivity / (0.02 * sensitivity + 0.98 * (1 - specificity)))
    plain = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    assert_same(
        honestfit.validate(FRAME, "y ~ x1 + x2", model=plain, prevalence=0.02, threshold=0.03, **QUICK),
        result,
    )

    result.model.save(path := tmp_path / "model.json")
    model = honestfit.load_model(path)
    assert model.evaluate(FRAME, prevalence=0.02).ppv.estimate == approx(result.ppv.apparent)
    assert "prevalence=" in str(model.evaluate(FRAME))


def test_outside_data_are_weighted_if_they_have_the_column():
    result = honestfit.validate(FRAME, weights="w", **QUICK)
    assert result.evaluate(FRAME).auc.estimate == result.auc.apparent
    plain = metrics.roc_auc_score(FRAME.y, result.predict(FRAME))
    assert result.evaluate(FRAME.drop(columns="w")).auc.estimate == approx(plain)


@pytest.mark.parametrize(
    ("weight", "options", "cause"),
    [
        (np.nan, {}, "'w' is missing in 1 rows"),
        (-1, {}, "'w' is negative"),
        (0, {}, "subset="),
        (1, {"prevalence": 0.1}, "not both"),
        (1, {"method": "leave-pair-out"}, "cannot take weights"),
        (1, {"metrics": lambda y, risk: risk.mean()}, "sample_weight"),
        (1, {"weights": None, "prevalence": 0.1, "model": "linear"}, "prevalence needs a binary"),
    ],
)
def test_errors_name_their_cause(weight, options, cause):
    with pytest.raises(InputError, match=cause):
        honestfit.validate(FRAME.assign(w=[weight, *FRAME.w[1:]]), **{"weights": "w"} | options)


def test_a_rare_events_predictive_value_has_an_interval_near_the_known_formulas():
    frame = simulated(400)
    model = honestfit.published("y", log_odds="-5.3 + x1")
    found = model.evaluate(frame, prevalence=0.005, threshold=0.005).ppv
    positive = model.predict(frame) >= 0.005
    error = np.sqrt(1 / (positive & (frame.y == 1)).sum() + 1 / (positive & (frame.y == 0)).sum())
    assert found.high / found.low == pytest.approx(np.exp(2 * 1.96 * error), rel=0.1)

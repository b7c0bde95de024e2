"""Replaying R's resamples and folds gives R's values."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

import honestfit
from tests.support import UCLA_FORMULA, public, reference, shared

RMS_NAMES = {"B": "brier", "Intercept": "recalibration_intercept", "Slope": "calibration_slope"}
RMS_NAMES |= {"R-square": "r2"}


def replay(case, **options):
    resamples = np.loadtxt(shared(f"reference/{case['resamples']}"), delimiter=",")
    data = shared(f"data/{case['data']}")
    return honestfit.validate(data, case["formula"], resamples=resamples, method="bootstrap", **options)


def test_the_default_on_ucla_is_harrells_estimate():
    result = honestfit.validate(shared("data/ucla_admissions.csv"), UCLA_FORMULA)
    assert result.method == "bootstrap"
    assert result.auc.apparent == approx(0.692841, abs=1e-6)
    assert result.auc.estimate == approx(0.676, abs=0.004)


@pytest.mark.parametrize(
    ("name", "options", "within"),
    [
        ("auc_ucla", {}, 1e-5),
        ("auc_birthwt", {}, 1e-3),
        ("auc_birthwt_backward", {"select": "backward"}, 1e-3),
    ],
)
def test_the_auc_matches_a_glm_loop(name, options, within):
    case = reference(name)
    result = replay(case, **options)
    assert result.auc.apparent == approx(case["apparent"], abs=1e-9)
    expected = {"bootstrap": case["bootstrap"], ".632": case["632"], ".632+": case["632+"]}
    assert result.auc.by_method == approx(expected, abs=within)
    assert result.model.terms == case["terms"]
    each = result.study.assessment.refits.measure([result.auc.metric], ["training", "original"])[
        result.auc.metric
    ]
    assert each["training"] == approx(case["auc_boot"], abs=within)
    assert each["original"] == approx(case["auc_orig"], abs=within)


@pytest.mark.parametrize(
    ("name", "options", "indexes", "within"),
    [
        ("rms_ucla", {}, None, {"abs": 1e-4}),
        ("rms_pima_spline", {}, None, {"abs": 1e-4}),
        ("rms_gbsg_cox", {}, ["Dxy", "Slope", "g"], {"abs": 1e-3}),
        ("rms_pima_linear", {"model": "linear"}, None, {"rel": 1e-6, "abs": 1e-8}),
    ],
)
def test_every_index_matches_rms(name, options, indexes, within):
    case = reference(name)
    result = replay(case, metrics="all", **options)
    assert result.coefficients.to_dict() == approx(case["coefficients"], **within)
    assert result.to_dict().get("knots", {}) == (case["knots"] or {})
    for index in indexes or case["indexes"]:
        ours, theirs = result.metrics[RMS_NAMES.get(index, index.lower())], case["indexes"][index]
        assert ours.apparent == approx(theirs["apparent"], **within), index
        if index != "R2":  # rms recalibrates the predictions first
            assert ours.estimate == approx(theirs["corrected"], **within), index


def test_firth_matches_logistf():
    case = reference("firth_birthwt")
    result = honestfit.validate(shared(f"data/{case['data']}"), case["formula"], penalty="firth", resamples=5)
    assert list(result.coefficients) == approx(list(case["coefficients"].values()), abs=1e-5)


@pytest.mark.parametrize("name", ["lasso_pima", "ridge_pima", "lasso_colon", "elastic_net_colon"])
def test_penalties_match_cv_glmnet(name):
    case = reference(name)
    frame, path = public(case["data"]), np.log(case["lambda"])
    penalty = {1: {"penalty": "lasso"}, 0: {"penalty": "ridge"}}.get(
        case["alpha"], {"penalty": "elastic-net"}
    )

    def fit(**options):
        quick = {"method": "bootstrap", "resamples": 1, "event": case["event"]}
        return honestfit.validate(frame, case["outcome"], **penalty, **quick, **options)

    for rule in ("min", "1se"):
        chosen = np.log(fit(lambda_=rule, tuning_folds=np.arange(len(frame)) % 10).to_dict()["lambda"])
        assert np.abs(path - chosen).min() < 1e-6
        assert abs(chosen - np.log(case[f"lambda_{rule}"])) < 1.01 * (path[0] - path[1])
    theirs = dict(case["nonzero_at_lambda_min"])
    link = theirs.pop("(Intercept)") + frame[list(theirs)] @ list(theirs.values())
    assert fit(lambda_=case["lambda_min"]).predict(frame) == approx(expit(link), abs=5e-3)

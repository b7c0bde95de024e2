"""The counterpart of R's auc.adjust, with fitted statsmodels models."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from sklearn.linear_model import LogisticRegression

import honestfit
from tests.support import UCLA_FORMULA, assert_same, draws, noise, plain_harrell, public, simulated

FRAME = simulated(120)
X = sm.add_constant(FRAME.drop(columns="y"))
BINOMIAL = sm.families.Binomial()


def test_ucla_from_every_kind_of_fit():
    frame = public("ucla_admissions.csv")
    formula, expected = "admit ~ gre + gpa + C(rank)", honestfit.validate(frame, UCLA_FORMULA)
    logit = smf.logit(formula, frame).fit(disp=False)
    for fit in (
        UCLA_FORMULA,
        logit,
        smf.glm(formula, frame, family=BINOMIAL).fit(),
        sm.Logit(logit.model.endog, logit.model.exog).fit(disp=False),
        sm.GLM(frame.admit, logit.model.data.orig_exog, BINOMIAL).fit(),
    ):
        result = honestfit.auc_adjust(frame, fit, B=200)
        assert_same(result, expected)
        assert result.coefficients is not None  # the fast solver did the work


@pytest.mark.parametrize(
    ("frame", "make"),
    [
        (
            FRAME,
            lambda y, x: sm.GLM(y, sm.add_constant(x), sm.families.Binomial(sm.families.links.CLogLog())),
        ),
        (FRAME, lambda y, x: sm.Probit(y, sm.add_constant(x))),
        (FRAME, lambda y, x: sm.Logit(y, x)),
        (noise(24, 40, 12), lambda y, x: sm.GLM(y, sm.add_constant(x), BINOMIAL)),
    ],
    ids=["another link", "probit", "no intercept", "more columns than rows"],
)
def test_what_the_fast_solver_would_not_repeat_goes_through_statsmodels(frame, make):
    y, x, resamples = frame.y.to_numpy(), frame.to_numpy()[:, 1:], draws(len(frame), 5)
    with warnings.catch_warnings(action="ignore"):
        whole = make(y, x)
        result = honestfit.auc_adjust(frame, whole.fit(disp=False), resamples, method="bootstrap")
        expected = plain_harrell(
            lambda r: whole.predict(make(y[r], x[r]).fit(disp=False).params), y, resamples
        )
    assert (result.auc.apparent, result.auc.estimate) == approx(expected)


def test_a_fit_that_dropped_incomplete_rows():
    frame = FRAME.assign(x1=FRAME.x1.mask(FRAME.index < 4))
    for formula in ("y ~ x1 + x2", "y ~ np.cbrt(x1**3) + x2"):
        result = honestfit.auc_adjust(frame, smf.logit(formula, frame).fit(disp=False), 10)
        assert_same(result, honestfit.validate(frame, "y ~ x1 + x2", resamples=10))
        assert result.to_dict()["rows_dropped"] == 4


def test_harrells_figure_is_always_printed():
    result = honestfit.auc_adjust(FRAME, LogisticRegression(), 10, method="cv", repeats=1)
    assert f"Harrell's bootstrap gives {result.auc.by_method['bootstrap']:.3f}" in " ".join(
        str(result).split()
    )


@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        (lambda: sm.GLM(FRAME.y, X, BINOMIAL, freq_weights=np.arange(120) % 3 + 1).fit(), "freq_weights"),
        (lambda: sm.GLM(FRAME.y, X, BINOMIAL, offset=FRAME.x1).fit(), "offset"),
        (lambda: sm.OLS(FRAME.y, X).fit(), "not this OLS"),
        (lambda: sm.Logit(FRAME.y, X), "not fitted"),
        (lambda: sm.Logit(FRAME.y, X).fit_regularized(alpha=5, disp=False), "regularised"),
        (lambda: sm.Logit(FRAME.y[:100], X[:100]).fit(disp=False), "100 rows"),
        (lambda: sm.Logit(FRAME.y, X.assign(x1=X.x1**2)).fit(disp=False), "'x1' differs"),
    ],
)
def test_errors_name_their_cause(fit, cause):
    with pytest.raises(honestfit.InputError, match=cause):
        honestfit.auc_adjust(FRAME, fit())


def halved(values):
    return values / 2


WIDE = FRAME.assign(arm=np.resize(["a", "b", "c"], 120))


@pytest.mark.parametrize(
    "make",
    [
        lambda: smf.probit("y ~ x3", WIDE),
        lambda: smf.probit("y ~ x1 + C(arm, Treatment('b'))", WIDE),
        lambda: smf.logit("y ~ center(x1) * arm + standardize(x2)", WIDE),
        lambda: smf.logit("y ~ bs(x1, df=4) + halved(np.cbrt(x2))", WIDE),
        lambda: smf.logit("y ~ x3 - 1", WIDE),
        lambda: smf.glm("y ~ x1", WIDE, family=sm.families.Binomial(sm.families.links.CLogLog())),
        lambda: sm.Probit(WIDE.y, X),
        lambda: sm.Logit(WIDE.y, X.to_numpy()),
    ],
)
def test_predict_takes_the_users_table_and_gives_the_fits_risks(make):
    fit = make().fit(disp=False)
    model = pickle.loads(pickle.dumps(honestfit.auc_adjust(WIDE, fit, 3, method="bootstrap").model))
    assert model.predict(WIDE) == approx(fit.predict(), abs=1e-6)
    assert model.predict(WIDE[4:5]) == approx(fit.predict()[4:5], abs=1e-6)


def test_a_term_that_uses_other_rows_is_kept_as_it_was_fitted():
    fit = smf.probit("y ~ I(x1 - x1.mean())", FRAME).fit(disp=False)
    result = honestfit.auc_adjust(FRAME, fit, 3, method="bootstrap")
    new = pd.DataFrame(fit.model.exog, columns=fit.model.exog_names)[:1]
    assert result.predict(new) == approx(fit.predict()[:1])


@pytest.mark.parametrize("kind", [smf.logit, smf.probit])
@pytest.mark.parametrize("in_table", [True, False])
def test_a_fits_clusters_are_resampled(kind, in_table):
    frame = FRAME.assign(ward=np.arange(120) // 4)
    fit = kind("y ~ x1", frame).fit(disp=False, cov_type="cluster", cov_kwds={"groups": frame.ward})
    result = honestfit.auc_adjust(frame if in_table else FRAME, fit, 5, method="bootstrap")
    assert result.to_dict()["clusters"] == 30
    plain = kind("y ~ x1", frame).fit(disp=False)
    assert_same(result, honestfit.auc_adjust(frame, plain, 5, method="bootstrap", cluster="ward"))


def test_a_persons_rows_stay_together_whichever_way_refits():
    frame = FRAME.assign(patient_id=np.arange(120) // 2)
    for model in (sm.Logit(FRAME.y, X), sm.Probit(FRAME.y, X), smf.logit("y ~ center(x1)", FRAME)):
        result = honestfit.auc_adjust(frame, model.fit(disp=False), 3, method="bootstrap")
        assert result.to_dict()["clusters"] == 60

"""Several horizons in one run must give what separate runs give."""

import numpy as np
import pytest
from pytest import approx
from sksurv.linear_model import CoxPHSurvivalAnalysis

import honestfit
from honestfit import InputError
from tests.support import assert_same, lifetimes
from tests.test_competing import follow_up

FORMULA = "Surv(time, status) ~ x1 + x2"
QUICK = {"resamples": 4, "repeats": 1, "folds": 3, "jobs": 1}
TIMES = [0.3, 0.6, 1]


def with_holes(frame):
    return frame.assign(x2=frame.x2.mask(frame.index % 11 == 0), site=frame.index % 3)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lifetimes, {"by": "site", "permutations": 2, "holdout": "x3 > 0.6", "shrink": True}),
        (lifetimes, {"penalty": "lasso", "missing": "impute", "subgroups": "site", "threshold": 0.3}),
        (lifetimes, {"model": CoxPHSurvivalAnalysis(), "missing": "impute"}),
        (lifetimes, {"threshold": "youden"}),
        (follow_up, {"event": "relapse", "competing": "death", "missing": "impute"}),
    ],
)
def test_each_horizon_equals_its_own_run(make, options):
    frame = with_holes(make())
    result = honestfit.validate(frame, FORMULA, horizon=TIMES, **options, **QUICK)
    early, last = (honestfit.validate(frame, FORMULA, horizon=time, **options, **QUICK) for time in (0.3, 1))
    assert str(result.at(0.3)) == str(early)
    assert_same(result.at(0.3), early, 1e-9)
    assert_same(result, last, 1e-9)
    rows = frame.dropna()
    assert_same(result.evaluate(rows, threshold=0.3).at(0.3), early.evaluate(rows, threshold=0.3), 1e-9)
    risks = result.predict(rows, horizon=TIMES)
    assert list(risks) == ["risk_0.3", "risk_0.6", "risk_1"]
    assert risks["risk_0.3"].to_numpy() == approx(early.predict(rows))
    assert result.predict(rows) == approx(last.predict(rows))
    assert result.over_time.table().estimate[0.3, "auc"] == approx(early.auc.estimate)
    assert result.to_dict()["over_time"]["each"][0]["metrics"]["auc"]["low"] == approx(early.auc.low)


def test_the_fits_are_shared():
    class Counted(CoxPHSurvivalAnalysis):
        def fit(self, X, y):
            fits.append(1)
            return super().fit(X, y)

    counts = []
    for horizon in (1, TIMES):
        fits = []
        result = honestfit.validate(lifetimes(), FORMULA, model=Counted(), horizon=horizon, **QUICK)
        counts.append(len(fits))
    assert counts[0] == counts[1] > 0
    with pytest.raises(InputError, match="at which it was validated"):
        result.predict(lifetimes(), horizon=0.5)


def test_a_comparison_with_a_published_model():
    survival = {0.3: 0.75, 1: 0.4}
    old = honestfit.published("Surv(time, status)", log_hazard="0.5 * x1", baseline_survival=survival)
    both, early = (
        honestfit.compare(lifetimes(), [old, FORMULA], horizon=h, **QUICK) for h in ([0.3, 1], 0.3)
    )
    assert_same(both.at(0.3), early, 1e-9)
    assert "Over time" in str(both)
    assert both.to_dict()["earlier"]["0.3"]["differences"] == early.to_dict()["differences"]


def test_the_winner_is_chosen_at_each_horizon():
    models = [FORMULA, "Surv(time, status) ~ x1", "Surv(time, status) ~ x2"]
    options = {"event": "relapse", "competing": "death", **QUICK}
    both, early = (honestfit.compare(follow_up(), models, horizon=h, **options) for h in ([0.3, 1], 0.3))
    assert str(both.at(0.3)) == str(early)
    assert "Over time" in str(both)
    with pytest.raises(InputError, match=r"at\(0.3\).best"):
        both.best.at(0.3)


def test_the_plot_shows_the_table():
    result = honestfit.validate(lifetimes(), FORMULA, horizon=TIMES, **QUICK)
    table = result.over_time.table().estimate
    for figure, metric in ((result.plot("over-time"), "auc"), (result.over_time.plot("brier"), "brier")):
        (line,) = (line for line in figure.axes[0].lines if line.get_label() == "Corrected")
        assert line.get_xydata() == approx(np.column_stack([TIMES, table[:, metric]]))


def test_what_was_not_run_is_refused():
    result = honestfit.validate(lifetimes(), FORMULA, horizon=TIMES, **QUICK)
    with pytest.raises(InputError, match="run it again"):
        result.at(0.5)
    with pytest.raises(InputError, match="several horizons"):
        print(result.at(0.3).over_time)
    with pytest.raises(InputError, match="one time"):
        honestfit.published("Surv(time, status)", risk="risk", horizon=TIMES)

"""The default's step from cross-validation to all rows, and the intervals of unsteady fits."""

import numpy as np
import pytest
from pytest import approx
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import honestfit
from tests.support import draws, noise, simulated


def test_the_step_is_that_of_a_plain_loop():
    frame, resamples = simulated(120, 12, signal=1.5), draws(120, 40)
    x, y, aucs, briers = frame.drop(columns="y").to_numpy(), frame.y.to_numpy(), [], []
    for rows in resamples:
        model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(x[rows], y[rows])
        rest = np.setdiff1d(np.arange(120), rows)
        risks = model.predict_proba(x[rest])[:, 1]
        aucs.append(roc_auc_score(y[rest], risks))
        briers.append(np.mean((y[rest] - risks) ** 2))
    result = honestfit.validate(frame, resamples=resamples, metrics="all")
    plain = honestfit.validate(frame, method="cv", metrics="all")
    assert result.method == "cv"
    for name, left_out in (("auc", aucs), ("brier", briers)):
        found, crossed = result.metrics[name], plain.metrics[name].estimate
        most = abs(found.apparent - crossed) / 10
        assert found.by_method["cv"] == crossed
        assert found.estimate == approx(crossed + np.clip(0.15 * (crossed - np.mean(left_out)), -most, most))
    assert result.auc.estimate > plain.auc.estimate + 0.002 and result.brier.estimate < plain.brier.estimate
    assert result.dxy.estimate == approx(2 * result.auc.estimate - 1)
    assert result.calibration_slope.estimate == plain.calibration_slope.estimate
    said = " ".join(str(result).split())
    assert f"cross-validation's ({plain.auc.estimate:.3f}), adjusted for fitting to all rows" in said
    assert "adjusted for fitting" not in " ".join(str(plain).split())


def test_the_step_is_what_the_last_tenth_of_the_rows_is_worth():
    new, steps, worth = simulated(5000, 15, signal=1.8, seed=1000), [], []
    new_x = new.drop(columns="y").to_numpy()
    for seed in range(40):
        frame = simulated(80, 15, signal=1.8, seed=seed)
        auc = honestfit.validate(frame, resamples=50, repeats=3, metrics="auc", jobs=1).auc
        steps.append(auc.estimate - auc.by_method["cv"])
        x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
        model = LogisticRegression(C=1e4, solver="newton-cholesky")
        whole, *parts = (
            roc_auc_score(new.y, model.fit(x[rows], y[rows]).decision_function(new_x))
            for rows in (np.arange(80) % 10 != fold for fold in (-1, 0, 1, 2))
        )
        worth.append(whole - np.mean(parts))
    assert np.mean(worth) > 0.005
    assert np.mean(steps) == approx(np.mean(worth), abs=0.005)


def test_noise_at_or_below_chance_takes_no_step():
    each = [honestfit.validate(noise(60, 8, 30, seed), resamples=30, repeats=2).auc for seed in range(12)]
    low = [auc for auc in each if auc.by_method["cv"] < 0.55 and auc.by_method["bootstrap"] > auc.estimate]
    assert len(low) > 4 and all(auc.estimate == auc.by_method["cv"] for auc in low)


def test_a_saturated_fits_interval_is_as_narrow_as_its_errors():
    tables = (noise(50, 120, 25, seed) for seed in range(40))
    each = [honestfit.validate(table, penalty="none", method="cv", jobs=1).auc for table in tables]
    rmse = np.sqrt(np.mean([(auc.estimate - 0.5) ** 2 for auc in each]))
    assert np.mean([auc.high - auc.low for auc in each]) < 1.35 * 3.92 * rmse
    assert np.mean([auc.low <= 0.5 <= auc.high for auc in each]) >= 0.9


@pytest.mark.parametrize(
    "options", [{"select": "top-5"}, {"model": make_pipeline(SelectKBest(k=5), GaussianNB())}]
)
def test_selection_is_never_narrowed(options):
    result = honestfit.validate(noise(50, 300, 25), method="cv", repeats=4, **options)
    assessment = result.study.assessment
    assert assessment.own_widening == approx(1 + 3 * assessment.overfit)

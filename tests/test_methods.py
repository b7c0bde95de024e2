"""Each estimator against a plain loop, and the default against a known truth."""

import itertools

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import honestfit
from tests.support import draws, figures, lifetimes, noise, plain_harrell, simulated, training_rows


def refit(frame):
    x = frame.drop(columns="y").to_numpy()
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    return lambda rows: model.fit(x[rows], frame.y.to_numpy()[rows]).predict_proba(x)[:, 1]


def test_the_bootstrap_estimators_of_a_loss():
    frame, resamples = simulated(80, 6), draws(80)
    y, predict = frame.y.to_numpy(), refit(frame)
    apparent, harrell = plain_harrell(predict, y, resamples, brier_score_loss)
    out = np.mean([np.delete((y - predict(rows)) ** 2, rows).mean() for rows in resamples])
    chance = np.mean((y[:, None] - predict(np.arange(80))) ** 2)
    weight = 0.632 / (1 - 0.368 * min(1, (out - apparent) / (chance - apparent)))
    assert honestfit.validate(frame, resamples=resamples, method=".632").brier.by_method == approx(
        {
            "bootstrap": harrell,
            ".632": 0.368 * apparent + 0.632 * out,
            ".632+": (1 - weight) * apparent + weight * min(out, chance),
        }
    )


def test_cross_validation_averages_the_auc_over_stratified_folds():
    frame = simulated(100)
    result = honestfit.validate(frame, method="cv", folds=5, repeats=2)
    y, predict, aucs, errors, events = frame.y.to_numpy(), refit(frame), [], [], []
    for rows in training_rows(result, "cv"):
        truth, risks = np.delete(y, rows), np.delete(predict(rows), rows)
        aucs.append(roc_auc_score(truth, risks))
        errors.extend((truth - risks) ** 2)
        events.append(truth.sum())
    assert (len(aucs), len(errors)) == (10, 200)
    assert np.ptp(events) <= 1
    assert (result.auc.estimate, result.brier.estimate) == approx((np.mean(aucs), np.mean(errors)))


def test_there_are_no_more_folds_than_cases_in_the_rarer_class():
    result = honestfit.validate(noise(60, 2, events=6), method="cv", repeats=1)
    assert result.to_dict()["resamples"]["used"] == 6


def test_leave_one_out_and_leave_pair_out():
    frame = simulated(30, 2, seed=3)
    y, predict, everyone = frame.y.to_numpy(), refit(frame), np.arange(30)
    pooled = [predict(np.delete(everyone, i))[i] for i in everyone]
    pairs = itertools.product(everyone[y == 1], everyone[y == 0])
    ranked = [np.diff(predict(np.delete(everyone, pair))[list(pair)]) < 0 for pair in pairs]
    found = honestfit.validate(frame, method="all").auc.by_method
    assert list(found) == ["bootstrap", ".632", ".632+", "cv", "loo", "leave-pair-out"]
    assert (found["loo"], found["leave-pair-out"]) == approx((roc_auc_score(y, pooled), np.mean(ranked)))


def test_on_wide_noise_the_default_is_right_and_harrell_is_not():
    results = [honestfit.auc_adjust(noise(seed=seed), "y ~ .", seed=seed) for seed in range(30)]
    assert {result.method for result in results} == {"cv"}
    assert np.mean([result.auc.estimate for result in results]) == approx(0.5, abs=0.03)
    assert 0.71 < np.mean([result.auc.by_method["bootstrap"] for result in results]) < 0.77
    assert min(result.auc.estimate for result in results) < 0.5  # never clipped or flipped


@pytest.mark.parametrize("options", [{"select": "top-20"}, {"penalty": "lasso"}])
def test_selection_and_tuning_are_repeated_in_every_resample(options):
    quick = {"resamples": 10, "repeats": 1}
    results = [honestfit.validate(noise(53, 300, seed=seed), **quick, **options) for seed in range(40)]
    assert np.mean([result.auc.estimate for result in results]) == approx(0.5, abs=0.04)
    assert np.mean([result.auc.by_method["bootstrap"] for result in results]) > 0.55


def test_a_separated_fit_is_kept_counted_and_not_trusted():
    frame = simulated(60)
    result = honestfit.validate(frame.assign(y=(frame.x1 > 0).astype(int)))
    assert (result.method, result.auc.apparent) == ("cv", 1)
    assert result.to_dict()["resamples"] == {"requested": 200, "used": 200, "separated": 200}
    assert result.auc.low < result.auc.estimate


def test_a_separated_fit_does_not_carry_knowledge_of_the_rows_left_out():
    estimates = [honestfit.validate(noise(30, 20, 15, seed), method="cv").auc.estimate for seed in range(40)]
    assert np.mean(estimates) == approx(0.5, abs=0.05)


def test_a_resample_with_one_class_is_left_out_and_counted():
    frame = noise(40, 2, events=6)
    resamples = draws(40)
    with_no_event = np.vstack([resamples, np.resize(np.arange(6, 40), 40)])
    result, without = (
        honestfit.validate(frame, resamples=r, method="bootstrap") for r in (with_no_event, resamples)
    )
    assert (result.auc.undefined, result.auc.estimate) == (1, approx(without.auc.estimate))


def test_a_lasso_tuned_to_its_largest_lambda_keeps_exactly_nothing():
    result = honestfit.validate(noise(53, 300, 11), penalty="lasso", method="bootstrap", resamples=100)
    largest = np.array(
        [np.abs(fit.regression.coefficients[0, 1:]).max() for fit in result.study.assessment.refits.fits]
    )
    assert (largest == 0).sum() > 20
    assert largest[largest > 0].min() > 1e-4


def test_a_model_that_keeps_nothing_is_an_ordinary_result():
    result = honestfit.validate(simulated(), penalty="lasso", lambda_=10)
    assert (result.auc.apparent, result.auc.estimate) == (0.5, 0.5)
    assert result.to_dict()["metrics"]["calibration_slope"]["estimate"] is None


@pytest.mark.parametrize(
    ("frame", "formula", "options"),
    [
        (simulated(700), "y", {"method": "all", "pairs": 50}),
        (simulated(60, 80), "y", {"penalty": "lasso", "resamples": 20, "repeats": 2}),
        (simulated(), "y", {"select": "backward", "resamples": 20, "permutations": 2}),
        (lifetimes(), "Surv(time, status)", {"horizon": 1}),
    ],
)
def test_the_seed_decides_the_result_and_jobs_do_not(frame, formula, options):
    one, three, other = (
        honestfit.validate(frame, formula, jobs=jobs, seed=seed, **options)
        for jobs, seed in [(1, 5), (3, 5), (1, 6)]
    )
    assert one.to_dict() == three.to_dict()
    assert not np.allclose(figures(one), figures(other), equal_nan=True)


def test_the_interval_covers_the_true_auc():
    everyone, covered = simulated(30_000, 6, seed=999), []
    for seed in range(100):
        result = honestfit.validate(simulated(80, 6, seed=seed), resamples=50, repeats=3)
        covered.append(
            result.auc.low <= roc_auc_score(everyone.y, result.predict(everyone)) <= result.auc.high
        )
    assert np.mean(covered) >= 0.9


def test_on_tall_noise_the_default_slope_is_right_although_the_aucs_agree():
    slopes = [honestfit.validate(noise(3000, 5, 1500, s), resamples=50).calibration_slope for s in range(25)]
    assert np.median([slope.by_method["bootstrap"] for slope in slopes]) > 0.35
    assert np.median([slope.estimate for slope in slopes]) == approx(0, abs=0.25)


def test_the_cross_validated_slope_survives_wild_fits():
    everyone, errors = simulated(5000, 12, signal=2, seed=999), []
    for seed in range(60):
        result = honestfit.validate(simulated(60, 12, signal=2, seed=seed), method="cv", repeats=3)
        link = result.predict(everyone, scores=True)[:, None]
        errors.append(
            result.calibration_slope.estimate - LogisticRegression().fit(link, everyone.y).coef_.item()
        )
    assert np.median(errors) == approx(0, abs=0.1)


def test_rounding_does_not_decide_the_interval_of_a_model_with_no_gain():
    frame, options = simulated(60).drop(columns="y"), {"model": "linear", "penalty": "lasso", "lambda_": 1e6}
    results = [
        honestfit.validate(frame.assign(x1=unit * frame.x1 + 0.1), "x1", resamples=20, **options)
        for unit in np.linspace(0.3, 7, 20)
    ]
    assert [result.study.assessment.overfit for result in results] == [0] * 20
    assert [result.r2.low for result in results] == approx([results[0].r2.low] * 20)

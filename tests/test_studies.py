"""Comparisons, subgroups, permutations and the noise study."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import honestfit
from tests.support import UCLA_FORMULA, assert_same, draws, glm, lifetimes, noise, shared, simulated


def test_compare_uses_the_same_rows_and_resamples():
    frame = simulated(600)
    frame.loc[:9, "x1"] = np.nan
    found = honestfit.compare(frame, {"base": "y ~ x2", "new": "y ~ x2 + x1"}, method="bootstrap")
    base, new = (honestfit.validate(frame[10:], f, method="bootstrap") for f in ("y ~ x2", "y ~ x2 + x1"))
    assert_same(found.results["base"], base)
    gain = found.differences["new"]["auc"]
    assert 0 < gain.low < gain.estimate == approx(new.auc.estimate - base.auc.estimate)
    assert "'new' does better than 'base'" in str(found)


def test_the_paired_interval_is_narrow_and_does_not_favour_a_noise_column():
    found = [
        honestfit.compare(simulated(300, seed=s), ["y ~ x1 + x2", "y ~ ."], resamples=50) for s in range(40)
    ]
    gains = [comparison.differences["model 2"]["auc"] for comparison in found]
    assert sum(gain.low > 0 for gain in gains) <= 2
    assert np.mean([gain.high - gain.low for gain in gains]) < 0.3 * (
        found[0].first.auc.high - found[0].first.auc.low
    )


def test_compare_takes_models_of_any_kind_under_one_method():
    models = {
        "small": "y ~ x1",
        "lasso": {"formula": "y ~ .", "penalty": "lasso"},
        "own": LogisticRegression(),
    }
    found = honestfit.compare(simulated(100, 30), models, resamples=10, repeats=1)
    assert {result.method for result in found.results.values()} == {"cv"}
    assert found.table().loc[("lasso", "auc"), "difference"] == found.differences["lasso"]["auc"].estimate


def test_compare_on_survival():
    found = honestfit.compare(lifetimes(400), ["Surv(time, status) ~ x2", "Surv(time, status) ~ x1 + x2"])
    assert found.differences["model 2"]["c_index"].low > 0


def test_compare_refuses_different_outcomes():
    with pytest.raises(honestfit.InputError, match="same outcome"):
        honestfit.compare(simulated().assign(z=np.arange(150) % 2), ["y ~ x1", "z ~ x1"])


def test_subgroups_correct_the_one_model_within_each_group():
    frame, resamples = simulated(200).assign(sex=np.resize(["female", "male"], 200)), draws(200, 6)
    result = honestfit.validate(
        frame, "y ~ x1 + x2", subgroups="sex", resamples=resamples, method="bootstrap"
    )

    def auc(fitted, scored):
        women = frame.iloc[scored].query("sex == 'female'")
        return roc_auc_score(women.y, glm("y ~ x1 + x2", frame.iloc[fitted]).predict(women))

    everyone = np.arange(200)
    expected = auc(everyone, everyone) - np.mean(
        [auc(rows, rows) - auc(rows, everyone) for rows in resamples]
    )
    assert result.subgroups.each["female"].auc.estimate == approx(expected)


def test_the_permutation_test_rejects_on_ucla():
    result = honestfit.validate(
        shared("data/ucla_admissions.csv"), UCLA_FORMULA, permutations=39, resamples=30
    )
    assert result.permutation.p_value == 1 / 40


def test_the_permutation_test_is_uniform_on_noise():
    quick = {"permutations": 9, "resamples": 10, "repeats": 1}
    values = [honestfit.validate(noise(40, 5, 20, seed), **quick).permutation.p_value for seed in range(50)]
    assert np.mean(values) == approx(0.55, abs=0.1)


def test_the_noise_study_shows_harrell_failing_and_the_default_not():
    table = honestfit.noise_study(53, 28, [2, 100], tables=30, resamples=30, repeats=2).table()
    assert (table.default - 0.5).abs().le(3 * table.default_error).all()
    assert table.bootstrap[100] > 0.7 > 0.58 > table.bootstrap[2]
    assert table.apparent[100] == 1


@pytest.mark.parametrize(("model", "truth"), [("cox", 0.5), ("linear", 0), (LogisticRegression(), 0.5)])
def test_the_noise_study_takes_any_model(model, truth):
    study = honestfit.noise_study(30, 15, [10], tables=4, model=model, resamples=10, repeats=1)
    assert study.truth == truth
    assert "With 10 predictors" in " ".join(str(study).split())
    assert len(study.plot().axes[0].get_legend().texts) == 7
    assert study.table().default[10] < study.table().apparent[10] - 0.1

"""Real tables with holes, repeated patients and centres, each checked against a plain loop."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from statsmodels.stats.meta_analysis import combine_effects

import honestfit
from honestfit.estimates.pooling import random_effects
from tests.support import draws, glm, plain_harrell, public, shared, training_rows


def refit(formula, frame):
    return lambda rows: glm(formula, frame.iloc[rows]).predict(frame).round(12)


def test_pima_is_imputed_from_each_resamples_own_rows():
    frame = public("pima_missing.csv")
    x, y = frame.drop(columns="type"), (frame.type == "Yes").astype(int)

    def impute_and_fit(rows):
        filled, centred = x.astype(float), (x - x.iloc[rows].mean()).fillna(0)
        scaled = centred / centred.iloc[rows].std(ddof=0)
        for name in x.columns[x.isna().any()]:
            seen, others = x[name].iloc[rows].dropna(), scaled.drop(columns=name)
            guesses = Ridge(1.0).fit(others.loc[seen.index], seen).predict(others)
            filled[name] = x[name].fillna(pd.Series(guesses).clip(*x[name].quantile([0.01, 0.99])))
        return refit(f"y ~ {' + '.join(x)}", filled.assign(y=y))(rows)

    result = honestfit.validate(frame, "type", missing="impute", resamples=draws(300, 8), method="bootstrap")
    assert (result.auc.apparent, result.auc.estimate) == approx(
        plain_harrell(impute_and_fit, y, draws(300, 8))
    )
    assert result.predict(frame) == approx(impute_and_fit(np.arange(300)), abs=1e-6)
    assert honestfit.validate(frame, "type").to_dict()["rows_dropped"] == 100


def test_titanic_loses_only_the_rows_that_it_must():
    path, formula = shared("data/titanic3.csv"), "survived ~ sex * pclass + age + embarked"
    with pytest.raises(honestfit.InputError, match="cabin"):
        honestfit.validate(path, "survived ~ . - boat - body")
    frame = public("titanic3.csv").dropna(subset=["age", "embarked"])
    result = honestfit.validate(path, formula, resamples=10, method="bootstrap")
    assert result.to_dict()["dropped_through"] == {"age": 263, "embarked": 2}
    expected = plain_harrell(refit(formula, frame), frame.survived, training_rows(result, "bootstrap"))
    assert (result.auc.apparent, result.auc.estimate) == approx(expected)


@pytest.mark.parametrize(
    ("name", "outcome", "predictors", "cluster", "clusters"),
    [
        ("respiratory.csv", "outcome", "treat + sex + age + baseline", ["center", "id"], 111),
        ("contraception.csv", "use", "livch + age + urban", ["district"], 60),
    ],
)
def test_whole_clusters_are_resampled(name, outcome, predictors, cluster, clusters):
    frame = public(name)
    result = honestfit.validate(frame, f"{outcome} ~ {predictors}", cluster=cluster, resamples=1000)
    frame["y"], rng = frame[outcome].isin([1, "Y"]).astype(int), np.random.default_rng(0)
    members, predict = list(frame.groupby(cluster).indices.values()), refit(f"y ~ {predictors}", frame)
    assert result.to_dict()["clusters"] == len(members) == clusters
    own = [np.concatenate([members[i] for i in rng.integers(clusters, size=clusters)]) for _ in range(100)]
    assert result.auc.by_method["bootstrap"] == approx(plain_harrell(predict, frame.y, own)[1], abs=0.008)
    few = honestfit.validate(frame, f"y ~ {predictors}", cluster=cluster, resamples=8, method="bootstrap")
    assert few.auc.estimate == approx(plain_harrell(predict, frame.y, training_rows(few, "bootstrap"))[1])


def test_impact_leaves_out_each_study():
    frame, formula = public("tbi_impact.csv"), "mort ~ age + motor_score + pupil"
    result = honestfit.validate(shared("data/tbi_impact.csv"), formula, by="name", resamples=5, repeats=1)
    assert result.to_dict()["rows"] == 11_022  # a pupil of None is a category
    aucs = {}
    for name, study in frame.groupby("name"):
        aucs[name] = roc_auc_score(
            study.mort, glm(formula, frame[frame.name != name]).predict(study).round(12)
        )
    assert {name: centre.auc.estimate for name, centre in result.centres.each.items()} == approx(aucs)
    summary = result.centres.summary["auc"]
    assert summary.estimate == approx(expit(logit(list(aucs.values())).mean()), abs=0.01)
    assert summary.prediction_low < summary.low < summary.high < summary.prediction_high


def test_the_random_effects_summary_matches_statsmodels():
    values, variances = np.array([0.2, 1.1, 0.5, 0.9, 2.0]), np.array([0.02, 0.05, 0.01, 0.1, 0.2])
    theirs = combine_effects(values, variances, method_re="dl", use_t=True)
    assert random_effects(values, variances)[:3] == approx([theirs.mean_effect_re, *theirs.conf_int()[3]])

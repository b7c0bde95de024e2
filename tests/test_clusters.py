"""Clusters and copied rows stay together."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import honestfit
from honestfit.studies.permutation import shuffled
from tests.support import draws, noise, public, simulated, training_rows


def copied(frame):
    return pd.concat([frame.assign(patient=frame.index)] * 4, ignore_index=True)


@pytest.mark.parametrize("options", [{"cluster": "patient"}, {}])
def test_copied_noise_is_still_noise(options):
    tables = [copied(noise(60, 20, 30, seed)) for seed in range(40)]
    results = [honestfit.validate(t, "y ~ . - patient", resamples=20, repeats=2, **options) for t in tables]
    assert np.mean([result.auc.estimate for result in results]) == approx(0.5, abs=0.03)
    assert (results[0].to_dict()["clusters"], results[0].to_dict()["copies"]) == (60, 180)


def test_copies_can_be_parted_and_supplied_resamples_are_never_regrouped():
    frame = copied(noise(60, 20, 30)).drop(columns="patient")
    assert honestfit.validate(frame, copies="separate").auc.estimate > 0.65
    result = honestfit.validate(frame, resamples=draws(240), method="bootstrap")
    assert np.array_equal(training_rows(result, "bootstrap"), np.sort(draws(240)))


@pytest.mark.parametrize(
    "name", ["ucla_admissions.csv", "birthwt.csv", "gusto_steyerberg.csv.gz", "pima.csv"]
)
def test_chance_matches_are_not_copies(name):
    frame = public(name)
    outcome = next(column for column in ("admit", "low", "day30", "type") if column in frame)
    assert honestfit.validate(frame, outcome, method="bootstrap", resamples=1).to_dict()["copies"] == 0


@pytest.mark.parametrize("scheme", ["bootstrap", "cv", "loo", "pairs"])
def test_no_scheme_parts_a_cluster(scheme):
    frame = simulated(90).assign(patient=np.arange(90) % 20)
    result = honestfit.validate(frame, cluster="patient", method="all", resamples=20, pairs=20)
    for rows in training_rows(result, scheme):
        assert (pd.Series(np.bincount(rows, minlength=90)).groupby(frame.patient).nunique() == 1).all()


def test_tuning_folds_keep_a_cluster_together():
    def kept(**options):
        tables = (copied(noise(40, 100, 20, seed)) for seed in range(8))
        quick = {"penalty": "lasso", "method": "bootstrap", "resamples": 1, "copies": "separate"}
        return np.mean(
            [len(honestfit.validate(t, "y ~ . - patient", **quick, **options).model.terms) for t in tables]
        )

    assert kept(cluster="patient") < 10 < 20 < kept()


def test_the_interval_reflects_the_number_of_clusters():
    once = honestfit.validate(frame := simulated(100)).auc
    fourfold = honestfit.validate(copied(frame), cluster="patient").auc
    assert fourfold.high - fourfold.low == approx(once.high - once.low, rel=0.2)


def test_a_shuffle_moves_the_outcomes_of_whole_clusters():
    frame = copied(simulated(30))
    sample = honestfit.validate(frame, cluster="patient", resamples=2).cases
    moved = pd.Series(shuffled(sample, np.random.default_rng(0)).y)
    assert (moved.groupby(frame.patient).nunique() == 1).all()
    assert moved.sum() == frame.y.sum()
    assert (moved != frame.y).any()


def test_a_few_copies_cost_neither_the_centres_nor_the_odds_ratios():
    frame = simulated(600).iloc[[*range(600), 0, 1]].assign(centre=np.arange(602) // 101)
    result = honestfit.validate(frame, by="centre", resamples=5, repeats=1)
    assert (result.to_dict()["copies"], len(result.centres.each)) == (2, 6)
    assert "odds_ratio_low" in result.model.table()
    with pytest.raises(honestfit.InputError, match="more than one 'centre'"):
        honestfit.validate(
            copied(simulated(60)).assign(centre=np.arange(240) // 60), "y ~ x1 + x2", by="centre"
        )

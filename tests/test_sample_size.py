"""Planning a study's size, against pmsampsize's figures and studies simulated by plain loops."""

import html
import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import honestfit
from benchmarks import sample_size as plain
from honestfit import InputError, sample_size
from honestfit.cli import main
from honestfit.report.planning import against_riley
from honestfit.studies.planning import plan as planning
from honestfit.studies.planning.binary import r2_of_auc
from tests.support import lifetimes, reference, simulated

BINARY = {"parameters": 8, "event_rate": 0.4, "auc": 0.85}
SURVIVAL = {"parameters": 8, "rate": 0.1, "follow_up": 3, "horizon": 2, "c_index": 0.75}
CONTINUOUS = {"parameters": 8, "mean": 10, "sd": 2, "r2": 0.3}
THEIR_NAMES = {"csrsquared": "r2", "rsquared": "r2", "cstatistic": "auc", "prevalence": "event_rate"}
THEIR_NAMES |= {"timepoint": "horizon", "meanfup": "follow_up", "intercept": "mean"}


@pytest.fixture
def unsimulated(monkeypatch):
    monkeypatch.setattr(planning, "simulate", lambda *_: None)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_criteria_are_those_of_pmsampsize(unsimulated):
    for case in reference("sample_sizes"):
        given = {THEIR_NAMES.get(name, name): v for name, v in case["input"].items() if name != "type"}
        plan = sample_size(**given)
        tolerance = 0.02 if "auc" in given else 0
        assert [*plan.by_criterion, plan.riley] == pytest.approx(case["by_criterion"], rel=tolerance)


def test_an_auc_and_its_r2_give_one_plan(unsimulated):
    assert r2_of_auc(0.89, 0.174) == pytest.approx(0.29095, abs=1e-5)
    plan = sample_size(24, event_rate=0.174, r2=0.29095)
    assert plan.to_dict()["assumed"]["auc"] == pytest.approx(0.89, abs=1e-4)


@pytest.mark.parametrize("rate, horizon", [(0.1, 5), (0.3, 9), (0.3, 0.1)])
def test_the_risk_by_the_horizon_is_precise(unsimulated, rate, horizon):
    plan = sample_size(1, rate=rate, follow_up=2, horizon=horizon, r2=0.3)

    def margin(rows):
        limits = rate + np.array([-1.96, 1.96]) * math.sqrt(rate / (2 * rows))
        return np.abs(np.exp(-limits * horizon) - math.exp(-rate * horizon)).max()

    assert plan.riley == next(n for n in range(plan.by_criterion.iloc[:2].max(), 9999) if margin(n) <= 0.05)


def test_a_mean_near_zero_needs_more_rows_and_zero_is_left_out(unsimulated):
    assert sample_size(**CONTINUOUS | {"mean": -0.5}).riley == 4305  # (1.9605 * 2 / 0.05)^2 * 0.7
    assert "mean" not in sample_size(**CONTINUOUS | {"mean": 0}).by_criterion


@pytest.mark.parametrize("auc", [0.7, 0.8, 0.9])
def test_fresh_logistic_studies_turn_out_as_planned(auc, rng):
    plan = sample_size(12, event_rate=0.3, auc=auc, jobs=1)
    slope, found = plain.logistic_studies(plan.rows, 12, plain.logistic_truth(0.3, auc), 200, rng)
    assert 0.88 <= slope <= 0.93
    assert plan.rows == max(plan.riley, plan.simulated)
    assert plan.table().auc[plan.rows] == pytest.approx(found, abs=0.003)


def test_fresh_cox_and_linear_studies_turn_out_as_planned(rng):
    plan = sample_size(12, **plain.cox_inputs(-2.5, 1.2, rng), jobs=1)
    assert 0.88 <= plain.cox_studies(plan.rows, 12, (-2.5, 1.2), 150, rng) <= 0.93
    plan = sample_size(**CONTINUOUS, jobs=1)
    planned = plan.table().loc[plan.rows, ["calibration_slope", "r2"]]
    assert list(planned) == pytest.approx(plain.linear_studies(plan.rows, 8, 0.3, 300, rng), rel=0.025)


def test_outside_validations_are_as_precise_as_planned(rng):
    for validation, truth, given in [
        (plain.logistic_validation, plain.logistic_truth(0.4, 0.75), {"event_rate": 0.4, "auc": 0.75}),
        (plain.cox_validation, (-2, 0.8), plain.cox_inputs(-2, 0.8, rng)),
        (plain.linear_validation, 0.4, {"mean": 0, "sd": 1, "r2": 0.4}),
    ]:
        plan = sample_size(**given, validation=True)
        planned = plan.table().loc[plan.rows].to_numpy()
        assert (planned / [0.2, 0.2, 0.1]).max() == pytest.approx(1, abs=0.002)
        assert plain.widths(validation, plan.rows, truth, 600, rng) == pytest.approx(planned, rel=0.15)


def test_a_strong_linear_model_still_needs_rows_for_its_residuals():
    assert sample_size(mean=5, sd=1, r2=0.99, validation=True).rows == 235


def test_the_seed_alone_decides_the_result():
    first, second, other = (
        sample_size(**BINARY, jobs=j, seed=s).table() for j, s in [(1, 3), (2, 3), (1, 4)]
    )
    assert first.equals(second)
    assert not first.equals(other)


def test_a_huge_study_is_not_simulated_and_says_so(tmp_path):
    plan = sample_size(5000, event_rate=0.01, auc=0.6)
    assert plan.rows == plan.riley == plan.table().rows.max()
    assert "not simulated" in plan.to_dict()["verdict"]
    plan.save_report(tmp_path / "plan.html")
    assert "data:image/svg" in (tmp_path / "plan.html").read_text()


@pytest.mark.parametrize(
    "given, words",
    [
        ({"parameters": 8}, "Describe the outcome"),
        (BINARY | {"r2": 0.2}, "auc= or r2=, not both"),
        (BINARY | {"sd": 1}, "event_rate= is for a binary outcome, and sd="),
        (BINARY | {"auc": None}, "Give auc= or r2="),
        (BINARY | {"auc": None, "r2": 0.5, "event_rate": 0.05}, "r2=0.5 is impossible.* below 0.328"),
        (BINARY | {"auc": 0.5}, "auc must be"),
        (BINARY | {"auc": 0.999}, "auc=0.999 is too near"),
        (BINARY | {"auc": 0.5 + 1e-12}, "over 1,000,000,000 rows"),
        (BINARY | {"event_rate": 17.4}, "event_rate must be"),
        (BINARY | {"event_rate": 1e-300}, "one case in a million"),
        (BINARY | {"parameters": 2.5}, "parameters must be"),
        (BINARY | {"parameters": 10**12}, "Too many parameters"),
        (BINARY | {"parameters": None}, "Give parameters="),
        (BINARY | {"validation": True}, "leave out parameters="),
        (BINARY | {"penalty": "lasso"}, "penalty has no meaning"),
        (SURVIVAL | {"horizon": None}, "also needs horizon="),
        (SURVIVAL | {"rate": 6.5}, "19.5 events a person"),
        (SURVIVAL | {"horizon": 365}, "horizon=365 is far beyond"),
        (SURVIVAL | {"auc": 0.8}, "c_index= or r2=, not auc="),
        (SURVIVAL | {"c_index": None, "r2": 0.8}, "r2=0.8 is impossible"),
        (SURVIVAL | {"parameters": None, "validation": True, "horizon": 9}, "Too few would be followed"),
        (CONTINUOUS | {"sd": math.nan}, "sd must be"),
        (CONTINUOUS | {"mean": 1e-30}, "'mean' asks for over"),
    ],
)
def test_bad_inputs_are_refused_by_name(given, words):
    with pytest.raises(InputError, match=words):
        sample_size(**given)


def test_the_command(tmp_path, capsys):
    outputs = ["--json", "--report", str(tmp_path / "a.html"), "--table", str(tmp_path / "a.csv")]
    assert main(["size", "--parameters", "8", "--event-rate", "0.4", "--auc", "0.85", *outputs]) == 0
    assert json.loads(capsys.readouterr().out) == sample_size(**BINARY).to_dict()
    assert (tmp_path / "a.html").read_text().count("data:image/svg") == 2
    assert main(["size", "--parameters", "8", "--event-rate", "0.4"]) == 2
    assert "Give --auc or --r2" in capsys.readouterr().err


def validated(frame, formula, **options):
    return honestfit.validate(frame, formula, resamples=30, repeats=1, jobs=1, **options)


def words_of(result):
    return against_riley({"": result.study}).paragraphs[0]


def test_a_report_counts_candidates_and_uses_the_corrected_fit(unsimulated, tmp_path):
    frame = simulated(200, 8)
    result = validated(frame, "y ~ . + I(x1^2)", select="backward")
    corrected, apparent = (
        sample_size(9, event_rate=frame.y.mean(), auc=auc).riley
        for auc in (result.auc.estimate, result.auc.apparent)
    )
    assert corrected > apparent
    result.save_report(tmp_path / "report.html")
    page = html.unescape((tmp_path / "report.html").read_text())
    assert f"The 200 rows fall short of Riley's minimum of {corrected:,}, for 9 candidate parameters" in page


def test_survival_and_continuous_studies_are_compared_too(unsimulated):
    frame = lifetimes(600)
    result = validated(frame, "Surv(time, status) ~ x1 + x2", horizon=1)
    known = {"rate": frame.status.sum() / frame.time.sum(), "follow_up": frame.time.mean(), "horizon": 1}
    minimum = sample_size(2, **known, c_index=result.c_index.estimate).riley
    assert f"600 rows meet Riley's minimum of {minimum}," in words_of(result)
    assert "rows meet" in words_of(validated(frame, "Surv(time, status) ~ x1 + x2"))
    assert "minimum of 236," in words_of(validated(frame, "x1 ~ time + status", model="linear"))


def test_a_report_says_why_there_is_no_minimum(monkeypatch):
    frame = simulated()
    result = validated(frame, "y ~ x1")
    at_chance = replace(result.study, metrics={"auc": replace(result.auc, estimate=0.48)})
    assert "no better than chance" in against_riley({"": at_chance}).paragraphs[0]
    assert "cannot be counted" in words_of(validated(frame, "y ~ x1", model=LogisticRegression()))
    assert re.search("perfect|beyond", words_of(validated(frame.assign(y=frame.x1 > 0), "y ~ x1")))
    monkeypatch.delitem(planning.SETTINGS, "binary")
    assert "no formula for binary outcomes" in words_of(result)

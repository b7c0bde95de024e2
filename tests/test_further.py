"""Out-of-fold predictions, importance and the learning curve, against plain loops and known truths."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import honestfit
from honestfit.cli import main
from honestfit.studies.learning_curve import Thinned

QUICK = {"method": "cv", "repeats": 2, "jobs": 1}


def measured(rows, seed=0, extra=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3 + extra)), columns=["a", "b", "c", *range(extra)])
    return frame.rename(columns=lambda name: f"x{name}" if isinstance(name, int) else name).assign(
        y=2 * frame["a"] + frame["b"] + rng.normal(size=rows)
    )


@pytest.mark.parametrize("method", ["cv", "bootstrap", "loo"])
def test_predictions_are_those_of_a_plain_loop_under_the_users_index(method):
    frame = measured(60).set_axis([f"p{i // 2}" for i in range(60)])
    frame.iloc[3, 0] = np.nan
    result = honestfit.validate(frame, "y ~ a + b", model="linear", method=method, subset="c < 1", jobs=1)
    in_use = (frame["a"].notna() & (frame["c"] < 1)).to_numpy()
    x, y = frame[["a", "b"]].to_numpy()[in_use], frame["y"].to_numpy()[in_use]
    dealt = result.with_method("loo" if method == "loo" else "cv").study.assessment.evidence.refits
    assignments = dealt["loo" if method == "loo" else "cv"].scheme.assignments
    expected = np.zeros(len(y))
    for folds in assignments:
        for own in (folds == fold for fold in np.unique(folds)):
            expected[own] += LinearRegression().fit(x[~own], y[~own]).predict(x[own]) / len(assignments)
    found = result.predictions()
    assert found.index.equals(frame.index) and found[~in_use].isna().all(axis=None)
    np.testing.assert_allclose(found.iloc[in_use, 0], expected, atol=1e-8)


def test_importance_is_the_known_loss_in_r2():
    """Shuffling adds twice a predictor's share of the variance to the squared error."""
    table = honestfit.validate(measured(4000), "y ~ .", model="linear", **QUICK).importance().table()
    np.testing.assert_allclose(table["importance"], [8 / 6, 2 / 6, 0], atol=0.07)
    assert list(table["clear"]) == [True, True, False]


@pytest.mark.parametrize("formula", ["y ~ a + b + c", "y ~ a * b + rcs(c, 3) + I(a^2)"])
@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_built_in_and_outside_models_agree_on_importance(formula, missing):
    frame = measured(120).assign(y=lambda f: (f["y"] + f["a"] * f["b"] > 0).astype(int))
    frame.loc[:5, "b"] = np.nan
    outside = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
    results = [honestfit.validate(frame, formula, model=m, missing=missing, **QUICK) for m in (None, outside)]
    ours, theirs = (result.importance().table()["importance"] for result in results)
    assert sorted(ours.index) == ["a", "b", "c"]
    np.testing.assert_allclose(ours, theirs[ours.index], atol=0.02)  # one ranks by links, one by risks


def test_predictors_that_no_fit_uses_have_no_importance():
    result = honestfit.validate(measured(100, extra=300), "y ~ .", model="linear", select="top-2", **QUICK)
    found = result.importance()
    assert list(found.table().index[:2]) == ["a", "b"] and found.to_dict()["unused"] > 290
    assert (found.table()["importance"] == 0).sum() == found.to_dict()["unused"]


def test_the_curve_follows_the_known_error_of_least_squares():
    results = [honestfit.validate(measured(200, s, 12), "y ~ .", model="linear", **QUICK) for s in range(8)]
    curves = [result.learning_curve() for result in results]
    rows = curves[0].table().index.to_numpy()
    truth = 1 - (1 + 1 / rows) * (rows - 2) / (rows - 17) / 6
    np.testing.assert_allclose(np.mean([c.table()["estimate"] for c in curves], axis=0), truth, atol=0.025)
    assert curves[0].table()["estimate"].iloc[-1] == pytest.approx(results[0].r2.estimate)
    assert "probably" in [curve.answer for curve in curves]
    large = honestfit.validate(measured(3000), "y ~ .", model="linear", **QUICK)
    assert large.learning_curve().answer == "little"


def test_sizes_are_nested_and_keep_clusters_whole():
    frame = measured(150).assign(family=np.arange(150) // 3)
    result = honestfit.validate(frame, "y ~ a", model="linear", cluster="family", **QUICK)
    folds = result.learning_curve().study.scheme
    small, large = (Thinned(folds, result.study.cases, parts, 0).training(range(20)) for parts in (2, 6))
    assert (small <= large).all() and (large <= folds.training(range(20))).all()
    assert (np.ptp(small.reshape(20, 50, 3), axis=2) == 0).all()


def test_survival_with_strata_and_an_offset():
    frame = measured(200).assign(time=lambda f: np.exp(-f["y"]), status=1, g=np.arange(200) % 2)
    formula = "Surv(time, status) ~ a + c + offset(b) + strata(g)"
    result = honestfit.validate(frame, formula, horizon=1, **QUICK)
    assert list(result.importance().table().index) == ["a", "b", "c"]
    assert result.predictions().iloc[:, 0].between(0, 1).all()
    assert result.learning_curve().table()["low"].min() > 0.5


def test_the_command_line_adds_them_to_the_output_and_the_report(tmp_path, capsys):
    measured(80).to_csv(data := tmp_path / "d.csv", index=False)
    words = ["validate", str(data), "y ~ .", "--model", "linear", "--importance", "--learning-curve"]
    outputs = ["--report", str(tmp_path / "r.html"), "--predictions", str(tmp_path / "p.csv")]
    assert main([*words, *outputs, "--json", "--jobs", "1"]) == 0
    facts, page = json.loads(capsys.readouterr().out), (tmp_path / "r.html").read_text()
    assert facts["importance"]["predictors"]["a"]["clear"] and len(facts["learning_curve"]["sizes"]) == 5
    assert "clearly relies on" in page and "Would more rows help?" in page and "--learning-curve" in page
    assert list(pd.read_csv(tmp_path / "p.csv")["row"]) == list(range(1, 81))

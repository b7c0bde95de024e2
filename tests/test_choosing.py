"""Choosing a model, or a threshold, is repeated inside the resampling."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score, roc_curve
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import honestfit
from honestfit import InputError
from honestfit.cli import main
from tests.support import EXAMPLE, draws, glm, lifetimes, noise, simulated, training_rows

FRAME = simulated(120, 4, signal=0.6)
FORMULAS = {"a": "y ~ x1", "b": "y ~ x2", "c": "y ~ x1 + x3 + x4"}
QUICK = {"resamples": 10, "repeats": 1}


def said(result):
    return " ".join(str(result).split())


def test_the_best_model_matches_a_nested_loop():
    found = honestfit.compare(FRAME, FORMULAS, method="cv", folds=4, repeats=2)
    left_out = [np.setdiff1d(np.arange(120), rows) for rows in training_rows(found.first, "cv")]

    def auc(formula, test, *also_out):
        fit = glm(formula, FRAME.drop(np.concatenate([test, *also_out])))
        return roc_auc_score(FRAME.y[test], fit.predict(FRAME.loc[test]))

    winners, figures = [], []
    for folds in (left_out[:4], left_out[4:]):
        for outer in folds:
            inner = {
                name: np.mean([auc(formula, fold, outer) for fold in folds if fold is not outer])
                for name, formula in FORMULAS.items()
            }
            winners.append(max(inner, key=inner.get))
            figures.append(auc(FORMULAS[winners[-1]], outer))
    assert len(set(winners)) > 1
    assert found.best.auc.estimate == approx(np.mean(figures))
    assert found.best.wins == {name: winners.count(name) / 8 for name in FORMULAS}
    assert found.best.name == max(FORMULAS, key=lambda name: found.results[name].auc.estimate)
    assert said(found).startswith(f"The best of 3 models is {found.best.name!r}")


def test_on_noise_the_winner_is_worth_nothing():
    models = [f"y ~ x{j} + x{j + 8}" for j in range(1, 9)]
    found = [honestfit.compare(noise(60, 16, 30, seed), models, method="cv", repeats=1) for seed in range(40)]
    assert np.mean([each.results[each.best.name].auc.estimate for each in found]) > 0.58
    assert np.mean([each.best.auc.estimate for each in found]) == approx(0.5, abs=0.04)


def test_models_of_every_kind_mix_and_the_best_is_a_full_result(tmp_path):
    search = GridSearchCV(make_pipeline(StandardScaler(), LinearSVC()), {"linearsvc__C": [1]}, cv=2)
    models = [
        "y ~ x1 + x2",
        {"formula": "y ~ .", "select": "top-2"},
        search,
        honestfit.published("y", score="x4"),
    ]
    found = honestfit.compare(FRAME, models, folds=4, **QUICK)
    assert list(found.results) == ["model 1", "model 2", "LinearSVC", "model 4"]
    assert sum(found.best.wins.values()) == approx(1)
    for result in (found, found.best):
        result.save_report(path := tmp_path / "report.html")
        assert "choice was made again within each fold" in path.read_text()

    best = honestfit.compare(FRAME, FORMULAS, **QUICK).best
    best.model.save(path := tmp_path / "best.json")
    assert honestfit.load_model(path).performance["metrics"]["auc"]["estimate"] == best.auc.estimate
    with pytest.raises(InputError, match="three or more"):
        _ = honestfit.compare(FRAME, ["y ~ x1", "y ~ x2"], **QUICK).best


@pytest.mark.parametrize(
    ("left", "options"), [("Surv(time, status)", {"horizon": 1}), ("log(time)", {"model": "linear"})]
)
def test_the_best_model_of_other_outcomes(left, options):
    best = honestfit.compare(
        lifetimes(300), [f"{left} ~ {x}" for x in ("x3", "x1", "x2")], **QUICK, **options
    ).best
    assert best.wins == {"model 2": 1, "model 1": 0, "model 3": 0}


def test_a_comparison_on_other_centres_and_outside_data():
    frame = simulated(600).assign(site=np.arange(600) % 4)
    frame.loc[[3, 7], "x1"] = np.nan
    models = {"base": "y ~ x2", "new": "y ~ x2 + x1"}
    found = honestfit.compare(frame, models, holdout="site == 3", by="site", **QUICK)
    inside, outside = frame[frame.site < 3], frame[frame.site == 3].dropna()
    base, new = (roc_auc_score(outside.y, glm(f, inside).predict(outside)) for f in models.values())
    gain = found.outside_differences["new"]["auc"]
    assert 0 < gain.low < gain.estimate == approx(new - base)
    assert found.results["base"].external.to_dict()["rows_dropped"] == 2
    assert "On outside data, 'new' does better" in said(found) and "In a new site" in said(found)
    for kind in ("roc", "calibration", "decision", "external-roc"):
        assert {"base", "new"} < {text.get_text() for text in found.plot(kind).axes[0].get_legend().texts}


def test_on_the_command_line_each_model_has_its_own_options(capsys):
    models = [
        "relapse ~ age",
        "relapse ~ . --penalty lasso --lambda 0.01 --name lasso",
        "relapse --score marker",
    ]
    assert main(["compare", str(EXAMPLE), *models, "--resamples=10", "--repeats=1", "--json"]) == 0
    lasso = {"formula": "relapse ~ .", "penalty": "lasso", "lambda_": 0.01}
    same = {"model 1": models[0], "lasso": lasso, "model 3": honestfit.published("relapse", score="marker")}
    assert json.loads(capsys.readouterr().out) == honestfit.compare(EXAMPLE, same, **QUICK).to_dict()


def by_rule(rule, y, risks):
    """From scikit-learn's ROC curve, halfway down to the next risk."""
    false, true, cuts = roc_curve(y, risks, drop_intermediate=False)
    if rule == "youden":
        equals = np.flatnonzero(np.isclose(true - false, (true - false).max()))[::-1]
        best = equals[len(equals) // 2]
    else:
        best = np.flatnonzero(true >= 0.9)[0] if "sens" in rule else np.flatnonzero(false <= 0.2 + 1e-9)[-1]
    return (min(cuts[best], 1) + np.append(cuts, 0)[best + 1]) / 2


@pytest.mark.parametrize("rule", ["youden", "sensitivity=0.9", "specificity=0.8"])
def test_a_threshold_is_chosen_anew_in_every_resample(rule, tmp_path):
    y, everyone = FRAME.y.to_numpy(), np.arange(120)

    def called(rows):
        risks = glm("y ~ x1 + x2", FRAME.iloc[rows]).predict(FRAME).to_numpy()
        return risks >= by_rule(rule, y[rows], risks[rows])

    result = honestfit.validate(
        FRAME, "y ~ x1 + x2", threshold=rule, resamples=draws(120, 6), method="bootstrap"
    )
    gaps = [
        recall_score(y[rows], called(rows)[rows]) - recall_score(y, called(rows)) for rows in draws(120, 6)
    ]
    assert result.sensitivity.estimate == approx(recall_score(y, called(everyone)) - np.mean(gaps))
    assert result.threshold == approx(by_rule(rule, y, result.predict(FRAME)))

    crossed = honestfit.validate(FRAME, "y ~ x1 + x2", threshold=rule, method="cv", repeats=1)
    unseen = pd.concat(
        pd.Series(called(rows)).drop(rows) for rows in training_rows(crossed, "cv")
    ).sort_index()
    assert crossed.specificity.estimate == approx(recall_score(1 - y, ~unseen))
    assert crossed.specificity.low < crossed.specificity.estimate < crossed.specificity.high

    result.model.save(path := tmp_path / "model.json")
    model = honestfit.load_model(path)
    assert model.evaluate(FRAME).sensitivity.estimate == result.sensitivity.apparent
    assert list(model.prediction_table(FRAME).positive) == list(called(everyone))


def test_on_noise_youdens_threshold_is_worth_nothing():
    results = [
        honestfit.validate(noise(100, 3, 40, seed), threshold="youden", resamples=30, repeats=2)
        for seed in range(40)
    ]
    assert np.mean([r.sensitivity.apparent + r.specificity.apparent for r in results]) > 1.15
    assert np.mean([r.sensitivity.estimate + r.specificity.estimate for r in results]) == approx(1, abs=0.05)


def test_a_rule_serves_survival_outside_models_and_outside_data():
    frame = lifetimes()
    cox = honestfit.validate(
        frame, "Surv(time, status)", horizon=1, threshold="specificity=0.9", external=frame, **QUICK
    )
    assert cox.external.specificity.estimate == cox.specificity.apparent == approx(0.91, abs=0.011)
    assert f"of at least 90% is {cox.threshold:.3g}" in said(cox)
    outside = honestfit.validate(FRAME, model=LogisticRegression(), threshold="youden", **QUICK)
    assert outside.threshold == approx(by_rule("youden", FRAME.y, outside.predict(FRAME)))


def test_a_rule_is_refused_where_nothing_would_correct_for_it():
    with pytest.raises(InputError, match="would flatter"):
        honestfit.validate(FRAME, **QUICK).evaluate(FRAME, threshold="youden")
    with pytest.raises(InputError, match="needs probabilities"):
        honestfit.validate(FRAME, model=LinearSVC(), threshold="youden", **QUICK)
    for wrong in ("sensitivity=90", "best", "specificity"):
        with pytest.raises(InputError, match="between 0 and 1"):
            honestfit.validate(FRAME, threshold=wrong)


def test_a_thresholds_intervals_hold_where_it_could_land_anywhere():
    covered = []
    for seed in range(40):
        frame = noise(600, 2, 300, seed)
        result = honestfit.validate(frame, threshold="youden", method="cv", repeats=3, jobs=1)
        positive = np.mean(result.predict(noise(4000, 2, 0, 100)) >= result.threshold)
        covered.append(result.sensitivity.low <= positive <= result.sensitivity.high)
        covered.append(result.specificity.low <= 1 - positive <= result.specificity.high)
    assert np.mean(covered) >= 0.95

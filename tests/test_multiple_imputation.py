"""missing="multiple": the draws, what they may not see, the pooling, and the model that comes of them."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import honestfit
from honestfit import InputError
from honestfit.families.hazards import nelson_aalen
from honestfit.models.matching import chain
from tests.support import glm, lifetimes, public, reference, simulated

FEW = {"missing": "multiple", "imputations": 8, "resamples": 4, "repeats": 1, "folds": 3, "jobs": 1}
TERMS = "x1 + x2 + x3 + arm"


def with_holes(frame, share=0.3, seed=0):
    """With a category whose first level is not its commonest."""
    rng = np.random.default_rng(seed + 100)
    arm = np.array(list("abc"))[np.digitize(frame.x3 + rng.standard_normal(len(frame)), [-1, 1])]
    frame = frame.assign(arm=arm)
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < share) for name in ("x1", "arm")})


def run(frame=None, formula=f"y ~ {TERMS}", **options):
    return honestfit.validate(
        with_holes(simulated(200)) if frame is None else frame, formula, **FEW | options
    )


def completed(result, frame):
    """The final model's tables, as frames."""

    def cells(column):
        return np.array(column.levels)[column.values.astype(int)] if column.levels else column.values

    return [
        frame.assign(**{name: cells(column) for name, column in table.design.columns.items()})
        for table in result.study.assessment.evidence.final.tables
    ]


def test_pima_matches_mice():
    known = reference("imputation_pima")
    table = run(public(known["data"]), known["formula"], imputations=known["imputations"]).model.table()
    errors = np.array(list(known["standard_errors"].values()))
    assert (np.abs(table.coefficient - list(known["coefficients"].values())) < errors / 5).all()
    assert table.standard_error.to_numpy() == approx(errors, rel=0.15)


@pytest.mark.parametrize("model", ["logistic", "linear", "cox"])
def test_rubins_rules_by_hand_with_transforms_after_the_draws(model):
    frame = with_holes(lifetimes(120)).rename(columns={"status": "y"})
    left = {"logistic": "y", "linear": "time", "cox": "Surv(time, y)"}[model]
    result = run(frame, f"{left} ~ arm + x1 + I(x1^2) + x2 + x1:x2", model=model)
    terms = "arm + x1 + I(x1**2) + x2 + x1:x2"
    fit = {
        "logistic": lambda table: glm(f"y ~ {terms}", table),
        "linear": lambda table: sm.OLS.from_formula(f"time ~ {terms}", table).fit(),
        "cox": lambda table: sm.PHReg.from_formula(f"time ~ {terms}", table, status=table.y).fit(),
    }[model]
    fits = [fit(table) for table in completed(result, frame)]
    estimates, m = np.array([own.params for own in fits]), len(fits)
    between = (1 + 1 / m) * estimates.var(axis=0, ddof=1)
    total = np.mean([own.bse**2 for own in fits], axis=0) + between
    degrees = (m - 1) * (total / between) ** 2
    if model == "linear":
        left_over = fits[0].df_resid
        degrees = 1 / (1 / degrees + (left_over + 3) / ((left_over + 1) * left_over * (1 - between / total)))
    table = result.model.table()
    assert m == 8 and between.min() > 0
    assert table.coefficient.to_numpy() == approx(estimates.mean(axis=0), abs=1e-4)
    assert (table.high - table.coefficient).to_numpy() == approx(
        stats.t.ppf(0.975, degrees) * np.sqrt(total), rel=1e-3
    )


def test_the_outcome_keeps_coefficients_from_fading():
    frame = simulated(4000, signal=1.5)
    whole = glm("y ~ x1 + x2", frame).params
    lost = np.random.default_rng(5).random(4000) < np.where(frame.y, 0.6, 0.2)
    found = run(frame.assign(x1=frame.x1.mask(lost)), "y ~ x1 + x2").model.coefficients
    assert found.to_numpy() == approx(whole.to_numpy(), abs=0.1)


def test_a_category_is_drawn_in_its_shares_given_the_outcome():
    rng, y = np.random.default_rng(0), np.arange(6000) % 2
    shares = np.array([[0.6, 0.1, 0.2, 0.1], [0.1, 0.5, 0.1, 0.3]])
    frame = pd.DataFrame({"y": y, "arm": [rng.choice(list("abcd"), p=shares[own]) for own in y]})
    frame.loc[:2999, "arm"] = None
    drawn = pd.concat(table[:3000] for table in completed(run(frame, "y ~ arm"), frame))
    assert pd.crosstab(drawn.y, drawn.arm, normalize="index").to_numpy() == approx(shares, abs=0.035)


@pytest.mark.parametrize("helpers", [0, 2])
def test_draws_vary_as_a_posterior_would(helpers):
    """With 100 values seen and 100 not, the unseen ones' mean has 2 / 100 of the noise's variance."""
    rng = np.random.default_rng(0)
    values = np.vstack([rng.standard_normal((1 + helpers, 200)), np.ones(200)])
    noise = values[0, :100].var()
    values[0] += values[1:-1].sum(axis=0)
    values[0, 100:] = np.nan
    means = [values[0, chain(values, np.ones(200), np.arange(2), rng)[0, 100:]].mean() for _ in range(600)]
    assert np.var(means) == approx(noise / 50, rel=0.4)


def test_nelson_aalen_by_hand():
    status, time = np.array([1.0, 0, 1, 1, 1, 1]), np.array([1.0, 2, 2, 3, 1, 9])
    found = nelson_aalen(status, time, np.array([0, 0, 0, 0, 1, 1]), np.array([2.0, 1, 1, 1, 1, 0]))
    assert found == approx([2 / 5, 2 / 5 + 1 / 3, 2 / 5 + 1 / 3, 2 / 5 + 1 / 3 + 1, 1, 1])


@pytest.mark.parametrize("options", [{}, {"select": "backward"}, {"select": "top-2"}, {"penalty": "lasso"}])
def test_a_left_out_rows_outcome_reaches_no_prediction(options):
    frame = with_holes(lifetimes(150))
    other = frame.assign(status=np.r_[1 - frame.status[:50], frame.status[50:]])
    other.loc[:49, "time"] *= 3
    counts = np.r_[np.zeros(50), np.arange(100) % 3 + 1]
    studies = [run(own, f"Surv(time, status) ~ {TERMS}", **options).study for own in (frame, other)]
    first, second = (s.learner.fit(s.cases, counts, 1).predict(s.cases.design).score for s in studies)
    assert first.std() > 0 and first == approx(second, abs=1e-6)


def test_only_the_final_fit_makes_all_the_imputations():
    result = run()
    study = result.study
    assert study.imputations == result.to_dict()["imputations"] == 8
    assert len(study.learner.fit(study.cases, np.ones(200), 0).tables) == 5
    assert not any(hasattr(fit, "tables") for fit in study.assessment.refits.fits)


def test_the_apparent_figures_do_not_know_the_outcome():
    frame = with_holes(simulated(400, signal=3), share=0.5)
    result = run(frame)
    assert result.lead.apparent == approx(roc_auc_score(frame.y, result.predict(frame.drop(columns="y"))))
    told = roc_auc_score(frame.y, result.predict(completed(result, frame)[0]))
    assert told > result.lead.apparent + 0.04


def test_noise_with_two_fifths_missing_is_no_better_than_chance():
    def estimate(seed):
        rng = np.random.default_rng(seed)
        x = np.where(rng.random((100, 4)) < 0.4, np.nan, rng.standard_normal((100, 4)))
        options = {"missing": "multiple", "imputations": 2, "method": "cv", "folds": 4, "repeats": 1}
        return honestfit.validate(x, y=np.arange(100) % 2, jobs=1, seed=seed, **options).lead.estimate

    assert np.mean([estimate(seed) for seed in range(250)]) == approx(0.5, abs=0.02)


@pytest.mark.parametrize("options", [{"select": "backward", "p_stay": 0.01}, {"select": "top-2"}])
def test_selection_is_made_once_on_the_stacked_tables(options):
    frame = with_holes(simulated(400, signal=1.5))
    result = run(frame, **options)
    assert result.model.terms == ["x1", "x2"] and "low" not in result.model.table()
    stacked = glm("y ~ x1 + x2", pd.concat(completed(result, frame)))
    assert result.model.coefficients[["Intercept", "x1", "x2"]].to_numpy() == approx(stacked.params, abs=1e-4)


def test_backward_selection_keeps_its_level_for_a_column_with_holes():
    def keeps(seed):
        frame = simulated(150, signal=0, seed=seed)
        frame.loc[:74, "x1"] = np.nan
        options = FEW | {"select": "backward", "p_stay": 0.1, "resamples": 1, "folds": 2, "seed": seed}
        return bool(honestfit.validate(frame, "y ~ x1", **options).model.terms)

    assert np.mean([keeps(seed) for seed in range(150)]) == approx(0.1, abs=0.06)  # undiscounted, a quarter


def test_lambda_is_tuned_without_the_outcome_in_the_holes():
    frame, folds = with_holes(simulated(200)), np.arange(200) % 5
    several = run(frame, penalty="lasso", tuning_folds=folds)
    once = run(frame, penalty="lasso", tuning_folds=folds, missing="impute", imputations=None)
    assert several.to_dict()["lambda"] == approx(once.to_dict()["lambda"])
    assert several.model.coefficients["x1"] != approx(once.model.coefficients["x1"], abs=1e-3)


def test_weights_give_the_weighted_fits_mean():
    frame = with_holes(simulated(300)).assign(w=lambda frame: 1 + 3 * (frame.x2 > 0))
    result = run(frame, "y ~ arm + x1 + x2", weights="w")
    fits = [
        sm.GLM.from_formula(
            "y ~ arm + x1 + x2", table, family=sm.families.Binomial(), var_weights=table.w
        ).fit()
        for table in completed(result, frame)
    ]
    assert result.model.coefficients.to_numpy() == approx(
        np.mean([own.params for own in fits], axis=0), abs=1e-4
    )


@pytest.mark.parametrize("options", [{}, {"penalty": "ridge", "lambda_": 0.1}])
def test_a_prevalence_moves_only_the_intercept(options):
    plain, moved = run(**options).model.table(), run(prevalence=0.05, **options).model.table()
    rate = simulated(200).y.mean()
    assert (moved - plain).coefficient.iloc[0] == approx(np.log(0.05 / 0.95 * (1 - rate) / rate))
    pd.testing.assert_frame_equal(moved[1:], plain[1:], rtol=1e-5)


def test_clustered_rows_get_ratios_and_no_intervals():
    result = run(with_holes(simulated(200)).assign(ward=np.arange(200) // 4), cluster="ward")
    assert list(result.model.table()) == ["coefficient", "odds_ratio"]
    assert "not independent" in str(result.model)


def test_the_saved_model_keeps_its_intervals_and_no_donors_value(tmp_path):
    frame = with_holes(lifetimes(200)).assign(site=np.array(["north", "south"])[np.arange(200) % 2])
    result = run(frame, f"Surv(time, status) ~ {TERMS} + strata(site)", horizon=0.5)
    result.model.save(path := tmp_path / "model.json")
    loaded = honestfit.load_model(path)
    pd.testing.assert_frame_equal(loaded.table(), result.model.table())
    assert loaded.evaluate(frame).metrics["brier"].estimate == approx(result.metrics["brier"].apparent)
    numbers = []
    file = json.loads(path.read_text(), parse_float=lambda text: numbers.append(float(text)) or float(text))
    assert not np.isin(frame.x1, numbers).any()
    assert not any(value.tobytes() in pickle.dumps(result.model) for value in frame.x1.dropna().to_numpy())
    path.write_text(json.dumps(file | {"degrees_of_freedom": [5.0]}))
    with pytest.raises(InputError, match="degrees of freedom"):
        honestfit.load_model(path)


def test_shrinking_refits_the_intercept_on_the_completed_tables():
    frame = with_holes(simulated(200))
    result = run(frame, shrink=True)
    assert result.shrunk.predict(pd.concat(completed(result, frame))).mean() == approx(
        frame.y.mean(), abs=1e-3
    )


def test_compare_gives_each_model_its_own_run():
    frame, old = with_holes(simulated(200)), run().model
    results = honestfit.compare(
        frame, {"small": "y ~ x2", "large": f"y ~ {TERMS}", "old": old}, **FEW
    ).results
    assert results["large"].model.table().equals(old.table())
    assert results["small"].study.imputations is None


def test_update_pools_a_refit_and_tests_once():
    frame = with_holes(simulated(400, signal=1.5))
    old = honestfit.published("y", log_odds="0.2 * x1 + 0.5 * x2")
    refit = honestfit.update(frame, old, how="refit", **FEW).model.table()
    assert refit.to_numpy() == approx(
        run(frame, "y ~ x1 + x2").model.table().to_numpy(), abs=1e-4, nan_ok=True
    )
    tested = honestfit.update(frame, old, **FEW)
    stack = pd.concat(completed(tested, frame)).eval("lp = 0.2 * x1 + 0.5 * x2")
    gain = (glm("y ~ lp", stack).deviance - glm("y ~ x1 + x2", stack).deviance) / 8
    share = frame[["x1", "x2"]].notna().mean().mean()
    assert tested.study.update.tests["slope"].deviance_gained == approx(share * gain)


def test_a_table_without_holes_is_fitted_once():
    result = run(simulated(), "y ~ .")
    assert result.model.table().standard_error.to_numpy() == approx(glm("y ~ x1 + x2 + x3", simulated()).bse)
    assert "imputations" not in str(result)


def test_a_resample_may_lack_every_value_of_a_column():
    frame = simulated(100)
    frame.loc[10:, "x3"] = np.nan
    study = run(frame, "y ~ .").study
    fit = study.learner.fit(study.cases, np.r_[np.zeros(10), np.ones(90)], 0)
    assert fit.regression.coefficients[0, :3] == approx(glm("y ~ x1 + x2", frame[10:]).params, abs=1e-4)


def test_refusals_name_the_way_out():
    wide = simulated(300, 101)
    wide.loc[0, "x1"] = np.nan
    rare = simulated().assign(x3=lambda frame: frame.x3.where(frame.index < 4))
    for frame, options, cause in [
        (wide, {"penalty": "lasso"}, "101, and the limit is 100"),
        (rare, {}, "'x3'.* it has 4"),
        (rare, {"model": LogisticRegression()}, "built-in model"),
    ]:
        with pytest.raises(InputError, match=f"{cause}.*missing='impute'"):
            run(frame, "y ~ .", **options)
    with pytest.raises(InputError, match="imputations needs missing='multiple'"):
        run(missing="impute")

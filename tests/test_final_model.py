"""The model to take away: its coefficients, its equation, shrinkage and outside data."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import ElasticNet
from sklearn.metrics import brier_score_loss, roc_auc_score

import honestfit
from honestfit.core.options import Options
from honestfit.formula.evaluate import evaluate
from honestfit.formula.syntax import parse_equation
from honestfit.models.finishing import shrinkage_by
from tests.support import glm, noise, simulated

FRAME = simulated(200).assign(arm=np.resize(["a", "b", "b", "c"], 200))


def run(formula=None, frame=FRAME, **options):
    return honestfit.validate(frame, formula, resamples=30, repeats=2, **options)


def test_odds_ratios_and_intervals_match_statsmodels():
    table, theirs = run("y ~ arm + x1").model.table(), glm("y ~ arm + x1", FRAME)
    assert list(table.index) == ["Intercept", "arm=b", "arm=c", "x1"]
    assert list(table.coefficient) == approx(list(theirs.params), abs=1e-6)
    assert table[["odds_ratio_low", "odds_ratio_high"]][1:].to_numpy() == approx(
        np.exp(theirs.conf_int())[1:], rel=1e-5
    )


@pytest.mark.parametrize("options", [{"penalty": "ridge"}, {"select": "backward"}, {"select": "top-2"}])
def test_there_are_no_intervals_after_a_penalty_or_selection(options):
    assert list(run(**options).model.table()) == ["coefficient"]


def test_the_written_equation_gives_the_predictions():
    result = run("y ~ rcs(x1, 4) + poly(x2, 2) + x3 * arm")
    equation = parse_equation(result.model.equation.split("\n", 1)[1])
    lp = evaluate(equation, result.study.cases.design.columns).values
    assert expit(lp) == approx(result.predict(FRAME), abs=1e-6)


def test_backward_selection_drops_whole_terms_and_respects_interactions():
    frame = simulated(400, signal=0)
    frame = frame.assign(y=(frame.x1 * frame.x2 + frame.y > 0.5).astype(int), arm=np.resize(list("abc"), 400))
    result = run("y ~ x1 * x2 + x3 + arm", frame, select="backward", p_stay=0.001)
    assert result.model.terms == ["x1", "x2", "x1:x2"]
    assert result.model.kept["x1:x2"] == 1 > 0.5 > result.model.kept["arm"]


def test_top_keeps_the_columns_most_correlated_with_the_outcome():
    frame = noise(60, 200)
    strongest = frame.corr().y.abs().drop("y").nlargest(5).index
    result = run(frame=frame, select="top-5")
    assert set(result.model.terms) == set(strongest)
    assert "picked beforehand" in " ".join(str(result).split())


def test_an_unpenalised_column_is_never_dropped():
    result = run(penalty="lasso", lambda_=5, unpenalised="x3")
    assert result.model.terms == ["x3"]
    assert result.coefficients["x3"] == approx(glm("y ~ x3", FRAME).params["x3"], abs=1e-4)


def test_a_linear_elastic_net_matches_scikit_learn():
    frame = simulated(100, 8).eval("y = x1 - x2 + x3 * x4")
    frame = (frame - frame.mean()) / frame.std(ddof=0)
    ours = run(frame=frame, model="linear", penalty="elastic-net", alpha=0.3, lambda_=0.1)
    theirs = ElasticNet(0.1, l1_ratio=0.3, tol=1e-12).fit(frame.iloc[:, 1:], frame.y)
    assert list(ours.coefficients[1:]) == approx(theirs.coef_, abs=1e-4)


def test_shrinkage_scales_the_slopes_and_refits_the_intercept():
    result = run(shrink=True)
    assert list(result.shrunk.coefficients[1:]) == approx(
        result.calibration_slope.estimate * result.coefficients[1:]
    )
    assert result.shrunk.predict(FRAME).mean() == approx(FRAME.y.mean())


def test_shrinkage_is_capped_at_one_and_needs_a_positive_slope():
    timid = run(penalty="ridge", lambda_=2, shrink=True)
    assert timid.calibration_slope.estimate > 1 == timid.shrunk.shrinkage
    with pytest.raises(honestfit.InputError, match="slope is undefined"):
        run(penalty="lasso", lambda_=5, shrink=True)
    with pytest.raises(honestfit.InputError, match="not above 0"):
        shrinkage_by(-0.1, Options())


def test_outside_data_are_scored_as_they_stand(tmp_path):
    new = simulated(300, seed=1).assign(arm=np.resize(["c", "A"], 300))
    new.loc[0, "x1"] = np.nan
    new.iloc[:, ::-1].to_csv(path := tmp_path / "new.csv", index=False)
    result = run(external=path)
    complete = new[1:].assign(arm=new.arm.str.lower())
    risks = glm("y ~ x1 + x2 + x3 + arm", FRAME).predict(complete)
    for found in (
        result.external,
        run(external=new).external,
        result.evaluate(new),
        result.evaluate(new.drop(columns="y"), y=new.y),
    ):
        assert found.auc.estimate == approx(roc_auc_score(complete.y, risks))
        assert found.brier.estimate == approx(brier_score_loss(complete.y, risks))
        assert found.to_dict()["rows_dropped"] == 1
    assert np.isnan(result.predict(new)[0])


def test_an_unseen_category_is_an_error_that_names_it():
    with pytest.raises(honestfit.InputError, match="'arm' holds 'd'"):
        run().evaluate(FRAME.replace("c", "d"))

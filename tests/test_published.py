"""Someone else's model: judged as it stands, compared, and updated."""

import numpy as np
import pytest
import statsmodels.api as sm
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from pytest import approx
from scipy.special import expit
from sklearn import metrics

import honestfit
from honestfit import InputError
from tests.support import draws, glm, lifetimes, plain_harrell, public, reference, simulated

FRAME = simulated(400).assign(sex=np.resize(["male", "female", "female"], 400))
EQUATION = "-0.4 + 1.0*x1 - 0.5*x2"  # the truth
FRAME["risk"] = expit(FRAME.eval(EQUATION) + 1).round(1)
QUICK = {"resamples": 20, "repeats": 1}


def said(result):
    return " ".join(str(result).split())


def test_an_equation_is_scored_as_it_is_printed():
    model = honestfit.published("y", log_odds="-2 + 0.03*(x1 - 60)/10 + 0.4*(sex == 'male') - x2*x3*0.2")
    risks = expit(-2 + 0.003 * (FRAME.x1 - 60) + 0.4 * (FRAME.sex == "male") - 0.2 * FRAME.x2 * FRAME.x3)
    found = model.evaluate(FRAME)
    assert model.predict(FRAME) == approx(risks)
    assert model.predict(FRAME[1:2]) == approx(risks[1:2])  # a woman alone
    assert found.auc.estimate == approx(metrics.roc_auc_score(FRAME.y, risks))
    assert found.oe_ratio.estimate == approx(FRAME.y.sum() / risks.sum())
    assert "risks are too low" in said(found)
    assert "misread equation" in said(found)


def test_a_level_that_the_data_spell_otherwise_is_refused():
    model = honestfit.published("y", log_odds="x1 + 0.4*(sex == 'M')")
    for job in (model.evaluate, model.predict):
        with pytest.raises(InputError, match="'M'"):
            job(FRAME)


def test_a_column_of_risks_keeps_its_miscalibration_and_its_exact_values():
    found = honestfit.published("y", risk="risk").evaluate(FRAME, threshold=0.3)
    assert found.brier.estimate == approx(metrics.brier_score_loss(FRAME.y, FRAME.risk))
    assert found.sensitivity.estimate == approx(metrics.recall_score(FRAME.y, FRAME.risk >= 0.3))
    assert "risks are too high" in said(found)
    assert "use evaluate" in said(honestfit.validate(FRAME, "y ~ risk", **QUICK))
    assert "use evaluate" not in said(honestfit.validate(FRAME, "y ~ x1", **QUICK))


def test_a_score_only_ranks():
    found = honestfit.published("y", score="x1").evaluate(FRAME, by="sex", subgroups="sex")
    assert list(found.metrics) == ["auc"]
    men = FRAME[FRAME.sex == "male"]
    for groups in (found.centres, found.subgroups):
        assert groups.each["male"].auc.estimate == approx(metrics.roc_auc_score(men.y, men.x1))
    assert "ranks the cases backwards" in said(honestfit.published("y", score="-x1").evaluate(FRAME))


def test_a_cox_model_with_and_without_its_baseline():
    frame, outcome = lifetimes(400), "Surv(time, status)"
    bare = honestfit.published(outcome, log_hazard="0.7*x1 - x2/3")
    link = 0.7 * frame.x1 - frame.x2 / 3
    assert bare.evaluate(frame).c_index.estimate == approx(concordance_index(frame.time, -link, frame.status))
    assert "brier" not in bare.evaluate(frame, horizon=1).metrics

    whole = honestfit.published(outcome, log_hazard="0.7*x1 - x2/3", baseline_survival={0.5: 0.6, 1: 0.37})
    risks, observed = (
        1 - 0.37 ** np.exp(link),
        1 - KaplanMeierFitter().fit(frame.time, frame.status).predict(1),
    )
    assert whole.predict(frame) == approx(risks)
    assert whole.predict(frame, horizon=0.5) == approx(1 - 0.6 ** np.exp(link))
    as_column = honestfit.published(outcome, risk="risk", horizon=1).evaluate(frame.assign(risk=risks))
    assert whole.evaluate(frame).oe_ratio.estimate == approx(observed / risks.mean())
    assert as_column.table().to_numpy() == approx(whole.evaluate(frame).table().to_numpy(), abs=1e-4)
    with pytest.raises(InputError, match=r"known only at 0\.5, 1"):
        whole.predict(frame, horizon=0.7)


def test_a_predicted_mean():
    found = honestfit.published("x1", mean="0.1 + 0.2*y").evaluate(FRAME)
    assert found.r2.estimate == approx(metrics.r2_score(FRAME.x1, 0.1 + 0.2 * FRAME.y))


@pytest.mark.parametrize(
    ("outcome", "stated", "cause"),
    [
        ("y", {}, "exactly one of"),
        ("y", {"risk": "risk", "score": "x1"}, "exactly one of"),
        ("y", {"log_hazard": "x1"}, "does not suit a binary"),
        ("y", {"risk": "100 * risk"}, "between 0 and 1"),
        ("y", {"log_odds": "3"}, "uses no column"),
        ("y", {"log_odds": "x1 + y"}, "both the outcome"),
        ("y", {"log_odds": "0.1*agee"}, "Unknown column 'agee'"),
        ("Surv(x3, y)", {"risk": "risk"}, "needs horizon="),
        ("Surv(x3, y)", {"log_hazard": "x1", "baseline_survival": {5: 93}}, "between 0 and 1"),
        ("Surv(x3, y)", {"log_hazard": "x1", "baseline_survival": 0.93}, "must map each time"),
    ],
)
def test_errors_name_their_cause(outcome, stated, cause):
    with pytest.raises(InputError, match=cause):
        honestfit.published(outcome, **stated).evaluate(FRAME)


@pytest.mark.parametrize("method", ["auto", "cv", ".632+"])
def test_a_published_model_is_never_refitted_in_a_comparison(method):
    score = honestfit.published("y", risk="risk")
    found = honestfit.compare(FRAME, {"score": score, "new": "y ~ x1 + x2"}, method=method)
    alone, inside = score.evaluate(FRAME), found.results["score"]
    for name, estimate in inside.metrics.items():
        assert (estimate.estimate, estimate.optimism) == approx((alone.metrics[name].estimate, 0))
    assert found.differences["new"]["brier"].high < 0
    assert "never refitted: 'score'" in said(found)


def test_updating_gusto_matches_r():
    case, gusto = reference("updating_gusto"), public("gusto.csv.gz")
    model = honestfit.validate(gusto, case["formula"], subset=case["developed_on"], **QUICK).model
    assert list(model.coefficients) == approx(list(case["coefficients"].values()), abs=1e-5)
    found = model.evaluate(gusto, subset=case["evaluated_on"])
    for name in ("auc", "brier", "oe_ratio", "calibration_intercept"):
        assert found.metrics[name].estimate == approx(case[name], abs=1e-5)

    def updated(**options):
        return honestfit.update(gusto, model, subset=case["evaluated_on"], **QUICK, **options)

    intercept, slope = case["recalibrated"].values()
    expected = slope * model.coefficients + intercept * (model.coefficients.index == "Intercept")
    assert list(updated(how="slope").coefficients) == approx(list(expected), abs=1e-5)
    closed, deviances = updated().update, list(case["deviance"].values())
    gains = [test["deviance_gained"] for test in closed["tests"].values()]
    assert gains == approx(np.subtract(deviances[:3], deviances[3]), abs=1e-5)
    assert [test["degrees"] for test in closed["tests"].values()] == [6, 5, 4]
    assert closed["step"] == "original"  # 12.0 on 6 degrees of freedom
    with_marker = updated(how="intercept", add="ste").coefficients
    moved = with_marker["Intercept"] - model.coefficients["Intercept"]
    assert [moved, with_marker["ste"]] == approx(list(case["offset_plus_ste"].values()), abs=1e-5)


def test_an_update_is_repeated_in_every_resample():
    link = FRAME.eval("0.3 + 2 * x1")

    def refit(rows):
        columns = sm.add_constant(np.column_stack([link, FRAME.x2]))
        return sm.Logit(FRAME.y.to_numpy()[rows], columns[rows]).fit(disp=False).predict(columns)

    model, resamples = honestfit.published("y", log_odds="0.3 + 2*x1"), draws(400, 8)
    result = honestfit.update(FRAME, model, how="slope", add="x2", resamples=resamples, method="bootstrap")
    assert (result.auc.apparent, result.auc.estimate) == approx(plain_harrell(refit, FRAME.y, resamples))


@pytest.mark.parametrize(
    ("equation", "step"),
    [
        (EQUATION, "original"),
        ("1 + x1 - 0.5*x2", "intercept"),
        ("3*x1 - 1.5*x2", "slope"),
        ("x1 + x2", "refit"),
    ],
)
def test_the_closed_test_takes_the_simplest_step_that_will_do(equation, step):
    result = honestfit.update(FRAME, honestfit.published("y", log_odds=equation), **QUICK)
    assert result.update["step"] == step
    assert sum(result.update["shares"].values()) == approx(1)
    if step == "refit":
        assert result.predict(FRAME) == approx(glm("y ~ x1 + x2", FRAME).fittedvalues, abs=1e-6)


def test_a_cox_model_is_updated_in_its_baseline_or_in_full():
    frame = lifetimes(500)

    def updated(survival, **options):
        model = honestfit.published(
            "Surv(time, status)", log_hazard="0.7*x1 - 0.33*x2", baseline_survival={1: survival}
        )
        return honestfit.update(frame, model, **QUICK, **options)

    assert updated(np.exp(-1)).update["step"] == "original"
    assert (result := updated(0.7)).update["step"] == "intercept"
    assert result.model.evaluate(frame).oe_ratio.estimate == approx(1, abs=0.03)
    theirs = CoxPHFitter().fit(frame.drop(columns="x3"), "time", "status")
    assert list(updated(0.7, how="refit").coefficients) == approx(list(theirs.params_), abs=1e-4)


def test_a_score_becomes_a_risk_and_an_update_can_be_saved(tmp_path):
    score = honestfit.published("y", score="x1")
    result = honestfit.update(FRAME, score, add="sex", **QUICK)
    result.model.save(path := tmp_path / "model.json")
    assert honestfit.load_model(path).predict(FRAME) == approx(
        glm("y ~ x1 + sex", FRAME).fittedvalues, abs=1e-6
    )
    with pytest.raises(InputError, match="how='slope'"):
        honestfit.update(FRAME, score, how="intercept")


def test_an_evaluation_and_an_update_make_reports(tmp_path):
    model = honestfit.published("y", risk="risk")
    model.evaluate(FRAME, by="sex").save_report(path := tmp_path / "report.html")
    assert "nothing was refitted" in path.read_text()
    assert path.read_text().count("<img") == 4
    honestfit.update(FRAME, model, **QUICK).save_report(path)
    assert "closed procedure" in path.read_text()

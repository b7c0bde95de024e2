"""Competing risks against R, against plain loops, and against known truths."""

import shlex

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import honestfit
from honestfit import InputError
from honestfit.cli import main
from tests.support import assert_same, by_equation, draws, plain_harrell, public, reference

OUTCOME = "Surv(time, status)"
FORMULA = f"{OUTCOME} ~ x1 + x2"
CODED = {"event": "relapse", "competing": "death", "horizon": 1}
QUICK = {"resamples": 8, "repeats": 1}


def follow_up(rows=300, ties=False, seed=0, horizon=1):
    """Constant hazards, so that `truth` is each row's real risk of relapse by the horizon."""
    rng = np.random.default_rng(seed)
    x1, x2 = rng.standard_normal((2, rows))
    relapse, death = 0.4 * np.exp(0.7 * x1), 0.6 * np.exp(0.3 * x1 + 0.8 * x2)
    times = rng.exponential([1 / relapse, 1 / death, np.full(rows, 3)])
    time, status = times.min(axis=0), np.array(["relapse", "death", "alive"])[times.argmin(axis=0)]
    truth = relapse / (relapse + death) * -np.expm1(-horizon * (relapse + death))
    time = np.ceil(5 * time) / 5 if ties else time
    return pd.DataFrame({"time": time, "status": status, "x1": x1, "x2": x2, "truth": truth})


def aalen_johansen(frame, horizon=1, weights=1):
    risk, free, weights = 0, 1, np.ones(len(frame)) * weights
    for time in np.unique(frame.time[frame.time <= horizon]):
        now, at_risk = frame.time == time, weights[frame.time >= time].sum()
        risk += free * weights[now & (frame.status == "relapse")].sum() / at_risk
        free *= 1 - weights[now & (frame.status != "alive")].sum() / at_risk
    return risk


def followed(frame):
    """Each row's chance of no censoring before its time."""
    chances = np.ones(len(frame))
    for time in np.unique(frame.time[frame.status == "alive"]):
        censored = ((frame.time == time) & (frame.status == "alive")).sum()
        chances[frame.time > time] *= 1 - censored / (censored + (frame.time > time).sum())
    return chances


def by_pairs(frame, risks, weighted=False):
    time, status, risks = frame.time.to_numpy(), frame.status.to_numpy(), np.asarray(risks)
    stress = 1 / followed(frame) if weighted else np.ones(len(frame))
    events = (status == "relapse") & (time <= (1 if weighted else np.inf))
    outlasted = (time[:, None] < time) | ((time[:, None] == time) & (status != "relapse"))
    pairs = (events * stress)[:, None] * np.where(outlasted, stress[:, None], (status == "death") * stress)
    if "ward" in frame:
        pairs *= frame.ward.to_numpy()[:, None] == frame.ward.to_numpy()
    return np.average(np.sign(risks[:, None] - risks) / 2 + 0.5, weights=pairs)


@pytest.mark.parametrize("name", ["breast", "mgus2"])
def test_it_matches_risk_regression(name):
    theirs = reference(f"competing_{name}")
    event, other = theirs["coefficients"]
    formula = f"Surv({theirs['time']}, {theirs['status']}) ~ {' + '.join(theirs['terms'])}"
    options = {"event": event, "competing": other, "horizon": theirs["horizons"], **QUICK}
    result = honestfit.validate(public(theirs["data"]), formula, **options)
    expected = [value for cause in theirs["coefficients"].values() for value in cause.values()]
    assert np.abs(result.coefficients.to_numpy()) == approx(np.abs(expected), abs=1e-5)
    rows = public(theirs["scored_on"]).dropna(subset=theirs["terms"])
    risks = result.predict(rows, horizon=theirs["horizons"]).to_numpy()
    assert risks[:10] == approx(np.array(theirs["risk_of_first_rows"]), abs=2e-3)
    assert risks.mean(axis=0) == approx(theirs["mean_risk"], abs=2e-3)
    found = result.evaluate(rows)
    for metric in ("auc", "brier", "oe_ratio"):
        ours = [found.at(horizon).metrics[metric].estimate for horizon in theirs["horizons"]]
        assert ours == approx(theirs[metric], abs=2e-3), metric


def test_van_gelovens_figures():
    formula = "Surv(time, status == 'rec') ~ age + size + ncat + hr_status"
    result = honestfit.validate(
        public("breast_development.csv"), formula, competing="nmrec", horizon=5, **QUICK
    )
    found = result.evaluate(public("breast_validation.csv"), threshold=0.2).table().estimate
    assert found[["auc", "uno_c", "brier", "oe_ratio"]].round(2).tolist() == [0.71, 0.71, 0.09, 0.81]
    assert found.net_benefit == approx(0.014, abs=5e-4)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("wards", [1, 3])
def test_the_metrics_match_plain_loops(ties, wards):
    frame = follow_up(ties=ties).round({"x1": 0, "x2": 0}).assign(ward=np.arange(300) % wards)
    formula = FORMULA + " + strata(ward)" * (wards > 1)
    result = honestfit.validate(frame, formula, metrics="all", **CODED, **QUICK)
    risks = result.predict(frame)
    assert result.c_index.apparent == approx(by_pairs(frame, risks))
    assert result.uno_c.apparent == approx(by_pairs(frame, risks, weighted=True))
    assert result.oe_ratio.apparent == approx(aalen_johansen(frame) / risks.mean())


def test_the_bootstrap_matches_a_plain_loop():
    frame, resamples = follow_up(150), draws(150, 4)
    options = {"method": "bootstrap", "cluster": "none", "copies": "separate", **CODED}

    def refitted(rows):
        return honestfit.validate(frame.iloc[rows], FORMULA, resamples=1, **options).predict(frame)

    expected = plain_harrell(refitted, np.arange(150), resamples, lambda r, p: by_pairs(frame.iloc[r], p))
    found = honestfit.validate(frame, FORMULA, resamples=resamples, **options).c_index
    assert (found.apparent, found.estimate) == approx(expected, abs=2e-3)  # copies tie here, as in R


def test_coarse_times_cost_the_risks_under_a_twentieth():
    frame = follow_up(10_000, ties=True)
    result = honestfit.validate(frame, FORMULA, method="bootstrap", resamples=1, **CODED)
    assert result.predict(frame).mean() == approx(aalen_johansen(frame), rel=0.05)


def test_risks_and_calibration_find_the_truth():
    frame = follow_up(10_000)
    result = honestfit.validate(frame, FORMULA, method="bootstrap", resamples=3, **CODED)
    assert np.abs(result.predict(frame) - frame.truth).mean() < 0.012
    assert result.calibration_slope.estimate == approx(1, abs=0.05)
    by_then = follow_up(10_000, horizon=0.6).truth
    assert result.predict(frame, horizon=0.6).mean() == approx(by_then.mean(), abs=0.01)


def test_a_cox_model_that_censors_deaths_is_shown_to_be_too_high():
    frame = follow_up(3000)
    naive = honestfit.validate(frame, FORMULA, **CODED | {"competing": "none"}, **QUICK)
    found, risks = naive.evaluate(frame, competing="death"), naive.predict(frame)
    assert "too high" in " ".join(str(found).split())
    curve = found.curve("calibration")
    for _, group in frame.assign(risk=risks).groupby(pd.qcut(risks, 4, labels=False)):
        smooth = np.interp(group.risk, curve.predicted, curve.estimate).mean()
        assert smooth == approx(aalen_johansen(group), abs=0.025)
    decision = found.curve("decision").iloc[0]
    rate, odds = aalen_johansen(frame), decision.threshold / (1 - decision.threshold)
    assert decision.treat_all == approx(rate - (1 - rate) * odds)


def test_sampling_weights_count_as_copies():
    frame = follow_up().assign(w=1 + np.arange(300) % 3)
    result = honestfit.validate(frame, FORMULA, weights="w", metrics="all", **CODED, **QUICK)
    copied = frame.loc[frame.index.repeat(frame.w)]
    risks = result.predict(copied)
    assert result.c_index.apparent == approx(by_pairs(copied, risks))
    assert result.oe_ratio.apparent == approx(aalen_johansen(copied) / risks.mean())


def test_published_risks_and_scores_are_judged_and_compared(tmp_path):
    frame = follow_up(600)
    risk = honestfit.published(OUTCOME, risk="truth", **CODED)
    risk.save(tmp_path / "risk.json")
    for model in (risk, honestfit.load_model(tmp_path / "risk.json")):
        assert model.evaluate(frame).oe_ratio.estimate == approx(aalen_johansen(frame) / frame.truth.mean())
    score = honestfit.published(OUTCOME, score="x1", event="relapse")
    assert score.evaluate(frame, competing="death").c_index.estimate == approx(by_pairs(frame, frame.x1))
    alone = honestfit.validate(frame, FORMULA, method="bootstrap", resamples=8, **CODED)
    for models, options in (([risk, FORMULA], {}), ([score, FORMULA, alone.model], CODED)):
        compared = honestfit.compare(frame, models, method="bootstrap", resamples=8, **options)
        assert_same(compared.results["model 2"], alone)
        assert compared.to_dict()["competing"] == {"death": (frame.status == "death").sum()}


def test_codings_and_several_causes():
    frame = follow_up()
    usual = honestfit.validate(frame, FORMULA, **CODED, **QUICK)
    numbered = frame.assign(status=frame.status.map({"alive": 0, "relapse": 1, "death": 2}))
    assert_same(honestfit.validate(numbered, FORMULA, competing=2, horizon=1, **QUICK), usual)
    assert_same(usual.evaluate(numbered, event=1, competing=2), usual.evaluate(frame))
    split = frame.assign(
        status=frame.status.mask((frame.status == "death") & (frame.index % 2 == 0), "stroke")
    )
    three = honestfit.validate(split, FORMULA, **CODED | {"competing": ["death", "stroke"]}, **QUICK)
    assert list(three.coefficients.index[::2]) == ["relapse: x1", "death: x1", "stroke: x1"]
    assert np.abs(three.predict(frame) - usual.predict(frame)).mean() < 0.005
    assert by_equation(three.model.equation, frame) == approx(three.predict(frame), abs=1e-6)


def test_other_data_cannot_hide_their_competing_events():
    frame = follow_up()
    result = honestfit.validate(
        frame, "Surv(time, status == 'relapse') ~ x1", competing="death", horizon=1, **QUICK
    )
    with pytest.raises(InputError, match=r"'dead'.*competing="):
        result.evaluate(frame.replace({"death": "dead"}))
    assert "death (0)" in " ".join(str(result.evaluate(frame[frame.status != "death"])).split())


@pytest.mark.parametrize("options", [{}, {"penalty": "lasso"}, {"select": "backward"}, {"select": "top-1"}])
def test_a_rare_competing_event_may_be_absent_from_a_resample(options):
    frame = follow_up(120)
    deaths = np.flatnonzero(frame.status == "death")
    frame.loc[deaths[5:], "status"] = "alive"
    without = np.resize(np.setdiff1d(np.arange(120), deaths[:5]), (2, 120))
    result = honestfit.validate(frame, FORMULA, method="bootstrap", resamples=without, **CODED, **options)
    assert np.isfinite(result.brier.estimate) and not result.brier.undefined


def test_the_first_level_is_the_reference_when_the_causes_keep_different_terms():
    frame = follow_up(800)
    frame["grade"] = pd.cut(frame.x2, [-np.inf, -1, 1, np.inf], labels=["a", "b", "c"]).astype(str)
    options = {"method": "bootstrap", "resamples": 2, "metrics": "all", **CODED}
    result = honestfit.validate(frame, f"{OUTCOME} ~ x1 + grade", select="backward", p_stay=0.001, **options)
    whole = honestfit.validate(frame, f"{OUTCOME} ~ x1 + grade", **options).coefficients
    kept = result.coefficients[result.coefficients != 0]
    assert list(kept.index) == ["relapse: x1", "death: x1", "death: grade=b", "death: grade=c"]
    assert kept.iloc[1:].to_numpy() == approx(whole[kept.index[1:]].to_numpy(), abs=1e-6)
    assert result.oe_ratio.apparent == approx(aalen_johansen(frame) / result.predict(frame).mean())


def test_the_further_studies_and_the_report(tmp_path):
    frame = follow_up(400).assign(
        site=np.arange(400) // 100, pair=np.arange(400) // 2, sex=np.arange(400) % 2
    )
    options = {"by": "site", "subgroups": "sex", "cluster": "pair", "permutations": 4, "threshold": 0.3}
    result = honestfit.validate(frame, FORMULA, external=follow_up(seed=1), **options, **CODED, **QUICK)
    women = frame[frame.sex == 0]
    assert result.subgroups.each["0"].c_index.apparent == approx(by_pairs(women, result.predict(women)))
    assert result.centres.summary["c_index"].estimate == approx(result.c_index.estimate, abs=0.03)
    assert result.permutation.p_value == 0.2
    assert result.with_method("leave-pair-out", pairs=300).c_index.estimate == approx(
        result.c_index.estimate, abs=0.06
    )
    assert result.importance().table().index[0] == "x1"
    assert result.predictions().risk.mean() == approx(result.predict(frame).mean(), abs=0.01)
    result.save_report(tmp_path / "report.html")
    assert "Aalen-Johansen" in (tmp_path / "report.html").read_text()


def test_the_command_line(tmp_path, capsys):
    follow_up().to_csv(data := str(tmp_path / "data.csv"), index=False)
    coded = shlex.split("--event relapse --competing death --horizon 0.5,1 --resamples 5 --repeats 1")
    assert main(["validate", data, FORMULA, *coded, "--save-model", model := str(tmp_path / "m.json")]) == 0
    assert "Over time" in capsys.readouterr().out
    assert main(["predict", data, model, "--horizon", "0.5,1"]) == 0
    assert capsys.readouterr().out.startswith("row,risk_0.5,risk_1")
    assert main(shlex.split("noise --competing --predictors 2 --tables 2 --resamples 3 --jobs 1")) == 0
    assert "Wolbers's C is 0.5" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"horizon": None}, "needs horizon="),
        ({"competing": "dead"}, "not a value of 'status'"),
        ({"competing": "relapse"}, "the event itself"),
        ({"competing": ["death", "stroke"]}, "Only 3 rows end in 'stroke'"),
        ({"competing": None}, "Name it with competing="),
        ({"shrink": True}, "shrink needs one linear predictor"),
        ({"model": lambda train, y, test: test.x1}, "built-in Cox model"),
    ],
)
def test_what_has_no_meaning_is_refused(options, cause):
    frame = follow_up()
    frame.loc[:2, "status"] = "stroke"
    with pytest.raises(InputError, match=cause):
        honestfit.validate(frame, FORMULA, **CODED | options)


def test_no_model_is_updated_under_competing_events():
    frame = follow_up()
    own = honestfit.validate(frame, FORMULA, **CODED, **QUICK)
    for model in (own.model, honestfit.published(OUTCOME, risk="truth", **CODED)):
        with pytest.raises(InputError, match="cannot be updated"):
            honestfit.update(frame, model)
    with pytest.raises(InputError, match="competing='none'"):
        own.evaluate(frame, competing="none")

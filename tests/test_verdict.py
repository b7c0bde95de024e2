"""What the verdict, the notes and the report say is true, and in proportion."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from pytest import approx

import honestfit
from honestfit import InputError
from honestfit.models.regression import Regression
from honestfit.report.methods import methods
from tests.support import assert_same, by_equation, lifetimes, noise, shared, simulated

QUICK = {"resamples": 30, "repeats": 2}
COX = "Surv(time, status) ~ x1 + x2"


def said(result):
    return " ".join(str(result).split())


def fault(name):
    return shared(f"faults/{name}.csv")


def test_a_comparison_fits_each_formula_as_it_is_written():
    frame = simulated(300).assign(stage=lambda f: np.where(f.x1 > 0.5, 2, np.resize([1, 3], 300)))
    formulas = ["y ~ stage", "y ~ factor(stage)"]
    for order in (formulas, formulas[::-1]):
        found = honestfit.compare(frame, dict(zip(order, order, strict=True)), method="bootstrap")
        for formula, result in found.results.items():
            assert_same(result, honestfit.validate(frame, formula, method="bootstrap"))


def test_the_verdict_says_which_rows_stayed_together():
    result = honestfit.validate(fault("repeated_ids"), "y ~ . - patient_id", **QUICK)
    assert "same patient_id were taken for one person's" in said(result)
    assert result.auc.low < 0.5
    pairs = honestfit.validate(fault("matched_pairs"), "Surv(one, case) ~ . - set + strata(set)", **QUICK)
    assert "rows of each set were kept together" in said(pairs)


def test_the_verdict_leads_with_new_batches_and_shuffles_stay_within_them():
    options = {"penalty": "ridge", "lambda_": 0.5, "by": "batch", "permutations": 19}
    result = honestfit.validate(fault("batch_only"), "y ~ .", resamples=10, repeats=1, **options)
    assert result.auc.estimate > 0.8 > 0.6 > result.centres.summary["auc"].estimate
    assert said(result).startswith("In a new batch, expect")
    assert result.permutation.p_value > 0.1


def test_the_verdict_gives_outside_data_and_leads_with_them_if_they_are_lower():
    frame = simulated(400)
    alike = honestfit.validate(frame, external=simulated(400, seed=1), **QUICK)
    assert said(alike).startswith("On new cases from the same setting")
    assert f"On outside data, the model has an AUC of {alike.external.auc.estimate:.3f}" in said(alike)
    other = honestfit.validate(frame, external=simulated(400, signal=0.1, seed=1), **QUICK)
    assert said(other).startswith("On outside data")
    assert "On the outside data its predicted risks are too extreme" in said(other)


@pytest.mark.parametrize("options", [{}, {"horizon": 0.5}])
def test_outside_data_show_that_every_risk_is_too_low(options):
    frame = lifetimes(800)
    quicker = frame.assign(time=frame.time / 3)
    result = honestfit.validate(frame, COX, external=quicker, **QUICK, **options)
    ratio = result.external.oe_ratio
    time = float(ratio.metric.label.split()[-1])
    observed = 1 - KaplanMeierFitter().fit(quicker.time, quicker.status).predict(time)
    assert ratio.estimate == approx(observed / result.predict(frame, horizon=time).mean())
    assert 1.3 < ratio.low < ratio.estimate < ratio.high
    assert "risks are too low" in said(result)


def test_risks_wait_for_a_word_on_competing_events():
    data, formula = (
        shared("data/mgus2.csv"),
        "Surv(months, first == 'progression') ~ age + sex + mspike + hgb",
    )
    with pytest.raises(InputError, match=r"'death' \(849\).*competing=") as refusal:
        honestfit.validate(data, formula, horizon=240)
    assert (refusal.value.column, refusal.value.option) == ("first", "competing")
    assert refusal.value.answers == ("censored", "death", "none")
    result = honestfit.validate(data, formula, horizon=240, competing="none", **QUICK)
    assert "Counted as censoring: censored (397), death (849)" in said(result)
    assert "death (849)" in said(honestfit.validate(data, formula, **QUICK))


def test_outside_data_with_a_third_ending_need_that_word_too():
    result = honestfit.validate(frame := lifetimes(), "Surv(time, status == 1) ~ x1", horizon=1, **QUICK)
    outside = frame.assign(status=np.where((frame.status == 0) & (frame.x3 > 0), 2, frame.status))
    with pytest.raises(InputError, match="competing="):
        result.evaluate(outside)
    assert result.evaluate(outside, competing="none").auc.estimate == result.auc.apparent


def test_outside_data_that_code_the_event_otherwise_are_not_guessed_at():
    result = honestfit.validate(frame := lifetimes(), COX, **QUICK)
    with pytest.raises(InputError, match="name their event"):
        result.evaluate(frame.assign(status=frame.status + 1))
    assert (
        result.evaluate(frame.assign(status=frame.status + 1), event=2).c_index.estimate
        == result.c_index.apparent
    )


def test_a_stratum_gets_no_risks_past_its_follow_up():
    formula = "Surv(time, status) ~ age + bmi + strata(site)"
    with pytest.raises(InputError, match="stratum 'B'"):
        honestfit.validate(fault("short_stratum"), formula, horizon=5)
    with pytest.raises(InputError, match="past the follow-up of a stratum"):
        honestfit.validate(fault("short_stratum"), formula, **QUICK).predict(
            fault("short_stratum"), horizon=5
        )


def test_dropping_rows_may_not_select_by_outcome():
    with pytest.raises(InputError, match=r"time 'time' is missing.*status is '0'.*censored need a time"):
        honestfit.validate(fault("censored_have_no_time"), "Surv(time, status) ~ age + bmi", horizon=3)
    frame = lifetimes()
    with pytest.raises(InputError, match="blank in"):
        honestfit.validate(frame.assign(status=frame.status.replace(0, np.nan)), COX)
    here_and_there = frame.assign(time=frame.time.mask(frame.index % 10 == 0))
    assert honestfit.validate(here_and_there, COX, **QUICK).to_dict()["rows_dropped"] == 20


def test_five_years_of_follow_up_give_five_year_risks():
    frame = pd.read_csv(fault("ends_at_5"))
    result = honestfit.validate(frame, "Surv(time, status) ~ age + bmi", horizon=5, **QUICK)
    observed = 1 - KaplanMeierFitter().fit(frame.time, frame.status).predict(5)
    assert result.evaluate(frame).oe_ratio.estimate == approx(observed / result.predict(frame).mean())
    assert 0.5 < result.auc.low < result.auc.high < 1


def test_kept_means_one_thing_and_stands_beside_chance():
    frame, options = noise(50, 500, 25), {"select": "top-10", "resamples": 100}
    auto, crossed = (
        honestfit.validate(frame, method=method, repeats=1, **options) for method in ("auto", "cv")
    )
    assert auto.model.kept.equals(crossed.model.kept)
    assert auto.to_dict()["kept_by_chance"] == approx(auto.model.kept.max(), abs=0.25)
    assert "the luckiest term is kept in about" in said(crossed)


def test_outside_data_have_their_holes_and_odd_values_counted():
    frame = simulated(300).assign(x1=lambda f: 170 + 8 * f.x1)
    result = honestfit.validate(frame, missing="impute", **QUICK)
    holed = result.evaluate(frame.assign(x2=frame.x2.mask(frame.index < 48)))
    assert holed.to_dict()["imputed"] == {"x2": 48}
    assert "imputed in x2 (48)" in said(holed)
    with pytest.raises(InputError, match="no values in 'x2'"):
        result.evaluate(frame.assign(x2=np.nan))
    in_metres = frame.assign(x1=frame.x1 / 100)
    assert "far outside the range that the model was fitted to, in x1 (300)" in said(
        result.evaluate(in_metres)
    )
    with pytest.warns(UserWarning, match=r"x1 \(2\)"):
        result.predict(in_metres[:2])
    assert "far outside" not in said(result.evaluate(frame.assign(x1=frame.x1 + 8)))


def test_a_calendar_year_leaves_the_equation_usable():
    frame = lifetimes().assign(year=lambda f: 2010 + f.x1.round())
    result = honestfit.validate(
        frame, "Surv(time, status) ~ year + I(x2 > 0) + rcs(x2 - x3, 3)", horizon=1, **QUICK
    )
    assert by_equation(result.model.equation, frame) == approx(result.predict(frame), abs=1e-6)
    assert honestfit.validate(simulated(), "y ~ . + rcs(x1, 4)", **QUICK).to_dict()["coefficient_table"]


def test_no_mark_or_number_in_the_report_is_one_patients(tmp_path):
    frame = lifetimes(120).assign(site=["alone", *["ward"] * 119])
    result = honestfit.validate(frame, "Surv(time, status) ~ x1", horizon=1, subgroups="site", **QUICK)
    (ax, _) = result.plot("stability").axes
    marks = ax.lines[-1].get_xdata()
    assert len(marks) <= 120 / 5
    assert np.abs(marks[:, None] - result.predict(frame)).min() > 1e-9
    assert result.subgroups.each["alone"].table().isna().all(axis=None)
    result.save_report(path := tmp_path / "report.html")
    pictures = re.findall(r'base64,([^"]*)"', path.read_text())
    assert f"{frame.time.max():g}" not in path.read_text()
    assert max(base64.b64decode(picture).count(b"<use ") for picture in pictures) < 120


def test_a_useless_model_is_no_better_than_chance():
    results = (honestfit.validate(noise(40, 5, 20, seed), **QUICK) for seed in range(20))
    result = next(result for result in results if result.auc.estimate < 0.45)
    assert f"no better than chance: the estimated AUC is {result.auc.estimate:.3f}" in said(result)
    assert "expect an AUC" not in said(result)


def test_harrells_figure_is_distrusted_only_where_it_is_far_off():
    results = [honestfit.validate(simulated(90, 6, seed=seed), **QUICK) for seed in range(12)]
    results.append(honestfit.auc_adjust(noise(53, 100)))
    gaps = {
        abs(r.auc.by_method["bootstrap"] - r.auc.estimate) > 0.03: said(r)
        for r in results
        if r.method == "cv"
    }
    assert "cannot be trusted" in gaps[True]
    assert "cannot be trusted" not in gaps[False]


def test_separation_is_named_with_a_remedy_that_suits_the_model():
    frame = lifetimes().assign(stage=lambda f: np.where((f.status == 0) & (f.x3 > 1), "IV", "I"))
    logistic, cox = (
        honestfit.validate(frame, f"{left} ~ x1 + stage", **QUICK)
        for left in ("status", "Surv(time, status)")
    )
    assert "separated by stage = IV" in said(logistic) and "firth" in said(logistic)
    assert "separated by stage = IV" in said(cox) and "firth" not in said(cox)


@pytest.mark.parametrize("values", [["case", "control"], ["dead", "alive", "moved"]])
def test_an_error_never_guesses_the_event(values):
    with pytest.raises(InputError) as refusal:
        honestfit.validate(simulated().assign(y=np.resize(values, 150)))
    assert not re.search(r"(event=|== )'", str(refusal.value))


def test_the_rest_of_what_is_said():
    result = honestfit.validate(frame := simulated(40, 8, signal=2), threshold=0.4, **QUICK)
    assert f"assume the event rate of these data, {frame.y.mean():.1%}" in said(result)
    paragraph = methods(result.study, []).paragraphs[0]
    for fact in (
        "0.01 in the AUC",
        "0.005 in the Brier",
        "0.15 in the calibration slope",
        "perfectly",
        "separated in",
        "software's own",
    ):
        assert fact in paragraph
    assert "picked beforehand" not in said(honestfit.validate(noise(40, 2000, 20), select="top-5", **QUICK))


def test_what_cannot_be_ranked_is_refused_and_tiny_centres_give_a_result():
    with pytest.raises(InputError, match="Every event is at time 2"):
        honestfit.validate(lifetimes().assign(time=lambda f: 1 + f.status), COX)
    for seed in range(8):
        frame = noise(40, 30, 20, seed).assign(centre=np.random.default_rng(seed).permutation(40) // 10)
        result = honestfit.validate(frame, penalty="lasso", by="centre", resamples=5, repeats=1)
        assert len(result.to_dict()["centres"]["each"]) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"external": "absent.csv"}, "no file"),
        ({"external": simulated().drop(columns="x2")}, "Unknown column 'x2'"),
        ({"subgroups": "many"}, "Too many values in subgroups"),
        ({"folds": 3, "method": "bootstrap"}, "folds has no effect"),
        ({"resamples": 50, "method": "cv"}, "resamples has no effect"),
        ({"pairs": 50}, "pairs has no effect"),
        ({"metrics": "bier"}, "Did you mean"),
        ({"how": "slope"}, "no meaning for validate"),
    ],
)
def test_refusals_come_before_the_first_fit(monkeypatch, options, cause):
    monkeypatch.delattr(Regression, "fit")
    with pytest.raises(InputError, match=cause):
        honestfit.validate(simulated(303).assign(many=np.arange(303) % 101), "y ~ x1 + x2", **options)


def test_an_update_says_that_its_refit_is_separated():
    frame = simulated(300, signal=2)
    frame["rare"] = ((frame.y == 1) & (frame.index % 12 == 0)).astype(int)
    model = honestfit.published("y", log_odds="0.3*x1 + 0.3*x2 + 0.1*rare")
    result = honestfit.update(frame, model, how="refit", resamples=10, repeats=1)
    assert "separated by rare = 1" in said(result) and "how='slope'" in said(result)


def test_nagelkerkes_r2_of_a_separated_resample_is_counted_and_left_out():
    result = honestfit.validate(simulated(45, 7, signal=2), method="bootstrap", metrics="r2")
    assert result.r2.undefined > 0 and result.r2.estimate > -100

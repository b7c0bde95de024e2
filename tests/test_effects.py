"""Wald tests, contrasts and the plot of effects, against R and statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import honestfit
from honestfit.cases.typical import typical_of
from honestfit.core.errors import InputError
from honestfit.tables.column import Column
from tests.nomograms import assert_legible
from tests.support import glm, public, reference, simulated
from tests.test_bedside import QUICK, fitted, ward


def panels(model):
    return {panel.get_label(): panel for panel in model.plot("effects").axes[0].child_axes}


def band(panel, x):
    corners = panel.collections[-1].get_paths()[0].vertices
    own = corners[corners[:, 0] == x, 1]
    return [own.min(), own.max()]


def test_tests_and_the_contrast_match_rms(tmp_path):
    known = reference("tests")["logistic"]
    honestfit.validate(public(known["data"]), known["formula"], **QUICK).model.save(tmp_path / "model.json")
    model = honestfit.load_model(tmp_path / "model.json")
    ours = model.tests()
    assert list(ours.index[:2]) == [("age", "all"), ("age", "non-linear")]
    assert list(ours.chi_square) == approx([test["Chi-Square"] for test in known["wald"].values()], rel=1e-6)
    assert list(ours.degrees) == [test["d.f."] for test in known["wald"].values()]
    age = model.to_dict()["contrasts"][0]
    assert (age["value"], age["against"]) == ("38", "23")
    assert [age["difference"], age["standard_error"]] == approx(list(known["age_38_against_23"].values()))


@pytest.mark.parametrize("outcome", ["y", "score"])
def test_interactions_and_added_powers_match_statsmodels(outcome):
    formula, is_linear = outcome + " ~ age + I(age**2) + bmi * stage", outcome == "score"
    theirs = smf.ols(formula, ward()).fit() if is_linear else glm(formula, ward())
    ours = fitted(formula, model="linear" if is_linear else "logistic").tests()
    marks = {("age", "all"): "age\\b(?<!stage)", ("age", "non-linear"): "2", ("bmi", "all"): "bmi"}
    marks |= {("stage", "all"): "stage", ("stage", "interactions"): ":", ("bmi:stage", "all"): ":"}
    for row, mark in marks.items():
        chosen = np.eye(len(theirs.params))[theirs.params.index.str.contains(mark)]
        test = theirs.wald_test(chosen, use_f=is_linear, scalar=True)
        assert ours.loc[row, "f" if is_linear else "chi_square"] == approx(test.statistic, rel=1e-6)
        assert ours.loc[row, "p_value"] == approx(test.pvalue, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "reason"), [({"penalty": "ridge"}, "penalised"), ({"select": "backward"}, "selected")]
)
def test_invalid_tests_and_bands_are_not_given(options, reason):
    model = fitted("y ~ age + bmi + stage", **options)
    with pytest.raises(InputError, match=f"no valid Wald tests, because .*{reason}"):
        model.tests()
    assert "wald_tests" not in model.to_dict()
    assert [len(panel.collections) for panel in panels(model).values()] == [1] * len(model.terms)  # the grid


def test_a_curve_and_its_band_match_statsmodels():
    formula = "y ~ age + I(age**2) + bmi * sex + offset(log(dose))"
    frame, model = ward(), fitted(formula)
    typical = {name: found.value for name, found in model.study.template.typical.items()}
    x, risks = panels(model)["age"].lines[0].get_data()
    patients = pd.DataFrame(typical | {"age": x, "sex": frame.sex.mode()[0]})
    assert risks == approx(model.predict(patients))
    family = glm("y ~ 1", frame).family
    theirs = smf.glm(formula.partition(" + offset")[0], frame, family=family, offset=np.log(frame.dose)).fit()
    ends = theirs.get_prediction(patients, offset=np.log(patients.dose)).conf_int()
    assert band(panels(model)["age"], x[70]) == approx(ends[70], rel=1e-5)
    assert len({panel.get_ylim() for panel in panels(model).values()}) == 1


def test_hazard_ratios_are_against_the_typical_patient():
    model = fitted("Surv(time, y) ~ bmi + stage")
    theirs = smf.phreg("time ~ bmi + stage", ward(), status="y", ties="efron").fit()
    panel = panels(model)["bmi"]
    x, ratios = panel.lines[0].get_data()
    gap = x - round(ward().bmi.median())
    assert ratios == approx(np.exp(theirs.params[-1] * gap), rel=1e-5)
    assert band(panel, x[-1]) == approx(np.exp(theirs.conf_int()[-1] * gap[-1]), rel=1e-5)


def test_the_printed_model_names_its_references_and_quartiles():
    text = str(fitted("y ~ rcs(age, 4) * sex + stage"))
    low, high = np.quantile(ward().age, [0.25, 0.75], method="lower").round()
    for words in ("sex = female; stage = I.", "stage: III against I", "age: non-linear", "age:sex"):
        assert words in text
    assert f"age: {high:g} against {low:g}, at sex = {ward().sex.mode()[0]}" in text


def test_a_level_that_only_dropped_rows_have_is_left_out():
    frame = ward()
    frame.loc[:5, ["stage", "bmi"]] = ["0", np.nan]
    model = honestfit.validate(frame, "y ~ bmi + stage", **QUICK).model
    assert [text.get_text() for text in panels(model)["stage"].texts] == ["I", "II", "III"]
    assert model.to_dict()["contrasts"][-1]["against"] == "I"


def test_a_wide_model_shows_its_strongest_predictors():
    frame = simulated(200, 60, signal=2).iloc[:, ::-1]
    model = honestfit.validate(frame, "y ~ .", penalty="ridge", lambda_=0.1, **QUICK).model
    assert (len(panels(model)), list(panels(model))[-2:]) == (12, ["x2", "x1"])
    assert_legible(model.plot())


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_typical_values_are_near_the_quartiles_and_nobodys_own(unit):
    values = np.random.default_rng(0).lognormal(size=41) * unit
    quartiles, true = typical_of(Column("x", values)).quartiles, np.quantile(values, [0.25, 0.5, 0.75])
    assert quartiles == approx(true, abs=(true[2] - true[0]) / 20)
    assert not np.isin(quartiles, values).any()


def test_impossible_typical_values_are_refused(tmp_path):
    fitted("y ~ age + stage").save(path := tmp_path / "model.json")
    file = json.loads(path.read_text())
    file["columns"]["stage"]["typical"] = {"commonest": 3}
    path.write_text(json.dumps(file))
    with pytest.raises(InputError, match="typical values of 'stage'"):
        honestfit.load_model(path)

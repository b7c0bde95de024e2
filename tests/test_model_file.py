"""The saved model: what it holds, what it must not, and files that cannot be used."""

import json
import pickle
import subprocess
import sys

import jsonschema
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.linear_model import LogisticRegression

import honestfit
from honestfit import InputError
from honestfit.families import FAMILIES
from honestfit.models.stored import schema
from tests.support import EXAMPLE, ROOT, lifetimes, noise, simulated

QUICK = {"resamples": 5, "method": "bootstrap"}
VERSION_1 = ROOT / "tests" / "version_1"


def ward_table(rows=200):
    frame = lifetimes(rows).assign(ward=np.resize(["a", "b", "c"], rows), sex=np.resize(["f", "m"], rows))
    return frame.assign(x2=frame.x2.mask(frame.index % 11 == 0), sex=frame.sex.mask(frame.index % 13 == 0))


def ward_model(rows=200):
    formula = "Surv(time, status) ~ rcs(x1, 3) + x2 * sex + strata(ward)"
    return honestfit.validate(ward_table(rows), formula, horizon=1, missing="impute", **QUICK).model


def numbers_in(value):
    if isinstance(value, dict | list):
        return [
            n for item in (value.values() if isinstance(value, dict) else value) for n in numbers_in(item)
        ]
    return [value] if isinstance(value, float) else []


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    ward_model().save(path := tmp_path_factory.mktemp("model") / "model.json")
    return path


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_version_1_file_of_each_family_opens_whole(family, tmp_path):
    model, rows = honestfit.load_model(VERSION_1 / f"{family.name}.json"), pd.read_csv(VERSION_1 / "rows.csv")
    expected = json.loads((VERSION_1 / "predictions.json").read_text())[family.name]
    assert np.asarray(model.predict(rows)) == approx(np.array(expected), abs=1e-12, nan_ok=True)
    model.save(again := tmp_path / "again.json")
    before, after = (json.loads(path.read_text()) for path in (VERSION_1 / f"{family.name}.json", again))
    assert before | {"written_by": ""} == after | {"written_by": ""}


def test_only_competing_risks_need_numba_to_predict(tmp_path):
    script = """
import sys
from honestfit.cli import main
for model in sys.argv[3:]:
    main(["predict", sys.argv[1], model, "--out", sys.argv[2]])
    print("numba" in sys.modules)
"""
    names = ["binary", "survival", "continuous", "multinomial", "ordinal", "competing-risks"]
    files = [VERSION_1 / "rows.csv", tmp_path / "risks.csv", *(VERSION_1 / f"{name}.json" for name in names)]
    printed = subprocess.check_output([sys.executable, "-c", script, *files], text=True).split()
    assert [word for word in printed if word in ("True", "False")] == ["False"] * 5 + ["True"]


def test_the_published_schema_is_the_real_one(saved):
    published = json.loads((ROOT / "docs" / "model.schema.json").read_text())
    assert published == json.loads(json.dumps(schema()))
    jsonschema.validate(json.loads(saved.read_text()), published)


def test_a_new_process_predicts_the_same(saved, tmp_path):
    ward_table().to_csv(rows := tmp_path / "rows.csv", index=False, float_format="%.17g")
    code = "import honestfit, sys; print(honestfit.load_model(sys.argv[1]).predict(sys.argv[2]).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code, saved, rows])
    assert json.loads(printed) == approx(ward_model().predict(ward_table()), abs=1e-12)


def test_a_loaded_model_tells_and_scores_the_same(saved):
    model, loaded = ward_model(), honestfit.load_model(saved)
    assert (str(loaded), loaded.performance) == (str(model), model.performance)
    assert loaded.evaluate(ward_table(300)).to_dict() == model.evaluate(ward_table(300)).to_dict()


def test_another_horizon_comes_from_the_baselines_curve():
    frame, formula = lifetimes(600), "Surv(time, status) ~ x1 + x2"
    model = honestfit.validate(frame, formula, **QUICK).model
    for horizon, within in [(1, 1e-12), (0.777, 0.01)]:
        expected = honestfit.validate(frame, formula, horizon=horizon, **QUICK).predict(frame)
        assert model.predict(frame, horizon=horizon) == approx(expected, abs=within)
    with pytest.raises(InputError, match="known only up to"):
        model.predict(frame, horizon=99)


def test_neither_the_file_nor_the_pickle_holds_a_patients_value(saved):
    values = ward_table()[["x1", "x2", "x3", "time"]].to_numpy().ravel()
    assert not np.isin(numbers_in(json.loads(saved.read_text())), values).any()
    pickled = pickle.dumps(ward_model())
    assert not any(value.tobytes() in pickled for value in values[~np.isnan(values)])


def test_the_size_does_not_grow_with_the_rows(tmp_path):
    def sizes(rows):
        frame = simulated(rows, 10).assign(x3=lambda f: f.x3.mask(f.index % 9 == 0))
        model = honestfit.validate(frame, missing="impute", **QUICK).model
        model.save(path := tmp_path / "model.json")
        return path.stat().st_size, len(pickle.dumps(model))

    assert sizes(20_000) == approx(sizes(200), rel=0.05)
    assert sizes(200)[0] < 30_000


def test_a_lasso_needs_only_the_columns_that_it_keeps(tmp_path):
    frame = simulated(120, 300, signal=3)
    result = honestfit.validate(frame, penalty="lasso", external=frame.assign(x299=np.nan), **QUICK)
    kept, expected = result.model.terms, result.predict(frame)
    assert "x299" not in kept
    assert result.external.auc.estimate == result.auc.apparent
    result.model.save(path := tmp_path / "model.json")
    for model in (result.model, honestfit.load_model(path)):
        assert model.predict(frame[kept]) == approx(expected, abs=1e-12)
        assert model.predict(frame.assign(x299=np.nan)) == approx(expected, abs=1e-12)
    assert "x299" not in path.read_text()


def test_a_model_of_an_array_takes_an_array(tmp_path):
    frame = noise(60, 4)
    result = honestfit.validate(x := frame.to_numpy()[:, 1:], y=frame.y, **QUICK)
    result.model.save(path := tmp_path / "model.json")
    assert honestfit.load_model(path).predict(x) == approx(result.predict(x), abs=1e-12)


def test_an_outside_model_is_offered_and_not_saved(tmp_path):
    model = honestfit.validate(frame := simulated(), model=LogisticRegression(), **QUICK).model
    assert model.estimator.predict_proba(frame.drop(columns="y"))[:, 1] == approx(model.predict(frame))
    assert pickle.loads(pickle.dumps(model)).predict(frame) == approx(model.predict(frame))
    with pytest.raises(InputError, match=r"LogisticRegression.*model\.estimator"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_model_is_never_saved_over_its_own_file(saved):
    with pytest.raises(InputError, match="is an input"):
        honestfit.load_model(saved).save(saved)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:500], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: EXAMPLE.read_text(), "not a model saved by honestfit"),
        (lambda text: text.replace('"version": 1', '"version": 2, "new": 1'), "version 2, from a later"),
        (lambda text: text.replace('"kind": "survival"', '"kind": "poisson"'), "'poisson'"),
        (lambda text: text.replace('"x2": ', '"x9": ', 1), "not described"),
        (lambda text: text.replace('Surv(time, status)"', "__import__('os').getcwd()\""), "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name(saved, tmp_path, change, cause):
    (path := tmp_path / "bad.json").write_text(change(saved.read_text()))
    with pytest.raises(InputError, match=cause):
        honestfit.load_model(path)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data())
def test_no_damage_ends_in_a_traceback(saved, data):
    node = file = json.loads(saved.read_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 5))):
            break
        node = node[key]
    damage = data.draw(st.sampled_from(["delete", None, 0, -1, 7.5, "x1", "", [], {}]))
    node.pop(key) if damage == "delete" else node.__setitem__(key, damage)
    (path := saved.with_name("damaged.json")).write_text(json.dumps(file))
    try:
        model = honestfit.load_model(path)
        risks, _ = model.predict(ward_table(30)), str(model)
    except InputError:
        return
    assert len(risks) == 30

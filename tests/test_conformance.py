"""What must hold of every family with every learner that suits it. A registered family gets all of it."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import honestfit
from honestfit.core.options import PENALTIES
from honestfit.families import FAMILIES
from tests.support import assert_same, by_equation

LEARNERS = {
    **{penalty: {"penalty": penalty} for penalty in PENALTIES},
    "backward": {"select": "backward"},
    "top-k": {"select": "top-3"},
    "imputing": {"missing": "impute"},
    "multiple": {"missing": "multiple", "imputations": 6},
}
every = pytest.mark.parametrize(
    ("family", "learner"),
    [
        pytest.param(family, learner, id=f"{family.name}-{learner}")
        for family in FAMILIES
        for learner, options in LEARNERS.items()
        if options.get("penalty", "none") in family.penalties
    ],
)
TERMS = "rcs(x1, 3) + x2 * arm + x3"


def draw(family, rows, seed, signal):
    """A formula's left side, its options, and a table with holes, where x1 and arm may tell of y."""
    rng = np.random.default_rng(seed)
    left, columns, options = family.noise(rows, rows // 2, rng)
    frame = pd.DataFrame(rng.standard_normal((rows, 3)), columns=["x1", "x2", "x3"]).assign(**columns)
    clue = signal * (frame.y - frame.y.mean()) / frame.y.std()
    frame["x1"] += clue
    frame["arm"] = pd.cut(clue + rng.standard_normal(rows), [-99, -0.7, 0.3, 99], labels=list("abc")).astype(
        str
    )
    frame.loc[::17, "x3"] = np.nan
    timed = {"horizon": 0.5} if "horizon" in family.takes else {}
    return left, options | timed | {"model": family.model}, frame


def run(family, learner, frame=None, terms=TERMS, seed=0, signal=0.5, rows=160, **more):
    left, options, own = draw(family, rows, seed, signal)
    options |= LEARNERS[learner] | {"resamples": 6, "repeats": 1} | more
    frame = own if frame is None else frame(own)
    return honestfit.validate(frame, f"{left} ~ {terms}", **{k: v for k, v in options.items() if v}), frame


usual = functools.cache(run)


def predicted(model, frame):
    return np.asarray(model.predict(frame), dtype=float)


@every
def test_noise_is_no_better_than_chance(family, learner):
    quick = {"terms": "x1 + x2 + x3 + arm", "signal": 0, "rows": 100, "resamples": 2, "folds": 5}
    results = [run(family, learner, seed=seed, **quick)[0] for seed in range(16)]
    gains = pd.Series([result.lead.by_method["cv"] - result.study.cases.family.chance for result in results])
    assert gains.mean() < 3 * gains.sem() + 0.005
    if not results[0].study.cases.outcome.has_scale:  # a true R2 is below 0 by what the fit has overfitted
        assert gains.mean() > -3 * gains.sem() - 0.005


@every
def test_units_origins_and_names_do_not_matter(family, learner):
    def changed(frame):
        frame = frame.assign(x1=1e6 * frame.x1 + 1e8, x3=1e-5 * frame.x3 - 1)
        return frame.replace({"arm": {"a": "zulu", "b": "None", "c": "1:32"}}).rename(
            columns={"x3": "chr1:5 (mg)"}
        )

    other, _ = run(family, learner, changed, TERMS.replace("x3", "`chr1:5 (mg)`"))
    assert_same(other, usual(family, learner)[0], 2e-3)


@every
def test_jobs_do_not_matter(family, learner):
    assert run(family, learner, jobs=3)[0].table().equals(run(family, learner, jobs=1)[0].table())


@every
def test_a_row_is_predicted_alike_alone_and_in_a_batch(family, learner):
    result, frame = usual(family, learner)
    alone = np.concatenate([predicted(result, frame[i : i + 1]) for i in range(4)])
    np.testing.assert_allclose(alone, predicted(result, frame)[:4], atol=1e-12)


@every
def test_the_saved_model_and_the_pickles_predict_the_same(family, learner, tmp_path):
    result, frame = usual(family, learner)
    result.model.save(path := tmp_path / "model.json")
    again = pickle.loads(pickle.dumps(result))
    for model in (honestfit.load_model(path), pickle.loads(pickle.dumps(result.model)), again):
        np.testing.assert_allclose(predicted(model, frame), predicted(result, frame), atol=1e-12)
    assert str(again) == str(result)


@every
def test_the_printed_equation_predicts_the_same(family, learner):
    result, frame = usual(family, learner)
    frame = frame.dropna()
    assert by_equation(result.model.equation, frame) == approx(predicted(result, frame), abs=1e-6)


@every
def test_its_own_rows_score_the_apparent_figures(family, learner):
    result, frame = usual(family, learner)
    found = result.evaluate(frame if "missing" in LEARNERS[learner] else frame.dropna())
    for name, estimate in result.metrics.items():
        assert found.metrics[name].estimate == approx(estimate.apparent, abs=1e-6, nan_ok=True)
    assert "same rows" in " ".join(str(found).split())


@every
def test_changing_the_frame_afterwards_changes_nothing(family, learner):
    result, frame = run(family, learner)
    original = frame.copy()
    frame.loc[:, "x1"] = 0.0
    frame.loc[:, "y"] = frame.y.to_numpy()[::-1]
    np.testing.assert_array_equal(predicted(result, original), predicted(usual(family, learner)[0], original))
    assert result.to_dict() == usual(family, learner)[0].to_dict()

"""select="top-k" before an outside model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import honestfit

QUICK = {"method": "cv", "repeats": 1, "jobs": 1}
SCREENED = {"model": LogisticRegression(), "select": "top-3", "resamples": 10, **QUICK}


def genes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("g")
    return frame.assign(y=(2 * frame["g7"] + rng.normal(size=60) > 0).astype(int))


def test_it_is_scikit_learns_own_selection_and_needs_only_the_kept_columns(tmp_path):
    frame, pipeline = genes(), make_pipeline(SelectKBest(k=3), LogisticRegression())
    ours = honestfit.validate(frame, "y ~ .", **SCREENED)
    theirs = honestfit.validate(frame, "y ~ .", model=pipeline, **QUICK)
    np.testing.assert_allclose(ours.predictions(), theirs.predictions(), atol=1e-6)
    np.testing.assert_allclose(ours.predict(frame[ours.model.terms]), theirs.predict(frame), atol=1e-6)
    assert list(ours.model.estimator.feature_names_in_) == ours.model.terms
    assert ours.model.kept["g7"] == 1 and ours.model.kept.sum() == pytest.approx(3)
    mine, other = (result.importance().table()["importance"] for result in (ours, theirs))
    np.testing.assert_allclose(mine, other[mine.index], atol=1e-6)
    assert "keeps 3 of 40 terms" in str(ours) and ours.to_dict()["kept_by_chance"] < 1


def test_it_follows_imputation_and_spares_protected_columns():
    frame = genes()
    frame.loc[:4, "g7"] = np.nan
    result = honestfit.validate(frame, "y ~ .", missing="impute", unpenalised="g1", **SCREENED)
    assert {"g1", "g7"} < set(result.model.terms) and len(result.model.terms) == 4
    assert np.isfinite(result.predict(frame)).all() and result.importance().table().index[0] == "g7"
    with pytest.raises(honestfit.InputError, match="missing='impute'"):
        honestfit.validate(frame, "y ~ .", missing="keep", **SCREENED)


def test_a_category_is_kept_whole():
    frame = genes().assign(kind=lambda f: np.where(f["g7"] > 0.5, "c", np.where(f["y"], "a", "b")))
    seen = set()

    def by_kind(train, y, test):
        seen.add(tuple(train.columns))
        return np.where(test["kind"] == "b", 0.2, 0.8)

    honestfit.validate(frame, "y ~ . - g7", **SCREENED | {"model": by_kind, "select": "top-1"})
    assert seen == {("kind",)}

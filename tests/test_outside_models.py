"""scikit-learn estimators and users' own functions."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import honestfit
from honestfit.core import parallel
from tests.support import assert_same, noise, simulated

FRAME = simulated(100)
QUICK = {"resamples": 10, "repeats": 1}
PLAIN = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
SPLITS = []


class Recorder(ClassifierMixin, BaseEstimator):
    """Notes how many of the rows that it predicts it was also fitted to."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(np.asarray(X)[:, 0])
        return self

    def predict_proba(self, X):
        rows = set(np.asarray(X)[:, 0])
        SPLITS.append((len(rows), len(rows & self.seen_)))
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def test_an_estimator_or_function_matches_the_built_in_model():
    def own(X_train, y_train, X_test):
        return PLAIN.fit(X_train, y_train).predict_proba(X_test)[:, 1]

    built_in = honestfit.validate(FRAME, **QUICK)
    for model in (PLAIN, own):
        assert_same(honestfit.validate(FRAME, model=model, **QUICK), built_in)
    linear = (
        honestfit.validate(FRAME, "x1", model=model, **QUICK) for model in ("linear", LinearRegression())
    )
    assert_same(*linear)


def test_a_pipeline_gets_the_users_names_and_types_and_is_not_itself_fitted():
    frame = FRAME.assign(stage=pd.Categorical(np.resize(["I", "II", "III"], 100)))

    def categories(X):
        assert list(X.dtypes) == list(frame.dtypes[1:])
        return ["stage"]

    columns = make_column_transformer((OneHotEncoder(drop="first"), categories), remainder="passthrough")
    model = make_pipeline(columns, PLAIN)
    result = honestfit.validate(frame, model=model, **QUICK)
    assert_same(result, honestfit.validate(frame, **QUICK))
    assert result.predict(frame[:3]) == approx(result.predict(frame)[:3])
    assert not hasattr(columns, "transformers_")


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(Recorder(), {"setting": [0, 1]}, cv=KFold(3, shuffle=True)),
        make_pipeline(StandardScaler(), GridSearchCV(Recorder(), {"setting": [0]})),
        CalibratedClassifierCV(GridSearchCV(Recorder(), {"setting": [0]}, cv=3), cv=2),
    ],
)
def test_inner_folds_keep_the_copies_of_a_row_together(model):
    SPLITS.clear()
    honestfit.validate(FRAME, model=model, resamples=5, method="bootstrap", jobs=1)
    inner = [shared for rows, shared in SPLITS if rows < 100]
    assert len(inner) >= 30
    assert not any(inner)


@pytest.mark.parametrize(
    "model", [make_pipeline(SelectKBest(k=5), LogisticRegression()), KNeighborsClassifier(1)]
)
def test_noise_is_noise_for_a_pipeline(model):
    tables = [noise(53, 200, seed=seed) for seed in range(30)]
    results = [
        honestfit.validate(t.to_numpy()[:, 1:], y=t.y, model=model, resamples=5, repeats=1) for t in tables
    ]
    assert np.mean([result.auc.estimate for result in results]) == approx(0.5, abs=0.05)
    assert np.mean([result.auc.by_method["bootstrap"] for result in results]) > 0.65


def test_a_random_model_is_seeded_and_processes_change_nothing(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", -1)
    model = RandomForestClassifier(5)
    one, two = (honestfit.validate(FRAME, model=model, jobs=jobs, **QUICK) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()


def test_a_model_without_probabilities_still_gets_an_auc():
    result = honestfit.validate(FRAME, model=LinearSVC(), **QUICK)
    assert list(result.metrics) == ["auc"]
    assert result.auc.estimate == approx(honestfit.validate(FRAME, **QUICK).auc.estimate, abs=0.03)


def test_a_few_failed_fits_are_counted_and_many_end_the_run():
    def failing(every):
        calls = iter(range(1, 10**6))

        def model(X_train, y_train, X_test):
            if next(calls) % every == 0:
                raise ArithmeticError("did not converge")
            return X_test.x1

        return honestfit.validate(FRAME, model=model, resamples=60, method="bootstrap", jobs=1)

    result = failing(every=20)
    assert result.to_dict()["resamples"]["used"] == 57
    assert "ArithmeticError: did not converge" in " ".join(result.notes)
    with pytest.raises(honestfit.InputError, match="ArithmeticError: did not converge"):
        failing(every=3)

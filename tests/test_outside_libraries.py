"""An outside model is the user's own: in its fit, its folds, its inputs and its weights."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as sampling_pipeline
from lightgbm import LGBMClassifier
from pytest import approx
from sklearn import model_selection as folds
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, StackingClassifier, StackingRegressor
from sklearn.feature_selection import RFE, SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    OneHotEncoder,
    StandardScaler,
    TargetEncoder,
)
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis, IPCRidge
from sksurv.metrics import as_concordance_index_ipcw_scorer
from sksurv.util import Surv
from xgboost import XGBClassifier

import honestfit
from benchmarks.outside import FORMULAS, table, twenty_models
from honestfit.api import _prepared
from honestfit.models.choice import choose_learner
from tests.support import assert_same, lifetimes, simulated
from tests.test_outside_models import SPLITS, Recorder

FRAME = simulated(100)
X = FRAME.drop(columns="y")
FEW = {"resamples": 3, "method": "bootstrap", "jobs": 1}
COPIES = np.bincount(np.random.default_rng(0).integers(100, size=100), minlength=100).astype(float)
CLUSTERED = FRAME.assign(x1=FRAME.x1[::4].to_numpy().repeat(4), family=np.arange(100) // 4)
SURV = "Surv(time, status) ~ ."


def fit_of(model, counts, frame=FRAME, formula="y ~ .", weights=None, **options):
    cases, checked = _prepared(frame, formula, None, options | {"model": LogisticRegression()})
    cases = cases if weights is None else replace(cases, weights=weights)
    with_model = replace(checked, model=model)
    fit = choose_learner(cases, with_model).fit(cases, counts, 0)
    assert fit.error is None
    return fit


@pytest.mark.parametrize("name", twenty_models())
def test_predict_is_the_users_own_seeded_fit(name):
    kind, own = twenty_models(seed=7)[name]
    frame = table(kind, 0, signal=1)
    inputs = frame.filter(like="x")
    own.fit(inputs, Surv.from_dataframe("status", "time", frame) if kind == "survival" else frame.y)
    if hasattr(own, "predict_proba"):
        expected = own.predict_proba(inputs)[:, 1]
    else:
        expected = getattr(own, "decision_function", own.predict)(inputs) * (-1 if "IPCRidge" in name else 1)

    result = honestfit.validate(frame, FORMULAS[kind], model=twenty_models()[name][1], seed=7, **FEW)
    model = pickle.loads(pickle.dumps(result.model))
    assert type(model.estimator) is type(own)
    assert model.predict(inputs) == approx(expected)
    assert [model.predict(inputs[i : i + 1]).item() for i in range(3)] == approx(expected[:3])


@pytest.mark.parametrize(
    "around",
    [
        lambda forest, scaler: CalibratedClassifierCV(FrozenEstimator(forest)),
        lambda forest, scaler: FrozenEstimator(make_pipeline(scaler, forest)),
        lambda forest, scaler: make_pipeline(FrozenEstimator(scaler), LogisticRegression()),
        lambda forest, scaler: make_pipeline(FunctionTransformer(forest.predict_proba), LogisticRegression()),
        lambda forest, scaler: StackingClassifier([("forest", forest)], cv="prefit"),
    ],
)
def test_what_would_stay_fitted_is_refused_and_untouched(around):
    forest = RandomForestClassifier(2).fit(X, FRAME.y)
    with pytest.raises(honestfit.InputError, match=r"already fitted.*honestfit\.published"):
        honestfit.validate(FRAME, model=around(forest, StandardScaler().fit(X)), **FEW)
    assert forest.random_state is None


def test_a_fitted_model_is_refitted_and_a_stateless_step_is_no_fitted_one():
    model = make_pipeline(FunctionTransformer(np.tanh), Normalizer(), LogisticRegression())
    expected = honestfit.validate(FRAME, model=model, **FEW)
    assert_same(honestfit.validate(FRAME, model=model.fit(X, 1 - FRAME.y), **FEW), expected)


@pytest.mark.parametrize(
    "grade",
    [
        pd.Categorical(np.resize([3, 1, 2], 100)),
        pd.Categorical(np.resize(["b", "a", "c"], 100), ["c", "b", "a", "unused"], ordered=True),
        np.resize(["1", "2", "3"], 100),
        np.resize([1, 2, 3], 100).astype(np.int8),
        pd.array(np.resize([1, 2, 3], 100), dtype="Int64"),
        np.resize([True, False, False], 100),
    ],
)
def test_a_prediction_depends_neither_on_other_rows_nor_on_types(grade, tmp_path):
    frame = FRAME.assign(grade=grade)

    def as_text(rows):
        assert rows.grade.dtype == frame.grade.dtype
        return rows.astype(str)

    encoder = make_pipeline(FunctionTransformer(as_text), OneHotEncoder(handle_unknown="ignore"))
    model = make_pipeline(
        make_column_transformer((encoder, ["grade"]), remainder="passthrough"), LogisticRegression()
    )
    result = honestfit.validate(frame, model=model, **FEW)
    new = frame.drop(columns="y")[:3]
    expected = clone(model).fit(frame.drop(columns="y"), frame.y).predict_proba(new)[:, 1]
    new.to_csv(tmp_path / "new.csv", index=False)
    for rows in (new, tmp_path / "new.csv", new.astype({"grade": object}), new.astype({"grade": "category"})):
        assert result.predict(rows) == approx(expected)
    assert [result.predict(new[i : i + 1].astype({"grade": object})).item() for i in range(3)] == approx(
        expected
    )


def test_a_fraction_is_not_rounded_for_a_column_of_whole_numbers():
    frame = FRAME.assign(x1=(FRAME.x1 * 10).astype(np.int8))
    result, new = honestfit.validate(frame, model=LogisticRegression(), **FEW), X[:1].assign(x1=2.5)
    assert result.predict(new) == approx(result.model.estimator.predict_proba(new)[:, 1])


@pytest.mark.parametrize(
    ("bare", "wrap"),
    [
        (IPCRidge(), lambda m: make_pipeline("passthrough", GridSearchCV(m, {}, cv=2))),
        (CoxPHSurvivalAnalysis(), lambda m: make_pipeline(StandardScaler(), GridSearchCV(m, {}, cv=2))),
        (CoxPHSurvivalAnalysis(), as_concordance_index_ipcw_scorer),
        (CoxPHSurvivalAnalysis(), lambda m: RFE(m, n_features_to_select=3)),
        (
            CoxnetSurvivalAnalysis(n_alphas=5, fit_baseline_model=True),
            lambda m: CoxnetSurvivalAnalysis(n_alphas=5),
        ),
    ],
)
def test_a_wrapped_survival_model_is_as_the_bare_one(bare, wrap):
    frame = lifetimes(80)
    frame.loc[frame.time > 2, "status"] = 1
    results = [honestfit.validate(frame, SURV, model=m, horizon=1, **FEW) for m in (bare, wrap(bare))]
    assert list(results[0].metrics) == list(results[1].metrics)
    assert results[1].predict(frame) == approx(results[0].predict(frame))
    assert next(iter(results[1].metrics.values())).apparent > 0.6


def searched(model, cv=3):
    return GridSearchCV(model, {}, cv=cv, error_score="raise")


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize(
    ("model", "splits"),
    [
        (searched(Recorder(), folds.RepeatedStratifiedKFold(n_splits=2, n_repeats=3)), 6),
        (searched(Recorder(), folds.ShuffleSplit(4)), 4),
        (searched(Recorder(), folds.TimeSeriesSplit(3)), 3),
        (searched(make_pipeline(StandardScaler(), CalibratedClassifierCV(Recorder(), cv=2))), None),
        (BaggingClassifier(searched(Recorder()), 2), None),
        (StackingClassifier([("inner", searched(Recorder()))], cv=2), None),
    ],
)
def test_no_inner_fold_splits_a_unit(model, splits, clustered):
    frame, options = (CLUSTERED, {"cluster": "family"}) if clustered else (FRAME, {})
    SPLITS.clear()
    fit_of(model, COPIES, frame, method="cv", **options)
    inner = [shared for rows, shared in SPLITS if rows < frame.x1.nunique()][-(splits or 0) :]
    assert len(inner) >= (splits or 6)
    assert not any(inner)


def test_a_splitter_keeps_its_order_and_its_count():
    search = fit_of(searched(Ridge(), folds.TimeSeriesSplit(3)), COPIES).predictor.estimator
    splits = list(search.cv.split(np.zeros((100, 1))))
    assert len(splits) == 3
    assert all(training.max() < test.min() for training, test in splits)


def test_a_ridge_leaves_out_each_row_with_all_its_copies():
    rows, alphas = np.repeat(np.arange(100), COPIES.astype(int)), [0.1, 3, 10, 30, 100, 1000]
    inputs, y = X.to_numpy()[rows], FRAME.y.to_numpy()[rows]
    ridge = fit_of(RidgeCV(alphas), COPIES).predictor.estimator
    left_out = [
        folds.cross_val_predict(Ridge(alpha), inputs, y, groups=rows, cv=folds.LeaveOneGroupOut())
        for alpha in alphas
    ]
    best = alphas[np.argmin(((np.array(left_out) - y) ** 2).sum(axis=1))]
    assert ridge.coef_ == approx(Ridge(best).fit(inputs, y).coef_)


def test_a_target_encoder_never_sees_a_copy_of_the_row_that_it_encodes():
    seen = []
    note = FunctionTransformer(lambda rows: seen.append(np.asarray(rows)) or rows)
    fit_of(searched(make_pipeline(TargetEncoder(), note, LogisticRegression())), COPIES)
    assert np.ptp(seen[0]) < 0.2  # each value is a category of its own, and so gets its fold's mean


@pytest.mark.parametrize(
    "model",
    [
        searched(LogisticRegression(), folds.GroupKFold(3)),
        RidgeCV(),
        StackingRegressor([("ridge", RidgeCV(cv=2))], Ridge(), cv=2),
    ],
)
def test_a_fitted_model_holds_no_clusters(model):
    result = honestfit.validate(CLUSTERED, model=model, cluster="family", **FEW)
    assert b"honestfit" not in pickle.dumps(result.model.estimator)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (searched(LogisticRegression(), [(range(50), range(50, 100))]), "GridSearchCV names rows"),
        (searched(LogisticRegression(), folds.PredefinedSplit(np.arange(100) % 2)), "names rows"),
        (searched(LogisticRegression(), folds.GroupKFold()), "GroupKFold of GridSearchCV needs groups"),
        (sampling_pipeline(SMOTE(), searched(LogisticRegression())), "SMOTE changes the rows"),
        (GridSearchCV(CalibratedClassifierCV(), {"cv": [2, 3]}, cv=2), "several values of cv"),
    ],
)
def test_folds_that_cannot_be_made_honest_are_refused(model, cause):
    with pytest.raises(honestfit.InputError, match=cause):
        honestfit.validate(FRAME, model=model, **FEW)


def test_a_sampler_may_be_inside_a_search_or_before_one_without_copies():
    inside = searched(sampling_pipeline(SMOTE(), LogisticRegression()))
    before = sampling_pipeline(SMOTE(), searched(LogisticRegression()))
    assert honestfit.validate(FRAME, model=inside, **FEW).auc.estimate > 0.6
    assert honestfit.validate(FRAME, model=before, method="cv", repeats=1, folds=3).auc.estimate > 0.6


def test_global_generators_are_seeded_and_left_as_found():
    frame = simulated(60, 10, signal=0).round()
    model = make_pipeline(SelectKBest(mutual_info_classif, k=2), LogisticRegression())
    np.random.seed(5)
    first = honestfit.validate(frame, model=model, seed=1, **FEW)
    assert np.random.random() == np.random.RandomState(5).random()
    assert honestfit.validate(frame, model=model, seed=1, **FEW).to_dict() == first.to_dict()


@pytest.mark.parametrize("model", [XGBClassifier(n_estimators=3), LGBMClassifier(n_estimators=3, verbose=-1)])
def test_boosters_take_any_names(model):
    odd = FRAME.set_axis(["y", "a<5", "a_5", "a:5"], axis=1)
    plain = honestfit.validate(FRAME, model=model, **FEW)
    assert honestfit.validate(odd, model=model, **FEW).predict(odd) == approx(plain.predict(FRAME))
    product = honestfit.validate(FRAME.assign(x3=X.x1 * X.x2), model=model, **FEW)
    assert_same(honestfit.validate(FRAME, "y ~ x1 * x2", model=model, **FEW), product)


def test_scikit_learns_configuration_goes_with_the_model():
    steps = [
        make_column_transformer(
            (StandardScaler(), [name]), remainder="passthrough", verbose_feature_names_out=False
        )
        for name in ("x1", "x2")
    ]
    model = make_pipeline(*steps, LogisticRegression())
    with sklearn.config_context(transform_output="pandas"):
        result = honestfit.validate(FRAME, model=model, **FEW)
        expected = clone(model).fit(X, FRAME.y).predict_proba(X)[:, 1]
    assert result.predict(X) == approx(expected)


class Plain:
    def fit(self, X, y, sample_weight=None):
        self.inner_ = LogisticRegression().fit(X, y, sample_weight)

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)


class WithParams(Plain):
    def get_params(self, deep=True):
        return {}


def weighted_function(X_train, y_train, X_test, sample_weight=None):
    return LogisticRegression().fit(X_train, y_train, sample_weight).predict_proba(X_test)


def test_an_estimator_without_base_estimator():
    expected = fit_of(LogisticRegression(), COPIES).own.expected
    for model in (Plain(), WithParams()):
        assert fit_of(model, COPIES).own.expected == approx(expected)
        assert not vars(model)


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(SelectKBest(k=3), LogisticRegression()),
        GridSearchCV(make_pipeline(FunctionTransformer(), LogisticRegression()), {}, scoring="roc_auc", cv=2),
        searched(LogisticRegression()),
        Plain(),
        WithParams(),
        weighted_function,
    ],
)
def test_sampling_weights_reach_the_model(model):
    weights = np.where(FRAME.y, 0.4, 1.5)
    expected = LogisticRegression().fit(X, FRAME.y, weights * COPIES).predict_proba(X)[:, 1]
    assert fit_of(model, COPIES, weights=weights).own.expected[0] == approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "KNeighborsClassifier"),
        (sampling_pipeline(SMOTE(), LogisticRegression()), "SMOTE"),
        (lambda X_train, y_train, X_test: X_test.x1, "<lambda>"),
    ],
)
def test_a_model_that_cannot_be_weighted_is_refused(model, name):
    with pytest.raises(honestfit.InputError, match=f"{name} takes no sample_weight"):
        fit_of(model, COPIES, weights=np.where(FRAME.y, 0.4, 1.5))


def test_only_a_function_keeps_rows():
    for model, keeps_rows in ((weighted_function, True), (LogisticRegression(), False)):
        result = honestfit.validate(FRAME, model=model, **FEW)
        assert result.model.study.fit.keeps_rows == keeps_rows
        assert (X.x1[5].tobytes() in pickle.dumps(result.model.study)) == keeps_rows

"""Twenty outside models on pure noise, where each should be judged no better than chance.

Run `python -m benchmarks.outside`.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from imblearn import ensemble as balanced
from imblearn import over_sampling, pipeline
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, model_selection, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis, IPCRidge
from xgboost import XGBClassifier

import honestfit

ROWS, COLUMNS, TABLES = 60, 8, 16
FORMULAS = {"binary": "y ~ .", "linear": "y ~ .", "survival": "Surv(time, status) ~ ."}


def twenty_models(seed: int | None = None) -> dict[str, tuple[str, Any]]:
    """Each with its kind of outcome."""
    logistic, search = linear_model.LogisticRegression, model_selection.GridSearchCV
    trees = {"n_estimators": 5, "random_state": seed}
    light = {"min_child_samples": 5, "colsample_bytree": 0.6, "verbose": -1, "n_jobs": 1, **trees}
    repeated = model_selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=seed)
    binary = {
        "selection, then logistic": make_pipeline(SelectKBest(k=2), logistic()),
        "nearest neighbours, tuned": search(KNeighborsClassifier(), {"n_neighbors": [1, 7]}, cv=2),
        "random forest": ensemble.RandomForestClassifier(**trees),
        "calibrated tree": CalibratedClassifierCV(DecisionTreeClassifier(random_state=seed), cv=2),
        "linear SVM": make_pipeline(preprocessing.StandardScaler(), LinearSVC(random_state=seed)),
        "stack": ensemble.StackingClassifier(
            [("tree", DecisionTreeClassifier(random_state=seed)), ("bayes", GaussianNB())], cv=2
        ),
        "RidgeClassifierCV": linear_model.RidgeClassifierCV(),
        "SMOTE, then logistic": pipeline.make_pipeline(
            over_sampling.SMOTE(k_neighbors=2, random_state=seed), logistic()
        ),
        "balanced bagging": balanced.BalancedBaggingClassifier(n_estimators=3, random_state=seed),
        "XGBoost": XGBClassifier(subsample=0.7, n_jobs=1, **trees),
        "LightGBM": LGBMClassifier(**light),
    }
    linear = {
        "RidgeCV": linear_model.RidgeCV([0.1, 10, 1000]),
        "LassoCV, repeated folds": linear_model.LassoCV(alphas=[0.01, 0.1, 1], cv=repeated),
        "tree, tuned in time order": search(
            DecisionTreeRegressor(random_state=seed),
            {"max_depth": [1, 4]},
            cv=model_selection.TimeSeriesSplit(2),
        ),
        "LightGBM regressor": LGBMRegressor(**light),
    }
    survival = {
        "Cox": make_pipeline(preprocessing.StandardScaler(), CoxPHSurvivalAnalysis(0.1)),
        "Coxnet": CoxnetSurvivalAnalysis(n_alphas=10),
        "IPCRidge, tuned": make_pipeline(
            preprocessing.StandardScaler(), search(IPCRidge(), {"alpha": [1, 10]}, cv=2)
        ),
        "survival forest": RandomSurvivalForest(**trees),
        "survival boosting": GradientBoostingSurvivalAnalysis(subsample=0.7, **trees),
    }
    kinds = {"binary": binary, "linear": linear, "survival": survival}
    return {name: (kind, model) for kind, models in kinds.items() for name, model in models.items()}


def table(kind: str, seed: int, signal: float = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((ROWS, COLUMNS))).add_prefix("x")
    y = signal * frame.x0 + rng.standard_normal(ROWS)
    if kind == "survival":
        return frame.assign(time=np.exp(-y), status=(rng.random(ROWS) < 0.8) | (y == y.min()))
    return frame.assign(y=(y > y.quantile(0.6)).astype(int) if kind == "binary" else y)


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Model | Metric | Apparent | Corrected | Standard error |\n| --- | --- | --- | --- | --- |")
    for number, (name, (kind, model)) in enumerate(twenty_models().items()):
        leads = []
        for seed in range(number * TABLES, (number + 1) * TABLES):
            options = {"resamples": 10, "repeats": 1, "folds": 5, "seed": seed, "jobs": 1, "progress": False}
            result = honestfit.validate(table(kind, seed), FORMULAS[kind], model=model, **options)
            lead = next(iter(result.metrics.values()))
            leads.append((lead.apparent, lead.estimate))
        (apparent, corrected), error = np.mean(leads, axis=0), np.std(leads, axis=0, ddof=1)[1] / TABLES**0.5
        print(
            f"| {name} | {lead.metric.label} | {apparent:.2f} | {corrected:.3f} | {error:.3f} |", flush=True
        )


if __name__ == "__main__":
    main()

"""Multiple imputation: its honesty on noise, and the coverage of pooled intervals."""

import numpy as np
import pandas as pd
from scipy.special import expit

import honestfit

QUIET = {"jobs": 1, "progress": False}
TRUTH = pd.Series({"x1": 0.6, "x2": -0.4, "x3": 0.3, "arm=b": 0.5, "arm=c": -0.5})
OUTCOMES = {"logistic": "y", "cox": "Surv(time, y)", "linear": "y"}


def noise(tables=100, rows=100, columns=5):
    learners = {"plain": {}, "backward": {"select": "backward"}, "lasso": {"penalty": "lasso"}}
    for name, learner in learners.items():
        found = []
        for seed in range(tables):
            rng = np.random.default_rng(seed)
            x = np.where(rng.random((rows, columns)) < 0.4, np.nan, rng.standard_normal((rows, columns)))
            options = {"missing": "multiple", "resamples": 20, "repeats": 1, "seed": seed, **learner, **QUIET}
            found.append(honestfit.validate(x, y=np.arange(rows) % 2, **options).lead.estimate)
        print(f"noise, {name}: AUC {np.mean(found):.3f}, standard error {pd.Series(found).sem():.3f}")


def missing_at_random(model, rows, rng):
    """About 30% of x1, x2 and arm are missing, more often with a high x3 and a high outcome."""
    x = np.sqrt(0.7) * rng.standard_normal((rows, 3)) + np.sqrt(0.3) * rng.standard_normal((rows, 1))
    arm = np.digitize(0.5 * x[:, 2] + rng.standard_normal(rows), [-0.4, 0.6])
    link = np.column_stack([x, arm == 1, arm == 2]) @ TRUTH.to_numpy()
    frame = pd.DataFrame(x, columns=["x1", "x2", "x3"]).assign(arm=np.array(list("abc"))[arm])
    if model == "cox":
        time, censored = rng.exponential(np.exp(-link)), rng.exponential(1.5, rows)
        frame = frame.assign(time=np.minimum(time, censored), y=(time < censored).astype(int))
    elif model == "logistic":
        frame["y"] = (rng.random(rows) < expit(link - 0.5)).astype(int)
    else:
        frame["y"] = link + 1.5 * rng.standard_normal(rows)
    chance = expit(0.5 * frame.x3 + 0.5 * (frame.y - frame.y.mean()) / frame.y.std() - 1)
    return frame.assign(**{name: frame[name].mask(rng.random(rows) < chance) for name in ("x1", "x2", "arm")})


def pooled(model, rows, seed):
    frame = missing_at_random(model, rows, np.random.default_rng(seed))
    least = {"method": "cv", "folds": 2, "repeats": 1, "metrics": "g"}
    formula = f"{OUTCOMES[model]} ~ x1 + x2 + x3 + arm"
    result = honestfit.validate(frame, formula, model=model, missing="multiple", seed=seed, **least, **QUIET)
    return result.model.table().loc[TRUTH.index]


def coverage(tables=500, rows=300):
    for model in OUTCOMES:
        each = [pooled(model, rows, seed) for seed in range(tables)]
        covered = pd.DataFrame([(table.low <= TRUTH) & (table.high >= TRUTH) for table in each]).mean()
        bias = pd.DataFrame([table.coefficient - TRUTH for table in each]).mean()
        print(f"{model}: {covered.mean():.1%} covered")
        print(pd.DataFrame({"covered": covered, "bias": bias}).T.round(3), flush=True)


if __name__ == "__main__":
    noise()
    coverage()

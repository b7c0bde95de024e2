"""The comparison of validation methods in Steyerberg et al., J Clin Epidemiol 2001;54:774.

Samples of 1,145 GUSTO-I patients, stratified by outcome, have 10 events to each of 8 predictors.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import honestfit
from benchmarks import DATA, show
from benchmarks.truths import auc

REPEATS, EVENTS, OTHERS = 2000, 80, 1065
PUBLISHED = {  # the bias and RMSE of the c statistic, over 500 repeats
    "Apparent": (0.018, 0.033),
    "Split-half": (-0.010, 0.039),
    "10-fold": (-0.001, 0.034),
    "10 x 10-fold": (-0.002, 0.031),
    "Bootstrap": (0.001, 0.030),
    ".632": (-0.011, 0.032),
    ".632+": (-0.014, 0.035),
}


def errors(everyone, seed):
    rng, options = np.random.default_rng(seed), {"seed": seed, "jobs": 1, "metrics": "auc"}
    rows = [
        rng.choice(everyone.index[everyone.day30 == y], n, replace=False)
        for y, n in [(1, EVENTS), (0, OTHERS)]
    ]
    sample, rest = everyone.loc[np.concatenate(rows)], everyone.drop(np.concatenate(rows))
    result = honestfit.validate(sample, "day30", repeats=10, **options)
    once = honestfit.validate(sample, "day30", method="cv", repeats=1, **options)
    half = honestfit.validate(sample[::2], "day30", method="bootstrap", resamples=1, **options)
    found = result.auc.by_method
    estimates = [result.auc.apparent, auc(sample.day30[1::2], half.predict(sample[1::2])), once.auc.estimate]
    estimates += [found[method] for method in ("cv", "bootstrap", ".632", ".632+")]
    return np.array([*estimates, result.auc.estimate]) - auc(rest.day30, result.predict(rest))


if __name__ == "__main__":
    gusto = pd.read_csv(DATA / "gusto_steyerberg.csv.gz")
    table = np.array(Parallel(-1)(delayed(errors)(gusto, seed) for seed in range(REPEATS)))
    rows = [
        {
            "Method": method,
            "Bias": f"{own.mean():+.3f}",
            "Published bias": f"{PUBLISHED[method][0]:+.3f}" if method in PUBLISHED else "",
            "RMSE": f"{np.sqrt(np.mean(own**2)):.3f}",
            "Published RMSE": f"{PUBLISHED[method][1]:.3f}" if method in PUBLISHED else "",
        }
        for method, own in zip([*PUBLISHED, "honestfit's default"], table.T, strict=True)
    ]
    show(rows)

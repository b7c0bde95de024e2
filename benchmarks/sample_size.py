"""Do fresh studies of the recommended size turn out as planned?

They are simulated by plain loops that share no code with honestfit, with correlated predictors that all carry
some of the signal. `python -m benchmarks.sample_size` takes about a minute.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from scipy.stats import rankdata

import honestfit

SCORES = ndtri((np.arange(100_000) + 0.5) / 100_000)  # an evenly spread normal sample


def logistic_fit(x, y):
    """`y` may be each row's true risk, which spares a test sample its noise."""
    x = np.column_stack([np.ones(len(y)), x])
    beta = np.zeros(x.shape[1])
    for _ in range(30):
        p = expit(x @ beta)
        beta += (step := np.linalg.solve(x.T * (p * (1 - p)) @ x, x.T @ (y - p)))
        if np.abs(step).max() < 1e-5:
            break
    return beta


def cox_fit(x, time, status):
    order = np.argsort(-time)
    x, status = x[order].reshape(len(time), -1), status[order]
    beta = np.zeros(x.shape[1])
    for _ in range(30):
        hazard = np.exp(x @ beta)
        total = hazard.cumsum()
        means = ((x * hazard[:, None]).cumsum(axis=0) / total[:, None])[status]
        exposure = hazard * (status / total)[::-1].cumsum()[::-1]
        information = x.T * exposure @ x - means.T @ means
        beta += (step := np.linalg.solve(information, (x[status] - means).sum(axis=0)))
        if np.abs(step).max() < 1e-5:
            break
    return beta


def area(score, y):
    return ((rankdata(score) - 0.5) @ y - y.sum() ** 2 / 2) / (y.sum() * (1 - y).sum())


def concordance(score, time, status):
    outlasts = time > time[status, None]
    return (outlasts & (score < score[status, None])).sum() / outlasts.sum()


def logistic_truth(event_rate, auc):
    """The mean and the spread of the log odds."""

    def level(spread):
        return brentq(lambda a: expit(a + spread * SCORES).mean() - event_rate, -40, 40)

    spread = brentq(lambda s: area(SCORES, expit(level(s) + s * SCORES)) - auc, 0.01, 8, xtol=1e-4)
    return level(spread), spread


def followed(link, rng):
    due, lost = rng.exponential(np.exp(-link)), rng.uniform(0, 10, len(link))
    return np.minimum(due, lost), due < lost


def cox_inputs(level, spread, rng):
    """What a researcher would know of a cohort with this log hazard."""
    time, status = followed(level + spread * SCORES, rng)
    c = np.mean([concordance(SCORES[k::50], time[k::50], status[k::50]) for k in range(50)])
    return {"rate": status.sum() / time.sum(), "follow_up": time.mean(), "horizon": 4, "c_index": c}


def predictors(rows, parameters, rng):
    """Correlated at 0.2, and their weighted sum with a variance of 1."""
    x = rng.standard_normal((rows, parameters)) + rng.standard_normal((rows, 1)) / 2
    weights = (-0.8) ** np.arange(parameters)
    return x, x @ weights / np.sqrt(weights @ weights + weights.sum() ** 2 / 4)


def logistic_studies(rows, parameters, truth, studies, rng):
    """The median slope and AUC on new cases."""
    (level, spread), found = truth, []
    for _ in range(studies):
        if len(found) % 10 == 0:
            new, new_score = predictors(10_000, parameters, rng)
            risks = expit(level + spread * new_score)
        x, score = predictors(rows, parameters, rng)
        link = new @ logistic_fit(x, rng.random(rows) < expit(level + spread * score))[1:]
        found.append([logistic_fit(link, risks)[1], area(link, risks)])
    return np.median(found, axis=0)


def cox_studies(rows, parameters, truth, studies, rng):
    (level, spread), slopes = truth, []
    for _ in range(studies):
        (x, score), (new, new_score) = (predictors(n, parameters, rng) for n in (rows, 10_000))
        link = new @ cox_fit(x, *followed(level + spread * score, rng))
        slopes.append(cox_fit(link, *followed(level + spread * new_score, rng))[0])
    return np.median(slopes)


def linear_studies(rows, parameters, r2, studies, rng):
    found = []
    for _ in range(studies):
        (x, score), (new, new_score) = (predictors(n, parameters, rng) for n in (rows, 10_000))
        y = rng.normal(r2**0.5 * score, (1 - r2) ** 0.5)
        beta = np.linalg.lstsq(np.column_stack([np.ones(rows), x]), y)[0]
        fitted, means = beta[0] + new @ beta[1:], r2**0.5 * new_score
        found.append([np.polyfit(fitted, means, 1)[0], r2 - np.mean((fitted - means) ** 2)])
    return np.median(found, axis=0)


def logistic_validation(rows, truth, rng):
    link = rng.normal(*truth, rows)
    y = (rng.random(rows) < expit(link)).astype(float)
    return y.mean() / expit(link).mean(), logistic_fit(link, y)[1], area(link, y)


def cox_validation(rows, truth, rng):
    link = rng.normal(*truth, rows)
    time, status = followed(link, rng)
    order = np.argsort(time)
    risk = 1 - np.prod(1 - (status & (time <= 4))[order] / np.arange(rows, 0, -1))
    predicted = 1 - np.exp(-4 * np.exp(link)).mean()
    return risk / predicted, cox_fit(link, time, status)[0], concordance(link, time, status)


def linear_validation(rows, r2, rng):
    predicted = rng.normal(0, r2**0.5, rows)
    y = rng.normal(predicted, (1 - r2) ** 0.5)
    errors = y - predicted
    return errors.mean(), np.polyfit(predicted, y, 1)[0], 1 - np.mean(errors**2) / y.var()


def widths(validation, rows, truth, studies, rng):
    """Of the intervals that would hold 95% of the estimates."""
    return 2 * 1.96 * np.std([validation(rows, truth, rng) for _ in range(studies)], axis=0)


def main():
    rng = np.random.default_rng(1)
    np.set_printoptions(precision=3)
    for parameters, event_rate in ((24, 0.174), (8, 0.4)):
        for auc in (0.7, 0.8, 0.9):
            plan = honestfit.sample_size(parameters, event_rate=event_rate, auc=auc, jobs=1)
            truth = logistic_truth(event_rate, auc)
            found = {n: logistic_studies(n, parameters, truth, 500, rng) for n in (plan.riley, plan.rows)}
            print("binary", parameters, event_rate, auc, found, plan.table().auc[plan.rows].round(3))
    for truth in ((-3, 0.8), (-3, 1.6)):
        plan = honestfit.sample_size(15, **(inputs := cox_inputs(*truth, rng)), jobs=1)
        found = {n: cox_studies(n, 15, truth, 300, rng).round(3) for n in (plan.riley, plan.rows)}
        print("survival", {name: round(float(value), 3) for name, value in inputs.items()}, found)
    plan = honestfit.sample_size(25, mean=1.9, sd=0.6, r2=0.2, jobs=1)
    print("continuous", plan.riley, plan.rows, linear_studies(plan.rows, 25, 0.2, 300, rng))

    cases = [
        *(
            (logistic_validation, logistic_truth(0.174, a), {"event_rate": 0.174, "auc": a})
            for a in (0.7, 0.9)
        ),
        *((cox_validation, truth, cox_inputs(*truth, rng)) for truth in ((-3, 0.8), (-3, 1.6))),
        (linear_validation, 0.4, {"mean": 0, "sd": 1, "r2": 0.4}),
    ]
    for validation, truth, inputs in cases:
        plan = honestfit.sample_size(**inputs, validation=True)
        planned = plan.table().loc[plan.rows].to_numpy()
        print(validation.__name__, truth, plan.rows, planned, widths(validation, plan.rows, truth, 1500, rng))


if __name__ == "__main__":
    main()

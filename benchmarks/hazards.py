"""How often the verdict says that hazards are not proportional, where they are."""

import numpy as np
import pandas as pd

import honestfit
from benchmarks import show

TABLES = 200
SHAPES = {"normal": lambda x: x, "skewed": np.exp, "rare": lambda x: 1.0 * (x > 1.5)}


def raises_alarm(shape, rows, seed):
    rng = np.random.default_rng(seed)
    x = shape(rng.standard_normal((rows, 6)))
    times = rng.exponential([np.full(rows, 2), np.exp(-0.3 * x[:, 0])])
    frame = pd.DataFrame(x).add_prefix("x").assign(time=times.min(0), status=times.argmin(0))
    study = honestfit.validate(frame, "Surv(time, status) ~ .", method="bootstrap", resamples=1, jobs=1).study
    return bool(study.hazards and study.hazards.failures)


if __name__ == "__main__":
    show(
        {
            "Predictors": name,
            "Rows": rows,
            f"False alarms in {TABLES} tables": sum(
                raises_alarm(shape, rows, seed) for seed in range(TABLES)
            ),
        }
        for name, shape in SHAPES.items()
        for rows in (100, 500)
    )

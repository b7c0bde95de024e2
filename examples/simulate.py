"""Writes simulated_patients.csv. No row is a real person."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 600
rng = np.random.default_rng(1)
age = rng.normal(62, 11, ROWS).round()
stage = rng.choice(3, ROWS, p=[0.45, 0.35, 0.2])
size = rng.lognormal(3, 0.45, ROWS).round(1)
marker = rng.normal(5, 1, ROWS).round(2)
hospital = rng.choice(6, ROWS)
log_odds = -1.6 + 0.035 * (age - 62) + 0.6 * stage + 0.9 * np.log(size / 20) + 0.8 * (marker - 5)
log_odds += rng.normal(0, 0.25, 6)[hospital]

pd.DataFrame(
    {
        "relapse": np.where(rng.random(ROWS) < 1 / (1 + np.exp(-log_odds)), "yes", "no"),
        "age": age.astype(int),
        "sex": rng.choice(["female", "male"], ROWS),
        "stage": np.array(["I", "II", "III"])[stage],
        "size": size,
        "marker": np.where(rng.random(ROWS) < 0.04, np.nan, marker),
        "hospital": np.array(list("ABCDEF"))[hospital],
    }
).to_csv(Path(__file__).with_name("simulated_patients.csv"), index=False)

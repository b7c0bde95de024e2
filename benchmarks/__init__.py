"""Studies too long for the tests. Run each from the project's root, as in `python -m benchmarks.speed`."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
OUTPUT = ROOT / "benchmarks" / "output"
GUSTO_FORMULA = (
    "day30 ~ age + sex + Killip + sysbp + pulse + miloc + pmi + height + weight + dia + smk + ttr + ste + htn"
)
ROTTERDAM_FORMULA = "Surv(rtime, recur) ~ age + meno + size + grade + nodes + pgr + er + hormon + chemo"


def noise_table(rows, columns, events, seed):
    x = np.random.default_rng(seed).standard_normal((rows, columns))
    y = pd.Series(np.arange(rows) < events, name="y").astype(int)
    return pd.concat([y, pd.DataFrame(x).add_prefix("x")], axis=1)


def markdown(rows):
    """The lines of a table of dicts with the same keys, each as soon as its row is there."""
    for i, row in enumerate(rows):
        for cells in [row, ["---"] * len(row)] * (i == 0) + [row.values()]:
            yield f"| {' | '.join(map(str, cells))} |"


def show(rows):
    for line in markdown(rows):
        print(line, flush=True)

"""The run that compiles the kernels and the runs that load them agree to the last bit."""

import json
import os
import subprocess
import sys

import honestfit
from tests.support import ROOT, lifetimes, simulated

OUTCOMES = [
    (simulated(), "y", {}),
    (simulated(), "x1", {"model": "linear"}),
    (lifetimes(), "Surv(time, status)", {"horizon": 1}),
]


def results():
    runs = [(*run, penalty) for run in OUTCOMES for penalty in ("none", "lasso")] + [(*OUTCOMES[0], "firth")]
    return [
        honestfit.validate(frame, formula, penalty=penalty, resamples=20, repeats=1, **options).to_dict()
        for frame, formula, options, penalty in runs
    ]


def test_a_first_run_gives_the_result_of_later_runs(tmp_path):
    command = [sys.executable, "-m", "tests.test_compiled"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT, env=environment)
        for _ in range(2)
    )
    assert "compiling" in first.stderr and "compiling" not in later.stderr
    assert json.loads(first.stdout) == json.loads(later.stdout)


if __name__ == "__main__":
    print(json.dumps(results()))

"""The compiled kernels against NumPy and SciPy, and a run that compiles them against one that loads them."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit

import honestfit
from honestfit.core.sorting import order_of
from honestfit.families.binary import Binary
from honestfit.families.likelihood import loss_and_residual
from honestfit.models.newton import information
from tests.support import ROOT, lifetimes, simulated

OUTCOMES = [
    (simulated(), "y", {}),
    (simulated(), "x1", {"model": "linear"}),
    (lifetimes(), "Surv(time, status)", {"horizon": 1}),
]


@pytest.mark.parametrize("rows", [1, 7, 512, 1300])
@pytest.mark.parametrize("width", [1, 2, 3, 5, 9, 10])
def test_the_information_matrix_of_any_shape(rows, width):
    rng = np.random.default_rng(0)
    columns, link = rng.standard_normal((width, rows)), rng.standard_normal(rows)
    weights = rng.poisson(2.0, rows).astype(float)
    expected = (columns * weights * expit(link) * expit(-link)) @ columns.T
    found = information(columns, Binary(np.ones(rows)), weights, link)
    assert np.tril(found) == approx(np.tril(expected), abs=1e-11)


def test_the_logistic_likelihood_is_exact_far_into_the_tails():
    for link in np.linspace(-150, 150, 3001):
        loss, residual = loss_and_residual(Binary(np.ones(1)), np.ones(1), np.array([link]))
        assert (loss, residual[0]) == approx((np.logaddexp(0, -link), expit(-link)), rel=1e-13, abs=0)


def results():
    runs = [(*run, penalty) for run in OUTCOMES for penalty in ("none", "lasso")] + [(*OUTCOMES[0], "firth")]
    return [
        honestfit.validate(frame, formula, penalty=penalty, resamples=20, repeats=1, **options).to_dict()
        for frame, formula, options, penalty in runs
    ]


def test_a_first_run_gives_the_result_of_later_runs(tmp_path):
    command = [sys.executable, "-m", "tests.test_kernels"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT, env=environment)
        for _ in range(2)
    )
    assert "compiling" in first.stderr and "compiling" not in later.stderr
    assert json.loads(first.stdout) == json.loads(later.stdout)


if __name__ == "__main__":
    print(json.dumps(results()))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.floats() | st.integers(0, 40).map(lambda k: 1 + k * 2.0**-52), max_size=40))
def test_the_order_is_exact_even_of_numbers_that_differ_in_their_last_bits(values):
    values = np.array([values, values[::-1]])
    orders = order_of(values)
    assert (np.sort(orders) == np.arange(values.shape[1])).all()
    np.testing.assert_array_equal(np.take_along_axis(values, orders, 1), np.sort(values))

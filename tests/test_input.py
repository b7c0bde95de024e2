"""What columns, outcomes and options mean, and the errors where they are unclear."""

import numpy as np
import pandas as pd
import pytest

import honestfit
from honestfit import InputError
from tests.support import assert_same, noise, simulated

FRAME = simulated(120)


def run(frame, formula=None, **options):
    return honestfit.validate(frame, formula, **{"method": "bootstrap", "resamples": 10} | options)


def relabelled(no, yes):
    return FRAME.assign(y=np.array([no, yes])[FRAME.y])


@pytest.mark.parametrize(
    ("no", "yes"), [(False, True), ("FALSE", "TRUE"), ("No", " yes"), ("n", "Y"), (0.0, 1.0)]
)
def test_the_usual_codes_take_the_usual_event(no, yes):
    assert_same(run(relabelled(no, yes)), run(FRAME))


@pytest.mark.parametrize(("no", "yes"), [(1, 2), (2, 1), ("dead", "alive")])
def test_other_codes_need_the_event_named(no, yes):
    with pytest.raises(InputError, match=rf"'{yes}' \({FRAME.y.sum()}\).*event="):
        run(relabelled(no, yes))
    result = run(relabelled(no, yes), event=yes)
    assert_same(result, run(FRAME))
    assert f"y = {yes}" in str(result)


def test_short_codes_that_differ_in_case_need_a_choice():
    frame = FRAME.assign(gene=np.resize(["AA", "Aa", "aa", "GG"], 120))
    with pytest.raises(InputError, match=r"'AA', 'Aa', 'aa'.*letter_case="):
        run(frame)
    assert [len(run(frame, letter_case=way).coefficients) for way in ("keep", "merge")] == [7, 5]


@pytest.mark.parametrize(
    "column",
    [
        np.arange(120) + 1,
        [f"seen by the {i}th nurse" for i in range(120)],
        pd.date_range("2020-01-01", periods=120),
        pd.date_range("2020-01-01", periods=120).strftime("%d.%m.%Y"),
    ],
)
def test_a_dot_refuses_identifiers_free_text_and_dates(column):
    with pytest.raises(InputError, match=r"y ~ \. - extra"):
        run(FRAME.assign(extra=column))
    assert_same(run(FRAME.assign(extra=column), "y ~ . - extra"), run(FRAME))


def test_only_the_columns_in_use_drop_rows():
    frame = FRAME.assign(x2=FRAME.x2.mask(FRAME.index < 7), x3=np.nan)
    result = run(frame, "y ~ x1 + x2")
    assert_same(result, run(FRAME[7:], "y ~ x1 + x2"))
    assert "7 of 120 rows for missing values in x2 (7)" in " ".join(str(result).split())


def test_the_users_frame_is_left_as_it_was():
    frame = FRAME.assign(x2=FRAME.x2.mask(FRAME.index < 7), sex=np.resize(["Male", "male ", "Female"], 120))
    before = frame.copy()
    run(frame, missing="impute")
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (FRAME.assign(y=1), {}, "only one value"),
        (FRAME.assign(y=np.arange(120) % 3), {}, "3 values"),
        (FRAME.assign(y=FRAME.x1 * 2), {}, "model='linear'"),
        (noise(50, 2, events=4), {}, "only 4 cases"),
        (noise(20, 30, events=9), {}, "penalty='lasso'"),
        (FRAME.assign(x2=FRAME.x2.mask(FRAME.index < 70)), {}, r"'x2' \(70\).*missing='impute'"),
        (FRAME, {"event": 3}, "3"),
        (FRAME, {"penality": "lasso"}, "Did you mean 'penalty'"),
        (FRAME, {"penalty": "laso"}, "Did you mean 'lasso'"),
        (FRAME, {"metrics": "bier"}, "Did you mean 'brier'"),
        (FRAME, {"metrics": "ppv"}, "threshold="),
        (FRAME, {"alpha": 0.3}, "needs penalty='elastic-net'"),
        (FRAME, {"resamples": 0}, "1 or more"),
        (FRAME, {"resamples": [[1, 120]]}, "0 to 119"),
        (FRAME.assign(site=np.arange(120) % 3), {"cluster": "site"}, "only 3 clusters"),
    ],
)
def test_errors_name_their_cause(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        run(frame, **options)


@pytest.mark.parametrize(
    ("data", "formula", "options", "what"),
    [
        (FRAME, None, {"resamples": 10**9}, "resamples"),
        (np.broadcast_to(0.0, (10**6, 10**4)), None, {}, "cells"),
        (simulated(3000).assign(code=np.arange(3000)), "y ~ factor(code)", {}, "categories"),
        (noise(), "y ~ .^4", {}, "terms"),
    ],
)
def test_input_past_a_limit_is_refused(data, formula, options, what):
    with pytest.raises(InputError, match=f"Too many {what}.*the limit is"):
        run(data, formula, **options)

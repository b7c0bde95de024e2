"""Rows chosen by a condition, and values passed beside the table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import honestfit
from honestfit import InputError
from tests.support import assert_same, simulated

FORMULA = "y ~ x1 + x2"


def trials():
    return simulated(240).assign(trial=np.repeat(["A", "B", "C"], 80), age=np.arange(240) % 60 + 10.0)


def run(data, formula=FORMULA, **options):
    return honestfit.validate(data, formula, method="bootstrap", resamples=5, **options)


def test_a_subset_is_the_table_of_those_rows_and_the_unknown_are_counted():
    frame = trials()
    frame.loc[[0, 1, 200], "age"] = np.nan
    result = run(frame, subset="age >= 18 | trial == 'C'")
    assert_same(result, run(chosen := frame[(frame.age >= 18) | (frame.trial == "C")]))
    assert result.notes[0].startswith(f"{len(chosen)} of 240 rows")
    assert result.notes[0].endswith("unknown: 2.")
    assert_same(run(frame, subset="!(age < 18 & trial != 'C')"), result)


def test_a_holdout_is_outside_data(tmp_path):
    (frame := trials()).to_csv(tmp_path / "trials.csv", index=False)
    result = run(tmp_path / "trials.csv", subset="AGE >= 18", holdout="Trial == 'C'")
    adults = frame[frame.age >= 18]
    apart = run(adults[adults.trial != "C"], external=adults[adults.trial == "C"])
    assert_same(result, apart)
    assert_same(result.external, apart.external)


def test_an_array_and_its_outcome_are_split_together():
    frame = simulated(200)
    result = run(frame[["x1", "x2", "x3"]].to_numpy(), "~ x1 + x2", y=frame.y, holdout="x3 > 0.5")
    assert_same(result.external, run(frame[frame.x3 <= 0.5], external=frame[frame.x3 > 0.5]).external)


def test_a_subset_applies_to_outside_data_that_have_its_columns():
    frame = trials()
    assert len(run(frame, subset="age >= 40", external=frame[:120]).external.study.cases) == 60
    whole = run(frame, subset="age >= 40", external=frame.drop(columns="age")).external.study.cases
    assert len(whole) == 240
    assert "not taken" in whole.account.notes[0]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"subset": "age > 200"}, "None of the 240 rows"),
        ({"holdout": "age > 200"}, "sets no row aside"),
        ({"holdout": "age > 0"}, "leaves no row"),
        ({"subset": "age"}, "not true or false"),
        ({"subset": "age = 18"}, "not a condition"),
        ({"subset": ""}, "not a condition"),
        ({"holdout": "TRUE"}, "not a condition"),
        ({"subset": "agee > 3"}, "Did you mean 'age'"),
        ({"holdout": "trial == 'D'"}, "Unknown value"),
    ],
)
def test_useless_conditions_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        run(trials(), **options)


def test_nobody_is_on_both_sides_of_a_holdout():
    frame = trials().assign(patient_id=[*range(230), *range(10)])
    outside = run(frame, holdout="trial == 'C'").external.study.cases
    assert len(outside) == 70
    assert "10 that share their 'patient_id'" in outside.account.notes[0]
    assert len(run(frame, holdout="trial == 'C'", cluster="none").external.study.cases) == 80

    visits = pd.concat([simulated(60).assign(patient_id=range(60), visit=visit) for visit in (1, 2)])
    with pytest.raises(InputError, match="share their 'patient_id'"):
        run(visits, holdout="visit == 2")
    with pytest.raises(InputError, match="share their 'ward'"):
        run(trials().assign(ward=np.arange(240) % 20), holdout="trial == 'C'", cluster="ward")


def test_identifiers_that_start_anew_in_the_holdout_are_no_leak():
    frame = trials().rename(columns={"trial": "wave"}).drop(columns="age").assign(id=np.arange(240) % 80)
    assert len(run(frame, holdout="wave == 'C'").external.study.cases) == 80


@pytest.mark.parametrize(
    "outcome",
    [
        lambda frame: pl.from_pandas(frame[["y"]]),
        lambda frame: pl.from_pandas(frame.y),
        lambda frame: frame[["y"]],
        lambda frame: frame.y == 1,
        lambda frame: frame.y.astype(float),
    ],
)
def test_an_outcome_that_is_also_a_column_does_not_predict_itself(outcome):
    frame = simulated().sample(frac=1, random_state=0)
    for data in (frame, pl.from_pandas(frame)):
        y = outcome(frame if data is frame else frame.reset_index(drop=True))
        assert_same(run(data, None, y=y), run(frame, "y"))


def test_labels_in_another_order_are_refused():
    frame = simulated()
    X, shuffled = frame.drop(columns="y"), frame.y.sample(frac=1, random_state=0)
    for y in (shuffled, shuffled.rename({3: 1000}), shuffled.rename({3: "three"}), shuffled.rename(str)):
        with pytest.raises(InputError, match="another order"):
            run(X, None, y=y)
    part = frame[::2]
    assert_same(run(X[::2], None, y=part.y.reset_index(drop=True)), run(part, "y"))
    part = frame.sample(100, random_state=0)
    assert_same(run(X.loc[part.index].to_numpy(), None, y=part.y), run(part, "y"))


@pytest.mark.parametrize("option, part", [("by", "centres"), ("subgroups", "subgroups")])
@pytest.mark.parametrize("kind", [pd.Series, np.array, list, pl.from_pandas])
def test_groups_may_be_passed_as_values(option, part, kind):
    frame = trials()
    passed = run(frame.drop(columns="trial"), **{option: kind(frame.trial)})
    assert_same(getattr(passed, part), getattr(run(frame, **{option: "trial"}), part))


def test_the_dot_leaves_out_what_only_divides_the_rows():
    frame = trials()
    plain = frame.drop(columns="trial")
    assert_same(run(frame, "y ~ .", holdout="trial == 'C'"), run(plain[:160], "y ~ ."))
    assert_same(run(plain, "y ~ .", subgroups=frame.trial), run(plain, "y ~ ."))

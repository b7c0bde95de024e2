"""Codes for missing are refused until they are settled, and real values are left alone."""

import numpy as np
import pandas as pd
import pytest

import honestfit
from honestfit import InputError
from honestfit.tables.interpret import interpret
from honestfit.tables.missing_codes import far_codes, refuse_unsettled_codes
from honestfit.tables.table import Table
from tests.support import assert_same, lifetimes, public, shared, simulated

QUICK = {"method": "bootstrap", "resamples": 5}


def patients(*codes):
    frame = simulated(120)
    bmi = (27 + 4 * frame.x1).round(1)
    bmi[: len(codes)] = codes
    return frame.drop(columns="x1").assign(bmi=bmi)


def run(data, formula="y ~ .", **options):
    return honestfit.validate(data, formula, **QUICK, **options)


def test_a_code_is_refused_by_name_and_each_answer_settles_it():
    with pytest.raises(InputError, match="'bmi' has 999, far") as refusal:
        run(shared("faults/code_999.csv"))
    error = refusal.value
    assert (error.column, error.option, error.answers) == ("bmi", "missing_codes", ([999], "none"))
    holes = run(shared("faults/clean_with_holes.csv"))
    for codes in ([999], "999", {"BMI": [999]}, ["bmi=999"]):
        assert_same(run(shared("faults/code_999.csv"), missing_codes=codes), holes)
    for codes in ("none", {"bmi": "none"}):
        assert run(shared("faults/code_999.csv"), missing_codes=codes).to_dict()["rows"] == 300


@pytest.mark.parametrize(
    "others, codes",
    [
        (np.linspace(15, 45, 100), [999]),
        (np.linspace(15, 45, 100), [-99, -99, 998, 998, 999]),
        (np.linspace(15, 45, 100), [float(np.float32(999.9))]),
        (np.arange(18, 66), [99] * 5),
        (np.arange(18, 91), [-1] * 5),
        (np.arange(500), [-9] * 5),
        (np.linspace(2000, 4500, 100), [999] * 5),
        ([0, 1] * 20, [9] * 3),
        ([1, 2, 3, 4, 5] * 10, [8, 9, 9, 9]),
        ([1, 2, 3, 4, 5] * 10, [9, 9, 9, 99]),
    ],
)
def test_usual_codes_are_found(others, codes):
    assert far_codes(np.append(others, [*codes, np.nan])) == sorted({round(code, 3) for code in codes})


@pytest.mark.parametrize(
    "values",
    [
        [*range(40, 101), *[99] * 9],
        [*range(18, 91), 99],
        [*range(10, 900, 7), *[999] * 4],
        [*range(10, 3000, 7), *[999] * 30],
        [-1, 0, 1] * 20,
        [-1, 1] * 20,
        [*range(1, 10)] * 9,
        [0, 1, 3, 9] * 9,
        [95, 96, 99] * 9,
        [3, 5, 99],
        [np.nan] * 30,
    ],
)
def test_real_values_are_left_alone(values):
    assert far_codes(np.array(values, float)) == []


@pytest.mark.parametrize("name", ["golub.csv.gz", "alon_colon.csv.gz"])
def test_no_gene_is_taken_for_a_code(name):
    assert not any(map(far_codes, public(name).select_dtypes("number").to_numpy(float).T))


@pytest.mark.parametrize("codes", [{"bmi": 999}, [999]])
def test_one_answer_does_not_settle_another_column(codes):
    frame = patients(999, 999)
    frame.loc[5, "x2"] = -99
    with pytest.raises(InputError, match="'x2' has -99"):
        run(frame, missing_codes=codes)
    assert run(frame, "y ~ bmi", missing_codes=codes).to_dict()["rows"] == 118
    with pytest.raises(InputError, match="Unknown column 'bmj'"):
        run(frame, missing_codes={"bmj": 999})


def test_what_a_list_blanks_is_counted_by_column():
    frame = patients(99, 99, 99).assign(score=np.arange(120) % 101, unused=99)
    notes = run(frame, "y ~ bmi + score", missing_codes=99).notes
    assert "Cells that held a code for missing, 4 in all: 3 in 'bmi', 1 in 'score'." in notes
    assert run(frame, "y ~ bmi + score", missing_codes={"bmi": 99}).to_dict()["rows"] == 117


def test_text_codes_and_decimal_commas(tmp_path):
    frame = patients(np.nan, np.nan, np.nan)
    typed = frame.assign(
        bmi=["Unknown", " unknown", "999,0", *(f"{v}".replace(".", ",") for v in frame.bmi[3:])]
    )
    typed.to_csv(tmp_path / "typed.csv", sep=";", decimal=",", index=False)
    assert_same(run(tmp_path / "typed.csv", missing_codes=["unknown", "999"]), run(frame))


def test_a_time_and_a_measured_outcome_are_checked():
    frame = lifetimes(100)
    frame.loc[:3, "time"] = 999
    with pytest.raises(InputError, match="'time' has 999"):
        run(frame, "Surv(time, status) ~ x1")
    with pytest.raises(InputError, match="'time' has 999"):
        run(frame, "time ~ x1", model="linear")
    assert run(frame, "Surv(time, status) ~ x1", missing_codes=999).to_dict()["rows"] == 96


def test_a_code_may_be_a_category_of_a_predictor_but_not_of_the_outcome():
    frame = simulated(120).assign(smoker=[0, 1, 9] * 40)
    assert run(frame, "y ~ factor(smoker)").to_dict()["rows"] == 120
    assert run(frame, "y ~ factor(smoker)", missing_codes=9).to_dict()["rows"] == 80
    table = Table(frame)
    with pytest.raises(InputError, match="'smoker' has 9"):
        refuse_unsettled_codes(table, interpret(table, "smoker", None, True), is_outcome=True)


@pytest.mark.parametrize(
    "labels", [{3: "Missing"}, {1: "No", 2: "Unknown primary", 3: "Don't know / refused"}]
)
def test_a_value_labelled_as_missing(labels):
    frame = pd.DataFrame({"v": [1, 2, 3] * 4})
    with pytest.raises(InputError, match="'v' has 3, labelled"):
        interpret(Table(frame, {"v": labels}), "v", None)
    for code in (3, labels[3].lower()):
        column = interpret(Table(frame, {"v": labels}, missing_codes=(code,)), "v", None)
        assert list(column.observed) == [True, True, False] * 4


def test_new_rows_are_read_with_the_same_codes():
    model = run(frame := patients(999, 999), missing_codes={"bmi": 999}).model
    assert list(np.isnan(model.predict(frame[:3]))) == [True, True, False]


def test_a_code_in_a_status_is_not_taken_for_censoring():
    frame = lifetimes(100)
    frame.loc[:3, "status"] = 9
    with pytest.raises(InputError, match="'status' has 9, far"):
        run(frame, "Surv(time, status) ~ x1", event=1)

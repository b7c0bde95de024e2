"""What the cells of one column come to mean."""

import datetime

import numpy as np
import pandas as pd
import polars
import pyreadstat
import pytest

import honestfit
from honestfit import InputError
from honestfit.core.options import Options
from honestfit.tables.files import load
from honestfit.tables.interpret import interpret
from tests.support import assert_same, lifetimes

NAN = np.nan
IDS = [110101199003070001, None, 110101199003070002, 110101199003070001, 99]


def read(data, categorical=False, **options):
    return interpret(load(data, Options.of(options)), "v", None, categorical)


@pytest.fixture
def typed(tmp_path):
    def column(cells, categorical=False, **options):
        (path := tmp_path / "d.tsv").write_text("x\tv\n" + "".join(f"1\t{cell}\n" for cell in cells), "utf-8")
        return read(path, categorical, **options)

    return column


def spelled(column):
    return [None if np.isnan(value) else column.levels[int(value)] for value in column.values]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        *((["0", mark, "1", mark], [0, NAN, 1, NAN]) for mark in ("?", "??", "NULL", "Missing", "#DIV/0!")),
        (["60%", "7.5 %", "?", "-3%", "55", "0"], [60, 7.5, NAN, -3, 55, 0]),
        (["60,5%", "7,25%"], [60.5, 7.25]),
        (["$1,200", "$950", "-$5", "($7)"], [1200, 950, -5, -7]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["CHF 1'200.50", "CHF 3"], [1200.5, 3]),
    ],
)
def test_numbers_as_people_type_them(typed, cells, numbers):
    for column in (typed(cells), read({"v": cells})):
        assert not column.levels
        np.testing.assert_array_equal(column.values, numbers)


def test_words_that_are_missing_only_among_numbers_stay_categories(typed):
    assert spelled(typed(["null", "present", "?", "-", "+"])) == ["null", "present", None, "-", "+"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["$5", "€6"], "mixes units"),
        (["60%", "0.5"], "mixes units"),
        (["1", "-", "2", "-"], "row 2 .* has '-'"),
        ([*(f"{i}%" for i in range(10, 30)), "<5%"], "has '<5%'"),
    ],
)
def test_unclear_numbers_are_refused(typed, cells, cause):
    with pytest.raises(InputError, match=cause):
        typed(cells)


@pytest.mark.parametrize(
    ("cells", "option", "answers"),
    [(["1,200", "3,400"], "decimal", (",", ".")), (["Aa", "AA"], "letter_case", ("keep", "merge"))],
)
def test_a_refusal_carries_its_answers(typed, cells, option, answers):
    with pytest.raises(InputError) as raised:
        typed(cells)
    assert (raised.value.column, raised.value.option, raised.value.answers) == ("v", option, answers)


@pytest.mark.parametrize("source", ["csv", "parquet", "xlsx", "sav", "polars", "Int64", "object"])
def test_long_identifiers_stay_apart(tmp_path, source):
    frame = pd.DataFrame({"x": 1, "v": pd.array(IDS, dtype="Int64")})
    text = frame.assign(v=["" if cell is None else str(cell) for cell in IDS])
    path = tmp_path / f"d.{source}"
    data = {
        "csv": lambda: frame.to_csv(path, index=False),
        "parquet": lambda: polars.from_pandas(frame).write_parquet(path),
        "xlsx": lambda: text.to_excel(path, index=False),
        "sav": lambda: pyreadstat.write_sav(text, path),
        "polars": lambda: polars.from_pandas(frame),
        "Int64": lambda: frame,
        "object": lambda: frame.astype(object),
    }[source]()
    column = read(path if data is None else data, True)
    assert spelled(column) == [cell and str(cell) for cell in IDS]
    assert column.levels[0] == "99"


def test_identifiers_that_floats_have_already_merged_are_refused():
    with pytest.raises(InputError, match="last digits are lost"):
        read(pd.DataFrame({"v": np.array(IDS, dtype=float)}), True)
    assert len(read({"v": [1e15 + 1, 1e15 + 2]}).as_category().levels) == 2


def test_codes_are_as_typed_and_in_numeric_order(typed):
    cells = ["250.10", "38.9", "250.1", "038.9", "250", "250.0", "9"]
    known = typed(cells, True)
    assert known.levels == ("9", "38.9", "038.9", "250", "250.0", "250.1", "250.10")
    assert spelled(known) == cells
    assert [spelled(typed([cell], True).like(known))[0] for cell in cells] == cells
    with pytest.raises(InputError, match="never seen"):
        typed(["250.100"], True).like(known)
    with pytest.raises(InputError, match=r"'250\.10', which the model has never seen"):
        typed(["250.1", "250.10"], True).like(typed(["250.1", "9"], True))


def test_codes_are_as_typed_where_the_first_letter_comes_late(typed):
    assert typed(["250.10"] * 300_000 + ["V10", "250.1"], True).levels == ("250.1", "250.10", "V10")


def test_one_number_in_two_spellings_matches(typed):
    assert typed(["1", "1.0", "12.0", "12", "0"], True).levels == ("0", "1", "12")
    doses = typed(["0.50", "1.0", "10"], True)
    assert list(read({"v": [10.0, 0.5, 1]}, True).like(doses).values) == [2, 0, 1]
    assert list(typed(["10,0", "1"], True, decimal=",").like(doses).values) == [2, 1]
    assert (doses.find(1), doses.find("0.5"), doses.find(2)) == (1, 0, None)


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        (["low", "low", ""], ("low (1)", "low (2)", "3")),
        (["NA", "?", "."], ("NA", "?", ".")),
        (["10", "20", "30"], ("10", "20", "30")),
        (["0", "1", "2"], ("0", "1 (2)", "2 (3)")),
        (["aa", "Aa", "AA"], ("aa", "Aa", "AA")),
        (["1", "2", "3"], ()),
    ],
)
def test_labels_never_change_or_remove_a_value(tmp_path, labels, levels):
    frame = pd.DataFrame({"v": [3, 1, 2, NAN]})
    named = {"v": dict(enumerate(labels, 1))}
    pyreadstat.write_sav(frame, path := tmp_path / "d.sav", variable_value_labels=named)
    assert read(path).levels == levels
    np.testing.assert_array_equal(read(path).numbers(), frame.v)


def test_a_duration_is_a_number_of_days():
    frame = lifetimes(60, ties=True)
    spans = frame.assign(time=pd.to_timedelta(frame.time, unit="D"))
    options = {"method": "bootstrap", "resamples": 5, "horizon": 1}
    assert_same(*(honestfit.validate(data, "Surv(time, status) ~ x1", **options) for data in (frame, spans)))
    cells = pd.Series([datetime.timedelta(hours=36), None], dtype=object)
    for data in ({"v": cells}, polars.DataFrame({"v": list(cells)})):
        np.testing.assert_array_equal(read(data).values, [1.5, NAN])


def test_true_and_false_with_gaps_are_numbers_too(typed):
    np.testing.assert_array_equal(typed(["TRUE", "", "FALSE"]).numbers(), [1, NAN, 0])


@pytest.mark.parametrize("dtype", ["float64", "Float64", "float64[pyarrow]", "int64", "bool"])
def test_a_column_is_never_a_view_of_the_users_frame(dtype):
    frame = pd.DataFrame({"v": [1, 0]}).astype(dtype)
    column = read(frame)
    frame.iloc[0, 0] = frame.iloc[1, 0]
    assert list(column.values) == [1, 0]

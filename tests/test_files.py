"""A file as users save it gives the clean file's result."""

import datetime
import gzip
import struct
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import polars
import pyreadstat
import pytest
import rdata

import honestfit
from honestfit.core import limits
from honestfit.core.options import Options
from honestfit.tables import bounded
from honestfit.tables.files import load
from honestfit.tables.interpret import interpret
from tests.support import assert_same, shared, simulated

FRAME = simulated(80, 2).round(3).assign(größe=np.resize(["klein", "groß", "None"], 80))
FRAME.loc[5, "x2"] = np.nan
CLEAN = FRAME.to_csv(index=False)


def run(data, formula="y ~ x1 + x2 + größe", **options):
    return honestfit.validate(data, formula, method="bootstrap", resamples=10, **options)


@pytest.fixture(scope="module")
def clean():
    return run(FRAME)


TEXTS = {
    "tabs": FRAME.to_csv(index=False, sep="\t").encode(),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=",").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "title": f"Trial data, 2nd export\n\n{CLEAN}".encode(),
    "title from a spreadsheet": f"Trial data,,,\n,,,\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("klein\n", "klein\n\n,,,\n").encode(),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n").encode(),
    "row numbers": FRAME.to_csv().encode(),
    "R's write.table": FRAME.to_csv(sep=" ", index_label=False, na_rep="NA").encode(),
    "letter case": CLEAN.replace("klein", "KLEIN", 3).replace("None", "none", 2).encode(),
    "full stops and wide letters": CLEAN.replace("klein", "klein.", 2)
    .replace("None", "\uff2eone", 2)
    .encode(),
    **{
        code: FRAME.to_csv(index=False, na_rep=code).encode()
        for code in ("NA", ".", "#N/A", " ", "?", "NULL")
    },
}


@pytest.mark.parametrize("variant", TEXTS)
def test_text_variants(tmp_path, clean, variant):
    (path := tmp_path / "data.csv").write_bytes(TEXTS[variant])
    result = run(path, None)
    assert_same(result, clean)
    assert (result.to_dict()["rows"], result.to_dict()["rows_dropped"]) == (79, 1)


WRITERS = {
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv(index=False).encode())),
    "xlsx": lambda frame, path: frame.to_excel(path, startrow=2),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": pyreadstat.write_sav,
    "dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "rds": lambda frame, path: rdata.write_rds(path, frame.astype({"größe": "category"})),
    "RData": lambda frame, path: rdata.write_rda(path, {"d": frame.astype({"größe": "category"}), "n": 3}),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_other_formats(tmp_path, clean, extension):
    WRITERS[extension](FRAME, path := tmp_path / f"data.{extension}")
    assert_same(run(path, None), clean)


@pytest.mark.parametrize("extension", [*WRITERS, "csv", "xls", "sas7bdat"])
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 9])
def test_a_damaged_file_is_bad_input(tmp_path, extension, content):
    (path := tmp_path / f"data.{extension}").write_bytes(content)
    with pytest.raises(honestfit.InputError):
        run(path)


def test_a_files_headers_may_be_in_another_case(tmp_path, clean):
    FRAME.rename(columns=str.title).to_csv(path := tmp_path / "data.csv", index=False)
    assert_same(run(path), clean)
    assert clean.evaluate(path).auc.estimate == clean.auc.apparent
    FRAME.assign(Age=1, AGE=2).to_csv(path, index=False)
    with pytest.raises(honestfit.InputError, match="Unknown column 'age'"):
        run(path, "y ~ age")


def test_frames_and_arrays(clean):
    assert_same(run(polars.from_pandas(FRAME)), clean)
    assert_same(run(FRAME.convert_dtypes()), clean)
    assert_same(run(FRAME.drop(columns="y"), None, y=FRAME.y), clean)
    assert_same(run(FRAME[["x1", "x2"]].to_numpy(), None, y=list(FRAME.y)), run(FRAME, "y ~ x1 + x2"))


def test_value_labels_and_declared_missing_codes(tmp_path, clean):
    codes = {1: "klein", 2: "groß", 3: "None"}
    coded = FRAME.assign(y=2 - FRAME.y, größe=np.resize(list(codes), 80), x2=FRAME.x2.fillna(999))
    labels = {"y": {1: "Yes", 2: "No"}, "größe": codes, "x2": {999: "refused"}}
    pyreadstat.write_sav(
        coded, path := tmp_path / "d.sav", variable_value_labels=labels, missing_ranges={"x2": [999]}
    )
    for event in (None, "yes", 1):
        assert_same(result := run(path, event=event), clean)
        assert result.to_dict()["event"] == "Yes"


def test_a_sheet_is_chosen_by_name(tmp_path, clean):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"name": ["y"], "meaning": ["died"]}).to_excel(book, sheet_name="codebook", index=False)
        FRAME.to_excel(book, sheet_name="data", index=False)
    assert_same(run(path, sheet="data"), clean)
    with pytest.raises(honestfit.InputError, match="Did you mean 'data'"):
        run(path, sheet="dta")
    with pytest.raises(honestfit.InputError, match="'codebook', was read; sheet= chooses 'data'"):
        run(path)


def labelled(read):
    return lambda path: read(path, apply_value_formats=True)[0]


@pytest.mark.parametrize(
    ("name", "read", "formula", "event"),
    [
        ("TBI.sav", labelled(pyreadstat.read_sav), "d.mort ~ age + trial + d.pupil + cause + hb", None),
        ("ICU.SAV", labelled(pyreadstat.read_sav), "sta ~ age + sex + sys + typ + loc", "Dead"),
        ("lbw.dta", labelled(pyreadstat.read_dta), "low ~ age + lwt + race + smoke", "oui"),
        ("lowbwt.sas7bdat", lambda path: pd.read_sas(path, encoding="latin-1"), "low ~ age + race", None),
        ("support1000_for432.xlsx", pd.read_excel, "hospdead ~ age + sex + dzgroup + meanbp + alb", None),
        ("titanic3.xls", lambda path: pd.read_excel(path, engine="calamine"), "survived ~ age + sex", None),
    ],
)
def test_real_files_match_their_table_as_csv(tmp_path, name, read, formula, event):
    path = shared(f"data/native/{name}")
    read(path).to_csv(csv := tmp_path / "clean.csv", index=False)
    assert_same(run(path, formula, event=event), run(csv, formula, event=event))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("x2", "x1"), "Duplicate column names: 'x1'"),
        (CLEAN + "1,2,3,klein,5\n", "Line 82 has more cells"),
        (CLEAN + "1,<5,3,klein\n", r"'x1' holds numbers, but row 81 \(line 82 of the file\) has '<5'"),
        (CLEAN + "1,Inf,3,klein\n", "'x1' is infinite.* in row 81"),
        (FRAME[["y", "x1"]].to_csv(index=False, header=False), "Add a header row"),
        ("y,x1\n", "no rows"),
        ("y,x1\n" + "".join(f'{i % 2},"1,{100 + i}"\n' for i in range(40)), "decimals or thousands"),
    ],
)
def test_errors_name_their_cause(tmp_path, text, cause):
    (path := tmp_path / "data.csv").write_text(text)
    with pytest.raises(honestfit.InputError, match=cause):
        run(path, None)


def opened(path, **options):
    return load(path, Options.of(options))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("≥III", "utf-8"), ("是", "utf-8"), ("I°", "cp1252"), ("€\u2019", "cp1252"), ("≥µ", "utf-16")],
)
def test_text_is_as_typed(tmp_path, word, encoding):
    (path := tmp_path / "d.csv").write_text(CLEAN.replace("groß", word).replace("größe", "g"), encoding)
    assert word in interpret(opened(path), "g", None).levels


HEADER, *ROWS = CLEAN.splitlines()
SUMS = ",".join(f"{FRAME[name].sum():.3f}" for name in ("y", "x1", "x2"))
MARGINS = {
    "comments": (["#Relapse,A,B,Size", "#1,1,1,1", HEADER, *ROWS], "above the header (lines 1, 2)"),
    "many comments": (["# a; b; c"] * 99 + [HEADER, *ROWS], "(lines 1, 2, 3, 4, 5 and 94 more)"),
    "descriptions": ([HEADER, "Relapse,First,Second,Size", *ROWS], "below the header (line 2)"),
    "units": ([HEADER, "0/1,Dose,Count,Size", ",%,10^9/L,", *ROWS], "below the header (lines 2, 3)"),
    "a comment among the rows": ([HEADER, *ROWS[:9], "# site B", *ROWS[9:]], "comments (line 11)"),
    "two files joined": ([HEADER, *ROWS[:9], HEADER, *ROWS[9:]], "the header again (line 11)"),
    "totals": ([HEADER, *ROWS, "", "Total,1.5,2.5,", "Mean,0.1,0.2,"], "footnotes (lines 83, 84)"),
    "bare sums": ([HEADER, *ROWS, f"{SUMS},"], "footnotes (line 82)"),
    "a Markdown fence": (["```csv", HEADER, *ROWS, "```"], "footnotes (line 83)"),
    "a footnote": ([HEADER, *ROWS, "Source: the registry"], "footnotes (line 82)"),
}


@pytest.mark.parametrize(
    ("variant", "extension"),
    [*((name, "csv") for name in MARGINS), ("comments", "xlsx"), ("units", "xlsx"), ("totals", "xlsx")],
)
def test_rows_that_are_not_cases_are_passed_over_and_named(tmp_path, clean, variant, extension):
    lines, note = MARGINS[variant]
    path = tmp_path / f"d.{extension}"
    if extension == "csv":
        path.write_text("\n".join(lines), "utf-8")
    else:
        pd.DataFrame([line.split(",") for line in lines]).to_excel(path, header=False, index=False)
    assert len(opened(path).frame) == 80
    assert note in opened(path).notes[0]
    assert_same(run(path, None), clean)


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "unknown,refused,<5,", *ROWS],
        [HEADER, ",haemolysed,haemolysed,klein", *ROWS],
        [HEADER, "1,haemolysed,haemolysed,riesig", *ROWS],
        [HEADER, *ROWS, "1,,,"],
        [HEADER, *ROWS, "#81,,,"],
        [f"#{HEADER}", *ROWS],
        [f"#,{HEADER}", *(f"#{i},{row}" for i, row in enumerate(ROWS))],
        [f"resection,{HEADER}", *(f"Partial,{row}" for row in ROWS), f"Total,{ROWS[0]}"],
        [f"id,{HEADER}", *(f"P{i},{row}" for i, row in enumerate(ROWS)), "P80,,,,"],
    ],
)
def test_a_patients_row_is_never_passed_over(tmp_path, lines):
    (path := tmp_path / "d.csv").write_text("\n".join(lines), "utf-8")
    assert (len(opened(path).frame), opened(path).notes) == (len(lines) - 1, ())


def test_a_duplicate_header_matters_only_if_it_is_used(tmp_path, clean):
    frame = FRAME.assign(a=1, b=2).rename(columns={"a": "note", "b": "note"})
    frame.to_csv(path := tmp_path / "d.csv", index=False)
    for data in (frame, path):
        assert_same(run(data), clean)
        assert_same(run(data, "y ~ . - note"), clean)
        with pytest.raises(honestfit.InputError, match="Duplicate column names: 'note'"):
            run(data, "y ~ .")


@pytest.mark.parametrize("extension", ["xlsx", "parquet", "sav"])
@pytest.mark.parametrize("end", [datetime.date(9999, 12, 31), datetime.datetime(9999, 12, 31)])
def test_a_far_date_that_is_not_used_stops_nothing(tmp_path, clean, extension, end):
    frame = FRAME.assign(end=pd.Series([end] * 80, dtype=object))
    WRITERS[extension](frame, path := tmp_path / f"d.{extension}")
    assert_same(run(path), clean)


@pytest.mark.parametrize(
    ("name", "rows", "convert"),
    [
        ("labelled_integer.rds", 285, np.round),
        ("integer64.rds", 285, lambda bmi: np.round(10 * bmi)),
        ("odd_unused_columns.rds", 285, np.positive),
    ],
)
def test_rs_own_files(name, rows, convert):
    column = interpret(opened(shared(f"faults/{name}")), "bmi", None)
    assert column.observed.sum() == rows
    np.testing.assert_allclose(column.values, convert(pd.read_csv(shared("faults/clean_with_holes.csv")).bmi))


def test_an_r_matrix_column_is_refused_by_name():
    with pytest.raises(honestfit.InputError, match="'s' holds a matrix"):
        run(shared("faults/odd_unused_columns.rds"), "y ~ age + s")


def test_a_workspace_with_two_frames_needs_a_choice(tmp_path):
    rdata.write_rda(path := tmp_path / "d.rda", {"a": FRAME[["y", "x1"]], "b": FRAME[["y", "x2"]]})
    assert opened(path, sheet="b").names == ["y", "x2"]
    with pytest.raises(honestfit.InputError, match="several data frames") as raised:
        opened(path)
    assert raised.value.answers == ("a", "b")


@pytest.mark.parametrize("index", ["x1", ["y", "größe"]])
def test_a_parquet_index_is_a_column_if_it_has_a_name(tmp_path, clean, index):
    FRAME.set_index(index).to_parquet(path := tmp_path / "d.parquet")
    assert_same(run(path), clean)
    FRAME.rename_axis("row").to_parquet(path)
    assert list(opened(path).frame["row"]) == list(range(80))
    FRAME.sample(frac=1, random_state=0).to_parquet(path)
    assert opened(path).names == list(FRAME)


@pytest.mark.parametrize(("extension", "writer"), [("sav", "sav"), ("dta", "dta"), ("xpt", "xport")])
def test_variable_labels_are_kept(tmp_path, extension, writer):
    write = getattr(pyreadstat, f"write_{writer}")
    write(FRAME[["y", "x1", "x2"]], path := str(tmp_path / f"d.{extension}"), column_labels={"x1": "Age"})
    assert opened(path).descriptions == {"x1": "Age"}
    assert opened(path).respelled({"X1"}).descriptions == {"X1": "Age"}
    assert_same(run(path, "y ~ x1 + x2"), run(FRAME, "y ~ x1 + x2"))


def test_a_file_that_ends_in_nul_bytes_is_refused(tmp_path):
    (path := tmp_path / "d.csv").write_bytes(CLEAN.encode()[:900] + bytes(900))
    with pytest.raises(honestfit.InputError, match="NUL bytes: the file is damaged"):
        run(path)


def test_a_packed_file_is_measured_before_it_is_kept(tmp_path, monkeypatch):
    (path := tmp_path / "d.csv.gz").write_bytes(gzip.compress(text := b"0,1\n" * 10**7, 1))
    monkeypatch.setattr(bounded, "UNMEASURED", 10**6)
    assert bounded.read_bytes(path) == text
    monkeypatch.setattr(limits, "TEXT_BYTES", 3 * 10**7)
    tracemalloc.start()
    with pytest.raises(honestfit.InputError, match="Too many bytes"):
        run(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_a_sheet_with_a_cell_far_outside_its_table_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path := tmp_path / "d.xlsx")
    with pytest.raises(honestfit.InputError, match="Cannot read"):
        run(path)


def test_an_xls_whose_sectors_run_in_a_circle_is_refused(tmp_path):
    raw = bytearray(shared("data/native/titanic3.xls").read_bytes())
    (directory,) = struct.unpack_from("<I", raw, 48)
    (table,) = struct.unpack_from("<I", raw, 76 + 4 * (directory // 128))
    struct.pack_into("<I", raw, 512 * (table + 1) + 4 * (directory % 128), directory)
    (path := tmp_path / "d.xls").write_bytes(raw)
    with pytest.raises(honestfit.InputError, match="Cannot read"):
        run(path)

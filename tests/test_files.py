"""A file as users save it gives the clean file's result."""

import gzip

import numpy as np
import pandas as pd
import polars
import pyreadstat
import pytest
import rdata

import honestfit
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
    **{code: FRAME.to_csv(index=False, na_rep=code).encode() for code in ("NA", ".", "#N/A", " ")},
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

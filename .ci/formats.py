"""Writes one table in each format into the folder given, and checks that all give the same result.

No library writes .sas7bdat. Its reader is that of the SPSS, Stata and .xpt files.
"""

import json
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import rdata
import xlwt
from rdata.conversion.to_r import ConverterFromPythonToR
from rdata.unparser import unparse_file

import honestfit
from honestfit.cli import main

FORMULA = "y ~ age + sex + grade"


def write_xls(frame, path):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    for i, row in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for j, cell in enumerate(row):
            if not pd.isna(cell):
                sheet.write(i, j, cell)
    book.save(path)


def for_r(frame):
    """rdata cannot write pandas' default type for text."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("str"), "string[python]"))


def write_labelled_rds(frame, path):
    """With the outcome as R's haven package leaves it."""
    data = ConverterFromPythonToR().convert_to_r_data(for_r(frame))
    outcome = data.object.value[0]
    outcome.attributes = ConverterFromPythonToR().convert_to_r_attributes(
        {"label": "Relapse", "class": np.array(["haven_labelled", "vctrs_vctr", "double"])}
    )
    outcome.info.attributes = outcome.info.object = True
    unparse_file(path, data)


WRITERS = {
    "d.csv": lambda frame, path: frame.to_csv(path, index=False),
    "d.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "d.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="cp1252"),
    "d.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "d.ods": lambda frame, path: frame.to_excel(path, index=False),
    "d.xls": write_xls,
    "d.sav": lambda frame, path: pyreadstat.write_sav(
        frame, path, variable_value_labels={"y": {0: "no", 1: "yes"}}
    ),
    "d.zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "d.dta": pyreadstat.write_dta,
    "d.xpt": pyreadstat.write_xport,
    "d.parquet": lambda frame, path: frame.to_parquet(path),
    "d.rds": lambda frame, path: rdata.write_rds(path, for_r(frame).astype({"sex": "category"})),
    "labelled.rds": write_labelled_rds,
    "d.RData": lambda frame, path: rdata.write_rda(path, {"patients": for_r(frame)}),
}


def table():
    rng = np.random.default_rng(0)
    age = rng.normal(60, 10, 120).round(1)
    y = (rng.random(120) < 1 / (1 + np.exp((60 - age) / 10))).astype(float)
    age[5] = np.nan
    sex, grade = rng.choice(["F", "M"], 120), rng.choice(["léger", "sévère"], 120)
    return pd.DataFrame({"y": y, "age": age, "sex": sex, "grade": grade})


def validated(*words):
    with redirect_stdout(StringIO()) as printed:
        status = main(["validate", *words, "--json"])
    assert status == 0, words
    return json.loads(printed.getvalue())


folder, frame = Path(sys.argv[1]), table()
expected = honestfit.validate(frame, FORMULA).auc.estimate
for name, write in WRITERS.items():
    write(frame, path := str(folder / name))
    found = validated(path, FORMULA)
    assert found["rows"] == 119, name
    assert abs(found["metrics"]["auc"]["estimate"] - expected) < 1e-9, name
outputs = {"report": "report.html", "plot": "plot.png", "table": "table.md", "coefficients": "model.csv"}
validated(path, FORMULA, "--permutations=2", *(f"--{what}={folder / name}" for what, name in outputs.items()))
assert all((folder / name).stat().st_size for name in outputs.values())
print(f"{len(WRITERS)} kinds of file give the same result.")

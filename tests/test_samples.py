"""A matrix and its sample sheet give what the table joined by hand gives."""

import numpy as np
import pandas as pd
import pytest

import honestfit
from honestfit import InputError
from honestfit.cli import main

QUICK = {"resamples": 10, "repeats": 1, "jobs": 1}
GENES = ["TP53", "EGFR", "KRAS", "MYC", "PTEN"]


def study(rows=40, seed=0, name="TCGA-{:02}-A"):
    rng = np.random.default_rng(seed)
    names = [name.format(i + 1) for i in range(rows)]
    matrix = pd.DataFrame(rng.normal(size=(rows, 5)).round(3), names, GENES)
    y = (matrix["TP53"] + rng.normal(size=rows) > 0).astype(int).to_numpy()
    sheet = pd.DataFrame({"sample": names, "y": y, "age": rng.integers(30, 80, rows), "relapse": y})
    return matrix, sheet.sample(frac=1, random_state=1), matrix.assign(y=y)


def cbioportal(matrix):
    table = matrix.T.rename_axis("Hugo_Symbol").reset_index()
    table.insert(1, "Entrez_Gene_Id", range(1, 6))
    return table.to_csv(sep="\t", index=False)


def geo(matrix):
    about = "".join(f'!Series_summary\t"part {i}"\n' for i in range(70))
    titles = "\t".join(["!Sample_title", *(f'"tumour {i}"' for i in range(len(matrix)))])
    body = matrix.T.rename_axis("ID_REF").to_csv(sep="\t")
    return f"{about}\n{titles}\n!series_matrix_table_begin\n{body}!series_matrix_table_end\n"


def mangled(matrix):
    return matrix.rename(index=lambda name: "X" * name[0].isdigit() + name.replace("-", ".")).T.to_csv()


LAYOUTS = {
    "columns": lambda matrix: matrix.T.to_csv(),
    "write.table": lambda matrix: matrix.T.to_csv(sep="\t", index_label=False),
    "rows": lambda matrix: matrix.to_csv(),
    "headed rows": lambda matrix: matrix.rename_axis("id").reset_index().to_csv(),
    "cbioportal": cbioportal,
    "geo": geo,
    "mangled": mangled,
}


@pytest.mark.parametrize("name", ["TCGA-{:02}-A", "{}", "{:04}"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_join_as_by_hand(layout, name, tmp_path):
    matrix, sheet, whole = study(name=name)
    matrix, whole = matrix[::-1], whole[::-1]
    (tmp_path / "m.txt").write_text(LAYOUTS[layout](matrix))
    sheet.reset_index(drop=True).to_csv(tmp_path / "s.csv")
    result = honestfit.validate(tmp_path / "m.txt", "y ~ .", samples=tmp_path / "s.csv", **QUICK)
    by_hand = honestfit.validate(whole, "y ~ .", **QUICK)
    pd.testing.assert_series_equal(result.coefficients, by_hand.coefficients)
    assert list(result.predictions().index) == list(whole.index)


@pytest.mark.parametrize("turned", [False, True])
def test_every_job_takes_a_sheet(turned, tmp_path):
    (matrix, sheet, whole), (other, others, outside) = study(), study(seed=1, name="B{}")
    matrix, other = (matrix.T, other.T) if turned else (matrix, other)
    expected = honestfit.validate(whole, "y ~ .", external=outside, **QUICK)
    result = honestfit.validate(matrix, "y", samples=sheet, external=other, external_samples=others, **QUICK)
    with pytest.warns(UserWarning, match="Only in the sample sheet"):
        shared = honestfit.validate(matrix, "y", samples=pd.concat([sheet, others]), external=other, **QUICK)
    scores = [result.external, shared.external, result.evaluate(other, samples=others.set_index("sample"))]
    assert [score.auc.estimate for score in scores] == pytest.approx([expected.external.auc.estimate] * 3)
    with pytest.warns(UserWarning, match="'B1'"):
        risks = result.predict(other, samples=others[others["sample"] != "B1"])
    np.testing.assert_allclose(risks, [np.nan, *expected.predict(outside)[1:]])
    updated = honestfit.update(other, result.model, samples=others, how="slope", **QUICK)
    assert updated.auc.apparent == pytest.approx(expected.external.auc.estimate)
    compared = honestfit.compare(matrix, ["y ~ .", "y ~ . + age"], samples=sheet, **QUICK)
    assert [len(each.cases.design.columns) for each in compared.study.results.values()] == [5, 6]
    compared.save_report(tmp_path / "r.html")
    assert "TCGA" not in (tmp_path / "r.html").read_text()


@pytest.mark.filterwarnings("default")
def test_strays_are_named_in_the_terminal_only(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    matrix, sheet, _ = study()
    matrix[1:].T.to_csv("m.csv")
    sheet[sheet["sample"] != "TCGA-05-A"].to_csv("s.csv", index=False)
    words = ["validate", "m.csv", "y ~ .", "--samples", "s.csv", "--resamples", "10", "--jobs", "1"]
    outputs = ["--report", "r.html", "--save-model", "m.json", "--predictions", "p.csv", "--json"]
    with pytest.warns(UserWarning, match="TCGA-0[15]-A"):
        result = honestfit.validate("m.csv", "y ~ .", samples="s.csv", **QUICK)
    assert main(words + outputs) == 0
    printed = capsys.readouterr()
    assert "TCGA-01-A" in printed.err and "TCGA-05-A" in printed.err
    page = (tmp_path / "r.html").read_text()
    assert "38 samples are in both" in page and "--samples=s.csv" in page
    assert "TCGA" not in printed.out + page + (tmp_path / "m.json").read_text()
    predicted = pd.read_csv("p.csv", index_col="sample")
    assert list(predicted.index[predicted["risk"].isna()]) == ["TCGA-05-A"]
    assert main([*words, "--predictions", "s.csv"]) == 2
    assert main(["predict", "m.csv", "m.json", "--samples", "s.csv", "--out", "s.csv"]) == 2
    with pytest.raises(InputError, match="is an input"):
        result.save_table("s.csv")


def test_blank_and_repeated_genes_get_names_of_their_own():
    matrix, sheet, _ = study()
    table = matrix.T.reset_index(drop=True).astype(object)
    table.loc[5] = "null"
    table.insert(0, "Hugo_Symbol", ["A", "A", None, "B", "B", "C"])
    table.insert(1, "Entrez_Gene_Id", [1, 2, 3, 4, 4, 5])
    result = honestfit.validate(table, "y ~ .", samples=sheet, **QUICK)
    assert list(result.study.cases.design.columns) == ["A_1", "A_2", "3", "B_4", "B_4.1"]
    assert "no values, and were left out: 1" in " ".join(result.notes)


def test_doubtful_joins_are_refused(tmp_path):
    matrix, sheet, _ = study()
    numbered, numbers, _ = study(name="{}")
    for data, samples, more, message in [
        (matrix.T, pd.concat([sheet, sheet[:1]]), {}, "more than once in the sample sheet"),
        (pd.concat([matrix, matrix[:1]]).T, sheet, {}, "more than once in the matrix"),
        (pd.concat([matrix, matrix[:1]]), sheet, {}, "more than once in the matrix"),
        (matrix.T, sheet.assign(sample=[*sheet["sample"][:9], *map(str, range(31))]), {}, "Too few.*: 9"),
        (matrix.T, sheet.assign(MYC=1), {}, "both have 'MYC'"),
        (numbered.T, numbers.assign(patient_id=range(1, 41)), {}, "in different ways"),
        (matrix.T, sheet, {"external": matrix.T}, "not new cases"),
        (matrix.to_numpy(), sheet, {}, "an array has no names"),
    ]:
        with pytest.raises(InputError, match=message):
            honestfit.validate(data, "y ~ .", samples=samples, **more)


@pytest.mark.parametrize(("layout", "formula"), [("columns", "y ~ ."), ("cbioportal", "y"), ("geo", None)])
def test_a_matrix_alone_asks_for_its_sheet(layout, formula, tmp_path):
    (tmp_path / "m.txt").write_text(LAYOUTS[layout](study()[0]))
    with pytest.raises(InputError, match="samples="):
        honestfit.validate(tmp_path / "m.txt", formula)

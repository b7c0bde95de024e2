"""What goes into a paper: Table 1, the flow of rows, Word, and the guide to TRIPOD+AI."""

import io
import re
import zipfile

import docx
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from lifelines import KaplanMeierFitter
from PIL import Image
from pytest import approx
from sklearn.linear_model import LogisticRegression

import honestfit
from honestfit.cli import main
from honestfit.estimates.calibration import calibration_groups
from honestfit.report import document as documents
from honestfit.report.blocks import Document, Grid, Heading, Picture
from honestfit.report.chapters import Chapter
from honestfit.report.decimals import evenly
from honestfit.report.phrases import Section
from honestfit.report.plots import Plot
from honestfit.report.tripod import NOT_APPLICABLE, items
from honestfit.report.word import TEXT_WIDTH, as_word
from tests.support import EXAMPLE, lifetimes, noise, simulated

QUICK = {"resamples": 10, "repeats": 1, "jobs": 1}
ODD = ["<script>", "a&b\x07", "=1+1"]


def patients(rows=400):
    rng = np.random.default_rng(3)
    frame = simulated(rows).assign(
        age=rng.normal(60, 12, rows),
        stage=rng.choice(["I", "II", "III"], rows),
        smokes=rng.integers(2, size=rows),
        site=rng.choice(["A", "B", "C"], rows),
    )
    return frame.assign(x1=frame.x1.mask(rng.random(rows) < 0.1), age=frame.age.mask(np.arange(rows) < 7))


@pytest.fixture(scope="module")
def held_out():
    formula, rows = "y ~ x1 + age + stage + smokes", {"subset": "age >= 45", "holdout": "site == 'C'"}
    return honestfit.validate(patients(), formula, missing="impute", **rows, **QUICK)


def blocks(result, kind):
    return [block for block in documents.document(result.study).blocks if isinstance(block, kind)]


def flows(result):
    return [dict(grid.rows[1:]) for grid in blocks(result, Grid) if grid.caption.startswith("The flow")]


def test_table_1_matches_pandas(held_out):
    table, adults = held_out.describe(), patients().query("age >= 45")
    own, outside = adults.query("site != 'C'"), adults.query("site == 'C'")
    groups = {"Development data": own, "No event": own[own.y == 0], "Event": own[own.y == 1]}
    assert list(table) == [*groups, "Missing", "Outside data", "Missing outside"]
    for heading, rows in (groups | {"Outside data": outside}).items():
        cells = table[heading]
        assert cells["Rows"] == str(len(rows))
        for name, form in {"age": "{:.0f}", "x1": "{:z.1f}"}.items():
            quartiles = map(form.format, rows[name].quantile([0.5, 0.25, 0.75]))
            assert cells[f"{name}, median (quartiles)"] == "{} ({} to {})".format(*quartiles)
        for label, has in {"stage: II": rows.stage == "II", "smokes: 1": rows.smokes == 1}.items():
            assert cells[label] == f"{has.sum()} ({has.mean():.1%})"
    holes = table.loc["x1, median (quartiles)", ["Missing", "Missing outside"]]
    assert list(holes) == [str(rows.x1.isna().sum()) for rows in (own, outside)]


def test_the_flow_accounts_for_every_row(held_out):
    frame, (own, outside) = patients(), flows(held_out)
    adults = frame[frame.age >= 45]
    kept = adults[adults.site != "C"]
    counts = [400, (frame.age < 45).sum(), 7, len(adults) - len(kept), 0, len(kept)]
    assert list(map(int, own.values())) == [*counts, kept.x1.isna().sum(), kept.y.sum()]
    assert int(outside["Rows held out"]) == int(outside["Rows analysed"]) == len(adults) - len(kept)


def test_the_flow_counts_incomplete_rows_and_held_out_rows_of_known_people():
    frame = patients().assign(person=np.arange(400) // 2, late=np.arange(400) > 300)
    result = honestfit.validate(frame, "y ~ x1 + age", cluster="person", holdout="late == 1", **QUICK)
    (own, outside), early = flows(result), frame[:301]
    assert int(own["Left out for missing values"]) == len(early) - len(early.dropna())
    assert (own["in age"], result.describe().Missing["age, median (quartiles)"]) == ("7", "7")
    assert list(outside.values())[:2] == ["99", "1"]


def test_a_comparison_describes_every_models_predictors_beside_the_outside_data():
    frame = patients()
    result = honestfit.compare(frame, ["y ~ x2", "y ~ x1", "y ~ stage"], holdout="site == 'C'", **QUICK)
    outside, rows = result.describe()["Outside data"], frame.query("site == 'C'")
    complete = rows.dropna(subset="x1")
    assert outside["stage: I"].startswith(f"{(complete.stage == 'I').sum()} (")
    flow = flows(result)[1]
    assert (int(flow["Rows held out"]), int(flow["Rows analysed"])) == (len(rows), len(complete))
    assert blocks(result, Picture)[0].kind == "calibration"


def test_variable_labels_name_the_lines_and_the_outcome(tmp_path):
    labels = {"y": "Death in hospital", "age": "Age in years"}
    pyreadstat.write_sav(
        patients()[["y", "age", "x2"]], path := str(tmp_path / "a.sav"), column_labels=labels
    )
    result = honestfit.validate(path, "y ~ age + x2", **QUICK)
    assert "Age in years [age], median (quartiles)" in result.describe().index
    assert documents.document(result.study).title.endswith("Death in hospital [y = 1]")


def test_tiny_groups_are_not_described():
    frame = simulated(200).assign(
        kind=["odd", *["b"] * 60, *["c"] * 139],
        rare=(np.arange(200) < 2).astype(int),
        x3=lambda rows: rows.x3.where((rows.y == 0) | (rows.y.cumsum() <= 3)),
    )
    table = honestfit.validate(frame, "y ~ x3 + kind + rare", missing="impute", **QUICK).describe()
    assert (
        table.Event["x3, median (quartiles)"] == table.Event["rare: 1"] == table["No event"]["rare: 1"] == "*"
    )
    assert table.All["kind: b or odd"] == "61 (30.5%)"
    few_events = honestfit.validate(noise(60, 2, events=6), **QUICK).describe()
    assert list(few_events) == ["All"]
    assert "not split by outcome" in few_events.attrs["notes"][0]


def test_levels_that_are_all_rare_are_only_counted():
    frame = simulated(60).assign(ward=[f"Secret{i % 20}" for i in range(60)])
    table = honestfit.validate(frame, "y ~ ward", penalty="ridge", lambda_=1, **QUICK).describe()
    assert table.All["ward, number of categories"] == "20"
    assert "Secret" not in table.to_csv()


def test_a_median_is_not_a_patients_own_value():
    frame = simulated(41).assign(x1=np.random.default_rng(1).integers(10**6, size=41))
    line = honestfit.validate(frame, "y ~ x1", **QUICK).describe().loc["x1, median (quartiles)"]
    figures = [int(text.replace(",", "")) for text in re.findall(r"[\d,]+", " ".join(line))]
    assert figures[0] == approx(frame.x1.median(), abs=5000)
    assert not set(figures) & set(frame.x1)


def test_a_wide_table_is_summed_up():
    frame = noise(53, 300)
    result = honestfit.validate(frame, select="top-3", external=frame, **QUICK)
    table = result.describe()
    assert table["Development data"]["Predictors that are numbers"] == "300"
    assert {line.split(",")[0] for line in table.index if "median" in line} == set(result.model.terms)
    ridge = honestfit.validate(frame, penalty="ridge", lambda_=1, **QUICK)
    assert len(ridge.describe()) < 10
    assert {item.number: item.where for item in items(ridge.study)}["22"] == ""  # too long to be written out


def test_other_outcomes_are_described():
    timed = honestfit.validate(lifetimes(), "Surv(time, status) ~ x1", **QUICK)
    assert any("follow-up" in line for line in timed.describe().index)
    measured = honestfit.validate(simulated(), "x1 ~ x2", model="linear", **QUICK).describe()
    assert (list(measured), measured.index[1]) == (["All"], "x1, median (quartiles)")
    with pytest.raises(honestfit.InputError, match="rows to describe"):
        timed.model.describe()


def test_grouped_points_are_kaplan_meier_estimates():
    frame = lifetimes(600, ties=True)
    result = honestfit.validate(frame, "Surv(time, status) ~ x1 + x2", horizon=0.6, **QUICK)
    risks = pd.Series(result.predict(frame))
    tenths = pd.qcut(risks, 10, labels=False)
    observed = [1 - KaplanMeierFitter().fit(g.time, g.status).predict(0.6) for _, g in frame.groupby(tenths)]
    points = calibration_groups(result.study.assessment.scored)
    assert list(points.observed) == approx(observed)
    assert list(points.predicted) == approx(list(risks.groupby(tenths).mean()))


def test_the_calibration_plot_keeps_equal_predictions_together_and_quotes_the_table():
    frame = patients()
    result = honestfit.validate(frame, "y ~ stage", **QUICK)
    (ax,) = result.plot("calibration").axes
    (points,) = (line for line in ax.lines if line.get_label() == "Groups, apparent")
    assert list(points.get_ydata()) == approx(sorted(frame.groupby("stage").y.mean()))
    for one in (result, result.evaluate(frame[:200])):
        lines = one.plot("calibration").axes[0].texts[0].get_text().splitlines()[1:]
        shown = [found for name, found in one.metrics.items() if name != "brier"]
        assert lines == [f"{e.metric.label} {e.estimate:z.3f} ({e.low:z.3f} to {e.high:z.3f})" for e in shown]


def test_word_has_the_pages_headings_tables_and_numbered_captions(held_out, tmp_path):
    held_out.save_report(path := tmp_path / "paper.docx")
    file, grids, pictures = docx.Document(path), blocks(held_out, Grid), blocks(held_out, Picture)

    def styled(name):
        return [line.text for line in file.paragraphs if line.style.name == name]

    assert styled("Heading 1") == [chapter for chapter in Chapter if chapter is not Chapter.FURTHER]
    assert [text.split(":")[0] for text in styled("Normal")[:3]] == ["Outcome", "Model", "Data"]
    cells = [[[" ".join(c.text.split()) for c in row.cells] for row in t.rows] for t in file.tables]
    assert cells == [grid.rows for grid in grids]
    for series, found in {"Table": grids, "Figure": pictures}.items():
        captions = [text for text in styled("Caption") if text.startswith(series)]
        assert captions == [f"{series} {i + 1}. {block.caption}" for i, block in enumerate(found)]
    assert (pictures[0].kind, len(file.inline_shapes)) == ("calibration", len(pictures))
    about = file.core_properties
    assert (about.author, about.last_modified_by, about.comments) == ("", "", "")
    assert [name for name in zipfile.ZipFile(path).namelist() if "docProps" in name] == ["docProps/core.xml"]


def test_awkward_names_stay_text_in_word(tmp_path):
    result = honestfit.validate(simulated().set_axis(["y", *ODD], axis=1), metrics=["auc"], **QUICK)
    result.model.save_table(path := tmp_path / "model.docx")
    terms = [cell.text for cell in docx.Document(path).tables[0].columns[0].cells]
    assert terms == ["Term", "Intercept", "<script>", "a&b?", "=1+1"]
    result.save_report(path)
    assert any("`<script>`" in line.text and "`a&b?`" in line.text for line in docx.Document(path).paragraphs)


def test_a_wide_table_goes_on_below_and_loses_nothing():
    rows = [["Centre", *(f"Metric {j}" for j in range(20))], ["x" * 200, *["-0.123 (-0.456 to 0.789)"] * 20]]
    tables = docx.Document(io.BytesIO(as_word(Document("", [Grid(rows, "Wide.", number=1)])))).tables
    assert all(sum(column.width for column in table.columns) <= 1.001 * TEXT_WIDTH for table in tables)
    assert [cell.text for table in tables for cell in table.rows[0].cells[1:]] == rows[0][1:]
    assert {table.cell(0, 0).text for table in tables} == {"Centre"}


def test_every_kind_of_result_goes_into_word(tmp_path):
    frame, old = patients().dropna(), honestfit.published("y", log_odds="x1 - 0.5")
    results = {
        "Update": honestfit.update(frame, old, metrics=["auc"], **QUICK),
        "Evaluation": old.evaluate(frame),
        "Comparison": honestfit.compare(frame, ["y ~ x1", "y ~ x1 + x2"], **QUICK),
        "A prediction model": old,
        "What validation": honestfit.noise_study(rows=30, events=15, predictors=[2], tables=2, jobs=1),
    }
    for title, result in results.items():
        result.save_report(path := tmp_path / "paper.docx")
        file = docx.Document(path)
        assert file.paragraphs[0].text.startswith(title)
        assert file.paragraphs[2].text.startswith("Outcome: ")
        assert file.tables


def test_an_unknown_section_and_plot_find_a_place(held_out, monkeypatch):
    found = [*documents.sections(held_out.study), Section("Novel", ["Words."], [["a"], ["b"]])]
    monkeypatch.setattr(documents, "sections", lambda study: found if study is held_out.study else [])
    monkeypatch.setattr(documents, "plots_of", lambda study: {"novel": Plot(print, "New.")})
    placed = documents.document(held_out.study).blocks
    heading, _, grid, picture = placed[placed.index(Heading("Further results")) + 1 :][:4]
    assert (heading.text, grid.caption, picture.kind) == ("Novel", "Novel.", "novel")


def test_the_guide_to_tripod_is_true_of_the_run(held_out):
    frame = patients().dropna()
    plain = honestfit.validate(frame, "y ~ x1", by="site", **QUICK)
    results = {
        "plain": plain,
        "held out": held_out,
        "scikit": honestfit.validate(frame, "y ~ x1", model=LogisticRegression(), **QUICK),
        "evaluation": plain.evaluate(frame),
        "update": honestfit.update(frame, plain.model, **QUICK),
    }
    where = {name: {item.number: item.where for item in items(r.study)} for name, r in results.items()}
    for name, result in results.items():
        assert len(where[name]) == 52
        assert {int(number.rstrip("abcdefg")) for number in where[name]} == set(range(1, 28))
        named = {part for places in where[name].values() for part in places.split("; ")} & set(Chapter)
        assert named <= {heading.text for heading in blocks(result, Heading)}
    expected = {
        "20c": [NOT_APPLICABLE, "Participants", NOT_APPLICABLE, "", ""],
        "22": ["The model", "The model", "", NOT_APPLICABLE, "The model"],
        "23b": ["Performance", *["Not examined"] * 4],
        "24": [*[NOT_APPLICABLE] * 4, "Performance; The model"],
    }
    assert {number: [own[number] for own in where.values()] for number in expected} == expected


def test_tables_for_readers_and_for_programs(held_out, tmp_path):
    held_out.save_table(path := tmp_path / "table.md")
    header, _, *rows = path.read_text().splitlines()
    assert header == "|  | Apparent | Optimism | Estimate | 95% interval |"
    assert rows[-1].startswith("| Calibration slope | 1.000 | ")
    held_out.save_table(path := tmp_path / "table.csv")
    pd.testing.assert_frame_equal(pd.read_csv(path, index_col=0), held_out.table())
    assert evenly([-12.5, 0.00123, 0, np.nan, 3e-9]) == ["-12.5000", "0.0012", "0.0000", "", "3.00e-09"]


@pytest.mark.parametrize("name", ["figure.png", "figure.tiff"])
def test_figures_are_fit_for_print(name, tmp_path, capsys):
    path = tmp_path / name
    assert main(["validate", str(EXAMPLE), "relapse ~ age", "--jobs=1", "--plot", str(path)]) == 0
    with Image.open(path) as image:
        assert (image.format.lower(), image.width) == (path.suffix[1:], 1920)
        assert float(image.info["dpi"][0]) == approx(300, abs=0.01)
    assert path.stat().st_size < 1e6

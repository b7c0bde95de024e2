"""Plots, tables and the one-file report."""

import base64
import csv
import re
import shlex
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from pytest import approx
from sklearn.svm import LinearSVC

import honestfit
from honestfit.cli import main
from honestfit.report.plots import plots_of
from honestfit.report.repeat import repeat
from tests.support import EXAMPLE, absent, lifetimes, noise, quick, simulated

NAMES = ["<script>", "=1+1", "a$b$"]
QUICK = {"resamples": 20, "repeats": 2}


@pytest.fixture(scope="module")
def hostile():
    frame = simulated(240).set_axis(["y", *NAMES], axis=1).assign(site=np.resize(NAMES, 240))
    return honestfit.validate(frame, select="top-3", by="site", **QUICK)


def texts_in(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_in_a_browser(hostile, tmp_path, width):
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or absent("Chromium")
    hostile.save_report(path := tmp_path / "report.html")
    requests, messages = [], []
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": width, "height": 800}
        )
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", messages.append)
        page.goto(path.as_uri())
        text, images = page.inner_text("body"), page.evaluate("[...document.images].map(i => i.src)")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("script").count() == 0
    assert ([url for url in requests if not url.startswith("data:")], messages) == ([path.as_uri()], [])
    order = [
        "On new cases",
        "We analysed",
        "Table 1.",
        "Events per parameter",
        "Apparent",
        "Figure 1. Observed against predicted",
        "Methods side by side",
        "To repeat",
        "TRIPOD+AI",
    ]
    assert (places := [text.index(part) for part in order]) == sorted(places)
    drawn = [label for image in images for label in texts_in(base64.b64decode(image.split(",")[1]))]
    for name in NAMES:
        assert name in text
        assert drawn.count(name) == 4  # the predictors kept, the effects, the nomogram and the centres


def test_names_stay_text_in_tables(hostile, tmp_path):
    hostile.model.save_table(path := tmp_path / "model.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["term", "Intercept", "<script>", "'=1+1", "a$b$"]
    assert [float(row[1]) for row in rows[1:]] == approx(list(hostile.coefficients))
    hostile.model.save_table(path := tmp_path / "model.md")
    assert r"| \<script\> |" in path.read_text()
    assert r"| a\$b\$ |" in path.read_text()


def test_the_report_holds_no_patients_values(tmp_path):
    frame = simulated().assign(patient=[f"Secret{i // 2}" for i in range(150)])
    honestfit.validate(frame, cluster="patient", **QUICK).save_report(path := tmp_path / "report.html")
    words = re.sub(r'src="data:[^"]*"', "", path.read_text())
    assert "Secret" not in words
    assert not any(f"{value:.5f}" in words for value in frame.x1)


def test_the_plot_of_auc_adjust():
    result = honestfit.validate(simulated(500), method="bootstrap")
    (ax,) = result.plot().axes
    assert ax.get_title() == "Optimism-adjusted AUC\n200 bootstrap resamples"
    assert [label.get_text() for label in ax.get_xticklabels()] == ["auc.boot", "auc.orig"]
    lines = [
        (li.get_color(), li.get_linestyle(), li.get_ydata()[0], li.get_label()[-6:]) for li in ax.lines[-2:]
    ]
    apparent, estimate = result.auc.apparent, result.auc.estimate
    assert lines == [("blue", "--", apparent, f"{apparent:.4f}"), ("red", ":", estimate, f"{estimate:.4f}")]


def test_negative_ticks_do_not_widen_an_axis():
    low, high = honestfit.validate(simulated(), **QUICK).plot("roc").axes[0].get_ylim()
    assert -0.1 < low < high < 1.1


def test_harrells_line_is_drawn_apart_where_it_was_set_aside():
    result, ax = honestfit.auc_adjust(noise(53, 100)), Figure().subplots()
    assert result.plot(ax=ax) is ax.figure
    red, harrell = ax.lines[-2:]
    assert (red.get_color(), red.get_ydata()[0]) == ("red", result.auc.estimate)
    assert (harrell.get_label()[:7], harrell.get_ydata()[0]) == ("Harrell", result.auc.by_method["bootstrap"])


def test_the_corrected_roc_curve_encloses_the_corrected_auc():
    for method in ("bootstrap", "cv"):
        result = honestfit.validate(simulated(200, 12), method=method)
        x, y = result.plot("roc").axes[0].lines[-1].get_data()
        assert np.trapezoid(y, x) == approx(result.auc.estimate, abs=0.005)


CURVES = ["calibration", "roc", "decision", "stability"]
MODEL = ["effects", "nomogram"]


@pytest.mark.parametrize(
    ("frame", "formula", "options", "kinds"),
    [
        (simulated(), "y", {"permutations": 3, "shrink": True}, ["optimism", *CURVES, "permutation", *MODEL]),
        (simulated(), "y", {"penalty": "lasso", "lambda_": 9}, ["optimism", *CURVES, "kept"]),
        (simulated(), "y", {"method": "loo"}, [*CURVES, *MODEL]),
        (simulated(), "y", {"model": LinearSVC()}, ["optimism", "roc"]),
        (
            simulated(),
            "x1",
            {"model": "linear", "subgroups": "y"},
            ["optimism", "calibration", "stability", *MODEL, "subgroups"],
        ),
        (lifetimes(), "Surv(time, status)", {"horizon": 1}, ["optimism", *CURVES, *MODEL, "hazards"]),
        (lifetimes(), "Surv(time, status)", {}, ["optimism", "effects", "hazards"]),
    ],
)
def test_every_kind_of_result_makes_a_report_with_its_plots(tmp_path, frame, formula, options, kinds):
    result = honestfit.validate(frame, formula, **quick(options))
    result.save_report(path := tmp_path / "report.html")
    assert list(plots_of(result.study)) == kinds
    assert path.read_text().count("<img") == len(kinds)
    assert not re.search(r"\bnan\b", re.sub(r'src="data:[^"]*"', "", path.read_text()))


def test_the_reports_command_repeats_the_run(monkeypatch, capsys):
    options = {"missing": "impute", "metrics": ["brier", "dxy"], "shrink": True, "seed": 7, **QUICK}
    result = honestfit.validate(EXAMPLE, "relapse ~ log(size) + marker", **options)
    monkeypatch.chdir(EXAMPLE.parent)
    assert main(shlex.split(repeat({"": result.study}).code)[1:]) == 0
    assert capsys.readouterr().out == f"{result}\n"


def test_a_notebook_shows_the_verdict_the_table_and_the_main_plot(hostile):
    cell = hostile._repr_html_()
    assert cell.index("On new cases") < cell.index("<table") < cell.index("<img")
    assert (cell.count("<img"), "<script>" in cell) == (1, False)
    assert hostile.plot()._repr_png_().startswith(b"\x89PNG")


def test_no_part_of_a_result_overwrites_the_data(tmp_path):
    data, outside = tmp_path / "data.csv", tmp_path / "outside.csv"
    simulated(200).assign(ward=list("abcd") * 50).to_csv(data, index=False)
    simulated(seed=1).to_csv(outside, index=False)
    options = {"external": outside, "by": "ward", "subgroups": "ward", "shrink": True}
    result = honestfit.validate(data, "y ~ x1", resamples=5, repeats=1, **options)
    groups = [result.centres, result.subgroups, result.centres.each["a"]]
    for part in [result.external, result.external_shrunk, *groups]:
        with pytest.raises(honestfit.InputError, match="will not be overwritten"):
            part.save_table(data)


def test_the_call_that_repeats_a_comparison_with_a_saved_model_and_y():
    frame = simulated()
    saved = honestfit.validate(simulated(seed=1), "y ~ x1", resamples=5, repeats=1).model
    for models in (["~ x2", saved], [saved, "~ x2"]):
        comparison = honestfit.compare(frame.drop(columns="y"), models, y=frame.y, resamples=5, repeats=1)
        code = repeat(comparison.study.results).code
        assert all(part in code for part in ("'~ x2'", "'MODEL.json'", "y=..."))

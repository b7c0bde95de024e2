"""The local page in a browser. Each result is set against the library's, and repeated as the page says."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

import honestfit
from honestfit.app.guard import UPLOAD_BYTES
from honestfit.app.jobs import JOBS
from honestfit.cli import main
from honestfit.report.sections import sections
from tests.app_support import running_app
from tests.support import EXAMPLE, absent, lifetimes, simulated

PATIENCE = 90_000  # milliseconds, as a first run compiles


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as (_, printed):
        yield printed


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or absent("Chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, tmp_path)
    context, requests, faults = browser.new_context(base_url=address), [], []
    context.set_default_timeout(PATIENCE)
    context.on("request", lambda request: requests.append(request.url))
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    yield context.new_page()
    context.close()
    assert faults == []
    assert [url for url in requests if not url.startswith(address)] == []


def start(page, job, frame=None):
    page.goto(f"new/{job}")
    if frame is None:
        press(page, "Use the example")
    else:
        frame.to_csv("table.csv", index=False)
        page.set_input_files("#data", "table.csv")
    page.wait_for_selector("#columns tbody tr")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def run(page):
    with page.expect_navigation():
        page.click(".run button")
    page.wait_for_selector(".verdict, #refusal")


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def check_screen(page, name):
    for width in (360, 1440):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] != "minor"] == [], name


def check_result(page, expected):
    page.wait_for_selector(".verdict, #refusal")
    assert page.locator("#refusal").all_inner_texts() == []
    grid = next(section.grid for section in sections(expected.study) if section.grid)
    rows = page.locator("table").first.locator("tr").all()
    assert [row.locator("th, td").all_text_contents() for row in rows] == grid


def check_repeats(page, expected, capsys):
    exec(page.inner_text("#python"), names := {})
    assert names["result"].table().equals(expected.table())
    capsys.readouterr()
    assert main(shlex.split(page.inner_text("#command"))[1:]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    for row in next(section.grid for section in sections(expected.study) if section.grid):
        assert " ".join(" ".join(row).split()) in printed


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    started.value.save_as(started.value.suggested_filename)
    return started.value.suggested_filename


def test_the_example_by_keyboard_alone(page, capsys):
    def tab_to(selector):
        page.wait_for_selector(selector, state="attached")
        page.wait_for_load_state()
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} cannot be reached")

    page.goto("")
    check_screen(page, "home")
    for selector, keys in [
        ("a[href*=example]", ["Enter"]),
        ("#event", ["y"]),
        ("[aria-label='age enters as']", ["ArrowDown"]),
        ("[aria-label='Use hospital']", ["Space"]),
        (".run button", []),
    ]:
        tab_to(selector)
        for key in keys:
            page.keyboard.press(key)
    check_screen(page, "form")
    page.keyboard.press("Enter")
    expected = honestfit.validate(EXAMPLE, "relapse ~ rcs(age, 4) + sex + stage + size + marker", event="yes")
    check_result(page, expected)
    assert page.inner_text(".verdict") == expected.to_dict()["verdict"]
    page.wait_for_load_state()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    check_screen(page, "result")
    check_repeats(page, expected, capsys)

    expect(page.get_by_role("link", name="Outside data's table")).to_have_count(0)
    assert honestfit.load_model(download(page, "The model")).equation == expected.model.equation
    for name, opening in [
        ("HTML report", b"<!doctype"),
        ("Word report", b"PK"),
        ("Calculator", b"<!doctype"),
    ]:
        with open(download(page, name), "rb") as file:
            assert file.read().startswith(opening)


def test_survival_and_keeping_the_work(page, capsys):
    start(page, "validate", lifetimes())
    page.get_by_label("Time to an event").check()
    page.select_option("#outcome", "status")
    page.select_option("#time", "time")
    page.get_by_label("Use x3").uncheck()
    page.wait_for_load_state("networkidle")
    with page.expect_response(lambda response: "horizon=1" in (response.request.post_data or "")):
        page.fill("#horizon", "1")
    page.reload()
    run(page)
    expected = honestfit.validate("table.csv", "Surv(time, status) ~ x1 + x2", horizon=1)
    check_result(page, expected)
    check_repeats(page, expected, capsys)
    page.reload()
    check_result(page, expected)
    page.go_back()
    expect(page.locator("#horizon")).to_have_value("1")
    expect(page.get_by_label("Use x3")).not_to_be_checked()


def test_a_wide_table(page):
    start(page, "validate", simulated(50, 7000, signal=3).round(2))
    page.fill("#outcome", "y")
    page.fill("#search", "x699")
    page.get_by_label("Use: all columns found").uncheck()
    expect(page.locator("#ticked")).to_contain_text("6,989")
    unfold(page, "Resampling")
    page.fill("#resamples", "20")
    page.fill("#repeats", "1")
    run(page)
    press(page, "Selection: top-20")
    formula = "y ~ . - x699 - " + " - ".join(f"x699{digit}" for digit in range(10))
    check_result(page, honestfit.validate("table.csv", formula, select="top-20", resamples=20, repeats=1))
    assert formula in page.inner_text("#command")


def test_refusals_are_settled_in_place_and_names_stay_text(page, capsys):
    frame = simulated().rename(columns={"x1": "<script>alert(1)</script>", "x2": "a`b \"c'"})
    frame["y"] = np.where(frame.y, "<b>red</b>", "blue")
    frame.loc[:5, "x3"] = 999
    frame["patient_id"] = range(len(frame))
    start(page, "validate", frame)
    expect(page.get_by_label("Use patient_id")).not_to_be_checked()
    run(page)
    expect(page.locator("fieldset:has(#outcome) + #refusal")).to_be_focused()
    page.select_option("#outcome", "y")
    run(page)
    expect(page.locator("fieldset:has(#missing_codes) + #refusal")).to_be_visible()
    check_screen(page, "refusal")
    press(page, "999 means missing")
    page.wait_for_selector("fieldset:has(#event) + #refusal")
    press(page, "<b>red</b>")
    expected = honestfit.validate("table.csv", "y ~ . - patient_id", event="<b>red</b>", missing_codes=999)
    check_result(page, expected)
    check_repeats(page, expected, capsys)
    expect(page.get_by_role("rowheader", name="<script>alert(1)</script>").first).to_be_visible()
    assert page.locator("main script, main b").count() == 0


def test_a_damaged_file(page):
    page.goto("new/validate")
    check_screen(page, "empty")
    page.set_input_files(
        "#data", {"name": "trial.sav", "mimeType": "text/plain", "buffer": b"$FL2" + bytes(99)}
    )
    expect(page.locator("fieldset:has(#data) + #refusal")).to_contain_text("Cannot read 'trial.sav'")
    check_screen(page, "damaged")
    page.set_input_files("#data", EXAMPLE)
    expect(page.locator("#columns tbody tr")).to_have_count(7)


def test_an_spss_file_with_a_measurement(page):
    frame = simulated().assign(y=lambda rows: rows.y + 1)
    labels = {
        "column_labels": {"x1": "Blood pressure"},
        "variable_value_labels": {"y": {1: "well", 2: "ill"}},
    }
    pyreadstat.write_sav(frame, "trial.sav", **labels)
    page.goto("new/validate")
    page.set_input_files("#data", "trial.sav")
    expect(page.locator("#columns")).to_contain_text("Blood pressure")
    expect(page.locator("#columns")).to_contain_text(f"ill ({(frame.y == 2).sum()})")
    page.select_option("#outcome", "x1")
    run(page)
    press(page, "A measurement")
    check_result(page, honestfit.validate("trial.sav", "x1 ~ .", model="linear"))


def test_a_file_over_the_limit_is_not_sent(page):
    with open("huge.csv", "wb") as file:
        file.truncate(UPLOAD_BYTES + 1)
    page.goto("new/validate")
    page.set_input_files("#data", "huge.csv")
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 1 GB")


def test_two_tabs_and_cancelling(page):
    start(page, "validate")
    page.select_option("#outcome", "relapse")
    other = page.context.new_page()
    other.goto(page.url)
    page.select_option("#penalty", "lasso")
    unfold(page, "Resampling")
    page.fill("#resamples", "20000")
    unfold(page, "Running")
    page.fill("#jobs", "1")
    press(page, "Validate the model")
    expect(page.locator("#stage")).to_contain_text("%")
    check_screen(page, "busy")

    other.select_option("#outcome", "sex")
    other.select_option("#event", "male")
    run(other)
    press(page, "Cancel")
    check_result(other, honestfit.validate(EXAMPLE, "sex ~ .", event="male"))
    expect(page.locator("#refusal")).to_contain_text("Cancelled")
    page.fill("#resamples", "10")
    page.fill("#repeats", "1")
    run(page)
    check_result(page, honestfit.validate(EXAMPLE, "relapse ~ .", penalty="lasso", resamples=10, repeats=1))


def test_a_matrix_with_its_sample_sheet_and_held_out_rows(page, capsys):
    frame = simulated(120, 40).set_axis([f"sample{i}" for i in range(120)])
    frame[["y"]].assign(batch=[1, 1, 2] * 40).rename_axis("sample").to_csv("sheet.csv")
    start(page, "validate", frame.drop(columns="y").T.reset_index(names="gene"))
    unfold(page, "Sheets")
    with page.expect_navigation():
        page.set_input_files("#samples", "sheet.csv")
    page.select_option("#outcome", "y")
    page.fill("#select", "top-2")
    unfold(page, "Further studies")
    page.fill("#holdout", "batch == 2")
    page.check("#importance")
    for title in ("The model", "The rows", "Resampling", "Metrics"):
        unfold(page, title)
    check_screen(page, "unfolded")
    run(page)
    options = {"samples": "sheet.csv", "select": "top-2", "holdout": "batch == 2", "importance": True}
    check_result(page, expected := honestfit.validate("table.csv", "y ~ .", **options))
    check_repeats(page, expected, capsys)
    expect(page.get_by_role("heading", name="On outside data")).to_be_visible()
    saved = pd.read_csv(download(page, "Outside data's table"), index_col="metric")
    pd.testing.assert_frame_equal(saved, expected.external.table())


def test_a_comparison_on_held_out_rows_with_an_unseen_category(page):
    start(page, "compare", simulated(180).assign(ward=["east", "west", "north"] * 60))
    page.select_option("#outcome", "y")
    page.get_by_label("Use x1 in model 1").uncheck()
    unfold(page, "Further studies")
    page.fill("#holdout", "x3 > 0.4 | ward == 'north'")
    run(page)
    expect(page.locator("fieldset:has(#holdout) + #refusal")).to_contain_text("'north'")
    page.fill("#holdout", "x3 > 0.4")
    run(page)
    models = ["y ~ x2 + x3 + ward", "y ~ x1 + x2 + x3 + ward"]
    check_result(page, expected := honestfit.compare("table.csv", models, holdout="x3 > 0.4"))
    saved = pd.read_csv(download(page, "Outside data's table"), index_col=["model", "metric"])
    second = saved.loc["model 2", "auc"]
    assert second.estimate == pytest.approx(expected.results["model 2"].external.auc.estimate)
    assert second.difference == pytest.approx(expected.outside_differences["model 2"]["auc"].estimate)


def test_comparing(page, capsys):
    start(page, "compare", simulated())
    page.select_option("#outcome", "y")
    page.get_by_label("Use x1 in model 1").uncheck()
    page.select_option("#penalty-2", "firth")
    check_screen(page, "compare")
    run(page)
    expected = honestfit.compare("table.csv", ["y ~ x2 + x3", {"formula": "y ~ .", "penalty": "firth"}])
    check_result(page, expected)
    check_repeats(page, expected, capsys)


def test_evaluating_a_published_model(page, capsys):
    start(page, "evaluate", lifetimes())
    page.get_by_label("From a paper").check()
    page.select_option("#outcome", "status")
    page.select_option("#time", "time")
    page.select_option("#form", "log_hazard")
    page.fill("#equation", "-0.3*x2 + 0.7*x1")
    page.fill("#baseline_survival", "1=0.4")
    check_screen(page, "evaluate")
    run(page)
    model = honestfit.published(
        "Surv(time, status)", log_hazard="-0.3*x2 + 0.7*x1", baseline_survival={1: 0.4}
    )
    check_result(page, expected := model.evaluate("table.csv"))
    check_repeats(page, expected, capsys)


def test_updating_a_saved_model(page, capsys):
    honestfit.validate(simulated(seed=1), "y ~ x1").model.save("saved.json")
    start(page, "update", simulated())
    with page.expect_navigation():
        page.set_input_files("#saved", "saved.json")
    page.select_option("#how", "slope")
    page.fill("#add", "x2")
    check_screen(page, "update")
    run(page)
    check_result(page, expected := honestfit.update("table.csv", "saved.json", how="slope", add="x2"))
    check_repeats(page, expected, capsys)


def test_planning(page, capsys):
    page.goto("new/size")
    page.fill("#parameters", "4")
    page.fill("#event_rate", "0.3")
    page.fill("#auc", "80")
    run(page)
    expect(page.locator("fieldset:has(#auc) + #refusal")).to_be_visible()
    check_screen(page, "size")
    page.fill("#auc", "0.8")
    run(page)
    check_result(page, expected := honestfit.sample_size(4, event_rate=0.3, auc=0.8))
    check_repeats(page, expected, capsys)


@pytest.mark.parametrize("job", ["validate", "evaluate", "update"])
def test_every_option_has_a_control(page, job):
    start(page, job)
    names = page.evaluate("[...document.getElementById('work').elements].map(each => each.name)")
    assert set(JOBS[job].options) - set(names) == {"progress"}

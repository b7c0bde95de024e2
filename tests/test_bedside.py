"""The nomogram as it is drawn, and the calculator in a browser, against predict."""

import functools
import json
import re
import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from playwright.sync_api import sync_playwright
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import honestfit
from honestfit.cli import main
from honestfit.core.errors import InputError
from honestfit.families import FAMILIES
from honestfit.formula.evaluate import ONE_ARGUMENT, TWO_ARGUMENTS
from honestfit.models.effects import contrasts
from tests.nomograms import assert_legible, boxes_of, lines_of, read
from tests.support import EXAMPLE, absent, simulated
from tests.test_conformance import TERMS, draw

QUICK = {"resamples": 3, "repeats": 1, "jobs": 1}
MODELS = {
    "turning": ("y ~ rcs(age, 5) + log(dose) + stage + sex", {}),
    "interactions": ("y ~ rcs(age, 4) * sex + stage * sex + dose * stage", {}),
    "two numbers": ("y ~ ns(age, 3) * bmi + I(dose > 2) * sex + visits", {}),
    "flat": ("y ~ pmin(age, 60) + poly(bmi, 2) + factor(visits) + offset(log(dose))", {}),
    "lasso": ("y ~ age + bmi + dose + stage + sex + visits", {"penalty": "lasso"}),
    "survival": ("Surv(time, y) ~ rcs(age, 4) + bmi * sex + sqrt(dose) + strata(stage)", {"horizon": [1, 3]}),
    "linear": ("score ~ rcs(age, 4) + bmi + stage * sex", {"model": "linear"}),
}
EVERY_FUNCTION = (
    "y ~ log2(dose) + I(log10(dose + 1) * log1p(bmi)) + exp(-dose) + abs(age - 50) + sqrt(bmi) + scale(age)"
    " + logit(bmi / 100) + cloglog(age / 200) + pmax(bmi, 25) + pmin(dose, 1) + I(dose^2) + log(age)"
    " + I(!(age < 40) & bmi <= 27 | dose >= 3) + I(visits == 1) + I(visits != 2 & age > 60)"
    " + I(stage %in% c('I', 'III') & sex != 'male') + I(visits %in% c(0, 3) * bmi)"
    " + ifelse(sex == 'male', log(dose), bmi / 9) + factor(pmin(visits, 2)):bmi"
)


def ward(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.uniform(22, 88, rows),
            "bmi": rng.uniform(17, 39, rows),
            "dose": np.exp(rng.uniform(-2, 2, rows)),
            "visits": rng.integers(4, size=rows),
            "stage": rng.choice(["I", "II", "III"], rows),
            "sex": rng.choice(["female", "male"], rows),
        }
    )
    link = ((frame.age - 50) / 25) ** 2 + (frame.bmi - 28) / 9 * (frame.sex == "male") - 1
    link += np.log(frame.dose) / 2 + frame.stage.str.len() / 2 - 1
    time = rng.exponential(3 * np.exp(-link / 2))
    return frame.assign(y=(rng.random(rows) < expit(link)) * 1, time=time, score=link + rng.normal(size=rows))


@functools.cache
def fitted(formula, **options):
    return honestfit.validate(ward(), formula, **QUICK, **options).model


def named(name):
    formula, options = MODELS[name]
    return fitted(formula, **{key: tuple(v) if isinstance(v, list) else v for key, v in options.items()})


def expected(model, patients):
    """A column to each horizon, or to each class."""
    times = [{"horizon": time} for time in model.study.family.stored().horizons]
    return np.column_stack([np.asarray(model.predict(patients, **when)) for when in times or [{}]])


def of_family(family):
    left, options, frame = draw(family, 400, 0, 0.7)
    frame = frame.dropna().assign(ward=lambda rows: np.resize(["east", "west"], len(rows)))
    formula = f"{left} ~ {TERMS}" + " + strata(ward)" * family.has_strata
    return honestfit.validate(frame, formula, **options, **QUICK).model, frame.head(100)


def misreading(model, patients):
    figure = model.plot("nomogram")
    assert_legible(figure)
    lines, true = lines_of(figure), expected(model, patients)
    found = pd.DataFrame([read(lines, patient) for patient in patients.to_dict("records")])
    if found.columns[0].endswith("or higher"):
        true = 1 - true.cumsum(axis=1)[:, :-1]
    assert found.shape == true.shape
    return np.abs(found.to_numpy() - true).max()


@pytest.mark.parametrize("name", MODELS)
def test_the_drawn_nomogram_gives_the_prediction(name, tmp_path):
    named(name).save(path := tmp_path / "model.json")
    allowed = 0.005 * (ward().score.std() * 2 if name == "linear" else 1)  # a mean has a unit
    assert misreading(honestfit.load_model(path), ward(100, seed=1)) < allowed


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_family_has_its_effects_and_a_nomogram_or_a_reason(family):
    model, patients = of_family(family)
    assert_legible(model.plot("effects"))
    if model.study.family.links == 1:
        assert misreading(model, patients) < 0.005
    else:
        with pytest.raises(InputError, match="several linear predictors"):
            model.plot("nomogram")


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("y ~ rcs(age, 4) * rcs(bmi, 4)", "age and bmi act together"),
        ("y ~ age * bmi * dose", "the numbers age, bmi, dose act together"),
        ("y ~ ifelse(age > 50, age, 0)", "the scale of age jumps"),
        ("y ~ age * stage * sex * factor(visits) + bmi * stage * sex * factor(visits)", "more than 45 lines"),
        ("Surv(time, y) ~ age", "without horizon="),
    ],
)
def test_what_cannot_be_drawn_is_refused_by_name(formula, reason):
    with pytest.raises(InputError, match=f"no nomogram, because .*{reason}"):
        fitted(formula).plot("nomogram")


def test_a_separated_model_has_no_nomogram_even_from_its_file(tmp_path):
    frame = ward(200).assign(rare=lambda rows: rows.y * (rows.age > 80))
    honestfit.validate(frame, "y ~ bmi + rare", **QUICK).model.save(path := tmp_path / "model.json")
    with pytest.raises(InputError, match="separated"):
        honestfit.load_model(path).plot("nomogram")


def test_models_without_an_equation_or_ranges_are_refused(tmp_path):
    outside = honestfit.validate(simulated(), model=LogisticRegression(), **QUICK)
    for model, reason in [
        (outside.model, "outside"),
        (honestfit.published("y", log_odds="x1"), "not fitted"),
    ]:
        with pytest.raises(InputError, match=f"no calculator, because .*{reason}"):
            model.save_calculator(tmp_path / "page.html")
        with pytest.raises(InputError, match=f"no plot of effects, because .*{reason}"):
            model.plot()
    assert list(tmp_path.iterdir()) == []


def test_long_names_and_many_levels_stay_apart():
    frame = ward().rename(columns={"age": "Age at the first admission to hospital, in completed years"})
    frame["site"] = [f"The General Hospital of district number {i % 14}" for i in range(len(frame))]
    frame["platelets"] = frame.bmi * 12345
    model = honestfit.validate(frame.drop(columns=["time", "score", "bmi"]), "y ~ .", **QUICK).model
    for kind in ("effects", "nomogram"):
        assert_legible(model.plot(kind))


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or absent("Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """A model's page, on a phone. It must ask for nothing, and its policy must block nothing of its own."""
    page, path = browser.new_page(viewport={"width": 360, "height": 700}), tmp_path / "page.html"
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)

    def of(model):
        model.save_calculator(path)
        page.goto(path.as_uri())
        return page

    yield of
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
    assert ([url for url in requests if not url.startswith("data:")], messages) == ([path.as_uri()], [])


FILL_IN = """patients => JSON.parse(patients).map(patient => {
    for (const {textContent, control} of document.querySelectorAll("label")) {
        const text = String(patient[textContent]);
        control.value = control.options ? [...control.options].find(o => o.textContent == text).value : text;
        control.dispatchEvent(new Event("input", {bubbles: true}));
    }
    return [...document.querySelectorAll("dd")].map(answer => parseFloat(answer.dataset.value));
})"""


def calculated(page, patients):
    return np.array(page.evaluate(FILL_IN, json.dumps(patients.to_dict("records"))))


@pytest.mark.parametrize("name", MODELS)
def test_the_calculator_gives_the_prediction(name, opened, tmp_path):
    named(name).save(path := tmp_path / "model.json")
    patients = ward(100, seed=1)
    found = calculated(opened(honestfit.load_model(path)), patients)
    assert found == approx(expected(named(name), patients), abs=1e-9)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_family_has_a_calculator(family, opened):
    model, patients = of_family(family)
    assert calculated(opened(model), patients) == approx(expected(model, patients), abs=1e-9)


def test_the_calculator_knows_every_function(opened):
    assert [name for name in (*ONE_ARGUMENT, *TWO_ARGUMENTS) if name not in EVERY_FUNCTION] == []
    model, patients = fitted(EVERY_FUNCTION, penalty="ridge", lambda_=0.01), ward(100, seed=1)
    assert calculated(opened(model), patients) == approx(expected(model, patients), abs=1e-9)


def test_the_calculator_finds_crossed_and_computed_strata(opened):
    model, patients = fitted("Surv(time, y) ~ bmi + strata(sex, age > 50)", horizon=2), ward(100, seed=1)
    assert calculated(opened(model), patients) == approx(expected(model, patients), abs=1e-9)


def test_the_calculator_by_keyboard(opened):
    model = fitted("y ~ age + log(dose) + sex")
    page = opened(model)
    assert "Still to give: age, dose, sex." in page.inner_text("body")
    for keys in ("55", "1,5", "m"):
        page.keyboard.press("Tab")
        page.keyboard.type(keys)
    (risk,) = model.predict(pd.DataFrame({"age": [55], "dose": [1.5], "sex": ["male"]}))
    assert (page.inner_text("dd"), page.inner_text("#message")) == (f"{risk:.1%}", "")
    for typed, words, has_answer in [
        ("15", "Outside the range seen: dose", True),
        ("0", "no prediction for these values", False),
        ("1,200", "Write a number", False),
        ("0x10", "Write a number", False),
    ]:
        page.get_by_label("dose").fill(typed)
        assert words in page.inner_text("body")
        assert bool(page.inner_text("dd")) == has_answer
    page.get_by_role("button").press("Enter")
    assert "Still to give: age, dose, sex." in page.inner_text("body")
    for words in ("For research only", f"{model.performance['metrics']['auc']['estimate']:.3f}", "600 rows"):
        assert words in page.inner_text("body")


def test_awkward_names_stay_text(opened):
    names = ["</script><script>alert(1)</script>", "a\"b'c {{ 7 * 7 }}", "<!-- &amp; __proto__"]
    frame = simulated(300).set_axis(["y", *names], axis=1)
    frame[names[2]] = np.resize(names, 300)
    frame["y"] = np.where(frame.y, "<b>yes</b>", "no")
    model = honestfit.validate(frame, event="<b>yes</b>", **QUICK).model
    page = opened(model)
    assert page.locator("label").all_text_contents() == names
    assert sorted(page.locator("option").all_text_contents()[1:]) == sorted(names)
    assert (page.locator("script").count(), page.locator("b").count()) == (2, 0)
    assert calculated(page, frame.head(20)) == approx(expected(model, frame.head(20)), abs=1e-9)


def test_the_calculator_holds_no_patients_value(tmp_path):
    named("survival").save_calculator(path := tmp_path / "page.html")
    numbers = np.array(re.findall(r"\d+\.\d+", path.read_text()), float)
    assert not np.isin(numbers, ward()[["age", "bmi", "dose", "time"]]).any()
    assert "unsafe" not in path.read_text()


def test_the_command_line(tmp_path):
    page, plot = tmp_path / "page.html", tmp_path / "plot.svg"
    saving = ["--calculator", str(page), "--plot", str(plot), "--kind", "nomogram"]
    assert main(["validate", str(EXAMPLE), "relapse ~ log(size) + marker", "--resamples", "5", *saving]) == 0
    assert "Total points" in plot.read_text()
    assert "For research only" in page.read_text()


def test_pooled_imputations_give_a_ratio_one_interval_and_one_p_value():
    frame = simulated(200).assign(
        x2=lambda frame: frame.x2.mask(frame.index < 60), arm=np.resize(["a", "b"], 200)
    )
    model = honestfit.validate(frame, "y ~ x2 + arm", missing="multiple", resamples=5, repeats=1).model
    row, contrast = model.table().iloc[-1], contrasts(model.study).iloc[-1]
    assert (contrast.low, contrast.high) == pytest.approx((row.low, row.high))
    test = model.tests().loc["arm", "all"]
    assert test.p_value == pytest.approx(
        2 * stats.t.sf(abs(row.coefficient / row.standard_error), test.error_degrees)
    )


def test_the_calculator_of_a_saved_model_shows_variable_labels(tmp_path):
    pyreadstat.write_sav(simulated(), tmp_path / "trial.sav", column_labels={"x1": "Creatinine <mg/dL>"})
    honestfit.validate(tmp_path / "trial.sav", "y ~ x1", **QUICK).model.save(tmp_path / "model.json")
    honestfit.load_model(tmp_path / "model.json").save_calculator(tmp_path / "page.html")
    assert "Creatinine &lt;mg/dL&gt; [x1]" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("kind", ["nomogram", "effects"])
def test_plots_show_variable_labels(kind, tmp_path):
    labels = {"x1": "Creatinine (mg/dL)", "x2": "How much did it hurt? " * 12, "x3": "X3"}
    pyreadstat.write_sav(simulated(), tmp_path / "trial.sav", column_labels=labels)
    figure = honestfit.validate(tmp_path / "trial.sav", "y ~ .", **QUICK).plot(kind)
    texts = [" ".join(words.split()) for words, _ in boxes_of(figure)]
    assert {"Creatinine (mg/dL) [x1]", "x3"} <= set(texts)
    assert any(words.startswith("How much") and words.endswith("[x2]") for words in texts)
    assert_legible(figure)

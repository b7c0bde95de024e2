"""A published equation means the same however it is bracketed, and whichever levels the rows hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import honestfit
from honestfit.cli import main
from tests.support import glm, lifetimes, quick, simulated

BY_SEX = honestfit.published("y", log_odds="-1 + x1 + 0.4*(sex == 'M')")


def rows(*sexes):
    return pd.DataFrame({"x1": 0.0, "sex": sexes})


@pytest.mark.parametrize(
    "equation",
    [
        "pi = 0.6*x1 + 0.2*x2\nlp = -1 + pi",
        "-1 + 0.2*(3*x1 + x2)",
        "(3*x1 + x2 - 5) / 5",
        "-(1 - 0.6*x1 - 0.2*x2)",
    ],
)
def test_a_refit_reaches_the_coefficients_in_brackets(equation):
    frame, model = simulated(200), honestfit.published("y", log_odds=equation)
    np.testing.assert_allclose(model.predict(frame), expit(-1 + 0.6 * frame.x1 + 0.2 * frame.x2))
    refitted = honestfit.update(frame, model, how="refit", **quick({}))
    np.testing.assert_allclose(refitted.predict(frame), glm("y ~ x1 + x2", frame).predict(), atol=1e-6)


@pytest.mark.parametrize("sexes", [("Male",), ("male", "male"), ("F", "M", "Male"), ("man", "woman")])
def test_another_spelling_is_not_taken_for_the_reference(sexes):
    with pytest.raises(honestfit.InputError, match="Spell them alike"):
        BY_SEX.predict(rows(*sexes))


def test_levels_that_are_only_absent_are_accepted():
    np.testing.assert_allclose(BY_SEX.predict(rows("F")), expit(-1))
    women = simulated().assign(sex="F")
    assert BY_SEX.evaluate(women).brier.estimate == pytest.approx(
        np.mean((expit(women.x1 - 1) - women.y) ** 2)
    )
    staged = honestfit.published("y", log_odds="0.8*(stage == 'III' & stage != 'I')")
    np.testing.assert_allclose(staged.predict(pd.DataFrame({"stage": ["I", "II"]})), 0.5)


def test_a_refit_to_men_alone_keeps_the_effect_of_sex():
    men = simulated(200).assign(sex=1)
    refitted = honestfit.update(
        men, honestfit.published("y", log_odds="-1 + x1 + 0.4*sex"), how="refit", **quick({})
    )
    man, woman = refitted.predict(rows(1, 0), scores=True)
    assert man == pytest.approx(glm("y ~ x1", men).params["Intercept"], abs=1e-6)
    assert man - woman == pytest.approx(0.4)
    assert "does not vary" in str(refitted.model)


def test_a_cox_refit_has_intervals_only_if_every_term_varies():
    model = honestfit.published("Surv(time, status)", log_hazard="x1 + 0.5*x2")
    whole = honestfit.update(lifetimes(), model, how="refit", **quick({}))
    flat = honestfit.update(lifetimes().assign(x2=1.0), model, how="refit", **quick({}))
    assert "low" in whole.model.table() and "low" not in flat.model.table()
    assert flat.model.coefficients["x2"] == 0.5


def test_an_odds_ratio_typed_as_a_coefficient_is_suspected():
    frame = simulated().assign(age=lambda frame: 60 + 10 * frame.x1)
    assert "misread" in str(honestfit.published("y", log_odds="-5 + 1.035*age").evaluate(frame))


def test_a_class_is_written_as_a_whole_number_beside_an_incomplete_row(tmp_path):
    honestfit.published("y", log_odds="x1", threshold=0.5).save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("id,x1\na,2\nb,\nc,-2\n")
    assert (
        main(
            [
                "predict",
                *(str(tmp_path / name) for name in ("new.csv", "model.json")),
                "--out",
                str(tmp_path / "out.csv"),
            ]
        )
        == 0
    )
    assert [line.split(",")[-1] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]] == [
        "1",
        "",
        "0",
    ]

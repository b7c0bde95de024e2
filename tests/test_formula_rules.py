"""Formulas on which R's rules are easy to miss. The expected values are those of R's lm(), with rms."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from honestfit import InputError
from tests.random_formulas import design_of

ROW = np.arange(120)
FRAME = pd.DataFrame(
    {
        "y": np.where(ROW % 11 == 3, np.nan, np.sin(ROW**2) + np.cos(ROW)),
        "x": 2 * np.sin(1.7 * ROW),
        "z": np.cos(ROW) + ROW / 100,
        "dose": np.maximum(np.sin(2.3 * ROW), 0),
        "tied": np.where(ROW % 5 < 3, 0, 3 * np.sin(ROW)),
        "mostly": np.where(ROW % 5 < 3, 0, 2.5 + 3 * np.sin(ROW)),
        "size": np.where(ROW == 3, 0, 1 + ROW % 17 + ROW / 50),
        "arm": np.resize(list("abbcb"), 120),
        "flag": ROW % 3 == 0,
    }
)
BY_R = {  # the residual sum of squares
    "ns(dose, 3)": 112.551956368,
    "ns(dose, 6)": 110.859762123,
    "ns(tied, 5)": 103.608692991,
    "rcs(mostly, 3)": 113.417137750,
    "rcs(dose, 4)": 112.301755455,
    "z:I(x > 0)": 60.339679422,
    "I(x > 0)/z": 60.189255907,
    "z:ifelse(x > 0, TRUE, FALSE)": 60.339679422,
    "ns(x, 3):z": 67.799266153,
    "ns(x, 3):arm": 105.287877623,
    "poly(x, 2):z": 113.127809998,
    "rcs(x, 4)": 107.136025291,
    "rcs(log(size), 4)": 113.330626815,
    "scale(x):z": 113.200958000,
    "I(scale(x)^2)": 112.036903434,
    "scale(x, center = TRUE, scale = FALSE):arm": 112.064719547,
    "x:arm + x:flag": 112.070323093,
    "x + offset(z) + offset(scale(dose))": 162.746245283,
}


@pytest.mark.parametrize("terms", BY_R)
def test_the_fit_is_that_of_r(terms):
    design = design_of(FRAME, f"y ~ {terms}")
    y = design.source.y - design.offset
    residuals = y - np.linalg.lstsq(design.matrix.T, y)[0] @ design.matrix
    assert (residuals**2).sum() == approx(BY_R[terms], abs=1e-7)


@pytest.mark.parametrize(
    "terms", ["{}", "ns({}, 3)", "poly({}, 2)", "scale({})", "x + offset({})", "I({} > 1)"]
)
def test_only_a_row_in_use_must_be_defined(terms):
    formula = "y ~ " + terms.format("log(size)")
    design = design_of(FRAME, formula)
    assert np.isfinite(design.matrix + design.offset).all()
    with pytest.raises(InputError, match="undefined in 1 rows"):
        design_of(FRAME.fillna(0), formula)


def test_levels_come_from_the_rows_in_use():
    frame = FRAME.assign(arm=FRAME.arm.mask(FRAME.y.isna(), "a dropped one"))
    design = design_of(frame, "y ~ arm + strata(arm)")
    assert design.spec.names == ["Intercept", "arm=c", "arm=a"]
    assert [design.spec.strata.known.levels[i] for i in design.strata] == list(design.source.arm)


def test_offsets_add_up_and_may_stand_alone():
    design = design_of(FRAME, "y ~ offset(x) + offset(2 * z)")
    assert (design.spec.names, design.spec.inputs) == (["Intercept"], ["x", "z"])
    assert design.offset == approx(design.source.eval("x + 2 * z"))
    assert design_of(FRAME, "y ~ x").offset.tolist() == [0] * len(design)

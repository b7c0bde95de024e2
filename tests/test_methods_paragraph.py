"""Each option that changes the method changes the paragraph, which says nothing of what was not done."""

import dataclasses
import re

import numpy as np
import pytest

import honestfit
from honestfit.core.options import Options
from honestfit.report.methods import methods
from tests.support import lifetimes, noise, quick, simulated

FRAME = simulated(160).assign(
    time=lifetimes(160).time,
    ending=np.resize([1, 0, 2, 1, 0], 160),
    grade=np.resize(["low", "mid", "high"], 160),
    site=np.repeat(list("abcd"), 40),
    ward=np.arange(160) // 4,
    w=np.resize([1.0, 2.0], 160),
    holed=lambda frame: frame.x3.mask(frame.index < 12),
)
PLAIN, HOLED, TIMED = "y ~ x1 + x2", "y ~ x1 + holed", "Surv(time, y) ~ x1"
LASSO, CV = {"penalty": "lasso"}, {"method": "cv"}
STATED = [  # a formula, the options of both runs, the option of the second, and what only the second says
    (PLAIN, {}, {"model": "linear"}, "linear regression"),
    (PLAIN, {}, {"penalty": "ridge"}, "ridge penalty"),
    (PLAIN, {}, {"penalty": "firth"}, "Firth's penalty"),
    (PLAIN, LASSO, {"lambda_": "1se"}, "within one standard error"),
    (PLAIN, LASSO, {"lambda_": 0.02}, "fixed at 0.02"),
    (PLAIN, {"penalty": "elastic-net"}, {"alpha": 0.3}, "alpha = 0.3"),
    (PLAIN, LASSO, {"unpenalised": ["x2"]}, "Never shrunk or dropped: x2"),
    (PLAIN, LASSO, {"tuning_folds": 4}, "4-fold cross-validated deviance"),
    (PLAIN, {}, {"select": "backward"}, "backward by AIC"),
    (PLAIN, {"select": "backward"}, {"p_stay": 0.2}, "p < 0.2"),
    (PLAIN, {}, {"method": "loo"}, "leave-one-out"),
    (PLAIN, {}, {"resamples": 23}, "23 bootstrap resamples"),
    (PLAIN, CV, {"folds": 4}, "2 x 4-fold"),
    (PLAIN, CV, {"repeats": 3}, "3 x 10-fold"),
    (PLAIN, {"method": "leave-pair-out"}, {"pairs": 70}, "70 "),
    (PLAIN, {}, {"metrics": ["auc", "ici"]}, "calibration error"),
    (PLAIN, {}, {"threshold": 0.3}, "A risk of 0.3 or more"),
    (PLAIN, {}, {"threshold": "youden"}, "largest sum of sensitivity and specificity"),
    (PLAIN, {}, {"event": 0}, "(y = 0)"),
    (PLAIN, {}, {"weights": "w"}, "weighted by w"),
    (PLAIN, {}, {"prevalence": 0.05}, "event rate of 5%"),
    (PLAIN, {}, {"cluster": "ward"}, "the same ward were resampled together"),
    (PLAIN, {}, {"subset": "site != 'a'"}, "120 rows"),
    (PLAIN, {}, {"holdout": "site == 'a'"}, "set aside: 40 rows"),
    (PLAIN, {}, {"external": FRAME[:50]}, "on outside data: 50 rows"),
    (PLAIN, {}, {"by": "site"}, "Each site was left out"),
    (PLAIN, {}, {"subgroups": "site"}, "within each site"),
    (PLAIN, {}, {"permutations": 3}, "3 permutations"),
    (PLAIN, {}, {"shrink": True}, "shrunk uniformly"),
    (PLAIN, {}, {"importance": True}, "mportance"),
    (PLAIN, {}, {"learning_curve": True}, "learning curve"),
    (PLAIN, {}, {"seed": 9}, "seed 9"),
    (HOLED, {"missing": "impute"}, {"missing": "drop"}, "12 incomplete rows"),
    (HOLED, {}, {"missing": "impute"}, "without the outcome"),
    (HOLED, {}, {"missing": "multiple"}, "Rubin's rules"),
    (HOLED, {"missing": "multiple"}, {"imputations": 3}, "3 times for the final model"),
    (TIMED, {}, {"horizon": 0.5}, "at time 0.5"),
    (TIMED, {"horizon": 0.5}, {"horizon": [0.25, 0.5]}, "horizons 0.25, 0.5"),
    (
        "Surv(time, ending) ~ x1",
        {"horizon": 0.5, "event": 1, "competing": "none"},
        {"competing": 2},
        "treated as a competing event",
    ),
    (
        "grade ~ x1",
        {"model": "ordinal", "classes": ["high", "mid", "low"]},
        {"classes": ["low", "mid", "high"]},
        "in order, low, mid, high",
    ),
]
OF_READING = {"missing_codes", "letter_case", "decimal", "sheet", "samples", "external_samples"}
OF_THE_MACHINE = {"jobs", "progress"}


def said(result):
    return methods(result.study, []).paragraphs[0]


def paragraph(frame, formula=None, **options):
    return said(honestfit.validate(frame, formula, **quick(options)))


@pytest.mark.parametrize(("formula", "both", "second", "words"), STATED, ids=[row[3] for row in STATED])
def test_an_option_is_stated_only_where_it_was_used(formula, both, second, words):
    assert words in paragraph(FRAME, formula, **both | second)
    assert words not in paragraph(FRAME, formula, **both)


def test_copies_are_said_to_stay_together_only_where_they_do():
    doubled = simulated(60).iloc[np.arange(120) // 2].reset_index(drop=True)
    assert "copied another (60)" in paragraph(doubled)
    assert "copied" not in paragraph(doubled, copies="separate")


def test_an_update_says_how_it_was_chosen_and_what_was_added():
    model = honestfit.published("y", log_odds="-0.4 + x1")
    tested = said(honestfit.update(FRAME, model, **quick({})))
    refitted = said(honestfit.update(FRAME, model, how="refit", add="x2", **quick({})))
    assert "closed procedure" in tested and "added" not in tested
    assert "refitted in full, with x2 added" in refitted and "closed procedure" not in refitted


def test_no_option_is_left_unchecked():
    checked = {name for row in STATED for name in row[2]} | {"copies", "how", "add"}
    assert {field.name for field in dataclasses.fields(Options)} == checked | OF_READING | OF_THE_MACHINE


def test_the_methods_paragraph_is_true_of_the_run():
    plain = paragraph(simulated(), method=".632+")
    assert ".632+ bootstrap (20 bootstrap resamples)" in plain
    assert not re.search("cross-validat|lasso|imputed", plain)
    wide = paragraph(noise(53, 100), select="top-20", penalty="ridge", lambda_="1se", seed=4)
    for fact in ("2 x 10-fold", "The 20 columns", "ridge", "one standard error", "set aside", "seed 4"):
        assert fact in wide

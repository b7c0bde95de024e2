"""Seeded tables and formulas, for the tests of properties and for the comparison with R."""

import numpy as np
import pandas as pd

from honestfit.core.options import Options
from honestfit.formula.design import Design, DesignSpec
from honestfit.formula.formula import Formula
from honestfit.tables.interpret import interpret
from honestfit.tables.table import Table

# One family to a variable. R's poly() refuses missing values, so it takes the complete columns.
FACTORS = [
    ["x", "I(x^2)", "scale(x)", "rcs(x, 3)", "rcs(x, 5)", "ns(x, 3)", "I(x > 0)", "rcs(x, c(-1, 0, 1.5))"],
    [
        "z",
        "poly(z, 2)",
        "poly(z, 3, raw = TRUE)",
        "ns(z, df = 2)",
        "I(scale(z)^2)",
        "(z < -0.3)",
        "pmax(z, 0)",
    ],
    ["size", "log(size)", "rcs(log(size), 4)", "ns(sqrt(size), 4)", "scale(size, center = FALSE)"],
    ["dose", "ns(dose, 3)", "ns(dose, 5)", "rcs(dose, 4)", "I(dose == 0)", "ifelse(dose > 0, log(dose), 0)"],
    ["year", "scale(year, scale = FALSE)", "poly(year, 3)", "rcs(year, 4)", "ns(year, 2)"],
    ["score", "ns(score, 4)", "rcs(score, 3)", "rcs(score, 4)", "I(score %in% c(-1, 0))", "poly(score, 2)"],
    ["arm", "arm", "factor(arm)", "I(arm == 'b')", "I(arm != 'c')"],
    ["factor(grade)", "as.factor(grade)", "grade", "I(grade >= 2)", "factor(grade > 1)"],
    ["flag", "flag", "I(!flag)", "I(flag & z > -1)"],
]
SHAPES = [
    *["{0}", "{0} + {1}", "{0} * {1}", "{0}:{1}", "{0} / {1}", "{0} + {0}:{1}"] * 2,
    *["({0} + {1} + {2})^2", "({0} + {1}):{2}", "{0} * {1} * {2} - {0}:{1}:{2}", "({0} + {1}) / {2}"],
    "{0}:{1}:{2}",
]
OFFSETS = ["offset(w)", "offset(log(size) / 4)", "offset(w) + offset(-z / 2)", "offset(scale(w))"]


def random_table(rng):
    rows = int(rng.choice([90, 250, 600]))
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "z": rng.normal(size=rows),
            "w": rng.normal(size=rows) / 3,
            "size": rng.lognormal(size=rows),
            "dose": rng.exponential(size=rows) * (rng.random(rows) < rng.uniform(0.45, 0.9)),
            "year": rng.integers(1990, 2021, rows).astype(float),
            "score": np.round(rng.normal(size=rows) * rng.uniform(1, 3)),
            "arm": rng.choice(["a", "b", "c"], rows, p=[0.25, 0.45, 0.3]),
            "grade": rng.integers(1, 4, rows).astype(float),
            "flag": rng.random(rows) < 0.6,
        }
    )
    frame["y"] = frame.x / 2 + np.sin(frame.z) + rng.normal(size=rows)
    if rng.random() < 0.6:
        for name in ("y", "x", "size", "dose", "arm", "grade"):
            frame[name] = frame[name].mask(rng.random(rows) < 0.04)
    return frame


def random_formula(rng):
    factors = [str(rng.choice(family)) for family in FACTORS]
    parts = [str(rng.choice(SHAPES)).format(*rng.permutation(factors)) for _ in range(rng.integers(1, 3))]
    if rng.random() < 0.25:
        parts.append(str(rng.choice(OFFSETS)))
    return "y ~ " + " + ".join(parts)


def design_of(frame, text):
    """The design of the complete rows."""
    table = Table(frame)
    formula = Formula.resolve(text, table, None, Options.of({}))
    columns = {name: interpret(table, name, None) for name in formula.predictors}
    complete = frame[["y", *columns]].notna().all(axis=1).to_numpy()
    spec = DesignSpec.learn(formula.terms, formula.strata, columns, False, complete, formula.offset)
    return Design(spec, columns, frame).take(complete)

"""Each command, declared. Nothing heavy is imported until one runs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import honestfit
from honestfit.cli import models
from honestfit.core.keywords import (
    CompareOptions,
    EvaluateOptions,
    NoiseOptions,
    PredictOptions,
    RunningOptions,
    UpdateOptions,
    ValidateOptions,
    keys,
)
from honestfit.core.typed import split_list


class Argument:
    """As argparse's add_argument takes it. If `reads`, it names a file that no output may overwrite."""

    def __init__(self, name: str, help: str, reads: bool = False, **settings: Any) -> None:
        self.name, self.reads, self.settings = name, reads, {"help": help, **settings}
        self.keyword = settings.get("dest", name.lstrip("-").replace("-", "_"))


@dataclass(frozen=True)
class Command:
    """`run` gets the arguments and options that were given, as keywords.

    What it returns is printed, unless that is None. A command that `saves` returns Findings and takes --json.
    """

    name: str
    help: str
    run: Callable[..., Any]
    arguments: Collection[Argument] = ()
    options: Collection[str] = ()  # fields of Options
    saves: Collection[str] = ("plot", "report", "table")  # keys of FORMATS
    shows_work: bool = True  # False for a command that waits on its user


DATA = Argument(
    "data",
    "CSV, TSV (also .gz, or - for standard input), Excel, SPSS, Stata, SAS, .rds, .RData or Parquet",
    reads=True,
    metavar="FILE",
)
# These two shape the output, and never reach `run`.
KIND = Argument("--kind", "the plot to save: optimism, calibration, roc, decision, effects, nomogram...")
SHOW_MODEL = Argument("--show-model", "print the coefficients and the equation", action="store_true")

VALIDATE = Command(
    "validate",
    "Estimate how a model will do on new cases.",
    lambda **given: honestfit.validate(**given),
    arguments=[
        DATA,
        Argument("formula", "such as 'died ~ age + sex' (the first column ~ all others)", nargs="?"),
        KIND,
        SHOW_MODEL,
    ],
    options=keys(ValidateOptions),
    saves=("plot", "report", "table", "coefficients", "predictions", "save_model", "calculator"),
)

COMPARE = Command(
    "compare",
    "Compare models on the same rows and resamples.",
    models.compare,
    arguments=[
        DATA,
        Argument(
            "models",
            "two or more formulas or model files, each with any options of its own, as in 'y ~ . "
            "--penalty lasso --name lasso'; the first is the baseline",
            reads=True,
            nargs="+",
            metavar="MODEL",
        ),
        KIND,
    ],
    options=keys(CompareOptions),
    saves=("plot", "report", "table", "save_model"),
)

NOISE = Command(
    "noise",
    "See what each method reports on pure noise.",
    lambda **given: honestfit.noise_study(**given),
    arguments=[
        Argument("--rows", "rows in each table (53)", default=53),
        Argument("--events", "events in each table (28)", default=28),
        Argument("--tables", "tables for each number of predictors (30)"),
        Argument("--competing", "a timed outcome with a competing event", action="store_true"),
        Argument("--predictors", "numbers of predictors (2,10,50,100,1000)", type=split_list),
    ],
    options=keys(NoiseOptions),
)

MODEL = [
    Argument("which", "a saved model's file, or the outcome of a published one", reads=True, metavar="MODEL"),
    Argument("--risk", "a published model's column of risks", metavar="COLUMN"),
    Argument("--score", "a column that only ranks; higher means the event", metavar="COLUMN"),
    Argument("--log-odds", "an equation, such as '-2 + 0.03*age'", metavar="EQUATION"),
    Argument("--log-hazard", "a Cox model's equation", metavar="EQUATION"),
    Argument(
        "--baseline-survival", "that model's baseline, such as 5=0.93", type=split_list, metavar="TIME=CHANCE"
    ),
    Argument("--mean", "an equation, or a column, that predicts a measurement", metavar="EQUATION"),
]

EVALUATE = Command(
    "evaluate",
    "Score a saved or published model, as it stands, on other data.",
    models.evaluate,
    arguments=[DATA, *MODEL, KIND],
    options=keys(EvaluateOptions),
)

UPDATE = Command(
    "update",
    "Update a saved or published model for these data, and validate the update.",
    models.update,
    arguments=[DATA, *MODEL, KIND, SHOW_MODEL],
    options=keys(UpdateOptions),
    saves=VALIDATE.saves,
)

PREDICT = Command(
    "predict",
    "Give each row's prediction from a saved model.",
    models.predict,
    arguments=[
        DATA,
        Argument("path", "a saved model", reads=True, metavar="MODEL.json"),
        Argument(
            "--keep",
            "columns to copy beside the predictions, such as the patient's",
            type=split_list,
            metavar="COLUMNS",
        ),
        Argument("--out", "save the predictions as .csv, in place of printing them", metavar="FILE"),
    ],
    options=keys(PredictOptions),
    saves=(),
)

SIZE = Command(
    "size",
    "Find the rows needed to develop a model, or to validate one.",
    lambda **given: honestfit.sample_size(**given),
    arguments=[
        Argument("--parameters", "candidate parameters, counting each level and each piece of a spline"),
        Argument("--event-rate", "binary: the share with the event, such as 0.17"),
        Argument("--rate", "survival: events per unit of one person's time"),
        Argument("--follow-up", "survival: the mean follow-up, in that unit"),
        Argument("--horizon", "survival: the time by which risks are predicted"),
        Argument("--mean", "continuous: the outcome's mean"),
        Argument("--sd", "continuous: its standard deviation"),
        Argument("--auc", "binary: the AUC expected on new cases"),
        Argument("--c-index", "survival: Harrell's C expected on new cases"),
        Argument("--r2", "or the R2 expected; Cox and Snell's where there are events"),
        Argument("--validation", "size an outside validation", action="store_true"),
    ],
    options=keys(RunningOptions),
)


def _serve(**given: Any) -> None:
    from honestfit.app.server import serve

    serve(**given)


APP = Command(
    "app",
    "Open honestfit in your browser. Your data stay on this computer.",
    _serve,
    arguments=[
        Argument("--port", "the port to listen on (any free one)"),
        Argument("--no-browser", "only print the address", action="store_true"),
    ],
    saves=(),
    shows_work=False,
)

COMMANDS = (VALIDATE, COMPARE, EVALUATE, UPDATE, PREDICT, NOISE, SIZE, APP)

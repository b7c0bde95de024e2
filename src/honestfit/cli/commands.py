"""Each command, declared. Nothing heavy is imported until one runs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from typing import Any

import honestfit
from honestfit.core.options import FOR_COMPARING, FOR_NOISE, Options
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
KIND = Argument("--kind", "the plot to save: optimism, calibration, roc, decision, stability...")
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
    options=[field.name for field in fields(Options)],
    saves=("plot", "report", "table", "coefficients"),
)

COMPARE = Command(
    "compare",
    "Compare models on the same rows and resamples.",
    lambda **given: honestfit.compare(**given),
    arguments=[
        DATA,
        Argument("models", "two or more; the first is the baseline", nargs="+", metavar="FORMULA"),
    ],
    options=FOR_COMPARING,
)

NOISE = Command(
    "noise",
    "See what each method reports on pure noise.",
    lambda **given: honestfit.noise_study(**given),
    arguments=[
        Argument("--rows", "rows in each table (53)", default=53),
        Argument("--events", "events in each table (28)", default=28),
        Argument("--tables", "tables for each number of predictors (30)"),
        Argument("--predictors", "numbers of predictors (2,10,50,100,1000)", type=split_list),
    ],
    options=FOR_NOISE,
)

COMMANDS = (VALIDATE, COMPARE, NOISE)

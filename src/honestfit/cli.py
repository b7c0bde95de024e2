"""The command line. Its options are those of the library, read from one list."""

import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

import honestfit
from honestfit.core.errors import InputError, unknown
from honestfit.core.files import FORMATS, check_targets
from honestfit.core.options import LISTS, Options, flag
from honestfit.results.findings import Findings
from honestfit.studies import comparison, noise

FIELDS = {field.name: field for field in dataclasses.fields(Options)}
FILE_HELP = "CSV, TSV (also .gz, or - for standard input), Excel, SPSS, Stata, SAS, .rds or Parquet"


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _run(_parse(arguments))
    except InputError as error:
        print(f"honestfit: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os._exit(141)
    except KeyboardInterrupt:
        print("\nhonestfit: stopped", file=sys.stderr, flush=True)
        os._exit(130)  # Python would wait for the fits that are still running
    return 0


def _run(given: dict[str, Any]) -> None:
    command, as_json, kind = given.pop("command"), given.pop("json"), given.pop("kind", None)
    targets = {what: path for what in FORMATS if (path := given.pop(what, None))}
    show_model = given.pop("show_model", False)
    check_targets(targets, filter(None, [given.get("data"), given.get("external")]))
    if kind and "plot" not in targets:
        raise InputError("--kind needs --plot FILE.")
    findings: Findings = command(**given)
    parts = [findings, *([findings.model] if show_model else [])]  # type: ignore[attr-defined]
    print(
        json.dumps(findings.to_dict(), indent=2, allow_nan=False)
        if as_json
        else "\n\n".join(map(str, parts)),
        flush=True,
    )
    findings.save_files(targets, kind)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def _parse(arguments: Sequence[str] | None) -> dict[str, Any]:
    parser = _Parser(prog="honestfit", description=honestfit.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"honestfit {honestfit.__version__}")
    commands = parser.add_subparsers(required=True, metavar="validate|compare|noise")
    flags: set[str] = set()

    def command(name: str, function: Any, help: str, options: Collection[str]) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=help, description=help, allow_abbrev=False)
        own.set_defaults(command=function)
        own.add_argument("--json", action="store_true", help="print the result as JSON")
        for what in ("plot", "report", "table"):
            own.add_argument(
                f"--{what}", metavar="FILE", help=f"save the {what} as {', '.join(FORMATS[what])}"
            )
        for option in options:
            _add_option(own, FIELDS[option])
        return own

    validate = command("validate", honestfit.validate, "Estimate how a model will do on new cases.", FIELDS)
    validate.add_argument("data", metavar="FILE", help=FILE_HELP)
    validate.add_argument(
        "formula", nargs="?", help="such as 'died ~ age + sex' (the first column ~ all others)"
    )
    validate.add_argument(
        "--kind", help="the plot to save: optimism, calibration, roc, decision, stability..."
    )
    validate.add_argument("--show-model", action="store_true", help="print the coefficients and the equation")
    validate.add_argument("--coefficients", metavar="FILE", help="save the coefficients as .csv, .md")

    shared = [name for name in FIELDS if name not in comparison.NOT_FOR_COMPARING]
    compare = command("compare", honestfit.compare, "Compare models on the same rows and resamples.", shared)
    compare.add_argument("data", metavar="FILE", help=FILE_HELP)
    compare.add_argument(
        "models", nargs="+", metavar="FORMULA", help="two or more; the first is the baseline"
    )

    study = command(
        "noise", honestfit.noise_study, "See what each method reports on pure noise.", noise.OPTIONS
    )
    study.add_argument("--rows", default=53, help="rows in each table (53)")
    study.add_argument("--events", default=28, help="events in each table (28)")
    study.add_argument(
        "--tables", default=argparse.SUPPRESS, help="tables for each number of predictors (30)"
    )
    study.add_argument("--predictors", type=_listed, default=argparse.SUPPRESS, help="(2,10,50,100,1000)")

    given, strays = parser.parse_known_args(arguments)
    for own in (validate, compare, study):
        flags |= set(own._option_string_actions) if own.get_default("command") is given.command else set()
    if strays and strays[0].startswith("-"):
        raise unknown("option", strays[0].split("=")[0], sorted(flags))
    if len(strays) == 1 and vars(given).get("formula", "") is None:  # argparse gives up on it after an option
        given.formula = strays.pop()
    if strays:
        raise InputError(
            f"Unexpected argument {strays[0]!r}. Put a formula in quotes, as in 'y ~ age + sex'."
        )
    return vars(given)


def _add_option(parser: argparse.ArgumentParser, field: dataclasses.Field[Any]) -> None:
    help, settings = (
        field.metadata["help"],
        dict[str, Any](dest=field.name, metavar=flag(field.name)[2:].upper()),
    )
    if isinstance(field.default, bool):
        settings = {
            "dest": field.name,
            "action": argparse.BooleanOptionalAction if field.default else "store_true",
        }
    elif field.name in LISTS:
        settings |= {"action": "extend", "type": _listed}
        help += ", separated by commas"
    elif field.default is not None:
        help += f" ({field.default})"
    parser.add_argument(flag(field.name), default=None, help=help, **settings)


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]

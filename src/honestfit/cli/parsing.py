"""From the words typed to a command and its keywords. The options are the library's, read from one list."""

import argparse
import dataclasses
import functools
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import honestfit
from honestfit.cli.commands import COMMANDS, KIND, SHOW_MODEL, Command
from honestfit.core.errors import InputError, unknown
from honestfit.core.files import FORMATS
from honestfit.core.options import LISTS, Options, flag
from honestfit.core.typed import split_list

FIELDS = {field.name: field for field in dataclasses.fields(Options)}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def parse(words: Sequence[str]) -> tuple[Command, dict[str, Any]]:
    parser = _Parser(prog="honestfit", description=honestfit.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"honestfit {honestfit.__version__}")
    choices = parser.add_subparsers(title="Commands", required=True, metavar="COMMAND")
    for command in COMMANDS:
        own = choices.add_parser(
            command.name,
            help=command.help,
            description=command.help,
            usage=_usage(command),
            allow_abbrev=False,
        )
        _declare(own, command)

    found, strays = parser.parse_known_args(_with_negatives_joined(words))
    given = vars(found)
    command = given.pop("command")
    if strays and strays[0].startswith("-"):
        flags = choices.choices[command.name]._option_string_actions
        raise unknown("option", strays[0].split("=")[0], sorted(flags))
    for argument in command.arguments:  # argparse gives up on an optional word that follows an option
        if strays and argument.settings.get("nargs") == "?" and given[argument.keyword] is None:
            given[argument.keyword] = strays.pop(0)
    if strays:
        raise InputError(
            f"Unexpected argument {strays[0]!r}. Put a formula in quotes, as in 'y ~ age + sex'."
        )
    return command, {name: value for name, value in given.items() if value is not None}


def _usage(command: Command) -> str:
    shapes = {None: "{}", "?": "[{}]", "+": "{}..."}
    words = []
    for argument in command.arguments:
        if not argument.name.startswith("-"):
            name = argument.settings.get("metavar", argument.name.upper())
            words.append(shapes[argument.settings.get("nargs")].format(name))
    return " ".join(["%(prog)s", *words, "[options]"])


def _declare(parser: argparse.ArgumentParser, command: Command) -> None:
    parser.set_defaults(command=command)
    group = functools.cache(parser.add_argument_group)
    for name, field in FIELDS.items():
        if name in command.options:
            group(field.metadata["group"]).add_argument(flag(name), **_settings(field))
    if command.saves:
        group("Output").add_argument("--json", action="store_true", help="print the result as JSON")
    for what in command.saves:
        help = f"save the {what.removeprefix('save_')} as {', '.join(FORMATS[what])}"
        group("Output").add_argument(flag(what), metavar="FILE", help=help)
    for argument in command.arguments:
        place = group("Output") if argument in (KIND, SHOW_MODEL) else parser
        place.add_argument(argument.name, **argument.settings)


def _settings(field: dataclasses.Field[Any]) -> dict[str, Any]:
    settings = {"dest": field.name, "default": None, "help": field.metadata["help"].replace("%", "%%")}
    if isinstance(field.default, bool):
        return settings | {"action": argparse.BooleanOptionalAction if field.default else "store_true"}
    settings["metavar"] = flag(field.name)[2:].upper()
    if field.name in LISTS:
        settings["help"] += ", separated by commas"
        return settings | {"action": "extend", "type": split_list}
    if field.default is not None:
        settings["help"] += f" ({field.default})"
    return settings


def _with_negatives_joined(words: Sequence[str]) -> list[str]:
    """argparse would take a value such as -99,-9 or -x*2 for an option."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-(\.?\d|[^-]*[ *(])", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined

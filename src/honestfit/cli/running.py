"""Running a command: check its outputs, do the work, save, then print."""

import contextlib
import functools
import io
import json
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from honestfit.cli.commands import Command
from honestfit.cli.parsing import parse
from honestfit.cli.wording import with_flags
from honestfit.core.checks import several
from honestfit.core.errors import InputError, unknown
from honestfit.core.files import check_targets
from honestfit.core.options import flag
from honestfit.core.progress import say, stage
from honestfit.core.text import rewording

FAILED, BAD_INPUT, PIPE_CLOSED = 1, 2, 141
FILE_OPTIONS = ("external", "samples", "external_samples")
OPTIONS_OF_PLOT = {
    "forest": ("by",),
    "subgroups": ("subgroups",),
    "permutation": ("permutations",),
    "importance": ("importance",),
    "learning": ("learning_curve",),
    "external": ("external", "holdout"),
}


def run(arguments: Sequence[str] | None) -> int:
    """The exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for letters that its encoding lacks
    reword = with_flags
    try:
        command, given = parse(sys.argv[1:] if arguments is None else arguments)
        reword = functools.partial(with_flags, given=set(given))
        with rewording(reword), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(reword(" ".join(str(message).split())))
            _carry_out(command, given)
    except InputError as error:
        say(reword(str(error)))
        return BAD_INPUT
    except BrokenPipeError:
        return PIPE_CLOSED
    except MemoryError:
        say("There is not enough memory. Use fewer rows or columns, or --jobs 1.")
        return FAILED
    except OSError as error:
        say(reword(str(error)))
        return FAILED
    return 0


def _carry_out(command: Command, given: dict[str, Any]) -> None:
    as_json, show_model, kind = (given.pop(name, None) for name in ("json", "show_model", "kind"))
    targets = {what: given.pop(what) for what in command.saves if what in given}
    check_targets(targets, _files_read(command, given))
    working = functools.partial(stage, wanted=command.shows_work and given.get("progress", True))
    with working("Working"):
        if kind is not None:
            _check_kind(kind, targets, given)
        found = command.run(**given)
        if found is None:
            return
        if as_json:
            text = json.dumps(found.to_dict(), indent=2, allow_nan=False)
        else:
            text = f"{found}\n\n{found.model}" if show_model else str(found)
    try:
        if targets:
            with working("Saving"):
                found.save_files(targets, kind)
    except InputError:
        with contextlib.suppress(OSError):
            _print(text)  # the run may have taken hours
        raise
    _print(text)


def _files_read(command: Command, given: Mapping[str, Any]) -> list[str]:
    names = [*FILE_OPTIONS, *(argument.keyword for argument in command.arguments if argument.reads)]
    return [path for name in names if name in given for path in several(name, given[name])]


def _check_kind(kind: str, targets: Mapping[str, str], given: Mapping[str, Any]) -> None:
    from honestfit.report.plots import KINDS

    if "plot" not in targets:
        raise InputError("--kind needs --plot FILE.")
    if kind not in KINDS:
        raise unknown("kind of plot", kind, KINDS)
    needed = OPTIONS_OF_PLOT.get(kind.partition("-")[0], ())
    if needed and not any(name in given for name in needed):
        raise InputError(f"--kind {kind} needs {' or '.join(map(flag, needed))}.")


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        if isinstance(error, BrokenPipeError):
            raise
        raise OSError(f"Cannot write to standard output: {error.strerror}.") from error

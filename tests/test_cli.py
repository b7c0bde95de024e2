"""The command line."""

import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time

import pytest

import honestfit
from honestfit.cli import main
from tests.support import EXAMPLE, UCLA_FORMULA, shared

COMMAND = [sys.executable, "-m", "honestfit"]
FORMULA = "relapse ~ age + stage + marker"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


def test_the_verdict_comes_first_then_the_table_then_the_counts(run):
    code, out, _ = run("validate", shared("data/ucla_admissions.csv"), UCLA_FORMULA)
    assert code == 0
    assert out.startswith("On new cases, expect an AUC of 0.67")
    assert out.index("Harrell") < out.index("Brier score") < out.index("400 rows, 127 events (admit = 1)")


def test_json_is_what_the_library_gives(run):
    flags = ["--penalty", "ridge", "--lambda", "0.1", "--metrics", "brier,dxy", "--seed", "3", "--json"]
    expected = honestfit.validate(
        EXAMPLE, FORMULA, penalty="ridge", lambda_=0.1, metrics=["brier", "dxy"], seed=3
    )
    found = json.loads(run("validate", EXAMPLE, *flags, FORMULA)[1])
    assert found == expected.to_dict()
    assert {"rows", "rows_dropped", "events", "event", "seed", "method", "resamples", "notes"} < set(found)


def test_compare_and_noise(run, tmp_path):
    assert "does better" in run("compare", EXAMPLE, "relapse ~ age", FORMULA, "--plot", tmp_path / "c.svg")[1]
    out = run("noise", "--rows", 30, "--events", 15, "--predictors", "2,5", "--tables", 2, "--json")[1]
    assert [row["predictors"] for row in json.loads(out)["estimates"]] == [2, 5]


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.svg", b"<?xml"), ("p.PDF", b"%PDF")])
def test_a_plot_takes_its_format_from_its_name(run, tmp_path, name, start):
    run("validate", EXAMPLE, FORMULA, "--plot", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["validate", "absent.csv"], "no file 'absent.csv'"),
        (["validate", EXAMPLE, "--penality", "lasso"], "Did you mean '--penalty'"),
        (["validate", EXAMPLE, "relapse", "~", "age"], "in quotes"),
        (["validate", EXAMPLE, "--resamples", "many"], "whole number"),
        (["validate", EXAMPLE, "--plot", "plot.doc"], ".png, .svg, .pdf"),
        (["validate", EXAMPLE, "--report", "absent/report.html"], "folder that exists"),
        (["validate", EXAMPLE, "--table", EXAMPLE], "will not be overwritten"),
        (["compare", EXAMPLE, FORMULA], "two or more"),
        ([], "--help"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, arguments, cause):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "")
    assert cause in err


def test_a_failed_output_leaves_the_old_files_alone(run, tmp_path):
    (table := tmp_path / "table.csv").write_text("old")
    assert run("validate", EXAMPLE, "--table", table, "--plot", tmp_path / "p.png", "--kind", "pie")[0] == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.csv", "old")]


def test_standard_input():
    done = subprocess.run(
        [*COMMAND, "validate", "-", "--json"], input=EXAMPLE.read_bytes(), capture_output=True
    )
    assert json.loads(done.stdout)["verdict"] == honestfit.validate(EXAMPLE).to_dict()["verdict"]


def test_a_terminal_shows_progress_and_ctrl_c_stops_the_run():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    arguments = ["validate", EXAMPLE, "--penalty", "lasso", "--resamples", "100000"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"Fitting: bootstrap" not in shown:
            shown += os.read(ours, 1000)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stdout.read()) == (130, b"")
    assert b"Traceback" not in os.read(ours, 100_000)


def test_it_runs_and_says_why_it_is_slow_where_no_cache_can_be_written():
    environment = os.environ | {"NUMBA_CACHE_DIR": str(EXAMPLE / "not a folder")}
    done = subprocess.run([*COMMAND, "validate", EXAMPLE], capture_output=True, text=True, env=environment)
    assert done.stdout.startswith("On new cases")
    assert done.stderr.count("compiling") == 1

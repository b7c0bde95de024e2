"""The command line."""

import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time
from dataclasses import fields

import pandas as pd
import pytest
from pytest import approx

import honestfit
from honestfit.cli import main
from honestfit.core.keywords import UpdateOptions, ValidateOptions, keys
from honestfit.core.options import Options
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


def test_a_saved_model_predicts_is_evaluated_compared_and_updated(run, tmp_path):
    model, out = tmp_path / "model.json", tmp_path / "risks.csv"
    assert run("validate", EXAMPLE, FORMULA, "--save-model", model)[0] == 0
    result = honestfit.validate(EXAMPLE, FORMULA)
    code, _, err = run("predict", EXAMPLE, model, "--keep", "hospital", "--out", out)
    table = pd.read_csv(out)
    assert (code, list(table)) == (0, ["row", "hospital", "risk"])
    assert list(table.risk) == approx(result.predict(EXAMPLE), abs=1e-12, nan_ok=True)
    assert "31 of 600 rows are incomplete" in err
    assert run("predict", EXAMPLE, model)[1].startswith("row,risk\n1,0.")
    found = json.loads(run("evaluate", EXAMPLE, model, "--subset", "sex == 'male'", "--json")[1])
    assert found == result.evaluate(EXAMPLE, subset="sex == 'male'").to_dict()
    assert "never refitted" in run("compare", EXAMPLE, model, "relapse ~ age")[1]
    assert run("update", EXAMPLE, model, "--add", "size", "--save-model", tmp_path / "new.json")[0] == 0
    assert "size" in honestfit.load_model(tmp_path / "new.json").terms
    assert "is an input" in run("update", EXAMPLE, model, "--save-model", model)[2]


def test_a_published_model_on_the_command_line(run):
    equation = "-5 + 0.7*marker + 1.2*(stage == 'III')"
    found = json.loads(run("evaluate", EXAMPLE, "relapse", "--log-odds", equation, "--json")[1])
    assert found == honestfit.published("relapse", log_odds=equation).evaluate(EXAMPLE).to_dict()
    cox = ["Surv(age, relapse)", "--log-hazard", "0.02*size", "--baseline-survival", "60=0.9,70=0.7"]
    assert "Observed/expected at 70" in run("evaluate", EXAMPLE, *cox)[1]
    assert "--risk, --score" in run("evaluate", EXAMPLE, "relapse")[2]
    assert "use --score" in run("evaluate", EXAMPLE, "relapse", "--risk", "age")[2]


def test_every_option_is_typed_documented_and_grouped(capsys):
    assert {*keys(ValidateOptions), *keys(UpdateOptions)} == {field.name for field in fields(Options)}
    assert "tuning_folds" in honestfit.validate.__doc__
    with pytest.raises(SystemExit):
        main(["validate", "--help"])
    assert {"The outcome:", "The model:", "Resampling:"} < set(capsys.readouterr().out.splitlines())

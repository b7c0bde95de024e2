"""Running in awkward places: odd terminals, damaged caches, signals, threads and back ends."""

import contextlib
import io
import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import joblib
import matplotlib
import numpy as np
import pytest
import threadpoolctl

import honestfit
from honestfit.cli import main
from honestfit.cli.wording import with_flags
from honestfit.core import files, parallel, progress
from honestfit.report.repeat import repeat
from tests.support import EXAMPLE, assert_same, simulated

QUICK = {"resamples": 10, "repeats": 1, "jobs": 1}
FLAGS = [f"--{name}={value}" for name, value in QUICK.items()]


def python(code, *arguments, **settings):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, **settings)


def test_help_imports_nothing_heavy():
    code = """
import atexit, sys
from honestfit.cli import main
atexit.register(lambda: print("heavy:", {"numba", "pandas", "matplotlib"} & set(sys.modules)))
main(["validate", "--help"])
"""
    printed = python(code).stdout
    assert "Output:" in printed
    assert printed.endswith("heavy: set()\n")


def test_every_public_name_is_there():
    assert all(getattr(honestfit, name) and name in dir(honestfit) for name in honestfit.__all__)
    assert not hasattr(honestfit, "absent")


@pytest.mark.parametrize(
    ("python_form", "typed"),
    [
        ("Use penalty='lasso' or select='top-20'.", "Use --penalty lasso or --select top-20."),
        (
            "The option lambda_ needs penalty='a', 'b' or 'c'.",
            "The option --lambda needs --penalty a, b or c.",
        ),
        ("p_stay must be a number.", "--p-stay must be a number."),
        (
            "Name it with event=. Both by= and (cluster='none').",
            "Name it with --event. Both --by and (--cluster none).",
        ),
        ("missing_codes=[-99, -9], or", "--missing-codes -99,-9, or"),
        (
            "missing_codes={'bmi': [999]} or missing_codes={'bmi': 'none'}.",
            "--missing-codes bmi=999 or --missing-codes bmi=none.",
        ),
        ("missing_codes={'a, b]': [9]}", """--missing-codes '"a, b]=9"'"""),
        ("decimal=',' or decimal='.'.", "--decimal ',' or --decimal '.'."),
        ("A person's horizon=2.5 isn't far.", "A person's --horizon 2.5 isn't far."),
        ("subset=\"model='b'\".", "--subset " + shlex.quote("model='b'") + "."),
    ],
)
def test_options_are_named_as_they_are_typed(python_form, typed):
    assert with_flags(python_form, given={"horizon"}) == typed


@pytest.mark.parametrize(
    "text",
    [
        "Column 'model' has model=b, alpha=1 and [seed=2].",
        "Column 'a by= b', `x event= y`.",
        "my_model='b'",
        "age must be",
    ],
)
def test_users_words_are_left_alone(text):
    assert with_flags(text) == text


def test_the_advice_of_a_refusal_can_be_typed(tmp_path, capsys):
    frame = simulated().assign(bmi=lambda f: (25 + 3 * f.x3).round(1), model=np.resize(["a", "b"], 150))
    frame.loc[:9, "bmi"] = -99
    frame.to_csv(path := tmp_path / "d.csv", index=False)
    command = ["validate", str(path), "y ~ bmi + model", *FLAGS, "--show-model"]
    assert main(command) == 2
    assert "use --missing-codes -99, or --missing-codes bmi=-99 for" in capsys.readouterr().err
    for codes, rows in [("-99,-9", 140), ("bmi=-99", 140), ("bmi=none", 150)]:
        assert main([*command, "--missing-codes", codes]) == 0
        printed = capsys.readouterr().out
        assert f"{rows} rows" in printed
        assert "model=b" in printed


def test_a_verdict_names_flags_only_on_the_command_line(tmp_path, capsys):
    simulated().iloc[[*range(150), 0, 1]].to_csv(path := tmp_path / "d.csv", index=False)
    main(["validate", str(path), *FLAGS, "--report", str(report := tmp_path / "r.html")])
    assert "--copies separate" in " ".join(capsys.readouterr().out.split())
    assert "--copies separate" in report.read_text()
    assert "copies='separate'" in str(honestfit.validate(path, **QUICK))


@pytest.mark.parametrize(("kind", "cause"), [("calibraton", "'calibration'"), ("forest", "needs --by")])
def test_a_wrong_kind_is_refused_before_the_run(monkeypatch, capsys, tmp_path, kind, cause):
    monkeypatch.setattr("honestfit.api.validate", lambda **_: pytest.fail("it ran"))
    assert main(["validate", str(EXAMPLE), "--plot", str(tmp_path / "p.png"), "--kind", kind]) == 2
    assert cause in capsys.readouterr().err


def test_a_warning_is_one_plain_line(monkeypatch, capsys):
    monkeypatch.setattr("honestfit.api.validate", lambda **_: warnings.warn("\x1bTry\nby=.", stacklevel=1))
    assert main(["validate", str(EXAMPLE)]) == 0
    assert capsys.readouterr().err == "honestfit: ?Try --by.\n"


def test_letters_that_standard_output_lacks_are_escaped(tmp_path, monkeypatch):
    simulated().rename(columns={"x1": "größe≥2"}).to_csv(path := tmp_path / "d.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "cp1252"))
    assert main(["validate", str(path), *FLAGS, "--show-model"]) == 0
    assert "größe\\u22652" in raw.getvalue().decode("cp1252")


def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    return writing


@pytest.mark.parametrize(
    ("target", "status", "message"),
    [
        (closed_pipe, 141, ""),
        (lambda: "/dev/full", 1, "honestfit: Cannot write to standard output: No space left on device.\n"),
    ],
)
def test_files_are_saved_though_printing_fails(tmp_path, capsys, target, status, message):
    with open(target(), "w") as output, contextlib.redirect_stdout(output):
        assert main(["validate", str(EXAMPLE), *FLAGS, "--table", str(tmp_path / "t.md")]) == status
    assert "AUC" in (tmp_path / "t.md").read_text()
    assert capsys.readouterr().err == message


def test_no_file_is_replaced_unless_all_can_be_written(tmp_path):
    (old := tmp_path / "old").write_text("old")
    with pytest.raises(honestfit.InputError, match="Cannot write 'new'"):
        files.write_whole({old: b"new", tmp_path / "absent" / "new": b"new"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_damaged_cache_means_compiling_again(tmp_path, monkeypatch):
    from honestfit.core import compiled, kernel_cache

    monkeypatch.setattr(kernel_cache, "_cache_folder", lambda: str(tmp_path))

    def double(x):
        return 2 * x

    def compiles():
        said = []
        monkeypatch.setattr(kernel_cache, "_say_why_it_is_slow", lambda: said.append(True))
        assert compiled.kernel(double)(2) == 4
        return bool(said)

    assert (compiles(), compiles()) == (True, False)
    for pattern, size in [("*.nbi", 0), ("*.nbi", 40), ("*.nbc", 500)]:
        os.truncate(next(tmp_path.rglob(pattern)), size)
        assert (compiles(), compiles()) == (True, False)
    (index := next(tmp_path.rglob("*.nbi"))).unlink()
    index.mkdir()  # which not even root can read or replace
    assert (compiles(), compiles()) == (True, True)


def test_other_peoples_kernels_compile_as_ever(capsys):
    import numba

    assert honestfit.validate
    exec("def double(x): return 2 * x", names := {})
    assert numba.njit(names["double"])(2) == 4
    assert capsys.readouterr().err == ""


def test_threads_leave_the_settings_of_the_process_alone():
    def settings():
        blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
        return dict.copy(matplotlib.rcParams), list(warnings.filters), blas

    def work(seed):
        result = honestfit.validate(simulated(), seed=seed % 2, **QUICK)
        return result.content("plot", "svg", "roc")

    first = work(0)
    before = settings()
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(work, range(8)))
    assert settings() == before
    assert set(pictures[::2]) == {first}


def test_progress_shows_and_estimates_while_the_first_fit_runs(monkeypatch):
    class Enough(BaseException):
        pass

    ours, theirs = pty.openpty()
    shown = []

    def slow(X_train, y_train, X_test):
        time.sleep(1.6)
        os.set_blocking(ours, False)
        shown.append(os.read(ours, 10_000).decode())
        raise Enough

    with open(theirs, "w") as terminal, contextlib.redirect_stderr(terminal), pytest.raises(Enough):
        honestfit.validate(simulated(), model=slow, jobs=1)
    os.close(ours)
    assert "Fitting to all rows: 1 s; at this pace the refits will take over " in shown[0]


def test_the_time_left_is_known_before_the_first_block():
    stage = progress.Stage("Fitting", total=10, expected=7200)
    assert stage.describe(600).endswith("0%, about 1.8 h left")
    assert stage.describe(7300).endswith("2.0 h so far")


def test_the_count_of_cores_is_joblibs(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 7)
    assert parallel._cores_allowed.__wrapped__() == 7


def test_the_multiprocessing_back_end():
    options = QUICK | {"model": lambda X_train, y_train, X_test: 1 / (1 + np.exp(-np.asarray(X_test)[:, 0]))}
    expected = honestfit.validate(simulated(), **options)
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config(backend="multiprocessing"):
        patch.setattr(parallel, "WORTH_PROCESSES", -1)
        assert_same(honestfit.validate(simulated(), **options | {"jobs": 2}), expected)


WITH_WORKERS = """
import os, sys, time, types
from honestfit.cli import main
from honestfit.core import parallel

def wait(task):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(60)

parallel.WORTH_PROCESSES = -1
work = lambda **_: list(parallel.in_processes(wait, range(4), 2))
sys.modules["honestfit.api"] = types.SimpleNamespace(noise_study=work)
sys.exit(main(["noise"]))
"""


@pytest.mark.parametrize(
    ("whom", "number", "status", "message"),
    [
        ("all", signal.SIGINT, 130, "honestfit: stopped"),
        ("parent", signal.SIGTERM, 143, "honestfit: stopped"),
        ("worker", signal.SIGKILL, 1, "honestfit: A worker process was killed"),
        ("parent", signal.SIGKILL, -9, None),
    ],
)
def test_a_signal_leaves_a_plain_message_and_no_process(whom, number, status, message):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WITH_WORKERS], start_new_session=True, **pipes) as process:
        worker = int(process.stdout.readline())
        os.kill({"all": -process.pid, "parent": process.pid, "worker": worker}[whom], number)
        _, said = process.communicate(timeout=20)  # the pipes close only when every child has ended
    assert process.returncode == status
    if message:
        assert said.startswith(message)
        assert said.count("\n") == 1, said


@pytest.mark.parametrize("module", ["numpy", "numba"])
def test_ctrl_c_during_the_imports(module):
    code = f"""
import signal, sys
sys.addaudithook(lambda event, about: event == "import" and about[0] == {module!r} and signal.raise_signal(2))
from honestfit.cli import main
main(["noise"])
"""
    done = python(code)
    assert (done.returncode, done.stderr) == (130, "honestfit: stopped\n")


def test_odd_names_stay_text_everywhere(capsys):
    name = "site\x1b[31m"
    frame = simulated().assign(**{name: np.resize(["東京", "大阪\x07", "$a$ <b>"], 150)})
    result = honestfit.validate(frame, "y ~ x1", by=name, **QUICK)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        picture = ElementTree.fromstring(result.content("plot", "svg", "forest"))
        page = result.content("report", "html", None).decode()
        assert not caught
        result.content("plot", "png", "forest")
    assert [str(warning.message)[:17] for warning in caught] in ([], ["No installed font"])
    assert {"東京", "大阪?", "$a$ <b>", "Leaving out each site?[31m"} <= set(picture.itertext())
    for text in (str(result), page, result.centres.content("table", "md", None).decode()):
        assert "東京" in text
        assert not {"\x1b", "\x07"} & set(text)
    assert main(["validate", str(EXAMPLE), f"relapse ~ `{name}`", f"--cluster={name}"]) == 2
    assert "\x1b" not in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [
        {"cluster": "ward, bed"},
        {"missing_codes": {"x1": [-99, -9], "x2": "none"}},
        {"missing_codes": "none", "subset": "x3 > -1"},
        {"penalty": "ridge", "lambda_": 0.1, "unpenalised": ["ward, bed", "x1"]},
    ],
)
def test_the_reports_command_repeats_the_run(tmp_path, monkeypatch, capsys, options):
    monkeypatch.chdir(tmp_path)
    simulated().assign(**{"ward, bed": np.arange(150) // 3}).to_csv("-my data.csv", index=False)
    result = honestfit.validate(Path("-my data.csv"), "y ~ .", **options, **QUICK)
    assert main([*shlex.split(repeat({"": result.study}).code)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result.to_dict()


@pytest.mark.parametrize("option", ["cluster", "by", "subgroups", "y"])
def test_a_run_with_an_array_is_repeated_in_python(tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    simulated().rename(columns={"y": "died"}).to_csv("d.csv", index=False)
    values = np.arange(150) % {"cluster": 50, "y": 2}.get(option, 3)
    result = honestfit.validate(
        "d.csv", "~ x1" if option == "y" else "died ~ x1", **{option: values}, **QUICK
    )
    code = repeat({"": result.study}).code
    assert_same(eval(code.replace(f"{option}=...", f"{option}=values")), result)

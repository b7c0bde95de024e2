"""The manual's examples run, and print what it says that they print."""

import dataclasses
import re
import shlex

import pytest

from honestfit.cli import main
from honestfit.core.options import Options
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:\.venv/bin/)?honestfit (.*)", re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for arguments in COMMAND.findall(code.replace("\\\n", " ")):
                assert main(shlex.split(arguments)) == 0
        elif language == "text":
            assert code in capsys.readouterr().out
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_reference_lists_every_option():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert [field.name for field in dataclasses.fields(Options) if f"| `{field.name}` |" not in text] == []

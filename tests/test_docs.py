"""The manual's examples run and print what it says that they print, and its links lead somewhere."""

import dataclasses
import re
import shlex
from pathlib import Path

import pytest

import honestfit
from honestfit.cli import main
from honestfit.core.options import Options
from tests.app_support import running_app
from tests.support import ROOT

README, CHANGELOG = ROOT / "README.md", ROOT / "CHANGELOG.md"
TOPICS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, CHANGELOG, *TOPICS]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r'(?:\]\(|src=")([^)"]+)')
# Installing needs the network, and a study takes many minutes.
INSTALL = "python3 -m venv .venv && .venv/bin/pip install --quiet . &&"
STUDY = re.compile(r"python -m (benchmarks\.\w+)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_example(language, code, names):
    """A page's Python examples share `names`, as a notebook's cells do."""
    if language == "python":
        exec(code, names)
    elif language == "sh":
        for line in code.replace("\\\n", " ").splitlines():
            if study := STUDY.match(line):
                assert (ROOT / f"{study[1].replace('.', '/')}.py").exists(), line
            elif line != INSTALL:
                run_command(line)
    else:
        is_diagram = not language and "honestfit" not in code
        assert is_diagram, f"no test runs this block:\n{code}"


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    assert program in ("honestfit", ".venv/bin/honestfit"), f"no test runs this line: {line}"
    if arguments[0] == "app":  # it never returns, so it gets a process of its own
        with running_app(Path.cwd(), *arguments[1:]) as (_, address):
            assert address.startswith("http://127.0.0.1:")
    else:
        assert main(arguments) == 0, line


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link within the project."""
    targets = (link.partition("#") for link in LINK.findall(prose(page)) if "://" not in link)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    """A block of text is the start of what the example before it prints."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    blocks, names, printed = BLOCK.findall(page.read_text()), {"__name__": "__main__"}, ""
    assert page.read_text().count("```") == 2 * len(blocks), "a block is indented or left open"
    for language, code in blocks:
        if language == "text":
            assert printed[: len(code)] == code
        else:
            run_example(language, code, names)
            printed = capsys.readouterr().out


@each_page
def test_the_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [
        (path.name, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)
    ] == []


def test_the_readme_lists_every_page():
    assert set(TOPICS) - {path for path, _ in links(README)} == set()


def test_the_reference_lists_every_option():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert [field.name for field in dataclasses.fields(Options) if f"| `{field.name}` |" not in text] == []


def test_the_changelog_and_the_citation_name_this_version():
    assert f"\n## {honestfit.__version__} " in CHANGELOG.read_text()
    assert f"\nversion: {honestfit.__version__}\n" in (ROOT / "CITATION.cff").read_text()

"""The docs' examples run and give the numbers that are quoted, and those of the first release still run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from psycore.cli import app
from psycore.models.psychometric.observer import DOUBTS

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FIRST_RELEASE = sorted(ROOT.glob("tests/first_release/*.md"))
LAST_DIGIT = 0.002  # a value such as 0.06285 is rounded up on one machine and down on the next


def named(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL))


def numbers(text):
    return {float(number) for number in re.findall(r"\d*\.?\d+", text.replace(",", ""))}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def among_the_data(monkeypatch, tmp_path):
    """Examples name a file by its path in a clone, or by its name alone."""
    for folder in ("data", "docs/tutorial"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(shutil.copytree(ROOT / "data", tmp_path, dirs_exist_ok=True))


@pytest.mark.parametrize("page", [page for page in MANUAL + FIRST_RELEASE if examples(page, "python")], ids=named)
def test_examples_run_and_print_the_numbers_that_are_quoted(page, among_the_data, capsys):
    exec(examples(page, "python"), {})
    quoted = " ".join(re.findall(r"^> (.*)", read(page), re.MULTILINE))
    printed = numbers(capsys.readouterr().out)
    assert not [number for number in numbers(quoted) if pytest.approx(number, rel=LAST_DIGIT) not in list(printed)]

    if page.name == "api.md":  # its commands read what its Python wrote
        results = [CliRunner().invoke(app, shlex.split(line)[1:]) for line in examples(page, "sh").splitlines()]
        assert [result.exit_code for result in results] == [0, 0]


@pytest.mark.parametrize("page", [*MANUAL, *sorted(ROOT.glob("benchmarks/*.md"))], ids=named)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_caution_is_explained():
    source = "".join(map(read, ROOT.glob("psycore/**/*.py")))
    codes = {*re.findall(r'Caution\(\s*"(\w+)"', source), *(doubt.replace(" ", "_") for doubt in DOUBTS)}
    explained = set(re.findall(r"`(\w+)`", "".join(map(read, MANUAL))))
    assert {"singular", "not_converged"} <= codes <= explained

"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from psycore.cli import app

ROOT = Path(__file__).parent.parent


def examples(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL))


def test_the_readmes_example_prints_a_fit(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(examples("README.md", "python"), {})
    assert "the change for each unit of duration was 0.6" in capsys.readouterr().out


def test_the_api_and_command_line_examples_run(monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(ROOT / "data", tmp_path / "data"))
    exec(examples("docs/api.md", "python"), {})
    results = [CliRunner().invoke(app, shlex.split(line)[1:]) for line in examples("docs/api.md", "sh").splitlines()]
    assert [result.exit_code for result in results] == [0, 0]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [link for link in links if not (page.parent / link).exists()]

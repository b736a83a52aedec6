import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import docx
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

import psycore
from psycore.cli import app

OUTCOME = 'r"t\' """ \\'
FACTOR = "=cue<script>alert(1)</script>"
NUMBER = "x_1 & 50% `$"
LEVELS = {"a": "=1+1", "b": '{=2}"); quit(status = 3); ("'}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, crossed):
    """Every export of a model whose names are full of quotes, tags and formulas."""
    from psycore.formula.parser import quoted

    folder = tmp_path_factory.mktemp("exports")
    crossed.replace({"a": LEVELS}).rename(columns={"y": OUTCOME, "a": FACTOR, "x": NUMBER}).to_csv(
        folder / "it's.csv", index=False
    )
    table = psycore.read_table(folder / "it's.csv")
    steps = [{"op": "trim", "column": OUTCOME, "upper": 4}]
    y, a, x = map(quoted, (OUTCOME, FACTOR, NUMBER))
    fit = psycore.fit_regression(
        psycore.prepare(table.data, steps), f"{y} ~ {a} * centre({x}) + ({a} || subject) + (1 | item)"
    )
    psycore.write_exports(fit, folder, table, steps)
    return folder, fit


def test_the_python_script_reproduces_the_fit(folder):
    path, fit = folder
    assert subprocess.run(
        [sys.executable, "analysis.py"], cwd=path, capture_output=True, encoding="utf-8", check=True
    ).stdout.strip() == repr(fit)


@pytest.mark.skipif(
    not shutil.which("Rscript")
    or subprocess.run(["Rscript", "-e", "find.package('lmerTest')"], capture_output=True).returncode,
    reason="R with lmerTest is not installed",
)
def test_the_r_script_gives_the_same_likelihood(folder):
    path, fit = folder
    zipfile.ZipFile(path / "analysis-r.zip").extractall(path)
    printed = subprocess.run(
        ["Rscript", "-e", 'source("analysis.R"); cat("\\n", format(c(logLik(model)), digits = 10))'],
        cwd=path,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert float(printed.split()[-1]) == pytest.approx(fit.log_likelihood, abs=1e-4)


def test_spreadsheets_hold_no_formulas_and_full_precision(folder):
    path, fit = folder
    book = zipfile.ZipFile(path / "tables.xlsx")
    assert not any(re.search(rb"<f[ >]", book.read(name)) for name in book.namelist() if "worksheets/" in name)
    rows = CalamineWorkbook.from_path(path / "tables.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[4][:2] == [fit.coefficients.index[1], pytest.approx(fit.coefficients["estimate"].iloc[1], rel=1e-14)]
    archive = zipfile.ZipFile(path / "tables-csv.zip")
    cells = [
        cell
        for name in archive.namelist()
        for cell in pd.read_csv(io.BytesIO(archive.read(name)), header=None, dtype=str).to_numpy().ravel()
    ]
    assert "'=1+1" in cells and not any(str(cell).startswith("=") for cell in cells)


def test_the_report_is_self_contained_and_shows_names_as_text(folder):
    head, body = (folder[0] / "report.html").read_text(encoding="utf-8").split("</head>\n<body>")
    assert "<script>alert" not in body and "=cue&lt;script&gt;" in body
    assert not re.search(r"(src|href)=.http", body) and "default-src 'none'" in head


def test_word_and_latex_hold_the_apa_text_and_numbers(folder):
    path, fit = folder
    document = docx.Document(path / "tables.docx")
    assert re.match(
        r"Of 336 rows from 14 participants, we excluded 2 rows in which .* was above 4 .*REML.*95% CI",
        document.paragraphs[0].text,
    )
    assert [cell.text for cell in document.tables[0].rows[0].cells] == [
        "Term",
        "Estimate",
        "SE",
        "df",
        "t",
        "p",
        "95% CI",
    ]
    assert float(document.tables[0].cell(2, 1).text) == pytest.approx(fit.coefficients["estimate"].iloc[1], abs=0.005)
    assert r"x\_1 \& 50\%" in (path / "tables.tex").read_text(encoding="utf-8")


def test_run_then_verify_on_the_command_line(folder, tmp_path):
    path = folder[0]

    def invoke(*words):
        return CliRunner().invoke(app, [str(word) for word in words])

    assert invoke("run", path / "analysis.json", path / "it's.csv", "--out", tmp_path / "out").exit_code == 0
    assert "not empty" in invoke("run", path / "analysis.json", path / "it's.csv", "--out", tmp_path / "out").output
    assert invoke("verify", tmp_path / "out/certificate.json", path / "it's.csv").exit_code == 0
    (tmp_path / "less.csv").write_text("".join((path / "it's.csv").read_text().splitlines(keepends=True)[:-1]))
    failed = invoke("verify", tmp_path / "out/certificate.json", tmp_path / "less.csv", "--json")
    assert failed.exit_code == 1 and not json.loads(failed.stdout)["valid"]


def test_help_loads_no_numerical_library():
    code = "import sys, psycore.cli; assert not {'numpy', 'pandas', 'streamlit'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_script_finds_its_files_in_a_zip_and_a_joined_table_in_another_folder(tmp_path, crossed):
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as archive:
        for subject, rows in crossed.drop(columns="group").groupby("subject"):
            archive.writestr(f"study/{subject}/trials.csv", rows.to_csv(index=False))
    people = crossed[["subject", "group"]].drop_duplicates()
    (tmp_path / "extra").mkdir()
    people.to_csv(tmp_path / "extra/people.csv", index=False)
    table, tables = psycore.read_table(tmp_path / "upload.zip"), {"people.csv": people}
    steps = [{"op": "join", "table": "people.csv", "column": "subject", "columns": ["group"]}]
    fit = psycore.fit_regression(psycore.prepare(table.data, steps, tables), "y ~ group + file")
    psycore.write_exports(fit, tmp_path, table, steps, tables)
    command = [sys.executable, tmp_path / "analysis.py"]
    done = subprocess.run(command, cwd=tmp_path / "extra", capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.strip() == repr(fit)

    given = [str(tmp_path / "upload.zip"), str(tmp_path / "extra/people.csv")]
    found, joined = psycore.read_inputs(["other.csv"], {}, steps, given, near=tmp_path / "extra")
    assert found.data.equals(table.data) and list(joined) == ["people.csv"]
    with pytest.raises(psycore.InputError, match=r"other\.csv could not be found"):
        psycore.read_inputs(["other.csv"], {}, [], near=tmp_path / "extra")


@pytest.mark.parametrize("obstacle", ["a folder in the way", "no permission"])
def test_an_export_that_fails_leaves_the_old_one_whole(folder, tmp_path, monkeypatch, obstacle):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    old = dict.fromkeys(("report.html", "tables.docx", "certificate.json"), b"old")
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    if obstacle == "no permission":  # a folder's mode would not stop root
        monkeypatch.setattr(os, "mkdir", refuse)
    else:
        (tmp_path / "analysis.py/inside").mkdir(parents=True)
    words = ["run", folder[0] / "analysis.json", folder[0] / "it's.csv", "--out", tmp_path, "--overwrite"]
    failed = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert failed.exit_code == 1 and "nothing in it was changed" in failed.output
    assert {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == old

"""A project as one file, and on the command line."""

import io
import json
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from typer.testing import CliRunner

import psycore
from psycore import InputError
from psycore.cli import app
from psycore.core.choices import validated
from psycore.models.registry import MODELS
from psycore.present import printed
from psycore.project import archive, edits, snapshots
from psycore.project.archive import read_archive, write_archive
from psycore.project.bench import Bench
from psycore.project.items import make
from psycore.project.value import stored

FIXTURES = Path(__file__).parent / "format_1"
WHOLE, BARE = FIXTURES / "with_data.psycore", FIXTURES / "without_data.psycore"


def invoke(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def repacked(edit=None, more=None, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(WHOLE) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members["project.json"])
    (edit or id)(manifest)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as new:
        for name, content in (members | {"project.json": json.dumps(manifest)} | (more or {})).items():
            new.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def data_folder(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for name, content in read_archive(WHOLE.read_bytes()).files():
        (folder / name).write_bytes(content)
    return folder


def test_the_released_format_opens_whole():
    project, contents = read_archive(WHOLE.read_bytes()).seed
    assert [file.name for file in (*project.files, *project.joined)] == ["first.csv", "second.csv", "people.csv"]
    assert project.read.separator == ";" and [slot.on for slot in project.steps] == [True, True, False]
    assert project.labels.level("group", "old") == "Older" and project.view == {"explore.View": "shape"}
    main, light = project.analyses
    assert main.pins[0].name == "Intercepts" and light.steps[0].step.values == (1,) and light.view
    bench = Bench(project, contents.__getitem__)
    made = [make(bench, item) for item in project.items]
    assert [each.problem for each in made] == [""] * 4 and "Reproduction" in made[0].content
    assert [each.caption for each in made[1:]] == ["Light load", "My table", "My figure"]
    assert read_archive(BARE.read_bytes()).seed == (project, {})


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_report_keeps_its_choices_its_items_and_its_chart(model):
    """It fails if a default, a finding's name or a usual title has changed, which then needs a migration."""
    saved = read_archive((FIXTURES / f"{model}.psycore").read_bytes())
    project, contents = saved.seed
    bench = Bench(project, contents.__getitem__)
    (certified,) = json.loads(saved.certified())["analyses"].values()
    assert bench.study(project.analyses[0]).fit.spec == validated(certified["spec"], MODELS[model].spec, "it")
    made = [make(bench, item) for item in project.items]
    assert [each.problem for each in made if each.problem] == []
    then, now = (
        json.loads(each) for each in (contents[made[-1].item.snapshot.sha256], snapshots.frozen(made[-1].content))
    )
    assert then["data"] == now["data"] and then["layout"]["xaxis"] == now["layout"]["xaxis"]


def test_a_project_of_another_version_says_so(tmp_path):
    (path := tmp_path / "p.psycore").write_bytes(repacked(lambda m: m.update(psycore="9.0")))
    assert "saved by psycore 9.0" in invoke("run", path, "--out", tmp_path / "out").output


def test_a_project_verifies_on_its_own_data_or_on_files(data_folder):
    assert invoke("verify", WHOLE).exit_code == invoke("verify", BARE, data_folder).exit_code == 0
    assert "saved without its data" in invoke("verify", BARE).output
    (data_folder / "second.csv").unlink()
    failed = invoke("verify", BARE, data_folder)
    assert failed.exit_code == 1 and failed.output.startswith("FAIL Main: Data")


def test_a_project_runs_to_one_report_and_one_certificate(tmp_path, data_folder):
    out = tmp_path / "out"
    assert invoke("run", WHOLE, "--out", out).exit_code == 0
    report = (out / "report.html").read_text(encoding="utf-8").split("<body>")[-1]
    places = [report.index(text) for text in ("Reproduction", "<h2>Light load", "My table", "My figure")]
    assert places == sorted(places) and report.count("<table") == len(docx.Document(out / "tables.docx").tables) == 1
    assert len(psycore.verify((out / "certificate.json").read_bytes(), data_folder).parts) == 2
    assert (pd.read_csv(out / "cleaned-table.csv")["reproduced"] <= 1.6).all()
    assert invoke("run", out / "certificate.json", data_folder, "--out", tmp_path / "again").exit_code == 0


def test_on_other_data_no_table_of_the_earlier_ones_is_reported(tmp_path, data_folder):
    (data_folder / "second.csv").write_text("".join((data_folder / "second.csv").read_text().splitlines(True)[:-5]))
    done = invoke("run", WHOLE, data_folder, "--out", tmp_path / "out")
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert done.exit_code == 1 and "Left out of the report: the table “My table”" in done.output
    assert "<table" not in report and "have changed since it was added" in report


def test_a_run_on_the_wrong_files_leaves_an_earlier_export_alone(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "analysis.py").write_text("of another export")
    assert "also holds analysis.py" in invoke("run", WHOLE, "--out", out, "--overwrite").output
    before = (out / "report.html").read_bytes()
    (other := tmp_path / "other.csv").write_text("x;y\n1;2\n3;4\n")
    failed = invoke("run", WHOLE, other, "--out", out, "--overwrite")
    assert failed.exit_code == 1 and "Step 1" in failed.output and (out / "report.html").read_bytes() == before
    assert "not valid JSON" in invoke("verify", other).output


def test_running_a_certificate_on_other_data_says_so(tmp_path, sleep):
    issued = psycore.certify(psycore.fit_regression(sleep, "Reaction ~ Days"))
    (path := tmp_path / "certificate.json").write_text(json.dumps(issued))
    for rows in (180, 170):
        sleep.head(rows).to_csv(tmp_path / "sleep.csv", index=False)
        said = invoke("run", path, tmp_path / "sleep.csv", "--out", tmp_path / str(rows)).output
        assert ("not the data that it was saved with. There are 170 rows" in said) == (rows == 170)


def test_a_newer_joined_table_replaces_the_old_one_and_no_trials():
    project = read_archive(WHOLE.read_bytes()).seed.project
    (newer,), _ = stored([("late/people.csv", b"participant,group\n")])
    changed = edits.with_files(project, [newer], keep_others=False)
    assert changed.files == project.files and changed.joined == (newer.but(name="people.csv"),)


def test_without_its_data_a_file_holds_no_value_of_them(seed):
    content = write_archive(Bench(seed.project, seed.contents.__getitem__), with_data=False)
    with zipfile.ZipFile(io.BytesIO(content)) as saved:
        assert saved.namelist() == ["project.json", "certificate.json"]
        assert not any(b"249.56" in saved.read(name) for name in saved.namelist())


@pytest.mark.parametrize(
    ("make_file", "named"),
    [
        (lambda: WHOLE.read_bytes()[:-200], "damaged"),
        (lambda: b"PK", "damaged"),
        (lambda: repacked(lambda m: m.update(format=2, unheard=1)), "newer"),
        (lambda: repacked(lambda m: m["project"]["files"][0].update(sha256="../../key")), "damaged"),
        (lambda: repacked(lambda m: m["project"]["analyses"][0].update(model="os")), "does not have"),
        (lambda: repacked(lambda m: m["project"]["items"].append(m["project"]["items"][0])), "one name"),
        (lambda: repacked(more=dict.fromkeys(zipfile.ZipFile(WHOLE).namelist()[2:3], b"x")), "not the one"),
        (lambda: repacked(more={"project.json": "[" * 10**5}), "damaged"),
        (lambda: repacked(more={"certificate.json": " " * 50_000_001}), "limit"),
        (lambda: repacked(method=zipfile.ZIP_BZIP2), "never writes"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(make_file, named):
    with pytest.raises(InputError, match=named):
        read_archive(make_file())


def test_the_limit_of_size_is_on_what_it_unpacks_to(monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED", 10**6)
    with pytest.raises(InputError, match="limit"):
        read_archive(repacked(more={"padding": b"0" * 10**6}))


def test_opening_writes_only_the_projects_own_folder(store, tmp_path):
    kept = store.create(read_archive(repacked(more={"../../outside.py": "print()"})).seed)
    assert all(path.is_relative_to(kept.folder) for path in tmp_path.rglob("*") if path.is_file())
    assert not list(tmp_path.rglob("outside.py"))


def test_a_saved_table_prints_as_it_did(crossed):
    fit = psycore.fit_regression(crossed.assign(hit=crossed["y"] > 0), "hit ~ a * b", family="binomial")
    odd = pd.DataFrame({"p": [np.inf, np.nan], "who": pd.Categorical(["x", None])})
    for table in (*fit.report().tables.values(), fit.marginal_means("a", "b").contrasts, odd):
        pd.testing.assert_frame_equal(
            printed.written(snapshots.thawed_table(snapshots.frozen(table))), printed.written(table)
        )


def test_a_saved_figure_holds_plain_numbers_and_opens_whatever_settings_plotly_knows():
    figure = go.Figure(go.Scatter(x=np.arange(3.0), y=np.array([1, np.nan, 2]), marker={"size": 9}))
    saved = json.loads(snapshots.frozen(figure))
    (trace,) = saved["data"]
    assert (trace["x"], trace["y"]) == ([0, 1, 2], [1, None, 2])
    trace["marker"]["sparkle"], trace["mode"], saved["layout"]["xaxis2"] = 1, "newer", {"unheard": 1, "type": "log"}
    opened = snapshots.thawed_figure(json.dumps(saved).encode())
    assert (opened.data[0].y, opened.data[0].marker.size, opened.layout.xaxis2.type) == ((1, None, 2), 9, "log")


def test_a_saved_figure_asks_nothing_of_another_host():
    picture = {"source": "http://pictures.example/a.png"}
    layout = {"images": [picture], "template": {"layout": {"images": [picture]}}}
    saved = {"data": [{"type": "image", **picture}, {"type": "scatter", "y": [1]}], "layout": layout}
    figure = snapshots.thawed_figure(json.dumps(saved).encode())
    assert len(figure.data) == 1 and "example" not in figure.to_json()

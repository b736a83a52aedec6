import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import psycore
from psycore import InputError, certify, prepare, read_table, run_analysis, save_analysis, verify
from psycore.project.bench import Bench
from psycore.project.certificate import certificate
from psycore.project.claims import claims
from psycore.project.document import digest, read_dossier, schema
from psycore.project.reopen import as_project
from psycore.project.verify import compare

FIXTURES = Path(__file__).parent / "format_1"
MODELS = ["regression", "psychometric", "location_scale"]


def resealed(document):
    return document | {"sha256": digest(document)}


def fixture(model):
    return json.loads((FIXTURES / f"{model}.json").read_text()), FIXTURES / f"{model}.csv"


def failures(result):
    return " ".join(f"{check.name}: {check.detail}" for check in result.checks if not check.passed)


@pytest.fixture(scope="module")
def refits():
    return {model: verify(*fixture(model)).study.fit for model in MODELS}


@pytest.mark.parametrize("model", MODELS)
def test_released_certificates_still_verify(model):
    certificate, path = fixture(model)
    assert failures(verify(certificate, path)) == ""
    assert failures(verify(certificate, read_table(path).data.sample(frac=1, random_state=0).assign(unused=1))) == ""
    jsonschema.validate(certificate, schema())


@pytest.mark.parametrize("model", MODELS)
def test_the_command_line_verifies_at_another_thread_count_without_streamlit(model):
    code = "import sys; from psycore.cli import app\ntry: app()\nfinally: assert 'streamlit' not in sys.modules"
    command = [sys.executable, "-c", code, "verify", FIXTURES / f"{model}.json", FIXTURES / f"{model}.csv", "--json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "3"}, check=True)
    assert json.loads(done.stdout)["valid"]


def test_the_documented_schema_is_the_one_in_use():
    assert json.loads((Path(__file__).parents[2] / "docs/certificate.schema.json").read_text()) == schema()


@given(st.sampled_from(MODELS), st.data())
def test_no_edit_of_a_result_beyond_tolerance_verifies(refits, model, data):
    certificate, path = fixture(model)
    name = data.draw(st.sampled_from([name for name, value in certificate["results"].items() if value != []]))
    claim = claims(refits[model])[name]
    holder = certificate["results"]
    key = name
    place = []
    while isinstance(holder[key], list):
        holder, key = holder[key], data.draw(st.integers(0, len(holder[key]) - 1))
        place.append(key)
    tolerance = np.nan_to_num(np.broadcast_to(claim.tolerance, np.shape(claim.values))[tuple(place)])
    change = data.draw(st.sampled_from([-1, 1])) * data.draw(st.floats(2.1, 1e6)) * (tolerance + 1e-6)
    holder[key] = holder[key] + float(change) if isinstance(holder[key], int | float) else 0.5
    assert name in failures(verify(resealed(certificate), path))


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda c: c["spec"].update(method="ml"), "log_likelihood"),
        (lambda c: c["spec"].update(contrasts="sum"), "Design terms"),
        (lambda c: c["steps"][0].update(upper=1.5), "rows used"),
        (lambda c: c["results"].pop("sigma"), "leaves this out"),
        (lambda c: c["results"].update(bonus=1), "no such result"),
        (lambda c: c["results"].update(sigma=[1, [2]]), "regular table"),
        (lambda c: c.update(model_version=2), "version 2"),
    ],
)
def test_resealed_edits_fail_with_their_cause(edit, named):
    certificate, path = fixture("regression")
    edit(certificate)
    assert "Checksum" in failures(verify(certificate, path))
    assert named in failures(verify(resealed(certificate), path))


def test_a_changed_value_names_its_column():
    certificate, path = fixture("regression")
    data = read_table(path).data
    data.loc[5, "duration"] += 1e-12
    assert failures(verify(certificate, data)) == "Data: The values in 'duration' differ."


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("{", "not valid JSON"),
        ("[" * 10**5, "not valid JSON"),
        ("[]", "no `format`"),
        ('{"format": 3}', "newer"),
        ('{"format": 1}', "model"),
        (" " * 50_000_001, "limit"),
    ],
    ids=["cut short", "deep", "a list", "newer", "incomplete", "oversized"],
)
def test_malformed_documents_are_refused(text, named):
    with pytest.raises(InputError, match=named):
        verify(text, pd.DataFrame())


@pytest.mark.parametrize("model", MODELS)
def test_no_participant_label_is_written(model):
    certificate, path = fixture(model)
    data = read_table(path).data
    labelled = data.astype({data.columns[0]: "category"})
    text = json.dumps(certify(run_analysis(certificate, labelled), labelled, certificate["steps"]))
    assert not any(label in text for label in data.iloc[:, 0].unique())


def test_steps_and_a_joined_table_verify_from_the_raw_files(tmp_path, crossed):
    for subject, rows in crossed.drop(columns="group").groupby("subject"):
        rows.drop(columns="subject").to_csv(tmp_path / f"{subject}_task.csv", sep="\t", decimal=",", index=False)
    table = read_table(tmp_path, decimal=",")
    people = crossed[["subject", "group"]].drop_duplicates()
    people.to_csv(tmp_path / "people.csv", index=False)
    steps = [
        {"op": "extract", "column": "file", "into": "subject"},
        {"op": "join", "table": "people.csv", "column": "subject", "columns": ["group"]},
        {"op": "previous", "column": "y", "within": ["subject"]},
        {"op": "trim", "column": "y", "method": "mad", "within": ["subject", "a"]},
    ]
    tables = {"people.csv": people}
    fit = psycore.fit_regression(prepare(table.data, steps, tables), "y ~ group + previous_y + (1 | subject)")
    certificate = certify(fit, table, steps, tables)
    assert failures(verify(certificate, tmp_path)) == ""
    assert "Row order" in failures(verify(certificate, table.data.iloc[::-1], tables))
    assert "Joined table people.csv" in failures(
        verify(certificate, table, {"people.csv": people.replace("old", "older")})
    )
    with pytest.raises(InputError, match="do not give the data"):
        certify(fit, table, steps[:-1], tables)


def test_a_level_order_travels_with_the_certificate(crossed):
    ordered = crossed.astype({"a": pd.CategoricalDtype(["b", "a"])})
    certificate = certify(psycore.fit_regression(ordered, "y ~ a"))
    assert certificate["terms"]["fixed"] == ["Intercept", "a[a]"]
    assert verify(certificate, crossed).valid


def test_a_saved_analysis_reruns_on_new_data(crossed):
    saved = save_analysis(psycore.fit_regression(crossed.head(200), "y ~ x + (1 | subject)"))
    assert "results" not in saved
    assert run_analysis(json.dumps(saved), crossed).n_obs == len(crossed)


def test_a_fit_that_did_not_converge_gets_no_certificate(crossed):
    with pytest.raises(InputError, match="did not converge"):
        certify(psycore.fit_regression(crossed.assign(hit=crossed["x"] > 0), "hit ~ x", family="binomial"))


@pytest.mark.parametrize(
    ("name", "said"),
    [("misread", "way that psycore 0.1 read these files"), ("spelled", "30 of 40 rows would instead be given")],
)
def test_a_released_certificate_that_rests_on_a_mended_fault_verifies_and_says_so(name, said):
    folder = FIXTURES.with_name("mended")  # written by psycore 0.1
    found = verify((folder / f"{name}.json").read_text(), folder / f"{name}.csv")
    assert found.valid and said in " ".join(found.remarks)


def test_a_released_certificate_of_a_singular_spread_keeps_its_standard_errors():
    folder = FIXTURES.with_name("mended")
    written = json.loads((folder / "singular.json").read_text())
    assert verify(written, folder / "singular.csv").valid
    today = resealed(written | {"spec": written["spec"] | {"nodes": "moving"}})
    assert "mean: se" in failures(verify(today, folder / "singular.csv"))


@pytest.mark.parametrize("name", ["steep", "nearly_flat"])
def test_a_released_certificate_of_a_curve_that_rounding_moves_verifies(name):
    """Many resamples of the one are steps, and the other's JND is millions of times the range of its levels."""
    folder = FIXTURES.with_name("mended")
    written = json.loads((folder / f"{name}.json").read_text())
    assert verify(written, folder / f"{name}.csv").valid
    written["results"]["jnd: lower"][0] += 0.05
    assert "jnd: lower" in failures(verify(resealed(written), folder / f"{name}.csv"))


def test_a_released_certificate_of_a_folder_and_a_joined_table_is_read_as_it_was():
    """Among the trials are a restarted run and a MATLAB file, conditions are percentages, and the ages have a mean."""
    folder = FIXTURES.with_name("mended")
    written = (folder / "folder.json").read_text()
    files = [(path.name, path.read_bytes()) for path in (folder / "folder").iterdir()]
    found = verify(written, files)
    assert found.valid
    assert all(said in found.remarks[1] for said in ("Skipped p1.mat", "p2_1.csv", "percentages", "read ages.csv"))
    assert verify(certificate(found.study), files).valid  # as `psycore run` writes it
    project, contents = as_project(read_dossier(written), files, "Reopened")[:2]
    assert len(Bench(project, contents.__getitem__).prepared().data) == found.study.data.rows


def test_a_certificate_of_format_1_for_a_fit_that_is_not_sound_fails_and_says_why(crossed):
    data = crossed.assign(hit=crossed["x"] > 0)
    saved = save_analysis(psycore.fit_regression(data, "hit ~ x", family="binomial"))
    old = fixture("regression")[0]
    spec = old["spec"] | {"formula": "hit ~ x", "family": "binomial", "link": "logit", "levels": {}}
    found = verify(resealed(old | {"spec": spec, "steps": [], "data": saved["data"]}), data)
    assert "did not converge" in failures(found) and "rests on that fault" in found.remarks[-1]


def test_a_saved_analysis_of_format_1_says_what_can_be_known_of_added_rows():
    old, path = fixture("regression")
    saved = read_dossier(resealed({key: value for key, value in old.items() if key != "results"}))
    data = read_table(path).data
    longer = pd.concat([data, data.head(30)], ignore_index=True)
    assert "the first 450 rows are exactly the earlier data" in failures(compare(saved, longer))
    longer.loc[3, "reproduced"] += 0.1
    found = compare(saved, longer)
    assert "differ from the earlier data in 'reproduced'" in failures(found) and "holds no numbers" in found.remarks[-1]

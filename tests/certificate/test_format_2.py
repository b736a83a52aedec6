"""What format 2 adds: every finding is bound, one certificate covers a project, and changes are described."""

import copy
import json

import jsonschema
import numpy as np
import pandas as pd
import pytest

import psycore
from psycore import InputError, certify, save_analysis, verify
from psycore.present.labels import ColumnLabel, Labels, LevelLabel
from psycore.project.bench import Bench
from psycore.project.certificate import certificate, project_certificate
from psycore.project.document import digest, read_dossier, schema
from psycore.project.examples import example_seed
from psycore.project.value import NamedAnalysis
from psycore.project.verify import compare

FORMULA = "Reaction ~ Days + (Days | Subject)"


def resealed(document):
    return document | {"sha256": digest(document)}


def failures(result):
    return " ".join(f"{check.name}: {check.detail}" for check in result.failures)


@pytest.fixture(scope="module")
def issued(sleep):
    return certify(psycore.fit_regression(sleep, FORMULA))


@pytest.mark.parametrize("example", ["duration", "flanker", "surround", "timing"])
def test_every_number_of_every_finding_is_bound(example):
    project, contents = example_seed(example)
    bench = Bench(project, contents.__getitem__)
    study = bench.study(project.analyses[0])
    document, findings = json.loads(json.dumps(certificate(study), allow_nan=False)), study.fit.report().findings
    jsonschema.validate(document, schema())
    assert findings and [each["about"] for each in document["findings"]] == [each.about for each in findings]
    forged, names = copy.deepcopy(document), set()
    for finding in findings:
        width = np.nan_to_num(finding.upper - finding.lower, nan=abs(finding.estimate) + 1e-3, posinf=1e9)
        for part in ("estimate", "lower", "upper", "p"):
            if np.isfinite(value := getattr(finding, part)):
                names.add(name := f"finding {finding.about}: {part}")
                assert document["results"][name] == pytest.approx(value)
                forged["results"][name] += 0.1 * (1 if part == "p" else width)
    shuffled = bench.table.data.sample(frac=1, random_state=0)
    assert {check.name for check in verify(resealed(forged), shuffled).failures} == names


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda c: c["findings"].clear(), "Findings"),
        (lambda c: c["findings"][0].update(testable=False), "Findings"),
        (lambda c: c["results"].pop("finding Days: p"), "leaves this out"),
        (lambda c: c.update(format=1), "no such result"),
        (lambda c: c["results"]["coefficients: estimate"].__setitem__(1, 12.0), "That of Days is 12"),
    ],
)
def test_edited_findings_fail_with_their_cause(issued, sleep, edit, named):
    edit(forged := copy.deepcopy(issued))
    assert named in failures(verify(resealed(forged), sleep))


def test_an_unknown_model_is_named(issued, sleep):
    with pytest.raises(InputError, match=r"'sem'.*'scores'"):
        verify(resealed(issued | {"model": "sem"}), sleep)


def test_labels_change_no_certificate(crossed):
    fit = psycore.fit_regression(crossed, "y ~ a + (a | subject)")
    turned = Labels(columns={"a": ColumnLabel(levels=(LevelLabel(value="b", name="Second"), LevelLabel(value="a")))})
    assert certify(fit.labelled(turned)) == certify(fit)
    assert psycore.run_analysis(save_analysis(fit.labelled(turned)), crossed).labels == turned


def test_a_saved_analysis_says_who_is_new_whose_values_changed_and_which_numbers_moved(sleep):
    earlier = sleep.query("Subject != 372")
    saved = read_dossier(save_analysis(psycore.fit_regression(earlier, FORMULA)))
    edited = sleep.assign(Reaction=sleep["Reaction"] + 100 * ((sleep["Subject"] == 309) & (sleep["Days"] == 9)))
    said = failures(compare(saved, edited))
    assert "New: Subject 372. With as many rows, but other values: Subject 309." in said
    assert "differ from the earlier data in 'Reaction'" in said
    then, now = (np.polyfit(each["Days"], each["Reaction"], 1)[0] for each in (earlier, edited))  # as it is balanced
    assert f"finding Days: estimate: It is {then:.2f} in the document and {now:.2f} in the refit" in said
    assert "not new are exactly the earlier data" in failures(compare(saved, sleep))
    said = failures(compare(saved, earlier.query("Subject != 308").iloc[1:]))
    assert "Subject 309 (9 for 10)" in said and "Missing: 1 of the 17" in said and "other 15 are as they were" in said
    assert compare(saved, earlier).valid


def test_both_joins_of_one_table_are_bound(crossed):
    people = crossed[["subject", "group"]].drop_duplicates().assign(age=range(14))
    data, tables = crossed.drop(columns="group"), {"people": people}
    steps = [{"op": "join", "table": "people", "column": "subject", "columns": [name]} for name in ("group", "age")]
    fit = psycore.fit_regression(psycore.prepare(data, steps, tables), "y ~ group + age")
    changed = {"people": people.replace("old", "oldest")}
    assert "Joined table" in failures(verify(certify(fit, data, steps, tables), data, changed))


def test_one_certificate_covers_a_project_and_names_what_it_does_not(sleep):
    project, contents = example_seed("duration")
    analyses = [
        NamedAnalysis(name=name, model="regression", given={"formula": formula})
        for name, formula in {"A": "reproduced ~ duration", "B": "reproduced ~ load", "C": "gone ~ load"}.items()
    ]
    bench = Bench(project.but(analyses=tuple(analyses)), contents.__getitem__)
    whole = project_certificate("Paper", bench.studies())
    jsonschema.validate(whole, schema())
    found = verify(whole, bench.files())
    assert found.valid and len(found.parts) == 2 and "'C', with no certified result" in found.remarks[0]
    assert verify(whole["analyses"]["B"], bench.files()).valid
    changed = bench.table.data.assign(load=lambda data: data["load"] * 2)
    assert [part.valid for part in verify(whole, changed).parts] == [True, False]
    assert "Checksum" in failures(verify(whole | {"uncertified": []}, bench.files()))
    assert isinstance(found.table, pd.DataFrame)

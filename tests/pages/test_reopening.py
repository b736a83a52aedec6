"""The Certificates page, and project files."""

import json
from pathlib import Path

import pandas as pd
import pytest

import psycore
from psycore.project.archive import read_archive, write_archive
from psycore.project.bench import Bench
from psycore.project.certificate import certificate
from psycore.project.store import Store
from tests.pages.user import User

OLD = Path(__file__).parents[1] / "certificate/format_1"
FORMULA = "Reaction ~ Days + (1 | Subject)"
EXCLUDE = [{"op": "exclude", "participant": "Subject", "values": [308]}]
FITS = [
    lambda d: psycore.fit_regression(d, "y ~ a * x + (x | subject)", reference={"a": "b"}, df="kenward-roger"),
    lambda d: psycore.fit_regression(
        d, "hit ~ poly(x, 2) + (1 | item)", family="binomial", link="probit", reference={"hit": 1}
    ),
    lambda d: psycore.fit_regression(d.astype({"hit": "category"}), "y ~ hit", cluster="subject", contrasts="sum"),
    lambda d: psycore.fit_psychometric(
        d, "x", "hit", positive=0, by=["a"], sigmoid="cauchy", guess=0.1, lapse=0.02, method="ml", standard=0.5, seed=4
    ),
    lambda d: psycore.fit_location_scale(d, "y", "subject", ["x", "a"], ["a"], location_slope="x", quadrature_points=7),
    lambda d: psycore.fit_scores(d, participant="subject", by=["a", "group"], score="median", column="y"),
]


def checked(document, *files):
    me = User("certificates").upload(*files, place=1)
    me.app.file_uploader[0].upload("c.json", json.dumps(document).encode(), "application/json")
    return me.run()


def study(me):
    kept = Store.of_owner().journal(me.app.session_state["open"])
    return Bench(me.project, kept.content).study(me.project.analyses[0])


@pytest.mark.parametrize("make", FITS)
def test_a_certificate_opens_on_the_very_model_that_it_certifies(crossed, make):
    data = crossed.round(4).assign(hit=(crossed["y"] > 0) * 1)
    issued = psycore.certify(make(data))
    me = checked(issued, ("data.csv", data.sample(frac=1, random_state=0)))
    assert "Verified" in me.text
    assert me.click("Open this analysis").page == issued["model"] and not me.errors
    assert certificate(study(me))["spec"] == issued["spec"]


@pytest.mark.parametrize("model", ["regression", "psychometric", "location_scale"])
def test_a_certificate_of_format_1_keeps_its_method_and_says_so(model):
    old, file = json.loads((OLD / f"{model}.json").read_text()), OLD / f"{model}.csv"
    me = checked(old, (file.name, file.read_bytes()))
    assert "Verified" in me.text and "made by psycore 0.1" in me.text
    assert "made by psycore 0.1" in me.click("Open this analysis").text and not me.errors
    assert study(me).fit.spec == psycore.run_analysis(old, file).spec
    if model == "psychometric":  # whose defaults have changed
        before = study(me).fit.spec
        assert "psycore 0.1" not in me.click("Use today's method").text and study(me).fit.spec != before


def test_a_reviewer_sees_failures_first_and_never_a_refit_as_the_claim(sleep):
    issued = psycore.certify(psycore.fit_regression(psycore.prepare(sleep, EXCLUDE), FORMULA), sleep, EXCLUDE)
    me = checked(issued, ("sleep.csv", sleep))
    assert "Verified" in me.text and "Removed 10 rows" in me.text and me.answer and FORMULA in me.text
    me.upload(
        ("sleep.csv", sleep.assign(Reaction=sleep["Reaction"] + sleep["Days"] * (sleep["Subject"] == 372) * 50)),
        place=1,
    )
    assert "With as many rows, but other values: Subject 372" in me.errors[0]
    assert me.answer is None and "This is not the certified claim" in me.text and "whose numbers moved" in me.text
    assert "verified" not in me.click_in("sleep.csv", "Remove").text.lower()


def test_an_analysis_opens_on_newer_data_and_shows_what_no_longer_applies(sleep):
    saved = psycore.save_analysis(psycore.fit_regression(psycore.prepare(sleep, EXCLUDE), FORMULA), sleep, EXCLUDE)
    me = checked(saved, ("newer.csv", sleep.query("Subject != 308").rename(columns={"Days": "Day"})))
    me.click("Open this analysis")
    assert "308" in me.text
    if me.offers("Switch this step off"):
        me.click("Switch this step off")
    assert me.answer is None and "Days" in me.errors[0]
    expected = psycore.run_analysis(saved, sleep).report().answer
    assert me.set("Which column is Days now?", "Day").answer == expected


def test_a_project_that_came_without_its_data_asks_for_each_file_and_then_works():
    folder = Path(__file__).parents[1] / "project/format_1"
    first, *others = read_archive((folder / "with_data.psycore").read_bytes()).files()
    me = User("data").upload(("p.psycore", (folder / "without_data.psycore").read_bytes()))
    assert "Upload first.csv, second.csv and people.csv" in me.text and "Light load" in me.go("data").text
    assert "Upload second.csv and people.csv" in me.upload(first, answer=None).text
    assert "2 files" in me.upload(*others, answer=None).go("report").text
    assert "Reproduction" in me.text and "not the very files" not in me.text
    assert "3 files" in me.upload(first, answer="Keep both").text


def sent_without_data(sleep):
    me = User("explore").upload(("sleep.csv", sleep)).click_in("figure", "Add to report")
    me.go("regression").click_in("finding", "Add to report")
    kept = Store.of_owner().journal(me.app.session_state["open"])
    return me.project, write_archive(Bench(me.project, kept.content), with_data=False)


def test_home_hands_its_data_to_a_waiting_project_which_draws_its_charts_again(sleep):
    sent, content = sent_without_data(sleep)
    me = User("home").upload(("p.psycore", content)).go("home").upload(("sleep.csv", sleep)).go("report")
    assert me.project == sent and me.app.get("plotly_chart") and len(Store.of_owner().listing()) == 1
    assert "not the very files" in me.upload(("p.psycore", content)).upload(("sleep.csv", sleep.head(170))).text

    me.go("certificates").upload(("sleep.csv", sleep), place=1).app.file_uploader[0].upload("p.psycore", content)
    assert me.run().click("Open this project").project.items == sent.items


def test_going_home_does_not_answer_whether_to_add_or_replace(sleep):
    me = User("data").upload(("a.csv", sleep)).upload(("b.csv", sleep.head(20)), answer=None).go("home")
    assert "Add b.csv, or replace?" in me.text and len(Store.of_owner().listing()) == 1


def test_saved_levels_do_not_override_a_later_step(crossed):
    ordered = crossed.astype({"a": pd.CategoricalDtype(["b", "a"])})
    me = checked(psycore.save_analysis(psycore.fit_regression(ordered, "y ~ a")), ("data.csv", crossed))
    assert study(me.click("Open this analysis")).fit.terms["fixed"][1] == "a[a]"
    me.go("data").tab("Clean").set("Add a step", "Mark as a factor, or order its levels").set("Column", "a")
    assert study(me.set("Order (optional)", ["a", "b"]).click("Add step")).fit.terms["fixed"][1] == "a[b]"

"""The frame and the project, as a user meets them. Each model's own panel is tested in a file of its own."""

import errno
import os

import numpy as np
import pandas as pd
import pytest

import psycore
from psycore.core.locations import APP
from psycore.models.registry import MODELS
from psycore.project.store import Store
from tests.pages.user import User

LOG = {"op": "transform", "column": "Reaction", "function": "log", "into": "logged"}


def halves(data):
    return ("a.csv", data.head(90)), ("b.csv", data.tail(90))


def add_step(me, kind, **fields):
    me.go("data").tab("Clean").set("Add a step", kind)
    for label, value in fields.items():
        me.set(label.replace("_", " "), value)
    return me.click("Add step")


def trim(me, highest):
    return add_step(me, "Trim outliers", Highest_kept=highest)


def uppers(me):
    return [slot.step.upper for slot in me.project.slots()]


@pytest.mark.parametrize("page", [*MODELS, "data", "report"])
def test_a_page_opens_on_a_marked_example_and_its_export_works(page):
    me = User(page)
    assert "Example:" in me.text and not me.errors
    for name in ["Export"] if page in MODELS else [tab.label for tab in me.app.tabs]:
        assert not me.tab(name).errors
    assert not Store.of_owner().listing()


def test_a_changed_cell_or_label_is_never_answered_from_the_cache():
    data = pd.DataFrame({"rt": np.random.default_rng(0).normal(size=60_000).round(2), "cond": ["a", "b"] * 30_000})
    me = User("regression").upload(("a.csv", data))
    before = me.answer
    data.loc[31_111, "rt"] = 3
    data.loc[31_113::2, "rt"] += 0.01
    assert me.upload(("a.csv", data)).answer != before
    labels = psycore.present.labels.Labels(columns={"rt": psycore.present.labels.ColumnLabel(name="Latency")})
    Store.of_owner().journal(me.app.session_state["open"]).change("", lambda now: now.but(labels=labels))
    assert "latency" in me.run().answer.lower() and "changed in another tab" in me.text


def test_a_reload_finds_the_files_steps_choices_tab_and_history(sleep):
    me = trim(User("data").upload(*halves(sleep)), 400.0)
    answer = me.go("regression").set("Estimation", "ml").tab("Export").answer
    again = User("regression", returning=True)
    assert again.answer == answer and again["Estimation"].value == "ml" and "Results paragraph" in again.text
    assert "2 files, 172 rows" in again.text
    assert "180 rows" in again.click("Undo").click("Undo").text


def test_files_are_one_list_and_an_upload_asks_before_it_changes_it(sleep):
    me = User("regression").upload(*halves(sleep))
    late = "c.csv", sleep.head(10).assign(Subject=1)
    assert "Add c.csv, or replace?" in me.upload(late, answer=None).text and len(me.project.files) == 2
    assert "3 files, 190 rows" in me.click("Add to them").text
    assert "paper.csv" in me.upload(("paper.csv", b"%PDF-1.4")).errors[0] and len(me.project.files) == 3
    me.click("Dismiss").go("data").tab("Files")
    for name in ("a.csv", "b.csv", "c.csv"):
        me.click_in(name, "Remove")
    assert "no data files" in me.text and "Example:" not in me.text
    assert "2 files, 100 rows" in me.click("Undo").click("Undo").text
    assert "1 file, 10 rows" in me.click("Redo").text
    me.upload(late, answer="Start a new project")
    assert len(Store.of_owner().listing()) == 2


def test_steps_are_edited_moved_inserted_and_switched_off(sleep):
    me = trim(trim(User("data").upload(("sleep.csv", sleep)), 400.0), 350.0)
    first, second = (slot.id for slot in me.project.steps)
    assert uppers(me.click_in(second, "Move up")) == [350, 400]
    assert me.click_in(first, "Edit")["Highest kept"].value == 400
    assert uppers(me.set("Highest kept", 300.0).click("Save step")) == [350, 300]
    me.click_in(first, "Insert a step above").set("Add a step", "Trim outliers").set("Highest kept", 320.0)
    assert uppers(me.click("Add step")) == [350, 320, 300]
    me.set("Apply: Remove rows in which Reaction was above 300", False)
    assert uppers(me) == [350, 320] and f"{(sleep['Reaction'] <= 320).sum()} rows" in me.text
    assert uppers(me.click_in(second, "Remove")) == [320]


def test_a_choice_that_cannot_apply_is_kept_and_shown_as_such(sleep):
    me = add_step(User("data").upload(("sleep.csv", sleep)), "Log, root or reciprocal", New_column="logged")
    me.go("regression").set("Outcome", "Reaction").set("Outcome", "logged")
    answer = me.answer
    me.go("data").tab("Clean").click_in(me.project.steps[0].id, "Remove").go("regression")
    assert me.answer is None and "logged" in me.errors[0] and "logged (not available)" in me["Outcome"].options
    assert me.click("Undo").answer == answer


def test_an_open_question_shows_no_result_until_it_is_answered(sleep):
    twice = pd.concat([sleep.assign(Exp="Exp1"), sleep.assign(Exp="Exp2", Reaction=sleep["Reaction"][::-1].to_numpy())])
    me = User("regression").upload(("two.csv", twice.assign(Subject=twice["Subject"].rank(method="dense"))))
    question = psycore.suggest(twice.assign(Subject=twice["Subject"].rank(method="dense")), "regression").questions[0]
    assert me.answer == question.text and not me.app.metric
    assert me.click(question.answers[0].text).app.metric
    assert me.click("Undo").answer == question.text


def test_an_example_never_replaces_the_users_work(sleep):
    me = User("regression").upload(("sleep.csv", sleep)).set("Estimation", "ml")
    mine = me.project
    assert "Example:" in me.click("Surround suppression, eight observers (simulated)").text
    assert me.page == "psychometric" and me.click("Back to your project").project == mine


def test_analyses_have_their_own_steps_and_the_report_holds_only_what_was_added(sleep):
    me = User("regression").upload(("sleep.csv", sleep)).click_in("finding", "Add to report")
    whole = me.answer
    me.click("Copy this analysis").set("Name", "Quick days").set("Steps of this analysis alone (0)", True)
    quick = me.set("Add a step", "Trim outliers").set("Highest kept", 300.0).click("Add step").answer
    me.click_in("finding", "Add to report").click_in("table", "Add to report")
    assert whole != quick and [len(each.steps) for each in me.project.analyses] == [0, 1]

    first, _, table = me.go("report").project.items
    assert me.text.index(whole) < me.text.index(quick)
    me.click_in(first.id, "Move down").set("Caption of Table 1", "My table")
    assert me.text.index(whole) > me.text.index(quick) and me.project.items[2].caption == "My table"
    assert len(me.click_in(table.id, "Remove").project.items) == 2


def test_pinned_models_are_listed_under_names_of_their_own_and_removed_singly(sleep):
    me = User("regression").upload(("sleep.csv", sleep)).tab("Compare").click("Pin this model")
    me.set("Estimation", "ml").click("Pin this model").set("Name of the pinned model", "Pinned 2")
    assert [pin.name for pin in me.project.analyses[0].pins] == ["Pinned 2 2", "Pinned 2"] and "method: reml" in me.text
    assert [pin.spec["method"] for pin in me.click("Unpin").project.analyses[0].pins] == ["ml"]


def test_a_new_column_does_not_take_over_a_reported_finding(sleep):
    me = User("regression").upload(("sleep.csv", sleep)).click_in("finding", "Add to report")
    answer = me.answer
    add_step(me, "Log, root or reciprocal", New_column="rt")
    assert psycore.suggest(sleep.assign(rt=np.log(sleep["Reaction"])), "regression").roles["outcome"] == "rt"
    assert answer in me.go("report").text


def test_a_change_that_cannot_be_saved_is_refused_aloud(sleep, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    me = User("regression").upload(("sleep.csv", sleep))
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in me.set("Estimation", "ml").errors[0] and me["Estimation"].value == "reml"


def test_a_guest_without_room_is_told_and_keeps_the_project(sleep, monkeypatch):
    monkeypatch.setattr("psycore.project.store.GUEST_ROOM", 20_000)
    me = User("data")
    me.app.session_state["store"] = Store.of_guest("a" * 32)
    me.upload(("sleep.csv", sleep)).upload(("more.csv", pd.concat([sleep] * 10)))
    assert "A guest's projects can take" in me.errors[0] and "1 file, 180 rows" in me.text


def test_home_renames_copies_and_deletes_projects(sleep):
    me = User("home").upload(("sleep.csv", sleep))
    id = me.app.session_state["open"]
    assert str(Store.of_owner().folder) in me.text and "“sleep” has 180 rows" in me.text

    def in_menu(act):
        for stage in (lambda: None, act):
            stage()
            me.app.session_state[f"more.{id}"] = True
            me.run()

    in_menu(lambda: me["Project name"].set_value("Sleep study"))
    in_menu(lambda: me["Make a copy"].click())
    in_menu(lambda: me.app.checkbox[0].check())
    in_menu(lambda: me["Delete"].click())
    assert [each.name for each in Store.of_owner().listing()] == ["Sleep study, copy"]
    assert not (Store.of_owner().folder / id).exists()


def test_a_rating_in_words_is_fitted_once_all_its_answers_are_in_order():
    rng, order = np.random.default_rng(0), ["never", "rarely", "sometimes", "often", "always"]
    hard = np.arange(200) % 2
    steps = np.clip(np.round(1.5 + hard + rng.normal(size=200)), 0, 4).astype(int)
    data = pd.DataFrame({"condition": np.array(["easy", "hard"])[hard], "rating": np.array(order)[steps]})
    me = User("regression").upload(("ratings.csv", data))
    assert "their order is not known" in me.set("Order of the answers", order[:2]).text
    assert "higher for condition hard" in me.set("Order of the answers", order).text


def test_a_zip_counts_as_the_files_that_it_holds():
    me = User("data").upload(("stroop.zip", (APP / "docs/tutorial/stroop.zip").read_bytes()))
    assert "stroop: 24 files, 2,520 rows" in me.text

"""Whatever is added to the report follows its analysis, or says that it cannot."""

import pandas as pd
import pytest

from psycore.present.labels import ColumnLabel, Labels
from psycore.project import edits
from psycore.project.bench import Bench
from psycore.project.items import make
from psycore.project.store import Store
from psycore.project.value import Slot
from psycore.tables.prepare import read_steps
from tests.pages.user import User

LEFT_OUT = "The exports leave this out"


def journal(me):
    return Store.of_owner().journal(me.app.session_state["open"])


def made(me):
    bench = Bench(me.project, journal(me).content)
    return [make(bench, item) for item in me.project.items]


def add_step(me, **step):
    slots = tuple(Slot(step=each) for each in read_steps([step]))
    journal(me).change("A step", lambda now: now.but(steps=now.steps + slots))
    return me


def choose(me, **choices):
    analysis = me.project.analyses[0]
    journal(me).change("", lambda now: edits.in_analysis(now, analysis, lambda own: edits.choose(own, choices)))
    return me


@pytest.fixture
def me(crossed):
    me = User("regression").upload(("crossed.csv", crossed)).click_in("finding", "Add to report")
    choose(me, formula="y ~ a * b + (1 | subject)")
    return me.go("report").click("Remove").go("regression")


def test_a_table_follows_the_data_and_the_labels_with_the_choices_that_it_was_added_under(me, crossed):
    me.tab("Effects").set("Effect of", "b").click_in("table.Marginal means", "Add to report").set("Effect of", "a")
    me.go("report").set("Caption of Table 1", "Mine")
    (before,), view = made(me), me.project.analyses[0].view
    labels = Labels(columns={"b": ColumnLabel(name="Load"), "y": ColumnLabel(name="Time", unit="ms")})
    journal(me).change("Labels", lambda now: now.but(labels=labels))
    assert made(add_step(me, op="compute", into="y", expression="y + 100"))[0].problem
    (after,) = made(me.run())
    assert after.caption == "Mine" and after.item.title.startswith("Marginal means of Load: Time")
    assert list(after.content["estimate"]) == pytest.approx(list(before.content["estimate"] + 100))
    assert me.project.analyses[0].view == view and LEFT_OUT not in me.text

    pd.testing.assert_frame_equal(made(me.click("Undo"))[0].content, before.content)  # the update is no step of its own
    pd.testing.assert_frame_equal(made(me.click("Redo"))[0].content, after.content)


def test_a_chart_whose_choice_no_longer_applies_is_not_replaced_by_another(me):
    me.set("Horizontal axis", "b").click_in("figure.Data and model", "Add to report")
    assert LEFT_OUT in choose(me, formula="y ~ a + (1 | subject)").go("report").text and made(me)[0].problem
    me.click("Show it on its page").click("Update in the report")
    assert [each.problem for each in made(me)] == [""]


def test_a_usual_table_outlasts_a_new_reference_level(me):
    me.click_in("table.Fixed effects", "Add to report")
    before = made(me)[0].caption
    (after,) = made(choose(me, reference={"a": "b"}))
    assert not after.problem and after.caption != before


def test_views_of_explore_and_checks_of_robustness_follow_too(sleep):
    me = User("explore").upload(("sleep.csv", sleep)).click_in("figure", "Add to report").click("Add to report")
    me.tab("Labels").go("regression").tab("Robustness").set("Leave out each participant in turn", False)
    me.click_in("robustness", "Add to report")
    before = me.project.items
    add_step(me, op="exclude", participant="Subject", values=[308]).go("report")
    assert [each.problem for each in made(me)] == [""] * 4
    assert all(old.snapshot.sha256 != new.snapshot.sha256 for old, new in zip(before, me.project.items, strict=True))
    assert me.go("regression").offers("In the report") and not me.offers("Update in the report")


def test_a_plan_rests_on_no_data(sleep):
    me = User("data").upload(("sleep.csv", sleep))
    add_step(me, op="trim", column="gone", upper=1).go("plan").click_in("table", "Add to report")
    assert [each.problem for each in made(me.click("Undo").click("Redo"))] == [""]


def test_a_plan_is_still_there_after_a_look_at_another_example():
    me = User("plan").set("SD between participants", 55.0).go("scores").go("plan")
    assert me["SD between participants"].value == 55


def test_a_button_that_is_pressed_twice_adds_once(me):
    me.tab("Effects").click_in("figure.Effect of", "Add to report").set("Effect of", "b").set("Effect of", "a")
    assert me.offers("In the report")
    project, copy = me.project, edits.copy_of(me.project.analyses[0])
    assert edits.put_item(project, project.items[0].but(id="again")) == project
    assert len(edits.add_analysis(edits.add_analysis(project, copy), copy).analyses) == 2

"""A browser that lags behind the server reports what its widgets hold. None of that is a choice of the user's."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.regression_defaults import crossed
from psycore.project.store import Store
from tests.browser.visitor import Visitor


class Line:
    """Holds back the server's messages, or the scripts that draw widgets, until they are released."""

    def __init__(self, page):
        self.page, self.waiting, self.held = page, [], set()
        page.route_web_socket("**/stream", self._connect)
        page.route(re.compile("/(ButtonGroup|Checkbox|ColorPicker)\\."), lambda it: self._pass("scripts", it.continue_))

    def _connect(self, browser):
        server = browser.connect_to_server()
        server.on_message(lambda message: self._pass("messages", lambda: browser.send(message)))

    def _pass(self, kind, deliver):
        self.waiting.append(deliver) if kind in self.held else deliver()

    def release(self):
        assert self.waiting, "nothing was held back"
        while self.waiting:
            self.waiting.pop(0)()
        self.held.clear()


@pytest.fixture
def lagging(browser, address, visit):
    me = Visitor(browser, address)
    yield me, Line(me.page)
    me.context.close()


def changes(home):
    store = Store(home / "projects")
    heads = [store.journal(each.id).head() for each in store.listing(examples=True)]
    return [state.change for head in heads for state in head.done[1:]]


def test_widgets_that_are_drawn_late_show_the_model_and_change_nothing(lagging, served_home):
    me, line = lagging
    line.held.add("scripts")
    me.open("location_scale").tab("Participants")
    line.release()
    me.page.get_by_text("Expert choices").click()
    expect(me.page.get_by_role("switch", name="Participants differ in their spread")).to_be_checked()
    me.tab("Export").sees("Results paragraph")
    assert changes(served_home) == []


def test_a_click_right_after_undo_does_not_take_it_back(lagging, served_home):
    me, line = lagging
    me.open("regression").page.get_by_text("Expert choices").click()
    me.choose("Estimation", "Maximum likelihood")
    assert len(changes(served_home)) == 1
    line.held.add("messages")
    me.click("Undo").tab("Export")
    line.release()
    me.sees("Results paragraph").settle()
    assert changes(served_home) == []


def test_a_widget_that_has_just_gone_changes_nothing(lagging, served_home):
    me, line = lagging
    me.open("regression")
    line.held.add("messages")
    me.page.get_by_text("Type the formula").click()
    me.settle().tab("Export")
    line.release()
    me.sees("Results paragraph").settle()
    assert changes(served_home) == ["Choice of formula, factors and kind"]


def test_a_click_right_after_an_upload_does_not_take_the_file_twice(lagging, tmp_path, sleep):
    me, line = lagging
    sleep.to_csv(tmp_path / "sleep.csv", index=False)
    me.open("regression")
    # Not before, since the address to upload to comes in a message.
    me.page.route("**/upload_file/**", lambda upload: (line.held.add("messages"), upload.continue_()))
    me.upload(tmp_path / "sleep.csv").tab("Export")
    line.release()
    assert "or replace?" not in me.sees("sleep: 1 file", "Results paragraph").settle().text


def test_picks_in_any_order_leave_the_list_open_and_are_all_kept(lagging, served_home, tmp_path):
    me, line = lagging
    data = crossed(np.random.default_rng(0), 12, 4, cond=["a", "b"], load=["high", "low"])
    data.assign(rt=np.random.default_rng(1).normal(500, 50, len(data))).to_csv(tmp_path / "rt.csv", index=False)
    slopes = me.open("regression").upload(tmp_path / "rt.csv").sees("rt: 1 file").field("Random slopes by participant")
    slopes.get_by_role("button", name="Clear all").click()
    me.sees("(1 | participant)").settle().option("Random slopes by participant", "", listed="load").click()
    me.settle().click("cond", "option")
    line.held.add("messages")
    me.click("cond × load", "option")
    line.release()
    me.sees("(cond * load | participant)")


def test_a_click_on_a_page_that_is_being_left_does_no_harm(lagging, served_home):
    me, line = lagging
    me.open("explore")
    line.held.add("messages")
    me.click("Model this").tab("Labels")
    line.release()
    expect(me.page.get_by_role("textbox", name="Unit")).to_be_visible()
    me.settle().tab("For print").sees("Save as SVG")
    assert [change.split(" “")[0] for change in changes(served_home)] == ["New analysis"]

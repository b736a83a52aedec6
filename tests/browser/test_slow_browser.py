"""A browser that lags behind the server reports what its widgets hold. None of that is a choice of the user's."""

import re

import pytest
from playwright.sync_api import expect

from psycore.project.store import Store
from tests.browser.visitor import Visitor


class Line:
    """Holds back the server's messages, or the scripts that draw widgets, until they are released."""

    def __init__(self, page):
        self.page, self.waiting, self.held = page, [], set()
        page.route_web_socket("**/stream", self._connect)
        page.route(re.compile("/(ButtonGroup|Checkbox|ColorPicker)\\."), lambda it: self._pass("scripts", it.continue_))

    def _connect(self, browser):
        browser.connect_to_server().on_message(lambda message: self._pass("messages", lambda: browser.send(message)))

    def _pass(self, kind, deliver):
        self.waiting.append(deliver) if kind in self.held else deliver()

    def release(self):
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
    with me.page.expect_request("**/upload_file/**"):  # its address comes in a message
        me.page.locator("input[type=file]").set_input_files(tmp_path / "sleep.csv")
    line.held.add("messages")
    me.settle().tab("Export")
    line.release()
    assert "or replace?" not in me.sees("sleep: 1 file", "Results paragraph").settle().text

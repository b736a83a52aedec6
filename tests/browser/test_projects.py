"""Nothing that the user did is lost, and nobody else sees it."""

import re
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from psycore.core.locations import APP
from psycore.project.store import Store
from tests.browser.visitor import server

PLAIN_STREAMLIT = [sys.executable, "-m", "streamlit", "run", str(APP / "app.py"), "--server.port"]


@pytest.fixture
def halves(tmp_path, sleep):
    for name, rows in {"sleep_a.csv": sleep.head(90), "sleep_b.csv": sleep.tail(90)}.items():
        rows.to_csv(tmp_path / name, index=False)
    return [tmp_path / "sleep_a.csv", tmp_path / "sleep_b.csv"]


def trim(me, highest):
    return me.choose("Add a step", "Trim outliers").enter("Highest kept", highest).click("Add step")


def test_work_outlasts_a_reload_a_killed_server_and_a_new_port(visit, tmp_path, halves):
    def finds_everything(me):
        me.sees("sleep: 2 files, 172 rows", answer, "The report has 1 item", place="stApp")
        expect(me.page.get_by_role("tab", name="Export")).to_have_attribute("aria-selected", "true")

    with server(tmp_path, command=PLAIN_STREAMLIT) as (address, process):
        me = trim(visit("data", address=address).upload(halves).sees("180 rows").tab("Clean"), 400).go("Regression")
        me.page.get_by_text("Expert choices").click()
        me.choose("Estimation", "Maximum likelihood").click("Add to report").tab("Export").sees("maximum likelihood")
        answer = me.page.locator(".answer").inner_text()
        me.page.reload()
        finds_everything(me.settle())
        me.page.go_back()
        me.sees("Removed 8 rows").page.go_forward()
        finds_everything(me.settle())
        process.kill()
        process.wait()

    with server(tmp_path, port=urlsplit(address).port, command=PLAIN_STREAMLIT):  # the same tab, with no reload
        me.page.locator("[data-test-connection-state=CONNECTED]").wait_for()
        me.settle().click("Undo").sees("Add to report").click("Redo")
        finds_everything(me)

    with server(tmp_path) as (elsewhere, _):
        typed = visit("", address=elsewhere)  # a browser that has never been here
        finds_everything(typed)
        expect(typed.page).to_have_url(re.compile(r"/regression\?project="))
        guest = visit(typed.page.url.removeprefix(f"{elsewhere}/"), address=elsewhere, guest=True)
        assert "sleep" not in guest.sees("Example:", "a project that is not here").text
        assert "sleep" not in guest.go("Home").sees("You are a guest").text


def test_two_tabs_keep_both_changes_and_a_double_click_removes_one_step(visit, served_home, halves):
    one = visit("data").upload(halves).sees("180 rows").tab("Clean")
    two = visit("data").sees("180 rows")
    trim(one, 400)
    trim(two, 350).sees("above 400", "above 350")
    one.page.get_by_role("button", name="Remove").first.click()
    one.sees("changed in another tab", "above 350").settle()
    trim(one, 300).sees("above 300").settle()

    box = one.page.get_by_role("button", name="Remove").first.bounding_box()
    one.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for count in (1, 2):  # the list is drawn again between the two halves
        one.page.mouse.down(click_count=count)
        one.page.mouse.up(click_count=count)
        one.settle()
    expect(one.page.get_by_role("button", name="Remove")).to_have_count(1)
    (kept,) = Store(served_home / "projects").listing()
    assert [slot.step.upper for slot in kept.project.steps] == [300]


def test_a_guest_keeps_a_colleagues_file_through_a_reload_and_the_owner_never_sees_it(visit, tmp_path, halves):
    owner = visit("regression").upload(halves).sees("180 rows").click("Add to report").click("Save as")
    (sent := tmp_path / "sent.psycore").write_bytes(owner.download("Save with the data").read_bytes())
    answer = owner.page.locator(".answer").inner_text()
    guest = visit("", guest=True).upload(sent).sees("Guest", answer)
    guest.page.reload()
    guest.sees("Guest", answer)
    assert visit("certificates", guest=True).upload(sent).sees("Verified")
    owner.page.keyboard.press("Escape")
    expect(owner.go("Home").sees("Your projects").page.get_by_role("button", name="More")).to_have_count(1)

"""A lecturer at a projector, and a class on one server."""

from urllib.parse import quote, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from psycore import seminar
from psycore.models.psychometric.simulate import simulate_surround
from tests.browser.visitor import listening

pytestmark = pytest.mark.xdist_group("browser")  # one worker, so that browsers do not starve each other


@pytest.mark.parametrize(("number", "name"), list(enumerate(seminar.NAMES.values(), 1)))
def test_a_lesson_fits_a_projector(visit, number, name):
    me = visit(f"seminar?lesson={quote(f'{number}. {name}')}", size=(1280, 720))
    for _ in ("usual", "presenting"):
        me.page.locator(".slider-grip-rect").wait_for()
        assert me.needs_no_scrolling()
        me.page.get_by_text("Present", exact=True).click()
        me.settle()


def test_the_chart_follows_a_drag_and_a_link_shows_the_same_picture(visit):
    def drag_to_zero():
        me.page.locator(".slider-grip-rect").hover()
        me.page.mouse.down()
        rail = me.page.locator(".slider-rail-rect").bounding_box()
        me.page.mouse.move(rail["x"], rail["y"], steps=5)
        me.sees("With slope 0.00").page.mouse.up()  # the chart has moved before the release

    me = visit("seminar").sees("With slope 1.00")
    drag_to_zero()
    me.click("Reset").sees("With slope 1.00").click("New sample")
    drag_to_zero()
    student = visit(me.page.url.rsplit("/", 1)[1]).sees("With slope")
    assert student.page.locator(".gtitle").text_content() == me.page.locator(".gtitle").text_content()


def test_guests_see_only_their_own_data(visit, tmp_path, sleep):
    students = {number: visit("regression", size=(1000, 600), guest=True) for number in (11, 22, 33)}
    for number, me in students.items():  # the same name and shape, and nobody waits for an answer
        (tmp_path / str(number)).mkdir()
        y = sleep["Reaction"].head(10).repeat(2).to_numpy() + [-number / 2, number / 2] * 10
        pd.DataFrame({"x": ["a", "b"] * 10, "y": y}).to_csv(tmp_path / str(number) / "mine.csv", index=False)
        me.page.locator("input[type=file]").first.set_input_files(tmp_path / str(number) / "mine.csv")
    for number, me in students.items():
        expect(me.sees("mine: 1 file").page.locator(".answer")).to_contain_text(f"{number}.0")


def test_long_work_can_be_stopped_and_resumed(visit, tmp_path):
    simulate_surround(60, 20).to_csv(tmp_path / "many.csv", index=False)
    me = visit("psychometric")
    me.page.locator("input[type=file]").set_input_files(tmp_path / "many.csv")
    me.page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    me.sees("Stopped").click("Resume").sees("Across 60 observers")


def test_the_app_listens_on_one_loopback_address_only(address):
    port = urlsplit(address).port
    assert listening("127.0.0.1", port) and not listening("127.0.0.2", port)

"""A lecturer at a projector, and a class on one server. Every server here listens on loopback alone."""

import sys
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import psutil
from playwright.sync_api import expect

from psycore import seminar, sharing
from psycore.core.locations import APP
from psycore.models.psychometric.simulate import simulate_surround
from tests.browser import slow_server
from tests.browser.visitor import server

PROJECTOR = (1280, 720)
COMMAND = [sys.executable, "-c", "from psycore.cli import app; app()", "--no-browser"]
SLOW_SERVER = [sys.executable, slow_server.__file__, "run", str(APP / "app.py"), "--server.port"]


def toggle(me, label):
    me.page.get_by_text(label, exact=True).click()
    return me.settle()


def listened_on(address):
    """As the system lists it, so that no other address has to be tried."""
    waiting = [each.laddr for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
    return {each.ip for each in waiting if each.port == urlsplit(address).port}


def test_every_lesson_fits_a_projector(visit):
    me = visit("seminar", size=PROJECTOR)
    for number, (name, title) in enumerate(seminar.NAMES.items(), 1):
        me.page.get_by_role("combobox", name="Lesson").click()
        me.click(f"{number}. {title}", "option").sees(seminar.lesson(name).question)
        me.page.locator(".slider-grip-rect").wait_for()
        assert me.needs_no_scrolling(), title
    assert toggle(me, "Present").needs_no_scrolling()


def test_after_a_drag_a_reset_or_a_new_sample_the_link_shows_the_same_picture(visit):
    def drag_to_zero():
        me.page.locator(".slider-grip-rect").hover()
        me.page.mouse.down()
        rail = me.page.locator(".slider-rail-rect").bounding_box()
        me.page.mouse.move(rail["x"], rail["y"], steps=5)
        me.sees("With slope 0.00").page.mouse.up()  # the chart has moved before the release
        me.page.wait_for_url("**at=0")

    def shows_a_student_the_same(settings):
        assert parse_qs(urlsplit(me.page.url).query) == settings
        student = visit(me.page.url.rsplit("/", 1)[1], guest=True)
        expect(student.page.locator(".gtitle")).to_have_text(me.page.locator(".gtitle").text_content())

    me = visit("seminar").sees("With slope 1.00")
    drag_to_zero()
    before = me.page.locator(".gtitle").text_content()
    expect(me.click("New sample").page.locator(".gtitle")).not_to_have_text(before)
    me.sees("With slope 0.00")
    shows_a_student_the_same({"at": ["0"], "sample": ["1"]})
    me.click("Reset").sees("With slope 1.00")
    drag_to_zero()
    me.click("Reset").sees("With slope 1.00")  # only the slider had moved
    shows_a_student_the_same({})


def test_a_presented_page_has_its_whole_chart_on_the_screen(visit):
    me = visit("explore?present=true", size=PROJECTOR)
    for page in (None, "scores", "regression", "psychometric", "location_scale"):
        chart = (me.open(f"{page}?present=true") if page else me).page.locator(".st-key-presented .main-svg").first
        expect(chart).to_be_in_viewport(ratio=1)
        assert chart.bounding_box()["height"] > 300, page
    expect(me.page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(toggle(me, "Choices").page.get_by_test_id("stSidebar")).to_be_visible()


def test_a_shared_app_is_the_lecturers_and_a_student_cannot_open_their_project(visit, tmp_path, sleep):
    sleep.to_csv(tmp_path / "confidential.csv", index=False)
    command = [*COMMAND, "--share", "--address", "127.0.0.1", "--name", "class.localhost", "--port"]
    with server(tmp_path, command=command) as (address, _):
        assert listened_on(address) == {"127.0.0.1"}
        link = address.replace("127.0.0.1", "class.localhost")  # a browser takes any such name for loopback
        me = visit("explore", address=address).upload(tmp_path / "confidential.csv").sees("confidential", "180 rows")
        dialog = me.click("Class link").page.get_by_role("dialog")
        expect(dialog).to_contain_text(sharing.WARNING[:40])
        expect(dialog.get_by_role("img", name=link)).to_be_visible()
        assert list((tmp_path / "home" / "projects").iterdir())
        student = visit(me.page.url.rsplit("/", 1)[1], address=link).sees("a project that is not here", "Example")
        assert "confidential" not in student.text and "Class link" not in student.text
        student.upload(tmp_path / "confidential.csv").sees("180 rows")
        assert list((tmp_path / "home" / "guests").iterdir())


def test_the_app_listens_on_one_loopback_address_only(address):
    assert listened_on(address) == {"127.0.0.1"}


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
    simulate_surround(6, 20).to_csv(tmp_path / "six.csv", index=False)
    with server(tmp_path, command=SLOW_SERVER) as (address, _):
        me = visit("psychometric", address=address).sees("Example:")
        (tmp_path / "hold").touch()
        me.page.locator("input[type=file]").set_input_files(tmp_path / "six.csv")
        me.page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
        me.sees("Stopped").settle()
        (tmp_path / "hold").unlink()
        assert not me.page.locator(".answer").count()
        me.click("Resume").sees("Across 6 observers")

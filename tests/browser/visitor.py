"""The app on a local port, and a person at a browser who knows it only by what it shows."""

import os
import re
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
PATIENCE = 60  # seconds
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def running_app(folder, home=None, port=None):
    """Started as a user starts it, from any folder. Gives its address."""
    with server(folder, home, port) as (address, _):
        yield address


@contextmanager
def server(folder, home=None, port=None, command=None):
    """The address and the process. Projects are kept in `home`, by default a folder within `folder`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    command = command or [shutil.which("psycore", path=sysconfig.get_path("scripts")), "--no-browser", "--port"]
    environment = os.environ | {"PSYCORE_HOME": str(home or Path(folder, "home"))}
    with subprocess.Popen([*command, str(port)], cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while not listening("127.0.0.1", port):
                assert process.poll() is None, "the app did not start"
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.terminate()


def listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Runs:
    """Whether the server has yet to finish a run that the page asked for. The page itself shows that only later."""

    def __init__(self, page):
        self.state, self.count = "done", 0
        page.on("websocket", self._listen)

    def _listen(self, line):
        line.on("framesent", lambda frame: self._sent(BackMsg.FromString(frame)))
        line.on("framereceived", lambda frame: self._received(ForwardMsg.FromString(frame)))

    def _sent(self, message):
        if message.HasField("rerun_script"):
            self.state, self.count = "asked", self.count + 1

    def _received(self, message):
        if message.HasField("new_session"):
            self.state = "running"
        finished = message.HasField("script_finished") and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
        if finished and self.state == "running":
            self.state = "done"


class Visitor:
    def __init__(self, browser, address, size=(1366, 768), theme="light", guest=False):
        """A guest comes as if through a proxy, and is otherwise the account that started the app."""
        self.address, self.requests = address, []
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, color_scheme=theme)
        if guest:
            self.context.set_extra_http_headers({"X-Forwarded-For": "192.0.2.1"})
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = self.context.new_page()
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.runs = Runs(self.page)

    def open(self, path):
        self.page.goto(f"{self.address}/{path}")
        self.page.locator("h1").wait_for()
        return self.settle()

    def settle(self):
        """Wait for the page's script to start, if it will, and to end."""
        self.page.wait_for_timeout(350)
        self.until(lambda: self.runs.state == "done")
        self.page.locator("[data-test-script-state=notRunning]").wait_for()
        expect(self.page.locator("[data-testid=stException]")).to_have_count(0)
        return self

    def until(self, condition):
        end = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < end, "the page did not get there"
            self.page.wait_for_timeout(20)

    def go(self, title):
        self.page.get_by_test_id("stHeader").get_by_role("link", name=re.compile(f"^{re.escape(title)}")).last.click()
        return self.settle()

    def upload(self, files, place=0):
        before = self.runs.count
        self.page.locator("input[type=file]").nth(place).set_input_files(files)
        self.until(lambda: self.runs.count > before)  # the page asks for a run once the files are there
        return self.settle()

    def field(self, label):
        named = self.page.get_by_test_id("stWidgetLabel").filter(has_text=re.compile(f"^{re.escape(label)}$"))
        return named.locator("visible=true").last.locator("..")

    def option(self, label, name, listed=None):
        """Open a list at one of its options. Any scrolling closes a list, so that comes first."""
        box = self.field(label).locator("input")
        box.hover()
        self.page.wait_for_timeout(300)
        box.click()
        box.fill(name)
        return self.page.get_by_role("option", name=listed or name, exact=True)

    def choose(self, label, name, listed=None):
        try:
            self.option(label, name, listed).click(timeout=10_000)
        except BrowserTimeout:  # on a busy machine the page can still be moving, which closes the list
            self.page.keyboard.press("Escape")
            self.option(label, name, listed).click()
        if self.field(label).get_attribute("data-testid") == "stMultiSelect":  # its list stays open
            self.page.keyboard.press("Escape")
        return self.settle()

    def enter(self, label, value):
        self.field(label).locator("input").fill(str(value))
        self.page.keyboard.press("Enter")
        return self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=re.compile(f"(^| ){re.escape(name)}( expand_more)?$")).locator(
            "visible=true"
        ).first.click()
        return self.settle()

    def tab(self, name):
        return self.click(name, "tab")

    def download(self, name):
        with self.page.expect_download() as saved:
            self.click(name)
        return saved.value.path()

    def save_chart(self):
        with self.page.expect_download() as saved:
            self.page.get_by_role("tabpanel").locator(".modebar-btn").first.click()
        return saved.value.path()

    def sees(self, *texts, place="stMain"):
        for text in texts:
            expect(self.page.get_by_test_id(place)).to_contain_text(text)
        return self

    def needs_no_scrolling(self):
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)  # placeholders are taller than what they become
        return self.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

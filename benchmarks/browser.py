"""What a user waits for in Chromium: the first chart after a cold start, and the next after a change.

Processor times stand beside the waits, since a busy machine changes them far less.
"""

import compileall
import shutil
import statistics
import tempfile
import time
from typing import NamedTuple

import psutil
from playwright.sync_api import Browser, Locator, sync_playwright

from benchmarks.markdown import heading, row
from benchmarks.measure import written
from psycore.core.locations import APP
from tests.browser.visitor import QUIET, Visitor, server


class Change(NamedTuple):
    """Of a page's example. No option has been chosen before, so no fit or picture comes from a cache."""

    label: str
    options: list[str]
    expert: bool = False


CHANGES = {
    "explore": Change("Follow", ["P01", "P02", "P03"]),
    "scores": Change("Score", ["Median", "Trimmed mean", "SD"]),
    "regression": Change("Reference level of load", ["3", "5"], expert=True),
    "psychometric": Change("Sigmoid", ["Logistic", "Gumbel", "Reverse Gumbel"], expert=True),
    "location_scale": Change("Residuals", ["Heavy tails"], expert=True),
    "seminar": Change("Noise", ["High"]),
}
FIRST_CHART = "document.querySelector('.js-plotly-plot .scatterlayer path')"
REPAINT = """option => new Promise(done => {
    const drawn = () => document.querySelector(".js-plotly-plot .cartesianlayer")?.innerHTML;
    const before = drawn(), start = performance.now();
    const watcher = new MutationObserver(() => {
        if (!drawn() || drawn() === before) return;
        watcher.disconnect();
        requestAnimationFrame(() => done(performance.now() - start));
    });
    watcher.observe(document.body, {subtree: true, childList: true, attributeFilter: ["d", "transform"]});
    option.click();
})"""


class Meter:
    """The processor time so far of the command with its server, and of the browser's main thread."""

    def __init__(self, me: Visitor, pid: int) -> None:
        self.command = psutil.Process(pid)
        self.tab = me.context.new_cdp_session(me.page)
        self.tab.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read(self) -> tuple[float, float]:
        python = sum(sum(each.cpu_times()[:2]) for each in [self.command, *self.command.children()])
        metrics = self.tab.send("Performance.getMetrics")["metrics"]
        return python, next(each["value"] for each in metrics if each["name"] == "TaskDuration")


def control(me: Visitor, label: str, option: str) -> Locator:
    """An option of a list, or one of a row of buttons."""
    button = me.page.get_by_role("radio", name=option, exact=True)
    return button if button.count() else me.option(label, option)


def timed(browser: Browser, page: str) -> list[float]:
    me, change, repaints = Visitor(browser, ""), CHANGES[page], []
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, server(folder) as (address, process):
        meter = Meter(me, process.pid)
        me.page.goto(f"{address}/{page}")
        me.page.wait_for_function(FIRST_CHART)
        cold = [time.perf_counter() - start, *meter.read()]
        if change.expert:
            me.settle().page.get_by_text("Expert choices").click()
            me.page.get_by_text(change.label, exact=True).wait_for()  # they take a moment to open
        for option in change.options:
            target = control(me.settle(), change.label, option)
            before = meter.read()
            wait = target.evaluate(REPAINT) / 1000
            repaints.append([wait, *(now - then for now, then in zip(meter.read(), before, strict=True))])
        me.context.close()
        process.terminate()
        process.wait()
    return [*cold, *map(statistics.median, zip(*repaints, strict=True))]


def main(*pages: str) -> None:
    for folder in ("psycore", "pages"):  # as installing does
        compileall.compile_dir(APP / folder, quiet=1)
    parts = ("Python's processor", "Browser's processor")
    heading("Page", "Command to first chart (goal 2.5 s)", *parts, "Change to repainted chart (goal 400 ms)", *parts)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        browser.new_page().close()  # the user's browser is already running
        for page in pages or CHANGES:
            row(page, *map(written, timed(browser, page)))

"""What a user waits for in Chromium: the first chart after a cold start, and the next after a change."""

import shutil
import statistics
import tempfile
import time

from playwright.sync_api import sync_playwright

from benchmarks.markdown import heading, row
from benchmarks.measure import once, written
from tests.browser.visitor import QUIET, Visitor, running_app
from tests.pages.user import User

# For each page, a control and the options that each need a new fit of its example.
CHANGES = {
    "regression": ("Reference level of load", ["3", "5"]),
    "psychometric": ("Sigmoid", ["Logistic", "Gumbel", "Reverse Gumbel"]),
    "location_scale": ("Predictors of the mean alone", ["trial"]),
}
REPAINT = """option => new Promise(done => {
    const drawn = () => document.querySelector(".js-plotly-plot .cartesianlayer")?.innerHTML;
    const before = drawn(), start = performance.now();
    const look = () => (drawn() && drawn() !== before ? done(performance.now() - start) : requestAnimationFrame(look));
    option.click();
    look();
})"""


def in_python(page: str) -> float:
    me, (label, options) = User(page), CHANGES[page]
    return statistics.median(once(lambda option=option: me.choose(label, option)) for option in options)


def main() -> None:
    heading("Page", "Command to first chart", "Change: Python", "Change: to the repainted chart")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        browser.new_page().close()  # the user's browser is already running
        for page, (label, options) in CHANGES.items():
            me, start, repaints = Visitor(browser, ""), time.perf_counter(), []
            with running_app(folder) as address:
                me.page.goto(f"{address}/{page}")
                me.page.wait_for_function("document.querySelector('.js-plotly-plot .js-line')")
                cold = time.perf_counter() - start
                me.settle().page.get_by_text("Expert choices").click()
                for option in options:
                    repaints.append(me.settle().option(label, option).evaluate(REPAINT) / 1000)
            me.context.close()
            row(page, written(cold), written(in_python(page)), written(statistics.median(repaints)))

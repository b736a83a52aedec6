"""Follows the tutorial in Chromium, and remakes its pictures and the README's. It needs the test dependencies.

python -m docs.tutorial.make_pictures
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from docs.tutorial.make_files import RAW_FILES
from tests.browser.visitor import QUIET, Visitor, running_app

HERE = Path(__file__).parent
WINDOW = (1280, 800)
DRAWING = 1500  # ms, for a chart to be drawn once the page's script has ended


def save(me: Visitor, path: Path, height: int = WINDOW[1]) -> None:
    """The top of the window, with a palette, which makes the file less than half as large."""
    me.page.mouse.move(0, 0)
    me.page.evaluate("document.activeElement.blur()")
    me.settle().page.wait_for_timeout(DRAWING)
    picture = Image.open(io.BytesIO(me.page.screenshot())).convert("RGB").crop((0, 0, WINDOW[0], height))
    picture.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(path, optimize=True)


def load(me: Visitor) -> None:
    me.open("").upload(RAW_FILES).sees("2,520 rows").go("Data").sees("Drop practice")
    save(me, HERE / "data.png", 545)
    me.click("Drop instruction rows").sees("2,496 rows").click("Drop practice").sees("2,304 rows")


def look(me: Visitor) -> None:
    me.go("Explore").click("Is everyone all right?", "radio").sees("P17")
    save(me, HERE / "explore.png")


def clean(me: Visitor) -> None:
    me.go("Data").tab("Clean")
    me.choose("Add a step", "Exclude participants by a rule").enter("Lowest kept", 0.7).click("Add step").sees("(P17")
    me.choose("Add a step", "Keep or drop rows by an expression").enter("Condition", "key_resp.corr == 1")
    me.click("Add step").sees("2,097 rows")
    me.choose("Add a step", "Trim outliers").enter("Lowest kept", 0.2).click("Add step").sees("2,094 rows")
    me.choose("Add a step", "Compute a column").enter("New column", "rt").enter("Expression", "1000 * key_resp.rt")
    me.click("Add step").tab("Labels").choose("Column", "rt").enter("Label", "response time").enter("Unit", "ms")


def analyse(me: Visitor) -> None:
    me.go("Scores & ANOVA").sees("95% CI")
    me.field("Conditions").get_by_role("button", name="Remove ink").click()
    me.sees("t(22)")
    save(me, HERE / "answer.png")
    me.tab("Export").sees("Results paragraph")
    me.page.get_by_role("tab", name="Export").evaluate("tab => tab.scrollIntoView()")
    me.page.get_by_test_id("stMain").evaluate("main => main.scrollBy(0, -70)")  # from under the navigation
    save(me, HERE / "export.png", 600)


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder, running_app(folder) as address:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        me = Visitor(browser, address, size=WINDOW)
        save(me.open("psychometric").sees("95% CI"), HERE.parent / "screenshot.png")
        me.page.close()
        me = Visitor(browser, address, size=WINDOW)
        for part in (load, look, clean, analyse):
            part(me)


if __name__ == "__main__":
    main()

import struct
from xml.etree import ElementTree

import docx
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def visitor(visit, tmp_path):
    """Twelve people, of whom S07 is by far the slowest."""
    rng = np.random.default_rng(0)
    trials = pd.DataFrame({"subject": np.repeat([f"S{n:02}" for n in range(1, 13)], 60), "prime": ["old", "new"] * 360})
    trials["rt"] = (rng.normal(500, 60, 720) + 30 * (trials.prime == "new") + 400 * (trials.subject == "S07")).round()
    trials.to_csv(tmp_path / "priming.csv", index=False)
    return visit("explore", size=(1280, 1000)).upload(tmp_path / "priming.csv")


def test_a_click_excludes_a_participant_and_a_drag_trims(visitor):
    page = visitor.sees("From 720 rows of 12 participants").page
    page.locator(".js-plotly-plot:visible .xtick", has_text="old").wait_for()
    dots = [dot.bounding_box() for dot in page.locator(".js-plotly-plot:visible .scatterlayer .point").all()]
    highest = min(dots, key=lambda box: box["y"])
    page.mouse.click(highest["x"] + highest["width"] / 2, highest["y"] + highest["height"] / 2, delay=50)
    visitor.sees("Following subject S07").settle()
    page.get_by_placeholder("Reason for excluding").fill("fell asleep")
    visitor.click("Exclude").sees("From 660 rows of 11 participants")

    page.get_by_text("What shape has it?").click()
    visitor.settle().sees("Drag over what to keep")
    page.locator(".js-plotly-plot:visible .xtitle", has_text="rt").wait_for()
    area = page.locator(".js-plotly-plot:visible .nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 0.25 * area["width"], area["y"] + 100)
    page.mouse.down()
    page.mouse.move(area["x"] + 0.8 * area["width"], area["y"] + 100, steps=4)
    page.mouse.up()
    visitor.sees("This removes").settle().enter("Keep from", 400).click("Add trimming step")
    visitor.go("Data").tab("Clean").sees("1 participant (S07: fell asleep; 60 rows", "rt was below 400")


def test_labels_reach_the_figure_that_is_saved_at_its_printed_size(visitor):
    visitor.tab("Labels").enter("Label", "Response time").enter("Unit", "ms").tab("For print")
    svg = ElementTree.parse(visitor.download("Save as SVG")).getroot()
    assert svg.get("width") == "85mm"
    title = next(each for each in svg.iter() if each.text == "Response time (ms)")
    assert "font-size: 10.67px" in title.get("style")  # 8 pt
    png = visitor.download("Save as PNG (600 dpi)").read_bytes()
    assert struct.unpack(">I", png[16:20]) == (round(85 / 25.4 * 600),)
    assert struct.unpack(">4sI", png[37:45]) == (b"pHYs", round(600 / 0.0254))


def test_the_word_file_of_a_report_has_its_figures(visitor):
    visitor.click("Add to report").go("Report")
    [picture] = docx.Document(str(visitor.download("Word"))).inline_shapes
    assert picture.width.inches == 6.5 and 2 < picture.height.inches < 6

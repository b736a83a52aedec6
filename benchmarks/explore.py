"""What each view of the Explore page costs: in Python, against ggplot2, and from a click to the repainted chart."""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.browser import REPAINT
from benchmarks.markdown import heading, row
from benchmarks.measure import written
from benchmarks.tables import experiment
from psycore.explore import Explorer
from psycore.explore.recipes import QUESTIONS, RECIPES
from tests.browser.visitor import QUIET, Visitor, running_app

SIZES = {"50,000 rows": (100, 500), "1,000,000 rows": (1000, 1000)}
# The same charts in R, from a table that is already read to a drawing on a device that writes no file.
GGPLOT = r"""
library(ggplot2); d <- read.csv(commandArgs(TRUE)[1]); pdf(NULL)
own <- function(by) aggregate(d["rt"], d[c("participant", by)], mean)
charts <- list(
  rainclouds = function() ggplot(own("condition"), aes(condition, rt)) + geom_violin() +
    geom_line(aes(group = participant)) + geom_point() + stat_summary(fun.data = mean_se),
  trend = function() ggplot(own(c("condition", "level")), aes(level, rt, colour = condition)) +
    geom_line(aes(group = interaction(participant, condition))) + stat_summary(fun.data = mean_se),
  histogram = function() ggplot(d, aes(rt, fill = condition)) + geom_histogram(bins = 60, position = "identity"),
  density = function() ggplot(d, aes(rt, fill = condition)) + geom_density())
print(charts$histogram())
for (name in names(charts)) cat(name, system.time(print(charts[[name]]()))[["user.self"]], "\n")
"""


def table(participants: int, trials: int) -> pd.DataFrame:
    data = experiment(participants, trials).rename(columns={"answer": "correct"})
    return data.assign(trial=np.arange(len(data)) % trials + 1, rating=np.arange(len(data)) * 7 % 5 + 1)


def processor_time(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def in_ggplot(file: Path) -> dict[str, float]:
    (script := file.with_suffix(".R")).write_text(GGPLOT)
    printed = subprocess.run(["Rscript", script, file], capture_output=True, text=True, check=True).stdout
    return {name: float(seconds) for name, seconds in map(str.split, printed.splitlines())}


def in_chromium(file: Path, rows: int) -> dict[str, tuple[float, float]]:
    """From a click to the chart, and the processor time of the browser's main thread. No picture comes from a cache."""
    found = {}
    with sync_playwright() as playwright, running_app(file.parent) as address:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        me = Visitor(browser, address).open("explore").upload(file)
        me.sees(f"From {rows:,} rows").settle()
        meter = me.context.new_cdp_session(me.page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            metrics = meter.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        asked = None
        for kind, recipe in RECIPES.items():
            if kind != "ratings":  # it needs another outcome
                name = recipe.title if recipe.question == asked else QUESTIONS[recipe.question]
                button = me.settle().page.get_by_role("radio", name=name, exact=True)
                before, asked = busy(), recipe.question
                found[kind] = button.evaluate(REPAINT) / 1000, busy() - before
    return found


def main() -> None:
    for size, shape in SIZES.items():
        data = table(*shape)
        explorer = Explorer(data)
        opening = processor_time(lambda data=data: Explorer(data).show().figure)
        with tempfile.TemporaryDirectory() as folder:
            data.to_csv(file := Path(folder) / "trials.csv", index=False)
            peer, repaints = in_ggplot(file), in_chromium(file, len(data))
        print(f"\n{size}. Finding the first view and drawing it: {written(opening)}.\n")
        heading("View", "Python", "ggplot2", "Click to chart", "Browser's processor", "Chart")
        for kind, recipe in RECIPES.items():
            given = {"outcome": "rating"} if kind == "ratings" else {}

            def drawn(kind: str = kind, given: dict[str, str] = given, explorer: Explorer = explorer) -> str:
                picture = explorer.show(kind, **given)
                return picture.caption + picture.figure.to_json(validate=False)

            own = statistics.median(processor_time(drawn) for _ in range(3))
            theirs = f"{peer[kind] / own:.0f}x as long" if kind in peer else ""
            click = map(written, repaints[kind]) if kind in repaints else ["", ""]
            row(recipe.title, written(own), theirs, *click, f"{len(drawn()) // 1000} kB")


if __name__ == "__main__":
    main()

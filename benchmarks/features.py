"""Every feature through the API, the page and the command line, on tables of every size and shape."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycore
from benchmarks.markdown import heading, row
from benchmarks.measure import apart, once, peak_megabytes, written
from benchmarks.tables import SHAPES, experiment
from psycore.core import progress
from tests.pages.user import User

PATIENCE = 30  # seconds, after which a call of the API is stopped
SIMULATING = ("Power", "Robustness", "Simulate")  # tabs that refit many times, and have benchmarks of their own
STEPS = [
    {"op": "exclude_by_rule", "participant": "participant", "column": "rt", "lower": 0.1},
    {"op": "trim", "column": "rt", "method": "mad", "limit": 5, "within": ["participant", "condition"]},
    {"op": "previous", "column": "level", "within": ["participant"]},
]
FITS: dict[str, Callable[..., Any]] = {
    "regression": lambda data: psycore.fit_regression(data, "rt ~ level * condition + (level | participant)"),
    "scores": lambda data: psycore.fit_scores(data, "rt", participant="participant", by=["condition"]),
    "psychometric": lambda data: psycore.fit_psychometric(
        data, "level", "answer", by=["condition"], participant="participant"
    ),
    "location_scale": lambda data: psycore.fit_location_scale(
        data, "rt", "participant", ["level", "condition"], ["level"], scale_slope="level", location_slope="level"
    ),
}
METHODS: dict[str, dict[str, Callable[[Any], object]]] = {
    "regression": {
        "marginal means": lambda fit: fit.marginal_means("condition"),
        "Kenward–Roger": lambda fit: psycore.fit_regression(fit.source, fit.spec.formula, df="kenward-roger").anova(),
        "logistic": lambda fit: psycore.fit_regression(
            fit.source.eval("rt = rt > 0.6"), fit.spec.formula, family="binomial"
        ),
        "profile": lambda fit: fit.profile_intervals(),
        "1,000 bootstraps": lambda fit: fit.bootstrap(),
        "influence": lambda fit: fit.influence(),
        "distributions": psycore.compare_distributions,
        "power": lambda fit: psycore.simulate_power(fit, participants=30),
    },
    "scores": {"power": lambda fit: psycore.simulate_power(fit, participants=30)},
    "psychometric": {
        "goodness of fit": lambda fit: fit.goodness_of_fit(),
        "likelihood ratios": lambda fit: fit.test_conditions(),
        "sigmoids": lambda fit: fit.compare_sigmoids(),
        "group curve": lambda fit: psycore.fit_group_curve(
            fit.source, "level", "answer", by=["condition"], participant="participant"
        ).report(),
    },
    "location_scale": {
        "ladder": psycore.compare_ladder,
        "prediction intervals": lambda fit: fit.prediction_intervals(fit.source),
    },
}


class Sheet(dict[str, str]):
    """What each feature took. One that is refused, as too large or impossible for this shape, has a dash."""

    def time(self, name: str, work: Callable[..., Any], *arguments: object) -> Any:
        results = []
        deadline = time.monotonic() + PATIENCE

        def stop_if_late(*_: object) -> None:
            if time.monotonic() > deadline:
                raise TimeoutError

        try:
            with progress.watched(stop_if_late):
                self[name] = written(once(lambda: results.append(work(*arguments))))
        except TimeoutError:
            self[name] = f"over {PATIENCE} s"
        except psycore.InputError:
            self[name] = "—"
        return next(iter(results), None)


def api(model: str, file: Path) -> Sheet:
    sheet = Sheet()
    if model == "data":
        sheet.time("API: three steps", psycore.prepare, sheet.time("API: read", psycore.read_table, file).data, STEPS)
        return sheet
    FITS[model](experiment(6, 100)).report()  # loads the modules
    data = psycore.read_table(file).data
    sheet.time("API: suggest", psycore.suggest, data, model)
    if fit := sheet.time("API: fit", FITS[model], data):
        for name, work in {"report": lambda fit: fit.report(), **METHODS[model]}.items():
            sheet.time(f"API: {name}", work, fit)
        sheet.time("API: certify", psycore.certify, fit)
        file.with_name(f"{model}.json").write_text(json.dumps(psycore.save_analysis(fit)), encoding="utf-8")
    return Sheet(sheet | {"API: peak MB": str(peak_megabytes())})


def page(model: str, file: Path) -> Sheet:
    """With the columns that the page guesses. The times include Streamlit's test harness."""
    sheet, me = Sheet(), User(model)
    sheet.time("Page: upload to answer", me.upload, (file.name, file.read_bytes()))
    if model != "data" and not me.answer:
        return Sheet({"Page: upload to answer": "—"})
    sheet.time("Page: rerun", me.run)
    largest = 0
    for name in [tab.label for tab in me.app.tabs if tab.label not in SIMULATING][1:]:
        sheet.time(f"Page: {name} tab", me.tab, name)
        largest = max(largest, 0, *(chart.proto.ByteSize() for chart in me.app.get("plotly_chart")))
    return Sheet(sheet | {"Page: largest chart, kB": str(largest // 1000), "Page: peak MB": str(peak_megabytes())})


def command_line(model: str, file: Path) -> Sheet:
    sheet, analysis, out, peaks = Sheet(), file.with_name(f"{model}.json"), file.with_name(model), []

    def command(*words: object) -> None:
        process = subprocess.Popen(
            [shutil.which("psycore"), *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        peaks.append(usage.ru_maxrss // 1000)
        if status:
            raise RuntimeError(f"psycore {words[0]} failed for {model}")

    if analysis.exists():
        sheet.time("Command: run", command, "run", analysis, file, "--out", out)
        sheet.time("Command: verify", command, "verify", out / "certificate.json", file)
        sheet["Command: peak MB"] = str(max(peaks))
    return sheet


def write(file: Path, shape: str) -> None:
    experiment(**SHAPES[shape]).to_csv(file, index=False)


def main() -> None:
    for model in ["data", *FITS]:
        sheets = []
        for shape in SHAPES:
            with tempfile.TemporaryDirectory() as folder:
                apart(write, file := Path(folder) / "trials.csv", shape)
                sheets.append(apart(api, model, file) | apart(page, model, file) | apart(command_line, model, file))
        heading(model, *SHAPES)
        for name in dict.fromkeys(name for sheet in sheets for name in sheet):
            row(name, *(sheet.get(name, "—") for sheet in sheets))
        print()

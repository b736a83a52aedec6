"""Saving a changed choice, and opening a project again, at a million rows."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import heading, row
from benchmarks.measure import written
from psycore.project import edits
from psycore.project.journal import UNDOS, Journal, Seed
from psycore.project.parsed import KeptBench
from psycore.project.store import Store
from psycore.project.value import NamedAnalysis, Project, Slot, stored
from psycore.tables.prepare import read_steps

ROWS = 1_000_000
ANALYSIS = NamedAnalysis(name="Main", model="regression")
STEPS = [
    {"op": "filter", "column": "correct", "values": [1]},
    {"op": "trim", "column": "rt", "method": "sd", "within": ["participant", "condition"]},
    {"op": "transform", "column": "rt", "function": "log", "into": "log_rt"},
]


def project(files: int) -> Seed:
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "participant": np.repeat([f"P{number:04}" for number in range(1000)], ROWS // 1000),
            "trial": np.tile(np.arange(ROWS // 1000), 1000),
            "condition": rng.choice(["congruent", "incongruent"], ROWS),
            "correct": (rng.random(ROWS) < 0.95) * 1,
            "rt": rng.lognormal(-0.5, 0.3, ROWS).round(4),
        }
    )
    parts = data.groupby(np.arange(ROWS) * files // ROWS)
    listed, contents = stored((f"{number}.csv", rows.to_csv(index=False).encode()) for number, rows in parts)
    steps = tuple(Slot(step=step) for step in read_steps(STEPS))
    return Seed(Project(name="Large", files=listed, steps=steps, analyses=(ANALYSIS,)), contents)


def timed(work: partial) -> tuple[float, float]:
    """By the clock, which includes the wait for the disk, and of the processor."""
    start, used = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - used


def choose(journal: Journal, number: int) -> None:
    edit = partial(edits.choose, choices={"seed": number})
    journal.change("Choice", partial(edits.in_analysis, analysis=ANALYSIS, edit=edit))


def reopen(store: Store) -> None:
    """With nothing in memory: load the table, and replay the steps."""
    journal = store.journal(store.listing()[0].id)
    KeptBench(journal).prepared().complete()


def main() -> None:
    heading("1,000,000 rows in", "Save a choice", "of which processor", "Reopen", "of which processor")
    for files in (1, 1000):
        with tempfile.TemporaryDirectory() as folder:
            store = Store(Path(folder))
            journal = store.create(project(files))
            KeptBench(journal).keep_table()  # as the first page does
            saves = [timed(partial(choose, journal, number)) for number in range(UNDOS + 20)][UNDOS:]  # a full history
            opens = [timed(partial(reopen, store)) for _ in range(3)]
        medians = [statistics.median(times) for runs in (saves, opens) for times in zip(*runs, strict=True)]
        row(f"{files:,} files" if files > 1 else "One file", *map(written, medians))

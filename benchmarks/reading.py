"""Reading tables of several shapes, as a ratio to pandas.read_csv: python -m benchmarks.reading"""

import io
import time
from functools import partial

import numpy as np
import pandas as pd

import psycore

ROWS = 1_000_000
REPEATS = 5


def shapes():
    rng = np.random.default_rng(0)
    row, rt = np.arange(ROWS), rng.random(ROWS)
    condition = rng.choice(["congruent", "incongruent"], ROWS)
    trials = pd.DataFrame({"id": row // 500, "trial": row % 500, "cond": condition, "rt": rt.round(3), "ok": row % 2})
    yield "A full-precision float and a text column", pd.DataFrame({"rt": rt, "cond": condition}), {}
    yield "Five columns of trials", trials, {}
    yield "Semicolons and decimal commas", trials, {"sep": ";", "decimal": ","}
    yield "NA, accents and quotes", trials.assign(rt=np.where(row % 20, rt, np.nan), word="groß, hell"), {}
    yield "20,000 rows of 100 numbers", pd.DataFrame(rng.random((20_000, 100)).round(4)).add_prefix("q"), {}
    times = (pd.Timestamp("2024-01-01") + pd.to_timedelta(row * 1777, "ms")).astype(str)
    yield "A time stamp on each row", trials.assign(time=times), {}
    yield "Separated by spaces", trials, {"sep": " "}
    yield "5,000 rows of 300 ratings", pd.DataFrame(rng.integers(1, 8, (5000, 300))).add_prefix("q"), {}


def quickest(work):
    """Seconds on the clock, and of the processor."""
    times = []
    for _ in range(REPEATS):
        start = np.array([time.perf_counter(), time.process_time()])
        work()
        times.append([time.perf_counter(), time.process_time()] - start)
    return np.min(times, axis=0)


def main():
    print("| Table | Time | Speed against pandas | By processor time |\n| --- | --- | --- | --- |")
    for title, table, marks in shapes():
        content = table.to_csv(index=False, na_rep="NA", **marks).encode()
        ours = quickest(partial(psycore.read_table, ("trials.csv", content)))
        clock, processor = quickest(lambda: pd.read_csv(io.BytesIO(content), **marks)) / ours  # noqa: B023
        print(f"| {title} | {1000 * ours[0]:.0f} ms | {clock:.2f}x | {processor:.2f}x |")


if __name__ == "__main__":
    main()

"""Time and memory. Memory is read from /proc, so it needs Linux."""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def typical(work: Callable[[], object], budget: float = 2.0) -> float:
    """The median of as many runs as fit the budget, after one that loads modules. A slow first run stands alone."""
    first = once(work)
    if first > 2 * budget:
        return first
    times = [once(work)]
    while sum(times) < budget:
        times.append(once(work))
    return statistics.median(times)


def peak_megabytes(process: int | str = "self") -> int:
    """The most memory that a process has held, with Python and its libraries."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1000


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def written(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"

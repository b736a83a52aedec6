"""Drawing only some of very many points or panels, and saying so."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from psycore.numerics.arrays import Index

T = TypeVar("T")
MOST_POINTS = 3000  # drawn in one chart
MOST_PANELS = 24  # on one page


def thin(total: int, noun: str = "rows", most: int = MOST_POINTS) -> tuple[Index, str]:
    """Which of `total` things to draw, always the same ones, and the note that says so."""
    if total <= most:
        return np.arange(total), ""
    chosen = np.sort(np.random.default_rng(0).choice(total, most, replace=False))
    return chosen, f"{most:,} of {total:,} {noun} are drawn; all are analysed."


def paged(keys: Sequence[T], page: int, noun: str = "panels") -> tuple[list[T], str]:
    """The keys of one page of panels, counted from 0, and the note that says so. Past the end is the last page."""
    start = min(page, page_count(len(keys)) - 1) * MOST_PANELS
    shown = list(keys[start : start + MOST_PANELS])
    note = f"{noun.capitalize()} {start + 1:,} to {start + len(shown):,} of {len(keys):,}."
    return shown, note if len(keys) > MOST_PANELS else ""


def page_count(panels: int) -> int:
    return max(math.ceil(panels / MOST_PANELS), 1)

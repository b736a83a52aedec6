"""The titles and ticks of axes."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from psycore.present.theme.marks import Settings
from psycore.present.theme.text import in_lines

LETTERS_ACROSS, LETTERS_UP = 76, 42  # in one line of an axis title
MOST_TICKS = 8


def axis(title: object, size: float = 1, letters: int = LETTERS_ACROSS) -> Settings:
    text = {"text": in_lines(title, letters), "font": {"size": 15 * size}, "standoff": 12}
    return {"title": text, "tickfont": {"size": 13 * size}, "zeroline": False, "automargin": True}


def ticks(labels: Iterable[object], letters: int = LETTERS_ACROSS) -> Settings:
    """Axis settings that write `labels` at 0, 1, 2, …, in lines of so many `letters`."""
    text = [in_lines(label, letters) for label in labels]
    return {"tickmode": "array", "tickvals": list(range(len(text))), "ticktext": text, "range": [-0.6, len(text) - 0.4]}


def whole_ticks(values: ArrayLike) -> Settings:
    """Settings for an axis over a few whole numbers, between which Plotly would put ticks such as 4.5."""
    numbers = np.asarray(values, float)
    numbers = numbers[np.isfinite(numbers)]
    return {"dtick": 1} if len(numbers) and np.ptp(numbers) <= MOST_TICKS and not (numbers % 1).any() else {}


def log_ticks(values: ArrayLike) -> Settings:
    """Settings for a log axis over `values`, with whole numbers as ticks where Plotly would write 2, 5, 0.1, 2, 5."""
    numbers = np.asarray(values, float)
    numbers = numbers[np.isfinite(numbers) & (numbers > 0)]
    if not len(numbers):
        return {"type": "log"}
    low, high = numbers.min() / 1.05, numbers.max() * 1.05
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ([1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8], [1, 2, 3, 5], [1, 2, 5], [1, 3], [1]):
        marks = [mark for power in powers for step in steps if low <= (mark := float(f"{step}e{power}")) <= high]
        if len(marks) <= MOST_TICKS:
            break
    if len(marks) < 2:  # so short a stretch that Plotly ticks it evenly
        return {"type": "log"}
    marks = marks[:: math.ceil(len(marks) / MOST_TICKS)]
    return {"type": "log", "tickmode": "array", "tickvals": marks, "ticktext": [f"{mark:g}" for mark in marks]}

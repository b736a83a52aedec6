"""The frame that all lessons share: one chart, with every position of its main control computed in advance."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from psycore.present import theme


class Panel(NamedTuple):
    x: str
    y: str
    xaxis: dict[str, Any]  # with a fixed range, so that only the data move
    yaxis: dict[str, Any]


class Position(NamedTuple):
    label: str
    traces: list[list[theme.Trace]]  # for each panel; the same kinds in the same order at every position
    takeaway: str
    facts: dict[str, float]  # the numbers behind the takeaway


class Scene(NamedTuple):
    control: str
    panels: list[Panel]
    positions: list[Position]
    start: int = 0
    workings: Callable[[], dict[str, pd.DataFrame]] = dict  # tables for the mathematics


class Control(NamedTuple):
    """A choice beside the main control. The first option is the default."""

    name: str
    label: str
    options: tuple[str, ...]


class Lesson(NamedTuple):
    question: str
    controls: tuple[Control, ...]
    mathematics: str  # Markdown
    build: Callable[..., Scene]  # of a seed, and each control by name
    seed: int = 0

    def scene(self, sample: int = 0, **settings: str) -> Scene:
        return self.build(
            self.seed + sample, **{control.name: control.options[0] for control in self.controls} | settings
        )


def span(lower: float, upper: float, **more: Any) -> dict[str, Any]:
    return {"range": [lower, upper], **more}


def labelled_bars(heights: list[float], colours: list[str], pattern: str) -> theme.Trace:
    bars = theme.bars(list(range(len(heights))), heights)
    return bars | {
        "marker": {"color": colours},
        "text": [pattern.format(height) for height in heights],
        "textposition": "outside",
        "cliponaxis": False,
    }

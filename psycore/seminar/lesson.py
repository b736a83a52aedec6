"""The frame that all lessons share: one chart, with every position of its main control computed in advance.

The left panel shows one sample. The right one shows the lesson's claim over many, of which that sample is the first.
A takeaway states only what was counted in them, so it is true whatever the seed.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.present import theme


class Plot(NamedTuple):
    title: str
    x: str
    y: str
    xaxis: theme.Settings  # with a fixed range, so that only the data move
    yaxis: theme.Settings


class Position(NamedTuple):
    label: str  # a number
    traces: list[list[theme.Trace]]  # for each panel; the same kinds in the same order at every position
    takeaway: str
    facts: dict[str, float]  # the numbers behind the takeaway


class Scene(NamedTuple):
    control: str
    panels: list[Plot]
    positions: list[Position]
    start: int = 0
    workings: Callable[[], dict[str, pd.DataFrame]] = dict  # tables for the mathematics

    def nearest(self, label: str) -> int:
        """The position for a label, which may be another sample's. Without one, the start."""
        with suppress(ValueError):
            return int(np.argmin([abs(float(position.label) - float(label)) for position in self.positions]))
        return self.start


class Control(NamedTuple):
    """A choice beside the main control. The first option is the default."""

    name: str
    label: str
    options: tuple[str, ...]
    rewinds: bool = False  # it gives the slider another meaning


class Lesson(NamedTuple):
    question: str
    controls: tuple[Control, ...]
    mathematics: str  # Markdown
    build: Callable[..., Scene]  # of a random generator, and each control by name

    def scene(self, sample: int = 0, **settings: str) -> Scene:
        usual = {control.name: control.options[0] for control in self.controls}
        return self.build(np.random.default_rng(sample), **usual | settings)


def span(lower: float, upper: float, **more: object) -> theme.Settings:
    return {"range": [float(lower), float(upper)], **more}

"""How the lessons draw what happens over many samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from psycore.core.results import ALPHA
from psycore.numerics.arrays import Array
from psycore.present import theme
from psycore.seminar.lesson import span

MIDDLE = (0.1, 0.9)  # the quantiles that a band spans


def truth(x: ArrayLike, y: ArrayLike, name: str | None = "Truth") -> theme.Trace:
    return theme.line(x, y, theme.GREEN, name, dash="dash")


def course(values: ArrayLike, place: int, colour: str, name: str | None = None, **style: object) -> list[theme.Trace]:
    """A value at each position of the slider, with a point at the present one."""
    heights = np.asarray(values)
    return [
        theme.line(np.arange(len(heights)), heights, colour, name, **style),
        theme.points([place], [heights[place]], colour, size=13),
    ]


def banded_course(values: Array, place: int, colour: str) -> list[theme.Trace]:
    """The median of values (positions, samples), in a band that holds the middle 80%."""
    lower, upper = np.quantile(values, MIDDLE, axis=1)
    return [theme.band(np.arange(len(values)), lower, upper, colour), *course(np.median(values, axis=1), place, colour)]


def labelled_bars(shares: Sequence[float], colours: Sequence[str]) -> theme.Trace:
    bars = theme.bars(np.arange(len(shares)), shares)
    return bars | {
        "marker": {"color": list(colours)},
        "text": [f"{share:.0%}" for share in shares],
        "textposition": "outside",
        "textfont": {"size": 17},
        "cliponaxis": False,
    }


def nominal(places: int, name: str = "5%, as promised") -> theme.Trace:
    """How often a sound test is significant when there is nothing to find."""
    return truth([-1, places], [ALPHA] * 2, name)


def share_axis(shares: ArrayLike) -> theme.Settings:
    """Up to the next tenth that leaves room for a label, so that most samples have the same axis."""
    return span(0, np.ceil(11 * np.max(shares)) / 10, tickformat=".0%")

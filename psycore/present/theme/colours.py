"""Okabe and Ito's colours, which are safe for colour-blind readers, on light and dark pages."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from psycore.present.labels import Labels

BLUE, ORANGE, GREEN, PINK, SKY, AMBER = PALETTE = ("#1F83C4", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00")
GREY = "#858B93"
RAMP = ("#6A3D9A", "#2F6FB7", "#1FA187", "#8CC63F", "#F2C318")  # neither end is lost on a white or a dark page
# For levels such as a Stroop task's inks. Black and white are left out: one is lost on each page, and both name people.
NAMED = {
    "red": "#D1232A",
    "green": GREEN,
    "blue": BLUE,
    "yellow": "#E3C000",
    "orange": AMBER,
    "pink": PINK,
    "purple": "#8250B5",
    "brown": "#8C5A2B",
    "grey": GREY,
    "gray": GREY,
}


class Look(NamedTuple):
    """How one level of a column is drawn."""

    value: Any
    name: str
    colour: str


UNGROUPED = Look(None, "", BLUE)  # where no column decides the colour


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def looks(labels: Labels, column: str, values: Iterable[object]) -> list[Look]:
    """The levels in the order in which they are shown, each with the user's name and colour, or else the usual one."""
    levels = labels.ordered(column, values)
    names = [labels.level(column, value) for value in levels]
    return [
        Look(value, name, labels.colour(column, value) or usual)
        for value, name, usual in zip(levels, names, _usual_colours(names), strict=True)
    ]


def _usual_colours(names: Sequence[str]) -> list[str]:
    """No two levels share a colour, and one that is called red is red."""
    own: dict[str, int] = {}
    for place, name in enumerate(names):
        if named := NAMED.get(name.casefold()):
            own.setdefault(named, place)
    in_turn = PALETTE if len(names) <= len(PALETTE) else ramp(len(names))
    spare = (each for each in ([GREY, *reversed(in_turn)] if own else in_turn) if each not in own)
    taken = {place: named for named, place in own.items()}
    return [taken.get(place) or next(spare) for place in range(len(names))]


def ramp(count: int) -> list[str]:
    """Colours for ordered levels, from dark to light."""
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in RAMP])
    places = np.linspace(0, len(RAMP) - 1, count)
    channels = np.array([np.interp(places, range(len(RAMP)), channel) for channel in stops.T]).round().astype(np.uint8)
    return [f"#{shade.tobytes().hex().upper()}" for shade in channels.T]


def faded(colour: str, opacity: float) -> str:
    return f"rgba({int(colour[1:3], 16)},{int(colour[3:5], 16)},{int(colour[5:7], 16)},{opacity})"

"""Where the panels of a chart go, so that no title overprints another at any width."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

LETTER = 0.56  # the width of an average letter, as a share of the type size
LEADING = 1.3
MOST_LINES = 3
MARGINS = 6.5  # what axes and legend take of the width, and of the height, in type sizes


class Facet(NamedTuple):
    across: list[float]  # from left to right, as shares of the drawing area
    up: list[float]
    lines: list[str]  # of its title


def grid(panels: int) -> tuple[int, int]:
    """Rows and columns."""
    across = _columns(panels)
    return math.ceil(panels / across), across


def _columns(panels: int) -> int:
    """As few empty places as can be, in no more than four rows."""
    if panels <= 4:
        return panels
    if panels <= 6:
        return 3
    return min((4, 3, 5, 6) if panels <= 20 else (6,), key=lambda each: -panels % each + (panels > 4 * each))


def letters(length: float, size: float, panels: int) -> int:
    """How many letters fit along each of the `panels` that share a side of a chart."""
    return max(int((length - MARGINS * size) / panels / (LETTER * size)), 4)


def arranged(titles: Sequence[str], width: float, height: float, size: float, shared: bool) -> list[Facet]:
    """All lengths are in pixels. Panels that do not share their axes leave room for their own ticks."""
    down, across = grid(len(titles))
    in_lines = [wrapped(title, letters(width, size, across)) for title in titles]
    inner = max(height - MARGINS * size, size)
    head = min(size * (0.5 + LEADING * max(map(len, in_lines))) / inner, 0.5 / down)
    gap_x = 0.03 if shared else 0.07
    gap_y = min(size * (0.6 if shared else 3) / inner, 0.3 / down)
    step_x, step_y = (1 + gap_x) / across, (1 + gap_y) / down
    found = []
    for index, lines in enumerate(in_lines):
        row, column = divmod(index, across)
        left, top = column * step_x, 1 - row * step_y
        found.append(Facet([left, min(left + step_x - gap_x, 1)], [max(top - step_y + gap_y, 0), top - head], lines))
    return found


def wrapped(title: str, room: int) -> list[str]:
    """Long labels tend to differ at their ends, so it is the middle that is left out."""
    lines = textwrap.wrap(title, room) or [""]
    return lines if len(lines) <= MOST_LINES else [*lines[: MOST_LINES - 1], "…" + title[1 - room :]]

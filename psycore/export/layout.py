"""Fitting a table to the paper's width: by smaller type, then by wrapping words, and at last in several parts."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from psycore.present import italics
from psycore.present.printed import NAMING, PrintedColumn

POINTS = (10, 9, 8)  # type sizes; journals take none smaller
GAP = 6  # points between columns
NARROWEST_WORDS = 10  # ems. Words in a narrower column are hard to read
LONGEST_WORD = 7  # ems. A longer word of a heading may be broken
MOST_STUB = 0.6  # of the width, for the columns that each part repeats
# Upper bounds in ems, for Times and for Computer Modern, whose small sizes are the widest.
EMS = {0.3: " .,:;'![]|ijl", 0.42: "()-frstI", 0.54: "0123456789acegovxyzk/", 0.6: "bdhnpqu", 0.9: "mw%−+<>=×"}
EMS |= {1.1: "MW—∞"}
OTHER_EMS, SQUARE_EMS = 0.84, 1.05

Ruler = Callable[[str], float]  # the width of a text in ems


class TablePart(NamedTuple):
    """Some columns of a table, which fit side by side."""

    columns: list[PrintedColumn]
    widths: list[float]  # in points, each with its gap
    points: int

    def spare(self, width: float) -> float:
        """The points that each column could still have."""
        return max(width - sum(self.widths), 0) / len(self.widths)

    @property
    def flush_left(self) -> list[bool]:
        return [place == 0 or column.worded for place, column in enumerate(self.columns)]


class Need(NamedTuple):
    """A column's width in ems."""

    least: float  # with its heading and any words wrapped
    cells: float  # with only its heading wrapped
    full: float


@cache
def _letter_ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) == "W":
        return SQUARE_EMS
    return next((width for width, letters in EMS.items() if letter in letters), OTHER_EMS)


def ems(text: str) -> float:
    return sum(map(_letter_ems, text))


def fitted(columns: Sequence[PrintedColumn], width: float, measure: Ruler = ems) -> list[TablePart]:
    """Parts of at most `width` points. Each repeats the columns that name the rows."""
    needs = [_need(column, measure) for column in columns]

    def taken(places: Sequence[int]) -> float:
        return sum(needs[place].least * POINTS[-1] + GAP for place in places)

    groups = [list(range(len(columns)))] if columns else []
    if columns and taken(groups[0]) > width:
        stub = list(takewhile(lambda place: columns[place].kind.style in NAMING, groups[0])) or [0]
        while taken(stub) > MOST_STUB * width and stub:
            stub.pop()
        rest = _inseparable(columns, len(stub))
        packings = (_packed(rest, taken, room) for room in range(int(width - taken(stub)), 0, -GAP))
        even = min(reversed(list(packings)), key=len)  # as few parts as can be, and of about one width
        groups = [stub + group for group in even]
    points = min((_points([needs[place] for place in group], width) for group in groups), default=POINTS[0])
    return [
        TablePart(
            [columns[place] for place in group], _widths([needs[place] for place in group], width, points), points
        )
        for group in groups
    ]


def _need(column: PrintedColumn, measure: Ruler) -> Need:
    heading = italics.plain(column.heading)
    word = min(max(map(measure, heading.split()), default=1), LONGEST_WORD)
    cells = max(map(measure, set(column.cells)), default=0)
    least = min(cells, NARROWEST_WORDS) if column.worded or column.kind.style in NAMING else cells
    return Need(max(word, least), max(word, cells), max(measure(heading), word, cells))


def _inseparable(columns: Sequence[PrintedColumn], start: int) -> list[list[int]]:
    """An interval stays beside what it follows, and a test's statistic, df and p stay together."""
    units: list[list[int]] = []
    for place in range(start, len(columns)):
        before, style = (columns[each].kind.style for each in (place - 1, place))
        of_test = (before in ("statistic", "df") and style in ("df", "p")) or (before, style) == ("df", "statistic")
        if units and (style == "lower" or of_test):
            units[-1].append(place)
        else:
            units.append([place])
    return units


def _packed(units: list[list[int]], taken: Callable[[Sequence[int]], float], room: float) -> list[list[int]]:
    groups: list[list[int]] = []
    for unit in units:
        if groups and taken(groups[-1] + unit) <= room:
            groups[-1] += unit
        else:
            groups.append(list(unit))
    return groups


def _points(needs: list[Need], width: float) -> int:
    """The largest type in which no cell wraps, or else the smallest."""
    return next((size for size in POINTS if sum(size * need.cells + GAP for need in needs) <= width), POINTS[-1])


def _widths(needs: list[Need], width: float, points: int) -> list[float]:
    """Spare room goes first to the cells that would wrap, and then to the headings."""
    room = (width - GAP * len(needs)) / points
    given = [0.0] * len(needs)
    for wanted in zip(*needs, strict=True):
        lacking = sum(wanted) - sum(given)
        share = min((room - sum(given)) / lacking, 1) if lacking > 0 else 0
        given = [has + share * (wants - has) for has, wants in zip(given, wanted, strict=True)]
    return [each * points + GAP for each in given]

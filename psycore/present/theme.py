"""One look for all charts. Colours are Okabe and Ito's, safe for colour-blind readers, on light and dark pages."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from psycore.numerics.arrays import Index
from psycore.present import facets, words
from psycore.present.labels import Labels

Settings = dict[str, Any]  # any part of a Plotly figure, such as an axis, as nested dicts
Trace = Settings  # one series of marks
T = TypeVar("T")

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
MOST_POINTS = 3000  # drawn in one chart
MOST_PANELS = 24  # on one page
NARROWEST = 700  # px: a chart in a report
TYPE_SIZE = 14  # px
LETTERS_ACROSS, LETTERS_UP = 76, 42  # in one line of an axis title
LETTERS_OF_LEGEND = 40  # in one line of its title
LETTERS_OF_NOTE, NOTE_LINE = 110, 16  # in one line, and its height in px
MOST_TICKS = 8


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


def literal(text: object) -> str:
    """Plotly reads tags and $LaTeX$ in any text; a user's words must stay words."""
    return html.escape(words.label(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def in_lines(text: object, letters: int) -> str:
    return "<br>".join(map(literal, facets.wrapped(words.label(text), letters)))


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


def line(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None, **style: object) -> Trace:
    """`style` is Plotly's line style (width, dash). A two-dimensional `y` draws a line a row, as one trace."""
    x, y = (np.asarray(values, float) for values in np.broadcast_arrays(x, y))
    if y.ndim == 2:
        x, y = (np.pad(values, [(0, 0), (0, 1)], constant_values=np.nan).ravel() for values in (x, y))
    return _trace(x, y, name) | {"mode": "lines", "line": {"color": colour, "width": 3} | style}


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str = BLUE) -> Trace:
    outline = line(np.append(x, np.flip(x)), np.append(lower, np.flip(upper)), colour, width=0)
    return outline | {"fill": "toself", "fillcolor": faded(colour, 0.18), "hoverinfo": "skip"}


def points(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None, **style: object) -> Trace:
    """`style` is Plotly's marker style (size, symbol, opacity)."""
    marker = {"color": colour, "size": 8} | style
    return _trace(np.asarray(x), np.asarray(y), name) | {"mode": "markers", "marker": marker}


def bars(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None) -> Trace:
    return _trace(np.asarray(x), np.asarray(y), name) | {"type": "bar", "marker": {"color": colour}}


def with_intervals(trace: Trace, axis: str, lower: ArrayLike, upper: ArrayLike) -> Trace:
    """Add error bars along "x" or "y" to points or bars."""
    error = {"array": np.asarray(upper) - trace[axis], "arrayminus": trace[axis] - np.asarray(lower)}
    return trace | {f"error_{axis}": error | {"width": 0, "thickness": 2, "color": trace["marker"]["color"]}}


def with_labels(trace: Trace, labels: Iterable[object]) -> Trace:
    """Name each point when the pointer is over it."""
    return trace | {"hovertext": [literal(label) for label in labels]}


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


def figure(traces: Iterable[Trace], x: object, y: object, note: str = "", **layout: Any) -> go.Figure:
    """A chart with axis titles `x` and `y`, and a note under the top edge. `layout` is Plotly's, as nested dicts."""
    axes = {"xaxis": axis(x) | layout.pop("xaxis", {}), "yaxis": axis(y, letters=LETTERS_UP) | layout.pop("yaxis", {})}
    written = in_lines(note, LETTERS_OF_NOTE)
    above = 58 + NOTE_LINE * written.count("<br>") if note else 30
    base: Settings = {
        "template": {},
        "height": 400,
        "font": {"size": TYPE_SIZE},
        "margin": {"l": 10, "r": 10, "t": above, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": TYPE_SIZE}},
        "hovermode": "closest",
    }
    if note:
        font = {"size": 12, "color": GREY, "weight": 400}
        base["title"] = {
            "text": written,
            "font": font,
            "x": 0,
            "xref": "paper",
            "y": 0.99,
            "yanchor": "top",
        }
    data, layout = list(traces), base | axes | layout
    for name, settings in layout.items():
        if name[1:5] == "axis" and settings.get("type") == "log" and not {"tickvals", "dtick"} & set(settings):
            layout[name] = settings | log_ticks(np.concatenate([[], *(np.ravel(trace[name[0]]) for trace in data)]))
    # Validating every property costs more than most fits; the tests validate the charts instead.
    return go.Figure({"data": data, "layout": layout}, _validate=False)


def panels(
    traces: Mapping[T, Sequence[Trace]], x: object, y: object, note: str = "", shared: bool = True, **layout: Any
) -> go.Figure:
    """Small multiples, one for each title. Settings given as `xaxis` or `yaxis` apply to every panel."""
    count = len(traces)
    rows, columns = facets.grid(count)
    height = layout.pop("height", {1: 420, 2: 560}.get(rows, 90 + 180 * rows))
    places = facets.arranged(list(map(words.label, traces)), NARROWEST, height, TYPE_SIZE - 1, shared)
    every = {side: layout.pop(f"{side}axis", {}) for side in "xy"}
    # An axis title that is longer than a panel stands once, at the middle one.
    fits_across = len(str(x)) <= facets.letters(NARROWEST, TYPE_SIZE, columns)
    fits_up = len(str(y)) <= facets.letters(height, TYPE_SIZE + 2, rows)
    room = {"x": LETTERS_ACROSS, "y": LETTERS_UP}
    placed, titles, named = [], [], set()
    for index, ((title, members), place) in enumerate(zip(traces.items(), places, strict=True)):
        row, column = divmod(index, columns)
        suffix = str(index + 1) if index else ""
        sides = {
            "x": (
                x if fits_across or column == (columns - 1) // 2 else "",
                place.across,
                index + columns >= count,
                "y",
            ),
            "y": (y if fits_up or row == (rows - 1) // 2 else "", place.up, column == 0, "x"),
        }
        for side, (name, domain, outer, other) in sides.items():
            alike = shared or "ticktext" in every[side]
            where = {"domain": domain, "anchor": other + suffix, "showticklabels": outer or not alike}
            link = {"matches": side} if shared and index else {}
            layout[f"{side}axis{suffix}"] = axis(name if outer else "", letters=room[side]) | where | link | every[side]
        titles.append(panel_title(place) | {"font": {"size": TYPE_SIZE - 1}, "hovertext": literal(title)})
        for trace in members:
            first = trace["showlegend"] and trace["name"] not in named
            if first:
                named.add(trace["name"])
            placed.append(trace | {"xaxis": "x" + suffix, "yaxis": "y" + suffix, "showlegend": first})
    return figure(placed, x, y, note, **{"height": height, "annotations": titles} | layout)


def panel_title(place: facets.Facet) -> Settings:
    where = {"x": sum(place.across) / 2, "y": place.up[1], "xref": "paper", "yref": "paper", "showarrow": False}
    text = "<br>".join(map(literal, place.lines))
    return where | {"name": "panel", "text": text, "xanchor": "center", "yanchor": "bottom"}


def _trace(x: ArrayLike, y: ArrayLike, name: object) -> Trace:
    text = "" if name is None else literal(name)
    return {"type": "scatter", "x": x, "y": y, "name": text, "legendgroup": text, "showlegend": name is not None}


def axis(title: object, size: float = 1, letters: int = LETTERS_ACROSS) -> Settings:
    text = {"text": in_lines(title, letters), "font": {"size": 15 * size}, "standoff": 12}
    return {"title": text, "tickfont": {"size": 13 * size}, "zeroline": False, "automargin": True}


def toolbar(name: str) -> Settings:
    """Plotly's settings for a toolbar whose camera saves the chart as it is on screen."""
    return {
        "displaylogo": False,
        "modeBarButtons": [["toImage", "zoom2d", "resetScale2d"]],
        "toImageButtonOptions": {"format": "svg", "filename": name, "width": None, "height": None},
    }


def with_legend_title(chart: go.Figure, title: str) -> go.Figure:
    text = f"{in_lines(title, LETTERS_OF_LEGEND)} "
    chart.layout.legend.title = {"text": text, "side": "left", "font": {"size": TYPE_SIZE}}
    return chart


def with_note(chart: go.Figure, note: str) -> go.Figure:
    """What a reader must be told under the chart. It is not drawn, and goes wherever the chart goes."""
    chart.layout.meta = {"note": note}
    return chart


def note_of(chart: go.Figure) -> str:
    return str(chart.layout.meta.get("note", "")) if isinstance(chart.layout.meta, dict) else ""

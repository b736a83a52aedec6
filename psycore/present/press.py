"""Any chart of the app, restyled for paper: black on white, at a size in millimetres, with type in points."""

import html
import math
import re
from typing import Literal, NamedTuple

import plotly.graph_objects as go

from psycore.core.errors import InputError
from psycore.present import facets, theme

PX_PER_MM = 96 / 25.4
PX_PER_POINT = 96 / 72
WIDTHS = {85: "One column", 114: "One and a half", 174: "Two columns"}  # mm
SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down", "x")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
HATCHES = ("", "/", ".", "x", "\\", "-")
GREYS = ("#000000", "#6E6E6E", "#3A3A3A", "#8C8C8C", "#1E1E1E", "#555555")
PALE = "#A8A8A8"  # for what is grey on screen too
ONE_ROW = 0.8  # of its height on screen, which suits a much wider chart
MARK_SHARE = 0.8  # marks that are easy to click are clumsy on paper
THINNEST = 0.5 * PX_PER_POINT  # journals refuse hairlines

Ink = Literal["colour", "grey"]
Limits = tuple[float | None, float | None]


class Style(NamedTuple):
    """What the panels of one figure share."""

    points: float = 8
    ink: Ink = "colour"  # in either, levels also differ by their markers

    @property
    def type_size(self) -> float:
        return self.points * PX_PER_POINT

    @property
    def scale(self) -> float:
        """Of marks and lines, from screen to paper."""
        return self.type_size / theme.TYPE_SIZE


class Edits(NamedTuple):
    """None leaves an axis's title or a limit as the chart has it."""

    title: str = ""  # in place of the chart's note, which on paper belongs in the `caption`
    x: str | None = None
    y: str | None = None
    x_limits: Limits = (None, None)
    y_limits: Limits = (None, None)


USUAL_STYLE, NO_EDITS = Style(), Edits()


def restyled(
    chart: go.Figure, width: float, height: float | None = None, style: Style = USUAL_STYLE, edits: Edits = NO_EDITS
) -> go.Figure:
    """`width` and `height` are in millimetres."""
    content = chart.to_dict()
    layout = content["layout"]
    font = {"family": "Arial, Helvetica, sans-serif", "color": "black", "size": style.type_size}
    legend = layout.get("legend", {})
    size = {"width": width * PX_PER_MM, "height": (height or usual_height(chart, style)) * PX_PER_MM}
    across, up = (facets.letters(length, style.type_size, 1) for length in size.values())
    title = theme.in_lines(edits.title, across)
    head = style.type_size * (2.3 + facets.LEADING * title.count("<br>")) if title else 0
    margin = {"l": 4, "r": style.type_size, "t": head + 1.6 * style.type_size, "b": 4}
    if head and any(trace.get("showlegend") for trace in content["data"]):
        # Hung below the title, it makes its own room, however many lines it takes.
        legend |= {"yref": "container", "y": 1 - head / size["height"], "yanchor": "top"}
        margin["t"] = style.type_size / 2
    layout |= size | {
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "font": font,
        "title": {"text": title, "font": font, "x": 0.5, "y": 1, "yanchor": "top", "pad": {"t": style.type_size}},
        "legend": legend
        | {"font": font, "tracegroupgap": 0, "title": legend.get("title", {}) | {"font": font, "side": "top"}},
        "margin": margin,
    }
    beside_names = max(across - max(map(len, _row_names(chart)), default=0), across // 3)
    for name in _axes(layout, "x"):
        below = layout[name] | {"side": "bottom"}  # at the top, it would run into a title
        layout[name] = _axis(below, font, beside_names, edits.x, edits.x_limits)
    for name in _axes(layout, "y"):
        layout[name] = _axis(layout[name], font, up, edits.y, edits.y_limits)
    layout["annotations"] = [note | {"font": font} for note in layout.get("annotations", [])]
    _rearrange_panels(layout, style)
    inks = list(dict.fromkeys(filter(None, map(_ink, content["data"]))))
    traces = [_trace(trace, inks, style) for trace in content["data"]]
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def usual_height(chart: go.Figure, style: Style) -> int:
    """In millimetres: about as many lines of type as on screen."""
    flatter = ONE_ROW if _rows(chart) == 1 and not _row_names(chart) else 1
    return round(chart.layout.height * min(style.scale * flatter, 1) / PX_PER_MM)


def caption(chart: go.Figure) -> str:
    """What a reader must be told under the chart."""
    return f"{theme.note_of(chart)} {_title(chart.layout.to_plotly_json())}".strip()


def texts(chart: go.Figure) -> Edits:
    """The chart's axis titles, as plain text."""
    layout = chart.layout.to_plotly_json()
    x, y = (max((_title(layout[name]) for name in _axes(layout, side)), key=len) for side in "xy")
    return Edits(x=x, y=y)


def _title(holder: theme.Settings) -> str:
    return html.unescape(holder.get("title", {}).get("text", "").replace("<br>", " "))


def _rows(chart: go.Figure) -> int:
    return len({note.y for note in chart.layout.annotations if note.name == "panel"}) or 1


def _row_names(chart: go.Figure) -> list[str]:
    """The lines of text along the vertical axis of a chart with a row for each term or person."""
    axis = chart.layout.yaxis
    names = () if axis.type == "log" or axis.ticktext is None else axis.ticktext
    return [html.unescape(line) for name in names for line in name.split("<br>")]


def _axes(layout: theme.Settings, side: str) -> list[str]:
    return [name for name in layout if name.startswith(f"{side}axis")]


def _axis(
    axis: theme.Settings, font: theme.Settings, letters: int, title: str | None, limits: Limits
) -> theme.Settings:
    text = _title(axis)
    if title is not None and (text or "domain" not in axis):  # inner panels stay without one
        text = title
    text = theme.in_lines(text, letters)
    rule = {"showline": True, "linecolor": "black", "ticks": "outside", "ticklen": 3, "tickcolor": "black"}
    now = axis.get("range", [None, None])
    axis = axis | rule | {"showgrid": False, "tickfont": font, "title": {"text": text, "font": font, "standoff": 4}}
    low, high = limits
    if low is not None and high is not None and low >= high:
        raise InputError(f"An axis cannot run from {low:g} to {high:g}. Give the lower limit first.")
    if axis.get("type") == "log":
        if any(limit is not None and limit <= 0 for limit in limits):
            raise InputError("The limits of a logarithmic axis must be above zero.")
        low, high = (None if limit is None else math.log10(limit) for limit in limits)
    if low is None and high is None:
        return axis
    return axis | {"range": [now[0] if low is None else low, now[1] if high is None else high]}


def _rearrange_panels(layout: theme.Settings, style: Style) -> None:
    """Titles wrap anew at this width, and take more or less room."""
    titles = [note for note in layout["annotations"] if note.get("name") == "panel"]
    if not titles:
        return
    names = [html.unescape(title["hovertext"]) for title in titles]
    shared = "matches" in layout.get("xaxis2", {})
    for index, place in enumerate(facets.arranged(names, layout["width"], layout["height"], style.type_size, shared)):
        suffix = str(index + 1) if index else ""
        layout[f"xaxis{suffix}"]["domain"], layout[f"yaxis{suffix}"]["domain"] = place.across, place.up
        titles[index] |= theme.panel_title(place)


def _ink(trace: theme.Trace) -> str | None:
    """The colour that tells a trace's level, without its opacity. Grey tells none."""
    colour = trace.get("marker", {}).get("color", trace.get("line", {}).get("color"))
    solid = _split(colour)[0] if isinstance(colour, str) else None
    return None if solid == theme.GREY else solid


def _split(colour: str) -> tuple[str, float]:
    """The inverse of `theme.faded`."""
    if found := re.fullmatch(r"rgba\((\d+),(\d+),(\d+),([\d.]+)\)", colour):
        return "#" + "".join(f"{int(part):02X}" for part in found.groups()[:3]), float(found[4])
    return colour.upper(), 1


def _trace(trace: theme.Trace, inks: list[str], style: Style) -> theme.Trace:
    ink = _ink(trace)
    level = inks.index(ink) % len(GREYS) if ink else 0
    grey = style.ink == "grey"

    def recoloured(colour: object) -> object:
        if not grey or not isinstance(colour, str):
            return colour
        return theme.faded(GREYS[level] if ink else PALE, _split(colour)[1])

    trace = dict(trace)  # its parts are replaced, never changed
    for part, size in {"marker": "size", "line": "width", "error_x": "thickness", "error_y": "thickness"}.items():
        if part in trace:
            trace[part] = trace[part] | {"color": recoloured(trace[part].get("color"))}
            if isinstance(old := trace[part].get(size), int | float) and old > 0:
                trace[part][size] = max(old * style.scale * MARK_SHARE, THINNEST)
    if isinstance(trace.get("marker", {}).get("size"), dict | list | tuple):  # a size for each point
        trace["marker"]["sizeref"] = trace["marker"].get("sizeref", 1) / (style.scale * MARK_SHARE)
    if ring := trace.get("marker", {}).get("line"):
        trace["marker"]["line"] = {
            "color": recoloured(ring.get("color")),
            "width": ring.get("width", 0) * style.scale / 2,
        }
    if "fillcolor" in trace:
        trace["fillcolor"] = recoloured(trace["fillcolor"])
    if "textfont" in trace:
        trace["textfont"] = {"size": style.type_size}
    if trace["type"] == "bar" and grey and len(inks) > 1:
        hatch = {"shape": HATCHES[level], "fillmode": "overlay", "fgcolor": "white", "size": 4}
        trace["marker"] |= {"pattern": hatch}
    elif trace["type"] == "heatmap" and grey:
        trace["colorscale"] = [[0, "#FFFFFF"], [1, PALE]]
    elif trace["type"] == "scatter":
        if "marker" in trace:
            trace["marker"] = {"symbol": SYMBOLS[level]} | trace["marker"]
        if "line" in trace and grey:
            trace["line"] = {"dash": DASHES[level]} | trace["line"]
    return trace

"""A scene as one Plotly chart, with a frame for each position of its slider."""

import textwrap
from typing import Any

import plotly.graph_objects as go

from psycore.present import theme
from psycore.seminar.lesson import Position, Scene

SUFFIXES = ("", "2")  # of the two panels' axes


def animate(scene: Scene, start: int, large: bool = False) -> go.Figure:
    """Plotly's own slider follows a drag, which Streamlit's does not. The takeaway is each frame's title."""
    size = 1.3 if large else 1
    frames = [_frame(position, size) for position in scene.positions]
    layout = theme.figure(
        [],
        "",
        "",
        **_axes(scene, size),
        **frames[start]["layout"],
        sliders=[_slider(scene, start, size)],
        updatemenus=[_player(len(frames), size)],
        height=590 if large else 480,
        margin={"l": 70, "r": 20, "t": 98 * size, "b": 130},
        legend={"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": {"size": 14 * size}},
        hovermode=False,
    ).layout
    return go.Figure({"data": frames[start]["data"], "layout": layout, "frames": frames}, _validate=False)


def _frame(position: Position, size: float) -> dict[str, Any]:
    data = [
        _enlarged(trace, size) | {"xaxis": "x" + suffix, "yaxis": "y" + suffix}
        for suffix, traces in zip(SUFFIXES, position.traces, strict=False)
        for trace in traces
    ]
    text = "<br>".join(map(theme.literal, textwrap.wrap(position.takeaway, round(130 / size))))
    place = {"x": 0.005, "xanchor": "left", "y": 0.96, "yanchor": "top"}
    title = {"text": f"<b>{text}</b>", "font": {"size": 17 * size}} | place
    return {"name": position.label, "data": data, "layout": {"title": title}}


def _axes(scene: Scene, size: float) -> dict[str, Any]:
    domains = [[0, 1]] if len(scene.panels) == 1 else [[0, 0.6], [0.69, 1]]
    axes = {}
    for suffix, panel, domain in zip(SUFFIXES, scene.panels, domains, strict=False):
        across = {"domain": domain, "anchor": "y" + suffix, "fixedrange": True}
        axes["xaxis" + suffix] = theme.axis(panel.x, size) | across | panel.xaxis
        axes["yaxis" + suffix] = theme.axis(panel.y, size) | {"anchor": "x" + suffix, "fixedrange": True} | panel.yaxis
    return axes


def _slider(scene: Scene, start: int, size: float) -> dict[str, Any]:
    labels = [position.label for position in scene.positions]
    return {
        "active": start,
        "steps": [{"method": "animate", "label": label, "args": [[label], _move(0)]} for label in labels],
        "currentvalue": {"prefix": f"{scene.control}: ", "font": {"size": 16 * size, "color": theme.BLUE}, "offset": 4},
        "font": {"color": theme.GREY, "size": 13 * size},
        **{"x": 0.1, "len": 0.9, "y": -0.19, "pad": {"t": 0, "b": 0}, "ticklen": 3, "minorticklen": 0},
        **{"bgcolor": theme.faded(theme.GREY, 0.4), "activebgcolor": theme.BLUE},
        **{"bordercolor": theme.GREY, "tickcolor": theme.GREY},
    }


def _player(frames: int, size: float) -> dict[str, Any]:
    return {
        "type": "buttons",
        "buttons": [
            {"label": "▶", "method": "animate", "args": [None, _move(min(900, 7000 // frames))]},
            {"label": "❚❚", "method": "animate", "args": [[None], _move(0)]},
        ],
        "font": {"color": theme.GREY, "size": 13 * size},
        **{"direction": "right", "x": 0, "xanchor": "left", "y": -0.27, "showactive": False, "bordercolor": theme.GREY},
    }


def _move(milliseconds: int) -> dict[str, Any]:
    return {"mode": "immediate", "frame": {"duration": milliseconds, "redraw": True}, "transition": {"duration": 0}}


def _enlarged(trace: theme.Trace, size: float) -> theme.Trace:
    for part, measure in (("line", "width"), ("marker", "size")):
        if measure in trace.get(part, {}):
            trace = trace | {part: trace[part] | {measure: trace[part][measure] * size}}
    return trace | ({"textfont": {"size": 17 * size}} if "text" in trace else {})

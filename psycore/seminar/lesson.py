"""The frame that all lessons share: one chart, with every position of its main control computed in advance."""

import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from psycore import theme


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


def animate(scene: Scene, start: int, large: bool = False) -> go.Figure:
    """Plotly's own slider follows a drag, which Streamlit's does not. The takeaway is each frame's title."""
    size = 1.3 if large else 1

    def frame(position: Position) -> dict[str, Any]:
        data = []
        for index, traces in enumerate(position.traces):
            suffix = str(index + 1) if index else ""
            data += [_enlarged(trace, size) | {"xaxis": "x" + suffix, "yaxis": "y" + suffix} for trace in traces]
        text = "<br>".join(map(theme.literal, textwrap.wrap(position.takeaway, 100 if large else 125)))
        title = {
            "text": text,
            "font": {"size": 17 * size, "weight": 500},
            "x": 0.005,
            "xanchor": "left",
            "y": 0.96,
            "yanchor": "top",
        }
        return {"name": position.label, "data": data, "layout": {"title": title}}

    frames = [frame(position) for position in scene.positions]
    layout: dict[str, Any] = {}
    for index, (panel, domain) in enumerate(
        zip(scene.panels, [[0, 1]] if len(scene.panels) == 1 else [[0, 0.6], [0.69, 1]], strict=True)
    ):
        suffix = str(index + 1) if index else ""
        layout[f"xaxis{suffix}"] = (
            theme.axis(panel.x, size) | {"domain": domain, "anchor": "y" + suffix, "fixedrange": True} | panel.xaxis
        )
        layout[f"yaxis{suffix}"] = (
            theme.axis(panel.y, size) | {"anchor": "x" + suffix, "fixedrange": True} | panel.yaxis
        )

    def move(milliseconds: int) -> dict[str, Any]:
        return {"mode": "immediate", "frame": {"duration": milliseconds, "redraw": True}, "transition": {"duration": 0}}

    steps = [{"method": "animate", "label": each["name"], "args": [[each["name"]], move(0)]} for each in frames]
    ink = {"color": theme.GREY, "size": 13 * size}
    value = {"prefix": f"{scene.control}: ", "font": {"size": 16 * size, "color": theme.BLUE}, "offset": 4}
    slider = {
        "active": start,
        "steps": steps,
        "x": 0.1,
        "len": 0.9,
        "y": -0.17,
        "pad": {"t": 0, "b": 0},
        "currentvalue": value,
        "font": ink,
        "ticklen": 3,
        "minorticklen": 0,
    }
    buttons = [
        {"label": "▶", "method": "animate", "args": [None, move(min(900, 7000 // len(frames)))]},
        {"label": "❚❚", "method": "animate", "args": [[None], move(0)]},
    ]
    player = {
        "type": "buttons",
        "direction": "right",
        "buttons": buttons,
        "x": 0,
        "xanchor": "left",
        "y": -0.25,
        "showactive": False,
        "font": ink,
        "bordercolor": theme.GREY,
    }
    figure = theme.figure(
        frames[start]["data"],
        "",
        "",
        **layout,
        **frames[start]["layout"],
        sliders=[
            slider
            | {
                "bordercolor": theme.GREY,
                "bgcolor": theme.faded(theme.GREY, 0.4),
                "activebgcolor": theme.BLUE,
                "tickcolor": theme.GREY,
            }
        ],
        updatemenus=[player],
        height=570 if large else 470,
        margin={"l": 70, "r": 20, "t": 98 * size, "b": 120},
        legend={"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": {"size": 14 * size}},
        hovermode=False,
    )
    return go.Figure({"data": frames[start]["data"], "layout": figure.layout, "frames": frames}, _validate=False)


def _enlarged(trace: theme.Trace, size: float) -> theme.Trace:
    for part, measure in (("line", "width"), ("marker", "size")):
        if measure in trace.get(part, {}):
            trace = trace | {part: trace[part] | {measure: trace[part][measure] * size}}
    return trace | ({"textfont": {"size": 17 * size}} if "text" in trace else {})


def labelled_bars(heights: list[float], colours: list[str], pattern: str) -> theme.Trace:
    bars = theme.bars(list(range(len(heights))), heights)
    return bars | {
        "marker": {"color": colours},
        "text": [pattern.format(height) for height in heights],
        "textposition": "outside",
        "cliponaxis": False,
    }

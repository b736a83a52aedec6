"""A scene as one Plotly chart, with a frame for each position of its slider."""

import textwrap

import plotly.graph_objects as go

from psycore.present import theme
from psycore.present.projector import LARGER, enlarged
from psycore.seminar.lesson import Position, Scene

SUFFIXES = ("", "2")  # of the two panels' axes
DOMAINS = ([0, 0.57], [0.66, 1])
LETTERS = 135  # in a line of the takeaway, on a screen of 1280 px
LINE = 24  # px, of the takeaway


def animate(scene: Scene, start: int, large: bool = False) -> go.Figure:
    """Plotly's own slider follows a drag, which Streamlit's does not. The takeaway is each frame's title."""
    texts = [textwrap.wrap(each.takeaway, round(LETTERS / LARGER**large)) for each in scene.positions]
    frames = list(map(_frame, scene.positions, texts))
    layout = theme.figure(
        [],
        "",
        "",
        **_axes(scene),
        **frames[start]["layout"],
        annotations=_titles(scene),
        sliders=[_slider(scene, start)],
        updatemenus=[_player(len(frames))],
        height=590 if large else 490,
        margin={"l": 70, "r": 20, "t": 66 + LINE * max(2, *map(len, texts)), "b": 130},
        legend={"orientation": "h", "x": 0, "y": 1.09, "yanchor": "bottom", "font": {"size": 14}},
        hovermode=False,
    ).layout
    figure = go.Figure({"data": frames[start]["data"], "layout": layout, "frames": frames}, _validate=False)
    return enlarged(figure) if large else figure


def _frame(position: Position, lines: list[str]) -> theme.Settings:
    data = [
        trace | {"xaxis": "x" + suffix, "yaxis": "y" + suffix}
        for suffix, traces in zip(SUFFIXES, position.traces, strict=True)
        for trace in traces
    ]
    place = {"x": 0.005, "xanchor": "left", "y": 0.96, "yanchor": "top"}
    title = {"text": f"<b>{'<br>'.join(map(theme.literal, lines))}</b>", "font": {"size": 17}} | place
    return {"name": position.label, "data": data, "layout": {"title": title}}


def _axes(scene: Scene) -> theme.Settings:
    axes = {}
    for suffix, panel, domain in zip(SUFFIXES, scene.panels, DOMAINS, strict=True):
        across = {"domain": domain, "anchor": "y" + suffix, "fixedrange": True, "tickangle": 0}
        axes["xaxis" + suffix] = theme.axis(panel.x) | across | panel.xaxis
        axes["yaxis" + suffix] = theme.axis(panel.y) | {"anchor": "x" + suffix, "fixedrange": True} | panel.yaxis
    return axes


def _titles(scene: Scene) -> list[theme.Settings]:
    above = {"y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    return [
        above | {"text": f"<b>{panel.title}</b>", "x": domain[0], "font": {"size": 14}}
        for panel, domain in zip(scene.panels, DOMAINS, strict=True)
    ]


def _slider(scene: Scene, start: int) -> theme.Settings:
    """Its rail and grip are solid, so that they show on light and dark pages."""
    labels = [position.label for position in scene.positions]
    return {
        "active": start,
        "steps": [{"method": "animate", "label": label, "args": [[label], _move(0)]} for label in labels],
        "currentvalue": {"prefix": f"{scene.control}: ", "font": {"size": 16}, "offset": 4},
        "font": {"size": 13},
        **{"x": 0.1, "len": 0.9, "y": -0.19, "pad": {"t": 0, "b": 0}, "ticklen": 3, "minorticklen": 0},
        **{"bgcolor": theme.SKY, "activebgcolor": theme.BLUE, "bordercolor": theme.BLUE, "tickcolor": theme.GREY},
    }


def _player(frames: int) -> theme.Settings:
    return {
        "type": "buttons",
        "buttons": [
            {"label": "▶", "method": "animate", "args": [None, _move(min(900, 7000 // frames))]},
            {"label": "❚❚", "method": "animate", "args": [[None], _move(0)]},
        ],
        "font": {"color": theme.BLUE, "size": 13},
        **{"direction": "right", "x": 0, "xanchor": "left", "y": -0.27, "showactive": False, "bordercolor": theme.BLUE},
    }


def _move(milliseconds: int) -> theme.Settings:
    return {"mode": "immediate", "frame": {"duration": milliseconds, "redraw": True}, "transition": {"duration": 0}}

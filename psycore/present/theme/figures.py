"""Whole charts: one panel or many, with their legend, note and toolbar."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import plotly.graph_objects as go

from psycore.present import facets, words
from psycore.present.theme.axes import LETTERS_ACROSS, LETTERS_UP, axis, log_ticks
from psycore.present.theme.colours import GREY
from psycore.present.theme.marks import Settings, Trace
from psycore.present.theme.text import in_lines, literal

T = TypeVar("T")
NARROWEST = 700  # px: a chart in a report
TYPE_SIZE = 14  # px
LETTERS_OF_LEGEND = 40  # in one line of its title
LETTERS_OF_NOTE, NOTE_LINE = 110, 16  # in one line, and its height in px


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

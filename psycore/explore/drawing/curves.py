"""Means along a horizontal axis, and distributions."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from psycore.explore.drawing import marks
from psycore.explore.drawing.conditions import level_axis
from psycore.explore.numbers.distribution import Distribution
from psycore.explore.numbers.profile import ConditionMeans
from psycore.numerics.arrays import Array
from psycore.present import theme

MOST_ERROR_BARS = 20  # along one line; more become a band


def lines(profile: ConditionMeans) -> go.Figure:
    """Each participant's own line, and over them the means with their intervals."""
    rows, view = profile.rows, profile.rows.view
    dense = profile.values.shape[-1] > MOST_ERROR_BARS and profile.levels is None
    own_x = profile.own_places
    who, note = marks.drawn_people(rows, profile.values)
    crowd = rows.several_people and not dense
    panels = []
    for panel in range(rows.shape[1]):
        behind, front = [], []
        if view.identity:
            behind.append(marks.identity_line(profile.places))
        if view.kind == "delta":
            ends = [np.nanmin(own_x), np.nanmax(own_x)]
            behind.append(theme.line(ends, [0, 0], theme.GREY, dash="dash", width=1.5))
        for colour, look in enumerate(marks.colours(rows)):
            x, y = own_x[:, panel, colour], profile.values[:, panel, colour]
            if crowd:
                faint = marks.people(rows, who, x[who], y[who], look.colour, size=4, opacity=0.3)
                behind.append(marks.grouped(faint, look))
            front += [marks.grouped(trace, look) for trace in _means(profile, panel, colour, look, dense)]
            front += marks.singled_out(rows, x, y, look.colour, dense=dense)
        panels.append(behind + front)
    return marks.chart(rows, panels, profile.x_title, profile.y_title, note if crowd else "", xaxis=x_axis(profile))


def x_axis(profile: ConditionMeans) -> dict[str, object]:
    if profile.levels is not None:
        return level_axis(profile)
    if profile.rows.view.kind == "quantiles":
        return {"tickvals": profile.x}
    return {"type": "log"} if profile.rows.view.log else theme.whole_ticks(profile.own_places)


def _means(profile: ConditionMeans, panel: int, colour: int, look: theme.Look, dense: bool) -> Iterator[theme.Trace]:
    filled = profile.means.n[panel, colour] > 0
    x, mean, lower, upper = (part[panel, colour, filled] for part in (profile.places, *profile.means[:3]))
    name = marks.legend_name(look)
    if dense:
        bounded = ~np.isnan(lower)
        yield theme.band(x[bounded], lower[bounded], upper[bounded], look.colour)
        yield theme.line(x, mean, look.colour, name)
        return
    if profile.smooth:
        at, height = (part[panel, colour] for part in profile.smooth)
        yield theme.line(at, height, look.colour) | {"hoverinfo": "skip"}
    if profile.levels is not None:
        x = x + 0.06 * (colour - (profile.rows.shape[2] - 1) / 2)
    dots = theme.with_intervals(theme.points(x, mean, look.colour, name, size=10), "y", lower, upper)
    yield dots if profile.smooth else dots | {"mode": "lines+markers", "line": {"color": look.colour, "width": 3}}


def distribution(found: Distribution) -> go.Figure:
    rows = found.rows
    filled = rows.view.kind != "cumulative"

    def curve(
        heights: Array, colour: str, name: str | None = None, fill: bool = filled, **style: object
    ) -> theme.Trace:
        x = found.x
        if found.counts is not None:  # bars as one outline, so that those of other colours show through
            x, heights = np.repeat(x, 2), np.pad(np.repeat(heights, 2), 1)
        shape = "hv" if found.stepped else "linear"
        line = theme.line(x, heights, colour, name, **{"width": 2, "shape": shape} | style)
        return line | {"fill": "tozeroy", "fillcolor": theme.faded(colour, 0.22)} if fill else line

    panels = []
    for panel in range(rows.shape[1]):
        traces = []
        if np.nansum(found.excluded[panel]) > 0:
            traces.append(marks.in_legend(curve(found.excluded[panel], theme.GREY, width=1), "Excluded"))
        for colour, look in enumerate(marks.colours(rows)):
            if not np.isnan(heights := found.heights[panel, colour]).all():
                traces.append(curve(heights, look.colour, marks.legend_name(look)))
            if not np.isnan(own := found.followed[panel, colour]).all():
                ink = look.colour if rows.view.colour else marks.FOLLOWED
                traces.append(marks.in_legend(curve(own, ink, fill=False, dash="dot"), marks.followed_name(rows)))
        panels.append(traces)
    axes: theme.Settings = {
        "xaxis": {"type": "log"} if rows.view.log else theme.whole_ticks(rows.y),
        "yaxis": {"rangemode": "tozero"} | ({} if rows.view.kind == "density" else {"tickformat": ".1~%"}),
    }
    x_title = rows.labels.axis(rows.view.outcome)
    return marks.chart(rows, panels, x_title, found.y_title, dragmode="select", selectdirection="h", **axes)

"""What the views' charts share: panels, colours, and marks that know which participant they are."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Index
from psycore.present import facets, theme

FOLLOWED = "#C13FD1"  # in no palette, and seen on light and dark pages
MOST_MARKS = 3500  # of participants in one chart, each with its name: about 250 kB
LONGEST_NAME = 40
HEIGHTS = {1: 440, 2: 490}  # px, by rows of panels: what a laptop shows under the page's choices


def colours(rows: ViewRows) -> list[theme.Look]:
    if rows.view.colour is None:
        return [theme.UNGROUPED]
    return theme.looks(rows.labels, rows.view.colour, rows.colour.levels)


def legend_name(look: theme.Look) -> str | None:
    return look.name or None


def chart(
    rows: ViewRows, panels: Sequence[list[theme.Trace]], x: str, y: str, note: str = "", **layout: Any
) -> go.Figure:
    """One list of traces for each of the view's panels."""
    view = rows.view
    if view.panels is None:
        return with_legend_title(rows, theme.figure(_named_once(panels[0]), x, y, note, height=HEIGHTS[1], **layout))
    titles = [_panel_title(rows, view.panels, level) for level in rows.panel.levels]
    if height := HEIGHTS.get(facets.grid(len(titles))[0]):
        layout["height"] = height
    return with_legend_title(rows, theme.panels(distinct_keys(titles, panels), x, y, note, **layout))


def _panel_title(rows: ViewRows, column: str, level: object) -> str:
    """Nothing else in the chart says what is “high” here and “low” there."""
    title, name = rows.level_title(column, level), rows.labels.column(column)
    return title if title.casefold().startswith(name.casefold()) else f"{name}: {title}"


def with_legend_title(rows: ViewRows, figure: go.Figure) -> go.Figure:
    column = rows.view.outcome if rows.view.kind == "ratings" else rows.view.colour
    if column and rows.view.kind != "counts":
        theme.with_legend_title(figure, rows.labels.axis(column))
    return figure


def distinct_keys(titles: Sequence[str], panels: Sequence[list[theme.Trace]]) -> dict[str, list[theme.Trace]]:
    """Two levels may have been given one name, and must still keep their own panels."""
    found: dict[str, list[theme.Trace]] = {}
    for title, traces in zip(titles, panels, strict=True):
        while title in found:
            title += " "
        found[title] = traces
    return found


def drawn_people(rows: ViewRows, values: Array) -> tuple[Index, str]:
    """As many of the participants as a chart can hold, given their `values`, and the note that says so."""
    present = np.flatnonzero(rows.present)
    each = np.count_nonzero(~np.isnan(values[present])) / len(present) + 1
    chosen, note = theme.thin(len(present), "participants", most=max(int(MOST_MARKS / each), 1))
    return present[chosen], note


def excluded_people(rows: ViewRows, values: Array) -> Index:
    gone = np.flatnonzero(~rows.present)
    gone = gone[~np.isnan(values[gone]).all(axis=1)]
    return gone[: max(MOST_MARKS // 4 // (values.shape[1] * rows.shape[1] * rows.shape[2]), 1)]


def people(
    rows: ViewRows, who: Index, x: Array, y: Array, colour: str, joined: bool = True, **marker: object
) -> theme.Trace:
    """Dots, of which a click gives the participant. `x` and `y` are (participants in `who`, places)."""
    x, y = np.broadcast_arrays(x, y)
    person = np.broadcast_to(np.asarray(who)[:, None], y.shape)
    # A line runs on past a place without trials, and breaks before the next participant.
    x, y, person = (
        np.pad(np.asarray(part, float), [(0, 0), (0, 1)], constant_values=np.nan) for part in (x, y, person)
    )
    shown = ~np.isnan(y)
    shown[:, -1] = shown.any(axis=1) & joined
    dots = named(rows, theme.points(x[shown], y[shown], colour, **marker), np.nan_to_num(person[shown]).astype(int))
    line = {"color": theme.faded(colour, faintness(len(who))), "width": 1}
    return dots | {"mode": "lines+markers", "line": line} if joined else dots


def named(rows: ViewRows, dots: theme.Trace, person: Index) -> theme.Trace:
    names = {each: theme.literal(rows.names[each][-LONGEST_NAME:]) for each in np.unique(person).tolist()}
    hover = {"hovertext": [names[each] for each in person.tolist()], "hoverinfo": "text+y"}
    steady = {"unselected": {"marker": {"opacity": dots["marker"].get("opacity", 1)}}}
    return dots | hover | steady | {"customdata": person.astype(np.int32)} if rows.naming else dots


def singled_out(
    rows: ViewRows, x: Array, y: Array, colour: str, joined: bool = True, dense: bool = False
) -> Iterator[theme.Trace]:
    """The excluded in grey, and the one who is followed. `x` and `y` are (all participants, places)."""
    x, y = np.broadcast_arrays(x, y)
    gone = excluded_people(rows, y)
    if len(gone):
        grey = people(rows, gone, x[gone], y[gone], theme.GREY, joined, size=1 if dense else 7, symbol="x-thin-open")
        yield in_legend(grey | {"line": {"color": theme.GREY, "width": 1, "dash": "dot"}}, "Excluded")
    if (one := rows.followed) is not None and (~np.isnan(y[one])).any():
        ring = {"color": FOLLOWED, "width": 2.5}
        marker = {"size": 5} if dense else {"size": 11, "symbol": "diamond", "line": ring}
        marked = people(rows, np.array([one]), x[[one]], y[[one]], colour, joined, **marker)
        yield in_legend(marked | {"line": ring}, followed_name(rows))


def followed_name(rows: ViewRows) -> str:
    return f"{rows.labels.column(str(rows.view.participant))} {rows.view.follow}"


def in_legend(trace: theme.Trace, name: str) -> theme.Trace:
    """After the colours."""
    text = theme.literal(name)
    return trace | {"name": text, "legendgroup": text, "showlegend": True, "legendrank": 2000}


def grouped(trace: theme.Trace, look: theme.Look) -> theme.Trace:
    """Hidden with its colour's entry in the legend."""
    return trace | {"legendgroup": theme.literal(look.name)}


def identity_line(*values: Array) -> theme.Trace:
    x = np.linspace(min(map(np.nanmin, values)), max(map(np.nanmax, values)), 30)  # it bends on a log axis
    line = theme.line(x, x, theme.GREY, dash="dash", width=1.5)
    return in_legend(line, "Identity") | {"hoverinfo": "skip"}


def faintness(people: int) -> float:
    return round(float(np.clip(1.7 / np.sqrt(people + 1), 0.08, 0.45)), 2)


def _named_once(traces: list[theme.Trace]) -> list[theme.Trace]:
    first = {trace["name"]: place for place, trace in reversed(list(enumerate(traces))) if trace["showlegend"]}
    return [trace | {"showlegend": place in first.values()} for place, trace in enumerate(traces)]

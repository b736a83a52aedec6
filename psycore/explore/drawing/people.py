"""Participants as dots, as panels, and as rows of counts."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from psycore.core.errors import InputError
from psycore.explore.drawing import marks
from psycore.explore.drawing.curves import x_axis
from psycore.explore.numbers import bins
from psycore.explore.numbers.people import Gallery, TrialCounts
from psycore.explore.numbers.scatter import FEWEST_TO_CORRELATE, Scatter
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Index
from psycore.present import theme

MOST_NAMED = 20  # in one panel and colour
TRIALS_A_PANEL = 60  # a browser takes about a fifth of a millisecond for each dot
MOST_CELLS_ACROSS = 30


def scatter(found: Scatter) -> go.Figure:
    rows = found.rows
    who, note = marks.drawn_people(rows, found.y)
    panels = []
    for panel in range(rows.shape[1]):
        traces = [marks.identity_line(found.x[found.filled], found.y[found.filled])] if rows.view.identity else []
        for colour, look in enumerate(marks.colours(rows)):
            x, y = found.x[:, panel, colour, None], found.y[:, panel, colour, None]
            size = 10 if len(who) <= 150 else 6
            dots = marks.people(rows, who, x[who], y[who], look.colour, False, size=size, opacity=0.75)
            traces.append(marks.grouped(dots, look) | {"name": theme.literal(look.name), "showlegend": bool(look.name)})
            here = found.filled[:, panel, colour]
            if found.odd is not None:
                odd = np.flatnonzero(found.odd[:, panel, colour])[:MOST_NAMED]
                dots = marks.people(rows, odd, x[odd], y[odd], look.colour, False, size=size)
                text = {"text": dots["hovertext"], "textposition": "top center", "textfont": {"size": 13}}
                traces.append(marks.grouped(dots, look) | text | {"mode": "markers+text", "cliponaxis": False})
            elif here.sum() >= FEWEST_TO_CORRELATE and bins.varies(x[here]):
                ends = np.array([x[here].min(), x[here].max()])
                fitted = np.polynomial.Polynomial.fit(x[here, 0], y[here, 0], 1)(ends)
                traces.append(
                    marks.grouped(theme.line(ends, fitted, look.colour, width=2), look) | {"hoverinfo": "skip"}
                )
            traces += marks.singled_out(rows, x, y, look.colour, joined=False)
        panels.append(traces)
    return marks.chart(rows, panels, found.x_title, found.y_title, note)


def gallery(found: Gallery) -> go.Figure:
    rows, profile = found.rows, found.profile
    if rows.shape[2] > len(theme.PALETTE):
        raise InputError(f"{rows.shape[2]} colours are too many for such small panels. Choose another column, or none.")
    people, note = theme.paged(found.order.tolist(), rows.view.page, "participants")
    on_page = np.flatnonzero(np.isin(rows.person.codes, people))
    y = rows.y
    low, high = bins.reach(y[on_page])
    panels, titles, thinned = [], [], False
    for person in people:
        own = on_page[rows.person.codes[on_page] == person]
        ranks = np.unique(np.linspace(0, len(own) - 1, TRIALS_A_PANEL).round().astype(int))
        shown = own[np.argsort(y[own])[ranks]]  # evenly through the distribution, so the extremes are there
        thinned |= len(shown) < len(own)
        panels.append(list(_own_panel(found, person, shown, np.clip(y[shown], low, high))))
        titles.append(_row_name(rows, person))
    note += f" Of each, {TRIALS_A_PANEL} trials from lowest to highest are drawn; the means use all." if thinned else ""
    note += " Far-out trials are drawn at the edge." if y[on_page].min() < low or y[on_page].max() > high else ""
    traces = marks.distinct_keys(titles, panels)
    figure = theme.panels(traces, profile.x_title, profile.y_title, note.strip(), xaxis=x_axis(profile))
    return marks.with_legend_title(rows, figure)


def _own_panel(found: Gallery, person: int, trials: Index, y: np.ndarray) -> Iterator[theme.Trace]:
    rows, profile = found.rows, found.profile
    x = found.x[trials].astype(float)
    if profile.levels is not None:
        x += np.random.default_rng(0).uniform(-0.2, 0.2, len(x))

    def dots(chosen: np.ndarray, colour: str) -> theme.Trace:
        trace = theme.points(x[chosen], y[chosen], colour, size=4, opacity=0.4)
        return trace | {"customdata": np.full(chosen.sum(), person, np.int32), "hoverinfo": "x+y"}

    if not (kept := rows.kept[trials]).all():
        yield marks.in_legend(dots(~kept, theme.GREY), "Excluded")
    own_x = profile.own_places[person, 0]
    for colour, look in enumerate(marks.colours(rows)):
        if (has := ~np.isnan(values := profile.values[person, 0, colour])).any():
            ink = look.colour if rows.present[person] else theme.GREY
            yield marks.grouped(dots(kept & (rows.colour.codes[trials] == colour), ink), look)
            name = marks.legend_name(look) if rows.present[person] else None
            line = theme.line(own_x[colour, has], values[has], ink, name, width=2.5)
            yield line | {"mode": "lines" if has.sum() > 1 else "markers", "marker": {"color": ink, "size": 8}}
    everybody = theme.line(profile.places[0], profile.means.mean[0], theme.GREY, dash="dot", width=1.2)
    if rows.shape[2] <= len(theme.PALETTE) / 2:  # more grey lines could not be told apart
        yield everybody | {"hoverinfo": "skip", "connectgaps": False}


def tally(found: TrialCounts) -> go.Figure:
    """A number for each cell, on a square that is the darker the more trials it lacks."""
    rows, view = found.rows, found.rows.view
    people, note = theme.paged(found.order.tolist(), view.page, "participants")
    occurs = found.expected[people].any(axis=0)
    cells = np.nonzero(occurs)
    if len(cells[0]) > MOST_CELLS_ACROSS:
        raise InputError(f"{len(cells[0])} cells are too many to set side by side. Drop one of the factors.")
    factors = [(view.panels, rows.panel.levels), (view.colour, rows.colour.levels), (view.condition, found.levels)]
    names = [
        ", ".join(
            rows.labels.level(name, levels[code]) for (name, levels), code in zip(factors, cell, strict=True) if name
        )
        for cell in zip(*cells, strict=True)
    ]
    trials, gaps, expected = (part[people][:, occurs] for part in (found.trials, found.gaps, found.expected))
    line, place = np.nonzero(expected)
    person = np.array(people)[line]
    lacking = found.lacking[people][:, occurs]
    shade = [[0, theme.faded(theme.GREY, 0.1)], [0.1, theme.faded(theme.ORANGE, 0.12)], [1, theme.ORANGE]]
    tiles = {"type": "heatmap", "z": lacking, "zmin": 0, "zmax": 1, "colorscale": shade, "showscale": False}
    tiles |= {"x": np.arange(len(names)), "y": np.arange(len(people)), "xgap": 2, "ygap": 2, "hoverinfo": "skip"}
    text = [f"{n:,} ({gap:,})" if gap else f"{n:,}" for n, gap in zip(trials[expected], gaps[expected], strict=True)]
    numbers = marks.named(rows, theme.points(place, line, theme.GREY, size=18, opacity=0), person)
    numbers |= {"mode": "markers+text", "text": text, "textfont": {"size": 13}, "hoverinfo": "text"}
    x_title = " × ".join(rows.labels.column(name) for name, _ in factors if name)
    up = theme.ticks(_row_name(rows, each) for each in people) | {"range": [len(people) - 0.5, -0.5], "showgrid": False}
    across = theme.ticks(names) | {"side": "top"}
    y_title, height = rows.labels.column(str(view.participant)), 150 + 24 * len(people)
    return theme.figure(
        [tiles, numbers],
        f"{x_title}. {note}".lstrip(". ").removesuffix(". "),
        y_title,
        xaxis=across,
        yaxis=up,
        height=height,
    )


def _row_name(rows: ViewRows, person: int) -> str:
    name = rows.names[person] + ("" if rows.present[person] else " (excluded)")
    return f"◆ {name}" if person == rows.followed else name

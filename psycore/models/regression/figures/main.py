"""The main chart: the data with the model, in the outcome's own units."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.models.regression.figures import observed
from psycore.models.regression.figures.effects import population
from psycore.models.regression.figures.layout import (
    ChartLayout,
    ShownValues,
    is_factor,
    legend_entry,
    legend_name,
    settings,
    x_axis,
)
from psycore.models.regression.figures.ratings import stacked_ratings
from psycore.models.regression.group_lines import group_lines, group_names, is_between
from psycore.models.regression.measures import OUTCOME, has_link_scale
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.tendency import CROSSING, central_tendency
from psycore.present import theme

MOST_GROUPS = 60
MOST_GROUP_POINTS = 4000
MOST_TRIALS = 1500
FEW_PLACES = 30  # trials at no more values than this lie on top of each other, unless they are spread out


def data_and_model(
    fit: RegressionFit, layout: ChartLayout, trials: bool | None = None, identity: bool = False
) -> go.Figure:
    """Observed means, each group, and the model with its 95% intervals. Without groups, `trials` are drawn instead."""
    if fit.problem.outcome.categories:
        return stacked_ratings(fit, layout)
    grouping = fit.grouping() if fit.problem.groupings else None
    rows = observed.rows(fit, layout, grouping)
    split, panels = settings(fit, layout.split), settings(fit, layout.panel)
    drawn, thinned = theme.thin(len(rows), "rows", MOST_TRIALS)
    with_trials = has_trials(fit) and (not grouping if trials is None else trials)
    notes = [*observed.notes(fit), thinned if with_trials else ""]
    if grouping:
        cells = (rows["place"].max() + 1) * len(split.looks) * len(panels.looks)
        most = min(MOST_GROUPS, max(MOST_GROUP_POINTS // cells, 1))
        shown, note = theme.thin(len(grouping.levels), f"levels of {fit.labels.term(grouping.name)}", most)
        notes.append(note)
        if _typical_differs(fit):
            notes.append(f"The model is of a typical {fit.labels.term(grouping.name)}.")
    traces = {}
    for place in range(len(panels.looks)):
        own = rows["panel"] == place
        found = _trials(fit, layout, split, rows.iloc[drawn][own.iloc[drawn]]) if with_trials else []
        if grouping:
            found += _groups(fit, layout, split, rows[own & rows["group"].isin(shown)])
        found += population(fit, layout, within=panels.cell(place))
        found += _observed_means(fit, layout, split, rows[own])
        if identity:
            found += _identity(fit, layout, place, len(split.looks))
        traces[legend_name(fit, panels, place)] = found
    titles = fit.labels.axis(layout.x), OUTCOME.axis(fit), " ".join(filter(None, notes))
    if layout.panel:
        return theme.panels(traces, *titles, xaxis=x_axis(fit, layout.x))
    return theme.figure(traces[""], *titles, xaxis=x_axis(fit, layout.x))


def has_trials(fit: RegressionFit) -> bool:
    """Whether single rows are worth drawing, as ones and zeros or ratings are not."""
    return fit.problem.outcome.success is None and not fit.problem.outcome.categories


def _typical_differs(fit: RegressionFit) -> bool:
    """On a bent scale, the group with no effects of its own is not at the mean of the groups."""
    return not fit.spec.exact and (has_link_scale(fit, None) or "tau" in fit.spec.parameters)


def _shift(fit: RegressionFit, layout: ChartLayout, split: ShownValues, line: int) -> float:
    return split.dodge(line) if is_factor(fit, layout.x) else 0.0


def _observed_means(
    fit: RegressionFit, layout: ChartLayout, split: ShownValues, rows: pd.DataFrame
) -> list[theme.Trace]:
    style: theme.Settings = {"symbol": "diamond-open", "size": 11, "line": {"width": 2}}
    traces = [legend_entry("Observed mean", **style)]
    for line, part in observed.means(rows, ["line", "place"]).groupby("line"):
        x = part["x"] + _shift(fit, layout, split, line) + 0.06 * is_factor(fit, layout.x)  # beside the model's dot
        dots = theme.points(x, observed.heights(fit, part["y"]), split.looks[line].colour, "Observed mean", **style)
        traces.append(dots | {"showlegend": False})
    return traces


def _trials(fit: RegressionFit, layout: ChartLayout, split: ShownValues, rows: pd.DataFrame) -> list[theme.Trace]:
    values = np.unique(rows["x"])
    room = np.diff(values).min() / len(split.looks) if 1 < len(values) <= FEW_PLACES else 0
    spread = room * np.random.default_rng(0).uniform(-0.15, 0.15, len(rows))
    traces = []
    for line, part in rows.assign(x=rows["x"] + spread).groupby("line"):
        colour = split.looks[line].colour if layout.split else theme.GREY
        y = observed.heights(fit, part["total"] / part["out_of"])
        traces.append(theme.points(part["x"] + _shift(fit, layout, split, line), y, colour, size=4, opacity=0.3))
    return traces


def _groups(fit: RegressionFit, layout: ChartLayout, split: ShownValues, rows: pd.DataFrame) -> list[theme.Trace]:
    """Each group's means. Along a number, where those would zigzag, each group's line in the model."""
    grouping = fit.grouping()
    name, names = fit.labels.term(grouping.name), np.array(group_names(fit, grouping), object)
    between = is_between(fit, grouping, layout.x)
    if not (between or is_factor(fit, layout.x)):
        return _group_lines(fit, layout, split, rows) if len(rows) else []
    traces = [legend_entry(f"Mean of each {name}", size=5)]
    for line, part in observed.means(rows, ["line", "group", "place"]).groupby("line"):
        x, y = (part[side].droplevel("line").unstack() for side in "xy")
        spread = np.random.default_rng(0).uniform(-0.2, 0.2, (len(x), 1)) * is_factor(fit, layout.x)
        across = x.to_numpy() + _shift(fit, layout, split, line) + spread / len(split.looks) / (1 if between else 3)
        colour = split.looks[line].colour if layout.split else theme.GREY
        lines = theme.line(across, observed.heights(fit, y), theme.faded(colour, 0.25), f"Mean of each {name}", width=1)
        dots = {"mode": "lines+markers", "marker": {"size": 5, "color": theme.faded(colour, 0.5)}, "showlegend": False}
        traces.append(theme.with_labels(lines | dots, names[x.index].repeat(x.shape[1] + 1)))
    return traces


def _group_lines(fit: RegressionFit, layout: ChartLayout, split: ShownValues, rows: pd.DataFrame) -> list[theme.Trace]:
    grouping = fit.grouping()
    name, names = f"Each {fit.labels.term(grouping.name)}", np.array(group_names(fit, grouping), object)
    coloured = bool(layout.split and is_between(fit, grouping, layout.split))
    line_of = rows.groupby("group")["line"].first() * coloured
    found = group_lines(fit, grouping, layout.x, line_of.index.to_numpy(), among=rows.index.to_numpy())
    heights, traces = found.of(fit), [theme.line([np.nan], [np.nan], theme.GREY, name, width=1)]
    for line in line_of.unique():
        own, colour = (line_of == line).to_numpy(), split.looks[line].colour if coloured else theme.GREY
        lines = theme.line(found.places[own], heights[own], theme.faded(colour, 0.4), name, width=1)
        labels = names[line_of.index[own]].repeat(heights.shape[1] + 1)
        traces.append(theme.with_labels(lines | {"showlegend": False}, labels))
    return traces


def _identity(fit: RegressionFit, layout: ChartLayout, panel: int, lines: int) -> list[theme.Trace]:
    values = fit.effects.grid.numbers[layout.x]
    table = central_tendency(fit, layout.x, layout.conditions)
    crossings = table["estimate"][table["quantity"] == CROSSING].to_numpy().reshape(-1, lines)
    own = crossings[0]
    if layout.panel:
        shown = settings(fit, layout.panel).looks[panel].value
        own = crossings[fit.effects.grid.settings(layout.panel).index(shown)]
    ends = [values.min(), values.max()]
    return [
        theme.line(ends, ends, theme.GREY, "Identity", dash="dash", width=2),
        theme.points(own, own, theme.GREY, "Crossing", size=12, symbol="x"),
    ]

"""Charts of a group's result."""

import itertools

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.models.psychometric import drawing, figures
from psycore.models.psychometric.counts import pooled
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.group.summary import ENDS, GroupResult
from psycore.models.psychometric.naming import spelled
from psycore.numerics.arrays import Array, Index
from psycore.present import charts, theme

MOST_LINES = 120  # of observers, in one chart
MOST_TANGLED = 2  # colours whose observers can still be told apart
GROUP_ROW = "Group "  # the space keeps it apart from a participant of that name


def for_report(fit: CurveEstimates) -> dict[str, go.Figure]:
    found = {"Psychometric curves": main(fit)}
    if fit.has_group and fit.experiment.has_group:
        found |= {"Each observer": figures.observers(fit), "Forest plot": forest(fit, fit.group())}
    return found


def main(fit: CurveEstimates) -> go.Figure:
    """Each condition's curve over its observers'. The first factor has the colours, and any others the panels."""
    if not fit.has_group:
        return figures.together(fit)
    experiment, spec, names = fit.experiment, fit.spec, fit.names
    groups = [fit.group(name) for name in spec.places]
    used, first, rest = np.flatnonzero(groups[0].used), spec.conditions[:1], spec.conditions[1:]
    looks = [theme.UNGROUPED]
    if first:
        looks = theme.looks(fit.labels, first[0], dict.fromkeys(key[0] for key in experiment.conditions))
    shown, note = theme.thin(len(used), "observers' curves", MOST_LINES)
    if not fit.group_curve:
        note = f"Lines: each observer. Dots: all trials. {note}"
    elif len(looks) <= MOST_TANGLED:
        note = f"Thick: the typical observer, with its 95% band. Thin: each one. Dots: all trials. {note}"
    else:
        shown, note = shown[:0], "Lines: the typical observer, with its 95% band. Dots: all trials."
    panels = {names.levels(rest, key[1:]): drawing.standards(experiment.tallies) for key in experiment.conditions}
    for look, (place, key) in itertools.product(looks, enumerate(experiment.conditions)):
        own = used[experiment.condition[used] == place]
        if len(own) and (not key or key[0] == look.value):
            ends = [group.means[ENDS].to_numpy()[group.keys.index(key)] for group in groups]
            drawn, name = np.intersect1d(own, used[shown]), names.levels(first, key[:1]) or None
            panels[names.levels(rest, key[1:])] += _condition(fit, place, own, drawn, ends, look.colour, name)
    if len(panels) == 1:
        return theme.figure(next(iter(panels.values())), *drawing.titles(fit), note, **drawing.axes(fit.spec))
    return theme.panels(panels, *drawing.titles(fit), note, **drawing.axes(fit.spec))


def _condition(
    fit: CurveEstimates, place: int, own: Index, drawn: Index, estimates: list[Array], colour: str, name: str | None
) -> list[theme.Trace]:
    together, curve = pooled([fit.experiment.tallies[index] for index in own]), fit.group_curve
    x, traces = drawing.along(together, 100), []
    coarse = drawing.along(together, 50)
    if len(drawn):
        each = curve.proportions(drawn, coarse) if curve else [fit.members[index].proportion(coarse) for index in drawn]
        traces.append(theme.line(coarse, each, theme.faded(colour, 0.25 if curve else 0.5), width=1))
    if curve:
        middle, lower, upper = curve.band(place, x)
        traces += [theme.band(x, lower, upper, colour), theme.line(x, middle, colour)]
    else:
        middle = np.median([fit.members[index].proportion(x) for index in own], axis=0)
    traces.append(drawing.dots(together, colour, name, 11))
    for ends in estimates:
        traces += drawing.marker(ends, float(np.interp(ends[0], x, middle)), x, colour)
    return traces


def forest(fit: CurveEstimates, group: GroupResult) -> go.Figure:
    """Each observer's own estimate, above the group's."""
    table, column = fit.observers(group), fit.spec.participant or ""
    marked = set(table["participant"][table["flag"] != ""])
    table.index = pd.Index(
        [fit.labels.level(column, who) + (" ⚠" if who in marked else "") for who in table["participant"]]
    )
    order, series, looks = [*dict.fromkeys(table.index), GROUP_ROW], {}, drawing.condition_looks(fit)
    for key, look in looks.items():
        mean = group.means.loc[group.means.index == spelled(key), ENDS]
        rows = [table.loc[table["condition"] == spelled(key), ENDS], mean.set_axis([GROUP_ROW] * len(mean))]
        series[look.name] = pd.concat(rows).reindex(order)
    colours = [look.colour for look in looks.values()]
    reference = 0 if group.parameter == "shift" else None
    return charts.forest(series, fit.names.axis(group.parameter), reference=reference, colours=colours)


def shrinkage(fit: CurveEstimates, group: GroupResult, place: int) -> go.Figure:
    """In one condition, and in its colour."""
    key, table = group.keys[place], fit.observers(group)
    table = table[table["condition"] == spelled(key)].set_index("participant")
    average, colour = group.means["estimate"].iloc[place], drawing.condition_looks(fit)[key].colour
    return charts.shrinkage(table["estimate"], table["shrunk"], average, fit.names.axis(group.parameter), colour)

"""Rainclouds, bars and stacked ratings."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from psycore.explore.drawing import marks
from psycore.explore.numbers import bins
from psycore.explore.numbers.means import MOST_CONDITIONS
from psycore.explore.numbers.profile import ConditionMeans
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import theme

ROOM = 0.8  # of the distance between two conditions, what their colours take together
WIDEST_SLOT = 0.6
RAIN, CLOUD_START, CLOUD_WIDTH = (-0.35, -0.15), 0.1, 0.34  # in slots, from a slot's centre
PALE = 0.35  # the opacity of clouds and bars
MOST_CLOUDS = 100
CLOUD_POINTS = 40
FEWEST_FOR_A_CLOUD = 5


def rainclouds(profile: ConditionMeans) -> go.Figure:
    """From left to right in each cell: the participants, their mean with its interval, and their density."""
    grid = _Grid(profile)
    return grid.chart(grid.raincloud, grid.people_note if profile.rows.several_people else grid.trials_note)


def bars(profile: ConditionMeans) -> go.Figure:
    grid = _Grid(profile)
    return grid.chart(grid.bar, grid.people_note)


def level_axis(profile: ConditionMeans) -> dict[str, object]:
    column = profile.column
    return theme.ticks(profile.rows.labels.level(column, level) if column else "" for level in profile.levels or ())


class _Series(NamedTuple):
    """The cells of one panel that are drawn in one colour."""

    panel: int
    colour: int
    levels: Index
    look: theme.Look
    name: str | None  # in the legend


class _Grid:
    """Conditions along the axis, and within each a slot for every colour."""

    def __init__(self, profile: ConditionMeans) -> None:
        self.profile, self.rows = profile, profile.rows
        people, _, colours, levels = profile.values.shape
        self.slot = min(ROOM / colours, WIDEST_SLOT)
        self.centres = np.arange(levels) + self.slot * (np.arange(colours)[:, None] - (colours - 1) / 2)
        self.rain = self.centres + self._scattered(people)[:, None, None]  # (participants, colours, levels)
        self.people, self.people_note = marks.drawn_people(self.rows, profile.values)
        self.trials, self.trials_note = theme.thin(len(self.rows.places))

    def chart(self, draw: Callable[[_Series], Iterator[theme.Trace]], note: str) -> go.Figure:
        profile, panels = self.profile, []
        for panel in range(self.rows.shape[1]):
            cells = [marks.grouped(trace, series.look) for series in self._series(panel) for trace in draw(series)]
            x, values = self._as_lines(panel)
            panels.append([*self._joins(x, values), *cells, *self._singled_out(x, values)])
        layout: theme.Settings = {"xaxis": level_axis(profile), "barmode": "overlay"}
        return marks.chart(self.rows, panels, profile.x_title, profile.y_title, note, **layout)

    def raincloud(self, series: _Series) -> Iterator[theme.Trace]:
        if np.count_nonzero(self.profile.means.n > 0) <= MOST_CLOUDS:
            yield self._clouds(series)
        yield self._participants(series) if self.rows.several_people else self._one_observer(series)
        yield self._means(series, series.name)

    def bar(self, series: _Series) -> Iterator[theme.Trace]:
        means = self._means(series, None)
        pale = theme.faded(series.look.colour, PALE)
        yield theme.bars(means["x"], means["y"], pale, series.name) | {"width": 0.92 * self.slot}
        if self.rows.several_people:
            yield self._participants(series)
        yield means

    def _series(self, panel: int) -> Iterator[_Series]:
        """With no column for colour, a few conditions have their own."""
        profile, every = self.profile, np.arange(self.centres.shape[1])
        if self.rows.view.colour is None and profile.column and len(every) <= len(theme.PALETTE):
            for level, look in enumerate(theme.looks(self.rows.labels, profile.column, profile.levels or ())):
                yield _Series(panel, 0, every[[level]], look, None)
        else:
            for colour, look in enumerate(marks.colours(self.rows)):
                yield _Series(panel, colour, every, look, marks.legend_name(look))

    def _means(self, series: _Series, name: str | None) -> theme.Trace:
        mean, lower, upper, _ = (part[series.panel, series.colour, series.levels] for part in self.profile.means)
        dots = theme.points(self.centres[series.colour, series.levels], mean, series.look.colour, name, size=11)
        return theme.with_intervals(dots, "y", lower, upper)

    def _participants(self, series: _Series) -> theme.Trace:
        x = self.rain[self.people, series.colour][:, series.levels]
        y = self.profile.values[self.people, series.panel, series.colour][:, series.levels]
        size = 7 if len(self.people) <= 60 else 4
        return marks.people(self.rows, self.people, x, y, series.look.colour, joined=False, size=size, opacity=0.6)

    def _one_observer(self, series: _Series) -> theme.Trace:
        drawn = self.trials[self._in(series)[self.trials]]
        x = self.centres[series.colour, self._level_codes[drawn]] + self._scattered(len(drawn))
        return theme.points(x, self.rows.y[drawn], series.look.colour, size=5, opacity=0.5)

    def _clouds(self, series: _Series) -> theme.Trace:
        across, up = [np.empty(0)], [np.empty(0)]
        for level in series.levels:
            values, base = self._drops(series, level), self.centres[series.colour, level] + CLOUD_START * self.slot
            if len(values) >= FEWEST_FOR_A_CLOUD and bins.varies(values):
                at, height = bins.outline(values, CLOUD_POINTS)
                across.append(np.r_[base, base + CLOUD_WIDTH * self.slot * height / height.max(), base, np.nan])
                up.append(np.r_[at[0], at, at[-1], np.nan])
        outline = theme.line(np.concatenate(across), np.concatenate(up), series.look.colour, width=0)
        return outline | {"fill": "toself", "fillcolor": theme.faded(series.look.colour, PALE), "hoverinfo": "skip"}

    def _drops(self, series: _Series, level: int) -> Array:
        """What a cloud is made of: the participants' values, or one observer's trials."""
        if not self.rows.several_people:
            return self.rows.y[self._in(series) & (self._level_codes == level)]
        values = self.profile.values[self.rows.present, series.panel, series.colour, level]
        return values[~np.isnan(values)]

    def _as_lines(self, panel: int) -> tuple[Array, Array]:
        """(participants, lines, places). Lines cross the conditions; or the colours, if the conditions are groups."""
        values = self.profile.values[:, panel]
        if ((~np.isnan(values)).sum(axis=2) > 1).any():
            return self.rain, values
        return self.rain.swapaxes(1, 2), values.swapaxes(1, 2)

    def _joins(self, x: Array, values: Array) -> Iterator[theme.Trace]:
        x, values = (part[self.people].reshape(-1, part.shape[-1]) for part in (x, values))
        several = (~np.isnan(values)).sum(axis=1) > 1
        if self.rows.several_people and several.any():
            faint = theme.faded(theme.GREY, marks.faintness(len(self.people)))
            yield theme.line(x[several], values[several], faint, width=1) | {"hoverinfo": "skip"}

    def _singled_out(self, x: Array, values: Array) -> Iterator[theme.Trace]:
        for line in range(values.shape[1]):
            yield from marks.singled_out(self.rows, x[:, line], values[:, line], marks.FOLLOWED)

    def _scattered(self, count: int) -> Array:
        """Shifts to the left of a slot's centre, the same each time."""
        return self.slot * np.random.default_rng(0).uniform(*RAIN, count)

    def _in(self, series: _Series) -> Mask:
        rows = self.rows
        here = (rows.panel.codes == series.panel) & (rows.colour.codes == series.colour)
        return rows.kept & here & np.isin(self._level_codes, series.levels)

    @cached_property
    def _level_codes(self) -> Index:
        return self.rows.factor(self.profile.column, MOST_CONDITIONS).codes


def stacked_ratings(profile: ConditionMeans) -> go.Figure:
    """A bar for each level of the colour, and one for the participant who is followed."""
    rows, outcome = profile.rows, profile.rows.view.outcome
    levels, names = profile.levels or [], [look.name or "All" for look in marks.colours(rows)]
    shades = [
        rows.labels.colour(outcome, level) or shade
        for level, shade in zip(levels, theme.ramp(len(levels)), strict=True)
    ]
    beside = [(0.0, 0.75, profile.means.mean)]
    notes = []
    if rows.followed is not None:
        beside = [(-0.12, 0.55, profile.means.mean), (0.28, 0.15, profile.values[rows.followed])]
        notes.append(f"The narrow bars are {marks.followed_name(rows)}.")
    panels = []
    for panel in range(rows.shape[1]):
        traces = []
        for shift, width, shares in beside:
            base = np.cumsum(shares[panel], axis=1) - shares[panel]
            for place, level in enumerate(levels):
                name = rows.labels.level(outcome, level)
                bar = theme.bars(np.arange(len(names)) + shift, shares[panel, :, place], shades[place], name)
                traces.append(bar | {"base": base[:, place], "width": width})
        panels.append(traces)
    x_title = rows.labels.axis(rows.view.colour) if rows.view.colour else ""
    axes = {"xaxis": theme.ticks(names), "yaxis": {"range": [0, 1], "tickformat": ".0%"}}
    return marks.chart(rows, panels, x_title, profile.y_title, " ".join(notes), barmode="overlay", **axes)

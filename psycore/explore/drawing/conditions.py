"""Rainclouds, bars and stacked ratings."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from psycore.explore.drawing import marks
from psycore.explore.numbers import bins
from psycore.explore.numbers.means import MOST_CONDITIONS
from psycore.explore.numbers.profile import Profile
from psycore.numerics.arrays import Array, Index
from psycore.present import theme

ROOM = 0.8  # of the distance between two conditions, what their colours take together
MOST_CLOUDS = 100
CLOUD_POINTS = 32
FEWEST_FOR_A_CLOUD = 5


def rainclouds(profile: Profile) -> go.Figure:
    """From left to right in each cell: the participants, their mean with its interval, and their density."""
    return _by_condition(profile, bars=False)


def bars(profile: Profile) -> go.Figure:
    return _by_condition(profile, bars=True)


def _by_condition(profile: Profile, bars: bool) -> go.Figure:
    rows, means = profile.rows, profile.means
    _, panel_count, colour_count, level_count = profile.values.shape
    slot = min(ROOM / colour_count, 0.6)
    centres = np.arange(level_count) + slot * (np.arange(colour_count)[:, None] - (colour_count - 1) / 2)
    who, note = marks.drawn_people(rows, profile.values)
    shift = slot * (np.random.default_rng(0).uniform(-0.1, 0.1, rows.shape[0]) - 0.25)
    rain = centres + shift[:, None, None]  # (participants, colours, levels)
    shown, trial_note = theme.thin(len(rows.places))
    panels = []
    for panel in range(panel_count):
        values = profile.values[:, panel]
        behind, traces = [], list(_joins(rain[who], values[who])) if rows.several_people else []
        for colour, levels, look in _coloured(profile):
            x = centres[colour, levels]
            mean, lower, upper = (part[panel, colour, levels] for part in means[:3])
            if bars:
                bar = theme.bars(x, mean, theme.faded(look.colour, 0.35), _entry(profile, look))
                behind.append(bar | {"width": 0.92 * slot})
            elif np.count_nonzero(means.n > 0) <= MOST_CLOUDS:
                drops = _drops(profile, panel, colour)
                traces += [marks.grouped(_clouds(x + 0.1 * slot, [drops[each] for each in levels], slot, look), look)]
            if rows.several_people:
                own_x, own_y = rain[:, colour, levels], values[:, colour, levels]
                size = 7 if len(who) <= 60 else 4
                dots = marks.people(rows, who, own_x[who], own_y[who], look.colour, False, size=size, opacity=0.6)
                traces += [marks.grouped(dots, look)]
            elif not bars:
                traces += [marks.grouped(_trials(profile, shown, panel, colour, levels, x, slot, look), look)]
            dots = theme.points(x, mean, look.colour, None if bars else _entry(profile, look), size=9 if bars else 11)
            traces.append(marks.grouped(theme.with_intervals(dots, "y", lower, upper), look))
        if rows.naming:
            across_levels = _within_levels(values) or not _within_colours(values)
            x_lines, y_lines = (part if across_levels else part.swapaxes(1, 2) for part in (rain, values))
            for line in range(y_lines.shape[1]):
                traces += marks.singled_out(rows, x_lines[:, line], y_lines[:, line], marks.FOLLOWED)
        panels.append(behind + traces)
    note = note if rows.several_people else "" if bars else trial_note
    return marks.chart(
        rows, panels, profile.x_title, profile.y_title, note, xaxis=level_axis(profile), barmode="overlay"
    )


def level_axis(profile: Profile) -> dict[str, object]:
    column = profile.column
    return theme.ticks(profile.rows.labels.level(column, level) if column else "" for level in profile.levels or ())


def _coloured(profile: Profile) -> Iterator[tuple[int, Index, theme.Look]]:
    """Each colour with its conditions. With no column for colour, a few conditions have their own."""
    rows, every = profile.rows, np.arange(profile.values.shape[-1])
    if rows.view.colour is None and profile.column and len(every) <= len(theme.PALETTE):
        for level, look in enumerate(theme.looks(rows.labels, profile.column, profile.levels or ())):
            yield 0, every[[level]], look
    else:
        for colour, look in enumerate(marks.colours(rows)):
            yield colour, every, look


def _entry(profile: Profile, look: theme.Look) -> str | None:
    return look.name if profile.rows.view.colour else None


def _within_levels(values: Array) -> bool:
    return bool(((~np.isnan(values)).sum(axis=2) > 1).any())


def _within_colours(values: Array) -> bool:
    return _within_levels(values.swapaxes(1, 2))


def _joins(x: Array, values: Array) -> Iterator[theme.Trace]:
    """Each participant's dots are joined across the conditions; or across the colours, if conditions are groups."""
    faint = theme.faded(theme.GREY, marks.faintness(len(values)))
    if not _within_levels(values):
        x, values = x.swapaxes(1, 2), values.swapaxes(1, 2)
    x, values = (part.reshape(-1, part.shape[-1]) for part in (x, values))
    if (several := (~np.isnan(values)).sum(axis=1) > 1).any():
        yield theme.line(x[several], values[several], faint, width=1) | {"hoverinfo": "skip"}


def _drops(profile: Profile, panel: int, colour: int) -> list[Array]:
    """What each condition's cloud is made of: the participants' values, or one observer's trials."""
    rows = profile.rows
    if rows.several_people:
        return [part[~np.isnan(part)] for part in profile.values[rows.present, panel, colour].T]
    here = rows.kept & (rows.panel.codes == panel) & (rows.colour.codes == colour)
    y, level = rows.y[here], rows.factor(profile.column, MOST_CONDITIONS).codes[here]
    return [y[level == each] for each in range(profile.values.shape[-1])]


def _clouds(x: Array, drops: list[Array], slot: float, look: theme.Look) -> theme.Trace:
    across, up = [np.empty(0)], [np.empty(0)]
    for base, values in zip(x, drops, strict=True):
        if len(values) >= FEWEST_FOR_A_CLOUD and bins.varies(values):
            at, height = bins.outline(values, CLOUD_POINTS)
            across += [np.r_[base, base + 0.34 * slot * height / height.max(), base, np.nan]]
            up += [np.r_[at[0], at, at[-1], np.nan]]
    outline = theme.line(
        np.concatenate(across), np.concatenate(up), look.colour, width=0, shape="spline", smoothing=0.5
    )
    return outline | {"fill": "toself", "fillcolor": theme.faded(look.colour, 0.35), "hoverinfo": "skip"}


def _trials(
    profile: Profile, shown: Index, panel: int, colour: int, levels: Index, x: Array, slot: float, look: theme.Look
) -> theme.Trace:
    rows = profile.rows
    level = rows.factor(profile.column, MOST_CONDITIONS).codes[shown]
    here = rows.kept[shown] & (rows.series[shown] == panel * rows.shape[2] + colour) & np.isin(level, levels)
    shift = slot * (np.random.default_rng(0).uniform(-0.12, 0.12, here.sum()) - 0.25)
    return theme.points(x[level[here] - levels[0]] + shift, rows.y[shown[here]], look.colour, size=5, opacity=0.5)


def stacked_ratings(profile: Profile) -> go.Figure:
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

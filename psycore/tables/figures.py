"""A first look at a table."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.core.errors import InputError
from psycore.present import theme
from psycore.tables import columns

MOST_LEVELS = 60


def distribution(data: pd.DataFrame, name: str, split: str | None = None) -> go.Figure:
    column = data[name].dropna()
    if columns.is_number(column) and column.nunique() > 15:
        values = columns.numbers(column)
        edges = np.linspace(values.min(), values.max(), 61)
        codes = np.searchsorted(edges[1:-1], values, side="right")
        places = (edges[1:] + edges[:-1]) / 2
        axis = {}
    else:
        codes, levels = _levels(column)
        places, axis = np.arange(len(levels)), theme.ticks(levels)
    traces = [
        theme.bars(places, np.bincount(codes[rows], minlength=len(places)), theme.colour(index), label)
        for index, (label, rows) in enumerate(_parts(data.loc[column.index], split).items())
    ]
    return theme.figure(traces, name, "Rows", xaxis=axis, barmode="stack", bargap=0.05)


def relation(data: pd.DataFrame, x: str, y: str, split: str | None = None) -> go.Figure:
    """Rows as dots, with the mean of y at each level of x where x has few."""
    frame = columns.complete_rows(columns.select(data, [x, y, *filter(None, [split])]))[0]
    (across, x_axis), (up, y_axis) = _placed(frame[x]), _placed(frame[y])
    shown, note = theme.thin(len(frame))
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, (2, len(shown))) * [[bool(x_axis)], [bool(y_axis)]]
    traces = []
    for index, (label, rows) in enumerate(_parts(frame, split).items()):
        dots = (np.array([across, up])[:, shown] + jitter)[:, rows[shown]]
        traces.append(theme.points(dots[0], dots[1], theme.colour(index), label, size=5, opacity=0.45))
        means = pd.Series(up[rows]).groupby(across[rows]).mean()
        if len(means) <= MOST_LEVELS / 2 and not y_axis:
            traces.append(theme.line(means.index, means, theme.colour(index)))
    return theme.figure(traces, x, y, note, xaxis=x_axis, yaxis=y_axis)


def trial_counts(data: pd.DataFrame, participant: str, condition: str | None) -> pd.DataFrame:
    if condition is None:
        return data.groupby(participant).size().to_frame("rows")
    _levels(data[condition])
    return data.groupby([participant, condition]).size().unstack(fill_value=0).rename(columns=str)


def _levels(column: pd.Series) -> columns.Factor:
    found = columns.factor(column)
    if len(found.levels) > MOST_LEVELS:
        raise InputError(f"Column {column.name!r} has {len(found.levels):,} labels; a chart can show {MOST_LEVELS}.")
    return found


def _placed(column: pd.Series) -> tuple[np.ndarray, dict[str, object]]:
    if columns.is_number(column):
        return columns.numbers(column), {}
    codes, levels = _levels(column)
    return codes.astype(float), theme.ticks(levels)


def _parts(frame: pd.DataFrame, split: str | None) -> dict[object, np.ndarray]:
    if split is None:
        return {None: np.ones(len(frame), bool)}
    codes, levels = _levels(frame[split])
    return {level: codes == code for code, level in enumerate(levels)} | (
        {"(gap)": codes < 0} if (codes < 0).any() else {}
    )

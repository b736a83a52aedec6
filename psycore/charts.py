"""The kinds of chart that more than one model draws."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from psycore import theme
from psycore.numerics.arrays import Array

MOST_LABELS = 60


def forest(series: Mapping[str, pd.DataFrame], x: object, y: object = "", reference: float | None = 0) -> go.Figure:
    """Intervals by row label. Each table has `estimate`, `lower` and `upper`; several are set side by side."""
    labels = pd.Index(dict.fromkeys(label for table in series.values() for label in table.index), tupleize_cols=False)
    shown, note = theme.thin(len(labels), most=500)
    labels = labels[shown][::-1]
    traces = [] if reference is None else [_upright(reference, len(labels))]
    for index, (name, table) in enumerate(series.items()):
        place = np.arange(len(labels)) + ((len(series) - 1) / 2 - index) * 0.5 / len(series)
        traces.append(_intervals(table.reindex(labels), place, theme.colour(index), name if len(series) > 1 else None))
    height = min(140 + (18 + 6 * len(series)) * len(labels), 1000)
    return theme.figure(traces, x, y, note, yaxis=_row_axis(labels), height=height)


def caterpillar(effects: Mapping[str, pd.DataFrame], group: object) -> go.Figure:
    """A panel for each kind of group effect, with the groups in the order of the first. Tables as for `forest`."""
    order = next(iter(effects.values()))["estimate"].sort_values().index
    shown, note = theme.thin(len(order), "groups", most=500)
    labels = order[shown]
    traces = {
        name: [_upright(0, len(labels)), _intervals(table.loc[labels], np.arange(len(labels)), theme.BLUE, None)]
        for name, table in effects.items()
    }
    height = min(160 + 17 * len(labels), 900) * (1 if len(effects) <= 4 else 2)
    return theme.panels(traces, "Difference from average", group, note, False, yaxis=_row_axis(labels), height=height)


def shrinkage(separate: pd.Series, model: pd.Series, average: float, quantity: object) -> go.Figure:
    """Each group's own estimate joined to the model's, which is drawn towards the average."""
    shown, note = theme.thin(len(model), "groups", most=300)
    pairs = np.column_stack([separate.reindex(model.index), model])[shown]
    traces = [
        theme.line([-0.3, 1.3], [average, average], theme.GREY, "Average", dash="dash", width=2),
        theme.line([0, 1], pairs, theme.faded(theme.GREY, 0.5), width=1),
    ]
    for side, colour in enumerate([theme.ORANGE, theme.BLUE]):
        dots = theme.points(np.full(len(pairs), side), pairs[:, side], colour)
        traces.append(theme.with_labels(dots, model.index[shown]))
    return theme.figure(traces, "", quantity, note, xaxis=theme.ticks(["Fitted separately", "In the model"]))


def normal_quantiles(residuals: Mapping[str, Array]) -> go.Figure:
    """Q–Q plot of standardised residuals. Of many, the tails are drawn whole and the middle is thinned."""
    traces, note, reach = [], "", 0.0
    for index, (name, values) in enumerate(residuals.items()):
        n = len(values)
        expected = ndtri((np.arange(n) + 0.5) / n)
        reach = max(reach, expected[-1])
        shown = np.arange(n)
        if n > 1000:
            shown = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], 1000)))
            note = f"{len(shown):,} of {n:,} quantiles are drawn."
        legend = name if len(residuals) > 1 else None
        traces.append(theme.points(expected[shown], np.sort(values)[shown], theme.colour(index), legend, size=5))
    diagonal = theme.line([-reach, reach], [-reach, reach], theme.GREY, dash="dash", width=2)
    return theme.figure([diagonal, *traces], "Normal quantile", "Standardised residual", note)


def _intervals(table: pd.DataFrame, place: Array, colour: str, name: str | None) -> theme.Trace:
    dots = theme.points(table["estimate"], place, colour, name, size=8 if len(table) <= MOST_LABELS else 4)
    return theme.with_labels(theme.with_intervals(dots, "x", table["lower"], table["upper"]), table.index)


def _upright(x: float, rows: int) -> theme.Trace:
    return theme.line([x, x], [-0.6, rows - 0.4], theme.GREY, dash="dash", width=1.5)


def _row_axis(labels: pd.Index) -> dict[str, object]:
    return theme.ticks(labels) if len(labels) <= MOST_LABELS else {"showticklabels": False}

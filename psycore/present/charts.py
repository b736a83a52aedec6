"""The kinds of chart that more than one model draws."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from psycore.numerics.arrays import Z_95, Array
from psycore.present import theme

MOST_LABELS = 60
MOST_BINS = 20
# More of these would run together on a screen.
MOST_ROWS, MOST_PAIRS, MOST_QUANTILES, MOST_EFFECTS = 500, 300, 1000, 8
LETTERS_OF_NAME = 32  # in one line of a row's name, which must leave room for the chart


def forest(
    series: Mapping[str, pd.DataFrame],
    x: object,
    y: object = "",
    reference: float | None = 0,
    colours: Sequence[str] = (),
) -> go.Figure:
    """Intervals by row label. Each table has `estimate`, `lower` and `upper`; several are set side by side."""
    labels = pd.Index(dict.fromkeys(label for table in series.values() for label in table.index), tupleize_cols=False)
    shown, note = theme.thin(len(labels), most=MOST_ROWS)
    labels = labels[shown][::-1]
    traces = [] if reference is None else [_upright(reference, len(labels))]
    for index, (name, table) in enumerate(series.items()):
        place = np.arange(len(labels)) + ((len(series) - 1) / 2 - index) * 0.5 / len(series)
        colour = colours[index] if colours else theme.colour(index)
        traces.append(_intervals(table.reindex(labels), place, colour, name if len(series) > 1 else None))
    axis = _row_axis(labels)
    height = min(140 + (_row_height(axis) + 6 * len(series)) * len(labels), 1000)
    return theme.figure(traces, x, y, note, yaxis=axis, height=height)


def caterpillar(effects: pd.DataFrame, errors: pd.DataFrame) -> go.Figure:
    """A panel for each kind of group effect, with 95% intervals, and the groups in the order of the first."""
    shown, note = theme.thin(len(effects), "groups", most=MOST_ROWS)
    rows, traces = np.argsort(effects.iloc[:, 0].to_numpy())[shown], {}
    for name in effects.columns[:MOST_EFFECTS]:
        value = effects[name].iloc[rows]
        margin = Z_95 * errors[name].iloc[rows]
        table = pd.DataFrame({"estimate": value, "lower": value - margin, "upper": value + margin})
        traces[name] = [_upright(0, len(rows)), _intervals(table, np.arange(len(rows)), theme.BLUE, None)]
    note += f" The first {MOST_EFFECTS} effects are drawn." if effects.shape[1] > MOST_EFFECTS else ""
    axis = _row_axis(effects.index[rows])
    height = min(160 + _row_height(axis) * len(rows), 800) * (1 if len(traces) <= 4 else 2)
    return theme.panels(traces, "Difference from average", effects.index.name, note, False, yaxis=axis, height=height)


def shrinkage(
    separate: pd.Series, model: pd.Series, average: float, quantity: object, colour: str = theme.BLUE
) -> go.Figure:
    """Each group's own estimate joined to the model's, which is drawn towards the average."""
    shown, note = theme.thin(len(model), "groups", most=MOST_PAIRS)
    pairs = np.column_stack([separate.reindex(model.index), model])[shown]
    traces = [
        theme.line([-0.3, 1.3], [average, average], theme.GREY, "Average", dash="dash", width=2),
        theme.line([0, 1], pairs, theme.faded(theme.GREY, 0.5), width=1),
    ]
    for side, symbol in enumerate(["circle-open", "circle"]):
        dots = theme.points(np.full(len(pairs), side), pairs[:, side], colour, symbol=symbol)
        traces.append(theme.with_labels(dots, model.index[shown]))
    return theme.figure(traces, "", quantity, note, xaxis=theme.ticks(["Fitted separately", "In the model"]))


@np.errstate(all="ignore")  # a fit that did not converge may have infinite residuals
def residuals(sets: Mapping[str, Array], x: Array, title: str) -> go.Figure:
    """Standardised residuals against `x`, with their mean ± 2 SD in bins of x."""
    shown, note = theme.thin(len(x))
    panels = {}
    for name, values in sets.items():
        (place, mean, _), (_, square, _) = (binned(x, part, np.ones(len(x))) for part in (values, values**2))
        spread = 2 * np.sqrt(np.maximum(square - mean**2, 0))
        panels[name] = [
            theme.points(x[shown], values[shown], theme.GREY, size=4, opacity=0.5),
            theme.band(place, mean - spread, mean + spread),
            theme.line(place, mean, theme.BLUE, "Local mean ± 2 SD", width=2),
        ]
    return theme.panels(panels, title, "Standardised residual", note)


def binned(x: Array, sums: Array, counts: Array) -> Array:
    """x, sums / counts, and counts at each distinct x; in ten bins of equal size if there are many."""
    bins, levels = pd.factorize(x, sort=True)
    if len(levels) > MOST_BINS:
        weights = np.bincount(bins, counts)
        bins = ((np.cumsum(weights) - weights / 2) * 10 / weights.sum()).astype(int)[bins]
    place, total, count = (np.bincount(bins, part) for part in (x * counts, sums, counts))
    return np.array([place, total, count**2])[:, count > 0] / count[count > 0]


def normal_quantiles(residuals: Mapping[str, Array]) -> go.Figure:
    """Q–Q plot of standardised residuals. Of many, the tails are drawn whole and the middle is thinned."""
    traces, note, reach = [], "", 0.0
    for index, (name, values) in enumerate(residuals.items()):
        n = len(values)
        expected = ndtri((np.arange(n) + 0.5) / n)
        reach = max(reach, expected[-1])
        shown = np.arange(n)
        if n > MOST_QUANTILES:
            shown = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], MOST_QUANTILES)))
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


def _row_axis(labels: pd.Index) -> theme.Settings:
    return theme.ticks(labels, LETTERS_OF_NAME) if len(labels) <= MOST_LABELS else {"showticklabels": False}


def _row_height(axis: theme.Settings) -> int:
    return 18 * (1 + max((name.count("<br>") for name in axis.get("ticktext", ())), default=0))

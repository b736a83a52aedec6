"""A rating's categories, stacked: the observed shares beside the model's."""

import numpy as np
import plotly.graph_objects as go

from psycore.mixed.families.ordinal import Ordinal
from psycore.models.regression.figures.layout import ChartLayout, is_factor, legend_name, places, settings
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import GroupSums
from psycore.present import theme, words

MOST_BARS = 8  # pairs of them along a number
BINS = 5
MOST_PIECES = 6000  # of bars in one chart
WIDTH = 0.38
FITTED_OPACITY = 0.6


def stacked_ratings(fit: RegressionFit, layout: ChartLayout) -> go.Figure:
    """The model's bar averages its chances over the very rows of the observed bar, with their groups' effects."""
    assert isinstance(fit.family, Ordinal)
    outcome, labels = fit.problem.outcome, fit.labels
    middles, place = places(fit, layout.x, MOST_BARS, BINS)
    panel, split = settings(fit, layout.panel), settings(fit, layout.split)
    shape = len(panel.looks) * len(split.looks), len(middles)
    cell = (panel.codes * len(split.looks) + split.codes) * len(middles) + place
    sums, count = GroupSums(cell, shape[0] * shape[1]), len(outcome.categories)
    answers, chances = np.eye(count)[outcome.values.astype(int)], fit.family.chances(fit.linear_predictors())
    totals = np.stack([sums(each) for each in (answers, np.broadcast_to(chances, answers.shape))], axis=1)
    with np.errstate(invalid="ignore"):  # an empty cell has no bars
        shares = (totals / totals.sum(axis=2, keepdims=True)).reshape(shape[0], -1, count)

    across = (np.arange(len(middles))[:, None] + np.array([-0.51, 0.51]) * WIDTH).ravel()
    sides = {"opacity": [1, FITTED_OPACITY] * len(middles)}
    titles = [
        ", ".join(filter(None, [legend_name(fit, panel, outer), legend_name(fit, split, inner)]))
        for outer in range(len(panel.looks))
        for inner in range(len(split.looks))
    ]
    most = min(theme.MOST_PANELS, max(MOST_PIECES // shares[0].size, 1))
    traces: dict[str, list[theme.Trace]] = {title: [] for title in titles[:most]}
    for own, bars in zip(shares, traces.values(), strict=False):
        for category, colour, heights in zip(outcome.categories, theme.ramp(count), own.T, strict=True):
            colour = labels.colour(outcome.name, category) or colour
            piece = theme.bars(across, heights, colour, labels.level(outcome.name, category))
            piece |= {"width": WIDTH, "marker": piece["marker"] | sides}
            bars.append(theme.with_labels(piece, ["Observed", "Model"] * len(middles)))

    factor = is_factor(fit, layout.x)
    names = [look.name for look in settings(fit, layout.x).looks] if factor else map(words.number, middles)
    note = "In each pair, the left bar is observed and the fainter right one is the model's."
    note += f" The first {most} of {len(titles)} panels are drawn." if len(titles) > most else ""
    axes: theme.Settings = {
        "xaxis": theme.ticks(names),
        "yaxis": {"range": [0, 1], "tickformat": ".0%"},
        "barmode": "stack",
    }
    titled = labels.axis(layout.x), f"Share of {labels.term(outcome.name)}", note
    figure = theme.panels(traces, *titled, **axes) if layout.conditions else theme.figure(traces[""], *titled, **axes)
    return figure.update_layout(legend_traceorder="normal")

"""The shape of each participant's own distribution, averaged: quantiles, delta plots, accuracy by speed, ratings."""

import numpy as np

from psycore.core.errors import InputError
from psycore.explore.numbers.cells import PersonCells, over_people, ratio
from psycore.explore.numbers.means import paired
from psycore.explore.numbers.profile import ConditionMeans, title
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Index

SHARES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])  # the usual ones for response times
FIFTHS = np.array([0.2, 0.4, 0.6, 0.8])
MOST_RATINGS = 12


def quantiles(rows: ViewRows) -> ConditionMeans:
    cells = PersonCells(rows)
    values = _quantiles(cells, rows.y, SHARES)[..., 0, :]
    return ConditionMeans(
        rows=rows,
        values=values,
        trials=np.broadcast_to(cells.counts, values.shape),
        x=SHARES,
        x_title="Quantile",
        y_title=title(rows, rows.view.outcome),
        about="Quantiles are taken within each participant." if rows.several_people else "",
        stride=len(SHARES),
    )


def delta(rows: ViewRows, condition: str) -> ConditionMeans:
    """The second level's quantiles less the first's, against their mean."""
    rows, cells, (name_a, name_b) = paired(rows, condition)
    a, b = np.moveaxis(_quantiles(cells, rows.y, SHARES), -2, 0)
    return ConditionMeans(
        rows=rows,
        values=b - a,
        trials=np.broadcast_to(cells.counts.sum(axis=-1, keepdims=True), a.shape),
        x=over_people((a + b)[rows.present] / 2),
        own_x=(a + b) / 2,
        x_title=f"Mean of the two quantiles of {title(rows, rows.view.outcome)}",
        y_title=f"{title(rows, rows.view.outcome)}, {name_b} − {name_a}",
        about=f"The .1, .3, .5, .7 and .9 quantiles of {name_b} less those of {name_a}, within each participant.",
        stride=None,  # a difference is read against zero
    )


def accuracy_by_speed(rows: ViewRows, accuracy: str) -> ConditionMeans:
    cells = PersonCells(rows, own_fifths(PersonCells(rows), rows.y), len(FIFTHS) + 1)
    own_x = cells.means(rows.y)
    return ConditionMeans(
        rows=rows,
        values=cells.means(rows.scores(accuracy)),
        trials=cells.counts,
        x=over_people(own_x[rows.present]),
        own_x=own_x,
        x_title=title(rows, rows.view.outcome),
        y_title=title(rows, accuracy),
        about=f"Each participant's trials are sorted into fifths by {rows.labels.column(rows.view.outcome)}.",
    )


def own_fifths(cells: PersonCells, values: Array) -> Index:
    """Which fifth of its own cell each value is in. Shared bins would fill the slow end with the slow people."""
    limits = _quantiles(cells, values, FIFTHS).reshape(-1, len(FIFTHS))
    return np.sum([values > limit[cells.codes] for limit in limits.T], axis=0)


def _quantiles(cells: PersonCells, values: Array, shares: Array) -> Array:
    """Those of a trial or two would draw a flat line, as if the distribution had no spread."""
    if cells.counts.max() < len(SHARES):
        raise InputError(
            f"This view needs at least {len(SHARES)} trials of a participant in a cell, and nobody has so many. "
            "Drop a colour or the panels, or look at the histogram."
        )
    return cells.quantiles(values, shares)


def ratings(rows: ViewRows) -> ConditionMeans:
    codes, levels = rows.factor(rows.view.outcome, MOST_RATINGS, "ratings")
    counts = PersonCells(rows, codes, len(levels)).counts
    return ConditionMeans(
        rows=rows,
        values=ratio(counts, counts.sum(axis=-1, keepdims=True)),
        trials=counts,
        x=np.arange(len(levels)),
        column=rows.view.outcome,
        levels=levels,
        x_title=rows.labels.axis(rows.view.outcome),
        y_title="Share of responses",
        about="Shares are taken within each participant, and averaged." if rows.several_people else "",
        stride=None,
    )

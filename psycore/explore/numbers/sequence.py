"""The outcome over the course of a session, and after each kind of trial."""

import math

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.explore.numbers import bins
from psycore.explore.numbers.cells import PersonCells, over_people, ratio
from psycore.explore.numbers.means import MOST_CONDITIONS, along_number
from psycore.explore.numbers.profile import ConditionMeans, title
from psycore.explore.numbers.quantiles import FIFTHS, own_fifths
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Index
from psycore.present import words
from psycore.tables import columns

MOST_WINDOWS = 60
WINDOWS_ACROSS = 10  # side by side, unless a width is chosen


def trial_numbers(rows: ViewRows, trial: str | None) -> Array:
    """Without a column of them, each participant's rows are counted."""
    if trial:
        return rows.numbers(trial)
    source = rows.source
    people = source.people(rows.naming).codes
    order = np.argsort(_row_numbers(rows), kind="stable")
    # An excluded trial takes no number, so that showing it moves no other. An excluded participant's trials do.
    counts = source.kept | (np.bincount(people + 1, source.kept) == 0)[people + 1]
    counted = np.empty(len(order))
    counted[order] = pd.Series(counts[order]).groupby(people[order]).cumsum()
    return counted[rows.places]


def running_mean(rows: ViewRows, trial: str | None) -> ConditionMeans:
    x = trial_numbers(rows, trial)
    if trial and bins.distinct(x, bins.FEW_VALUES) is not None:  # blocks or days
        return along_number(rows, trial)
    first, last = x[rows.kept].min(), x[rows.kept].max()
    window = rows.view.window or math.ceil((last - first) / WINDOWS_ACROSS) | 1
    step = max(math.ceil((last - first + 1) / MOST_WINDOWS), 1)
    centres = np.arange(first, last + step / 2, step)
    edges, ends = np.unique([centres - window / 2, centres + window / 2], return_inverse=True)
    cells = PersonCells(rows, np.searchsorted(edges, x, side="right"), len(edges) + 1)

    def in_windows(parts: Array) -> Array:
        running = np.cumsum(parts, axis=-1)
        return running[..., ends[1]] - running[..., ends[0]]

    ran = pd.Series(x[rows.kept]).groupby(rows.panel.codes[rows.kept]).agg(["min", "max"]).reindex(range(rows.shape[1]))
    begins, stops = ran.to_numpy().T[..., None, None]
    trials = in_windows(cells.counts) * ((centres > begins - step) & (centres < stops + step))  # no mean past the end
    going_on = trials[rows.present].sum(axis=2)[..., ::-1].cumsum(axis=-1)[..., ::-1] > 0
    people = going_on.sum(axis=0)  # (panels, windows)
    ended = centres[((people > 0) & (people < people[:, :1])).any(axis=0)]
    fewer = (
        f" From trial {ended[0]:,.0f} on, some participants have ended, which can pass for drift." if len(ended) else ""
    )
    return ConditionMeans(
        rows=rows,
        values=ratio(in_windows(cells.sums(rows.y)), trials),
        trials=trials,
        x=centres,
        x_title=rows.labels.axis(trial) if trial else "Trial, in the order of the table",
        y_title=title(rows, rows.view.outcome),
        about=f"Running means over {words.count(window, 'trial')}, and fewer at the ends.{fewer}",
        stride=min(math.ceil(window / step), len(centres)),  # windows that overlap are not compared
    )


def after_previous(rows: ViewRows, name: str, trial: str | None) -> ConditionMeans:
    """The outcome by a column's value on the trial before."""
    before = _rows_before(rows, trial)
    column = rows.source.column(name)
    measured = columns.is_number(column) and bins.distinct(column.dropna().to_numpy(float), bins.FEW_VALUES) is None
    known = np.isfinite(rows.source.measure(name).values) if measured else rows.source.factor(name).codes >= 0
    follows = (before >= 0) & known[before]
    if not follows[rows.kept].any():
        raise InputError("No trial directly follows another. Choose the column that numbers the trials.")
    rows, before = rows.only(follows, "with no trial just before"), before[follows]
    assumed = "" if trial else "The trial before is taken to be the participant's row above. "
    x_title, y_title = f"{rows.labels.axis(name)} on the trial before", title(rows, rows.view.outcome)
    if measured:
        x = rows.source.measure(name).values[before]
        cells = PersonCells(rows, own_fifths(PersonCells(rows), x), len(FIFTHS) + 1)
        own_x = cells.means(x)
        return ConditionMeans(
            rows=rows,
            values=cells.means(rows.y),
            trials=cells.counts,
            x=over_people(own_x[rows.present]),
            own_x=own_x,
            x_title=x_title,
            y_title=y_title,
            about=f"{assumed}Each participant's trials are sorted into fifths by the trial before.",
        )
    codes, levels = rows.factor(name, MOST_CONDITIONS, places=before)
    cells = PersonCells(rows, codes, len(levels))
    return ConditionMeans(
        rows=rows,
        values=cells.means(rows.y),
        trials=cells.counts,
        x=np.arange(len(levels)),
        column=name,
        levels=levels,
        x_title=x_title,
        y_title=y_title,
        about=assumed.strip(),
    )


def _rows_before(rows: ViewRows, trial: str | None) -> Index:
    """Where in the source each row's previous trial is; −1 if it is not there, as at the start of a block."""
    source = rows.source
    people = source.people(rows.naming).codes
    position = _row_numbers(rows)
    number = source.measure(trial).values if trial else position
    order = np.lexsort((number, people))
    if ((np.diff(number[order]) == 0) & (np.diff(people[order]) == 0)).any():  # it starts anew in each block
        order = np.lexsort((position, people))
    if not trial:  # participants' rows may be interleaved, so that the usual step is not 1
        number = position / max(np.median(np.diff(position[order])), 1) if len(order) > 1 else position
    earlier, later = order[:-1], order[1:]
    adjacent = (people[earlier] == people[later]) & np.isclose(number[later] - number[earlier], 1)
    adjacent &= source.kept[earlier] | ~source.kept[later]  # showing excluded rows changes no mean
    before = np.full(len(order), -1)
    before[later[adjacent]] = earlier[adjacent]
    return before[rows.places]


def _row_numbers(rows: ViewRows) -> Array:
    """Steps keep a table's index, so a gap in it is a trial that was excluded."""
    index = rows.source.data.index
    return index.to_numpy() if index.dtype.kind == "i" and index.is_unique else np.arange(len(index))

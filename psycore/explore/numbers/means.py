"""The outcome by condition, and along a number."""

import numpy as np

from psycore.core.errors import InputError
from psycore.explore.numbers import bins
from psycore.explore.numbers.cells import PersonCells, over_people, ratio
from psycore.explore.numbers.profile import ConditionMeans, title
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array
from psycore.present import words

MOST_CONDITIONS = 30
SLICES = 100  # of the horizontal axis, from which a smooth is made
SMOOTH_POINTS = 40
SMOOTH_SHARE = 0.07  # of the trials, within one SD of the kernel on each side


def by_condition(rows: ViewRows, condition: str | None) -> ConditionMeans:
    codes, levels = rows.factor(condition, MOST_CONDITIONS)
    cells = PersonCells(rows, codes, len(levels))
    values, trials = _centres(rows, cells)
    return ConditionMeans(
        rows=rows,
        values=values,
        trials=trials,
        x=np.arange(len(levels)),
        column=condition,
        levels=levels,
        x_title=rows.labels.axis(condition) if condition else "",
        y_title=_y_title(rows),
        about=f"Each participant's {_statistic(rows)} is taken first." if rows.several_people else "",
    )


def along_number(rows: ViewRows, name: str, log: bool = False) -> ConditionMeans:
    x = rows.numbers(name)
    codes, count, exact = bins.grouped(x, x[rows.kept])
    cells = PersonCells(rows, codes, count)
    own_x = cells.means(x)
    places = over_people(own_x[rows.present]).round(12)
    where = "at each value" if exact else f"in {count} bins of about equal size"
    whose = "Each participant's" if rows.several_people else "The"
    values, trials = _centres(rows, cells)
    return ConditionMeans(
        rows=rows,
        values=values,
        trials=trials,
        x=places,
        own_x=own_x,
        smooth=None if exact or rows.view.statistic != "mean" else _smooth(rows, x, log),
        x_title=rows.labels.axis(name),
        y_title=_y_title(rows),
        about=f"{whose} {_statistic(rows)} is taken {where} of {rows.labels.column(name)}.",
    )


def paired(rows: ViewRows, condition: str) -> tuple[ViewRows, PersonCells, list[str]]:
    """The rows of those who have both of the view's two levels, the cells of these levels, and their titles."""
    codes, levels = rows.factor(condition, MOST_CONDITIONS)
    spelled, name = list(map(words.label, levels)), rows.labels.column(condition)
    chosen = rows.view.pair or spelled[:2]
    if len(chosen) != 2 or len(set(chosen) & set(spelled)) != 2:
        raise InputError(f"Choose two levels of {name}. It has {words.listing(spelled)}.")
    pair = [spelled.index(level) for level in chosen]
    has_both = rows.own(PersonCells(rows, codes, len(levels)).counts[..., pair].min(axis=-1) > 0)
    if not has_both[rows.kept].any():
        raise InputError(
            f"Nobody has trials in both levels of {name}. Choose a factor that varies within participants."
        )
    in_pair = np.isin(codes, pair)
    rows = rows.only(in_pair, f"in other levels of {name}")
    rows = rows.only(has_both[in_pair], "of participants who lack one of the two levels")
    is_second = codes[in_pair & has_both] == pair[1]
    titles = [rows.level_title(condition, levels[code]) for code in pair]
    return rows, PersonCells(rows, is_second.astype(np.intp), 2), titles


def _centres(rows: ViewRows, cells: PersonCells) -> tuple[Array, Array]:
    """Each cell's value, and its trials. A row of counts weighs as much as its trials would."""
    if not rows.view.out_of:
        return cells.centres(rows.y, rows.view.statistic), cells.counts
    trials = cells.sums(rows.trials)
    return ratio(cells.sums(rows.y * rows.trials), trials), trials.astype(int)


def _statistic(rows: ViewRows) -> str:
    return "proportion of trials" if rows.view.out_of else rows.view.statistic


def _y_title(rows: ViewRows) -> str:
    if not rows.view.out_of:
        return title(rows, rows.view.outcome)
    return f"Proportion {rows.labels.column(rows.view.outcome)}, out of {rows.labels.column(rows.view.out_of)}"


def _smooth(rows: ViewRows, x: Array, log: bool) -> tuple[Array, Array]:
    """Local lines, in which each participant weighs the same. The outer 1% of x on each side is not drawn.

    Nearness is by rank, or the many trials in the middle would decide the line in a long tail.
    """
    x = np.log(x) if log else x
    low, high = bins.reach(x[rows.kept])
    whole = PersonCells(rows)
    weights = (rows.kept & (x >= low) & (x <= high)) * rows.trials / whole.sums(rows.trials).ravel()[whole.codes]
    slices = rows.series * SLICES + np.clip((x - low) / (high - low or 1) * SLICES, 0, SLICES - 1).astype(int)
    shape = rows.shape[1] * rows.shape[2], SLICES
    total, *sums = (np.bincount(slices, weights * part, shape[0] * SLICES).reshape(shape) for part in (1, x, rows.y))
    curves = np.full((2, shape[0], SMOOTH_POINTS), np.nan)
    for series, weight in enumerate(total):
        if np.count_nonzero(weight) > 2:
            across, up = (ratio(part[series], weight)[weight > 0] for part in sums)
            share = (np.cumsum(weight) - weight / 2)[weight > 0] / weight.sum()
            places = np.linspace(0.01, 0.99, SMOOTH_POINTS)
            at = np.interp(places, share, across)
            near = bins.kernel(places, share, SMOOTH_SHARE) * weight[weight > 0]
            curves[:, series] = at, bins.local_line(at, across, up, near)
    at, value = curves.reshape(2, *rows.shape[1:], SMOOTH_POINTS)
    return np.exp(at) if log else at, value

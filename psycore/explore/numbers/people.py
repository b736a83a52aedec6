"""One panel, or one row of counts, for each participant."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.explore.numbers import means, sequence
from psycore.explore.numbers.cells import PersonCells
from psycore.explore.numbers.profile import ConditionMeans
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import kinds
from psycore.tables import columns


@dataclass(frozen=True, kw_only=True)
class Gallery:
    """Each participant's trials and means."""

    rows: ViewRows
    profile: ConditionMeans
    x: Array  # of each trial
    order: Index  # of the participants
    caption: str = "Dots are trials, solid lines the participant's means, and dotted lines the means of all."

    def table(self) -> pd.DataFrame:
        return self.profile.by_participant()


def gallery(rows: ViewRows, across: str | None) -> Gallery:
    own = rows.only(rows.kept | ~rows.present[rows.person.codes])  # an excluded trial is drawn, but is in no mean
    if across is None:
        profile, x = sequence.running_mean(own, None), sequence.trial_numbers(rows, None)
    elif columns.is_number(rows.source.column(across)):
        profile, x = means.along_number(own, across), rows.numbers(across)
    else:
        profile, x = means.by_condition(own, across), rows.factor(across, means.MOST_CONDITIONS).codes
    return Gallery(rows=rows, profile=profile, x=x, order=_sorted(own, own.y))


@dataclass(frozen=True, kw_only=True)
class TrialCounts:
    """Trials with an outcome, and rows with a gap in it, as (participants, panels, colours, conditions)."""

    rows: ViewRows
    trials: Array
    gaps: Array
    levels: list[object]
    order: Index

    def table(self) -> pd.DataFrame:
        expected = self.expected & self.rows.present[:, None, None, None]
        person, panel, colour, level = np.nonzero(expected)
        keys = self.rows.keys(panel, colour, person)
        if self.rows.view.condition:
            keys[self.rows.view.condition] = pd.Series(self.levels).array[level]
        numbers = pd.DataFrame({"n_trials": self.trials[expected], "gaps": self.gaps[expected]})
        return kinds.keyed(keys, numbers, gaps=kinds.COUNT.headed("Gaps"))

    @cached_property
    def expected(self) -> Mask:
        """The cells that a participant should have: all that occur, but for the other levels of a factor of groups."""
        has = self.trials + self.gaps > 0
        found = np.broadcast_to(has.any(axis=0), has.shape)
        for axis in (1, 2, 3):
            own = has.any(axis=tuple({1, 2, 3} - {axis}), keepdims=True)
            if own.sum(axis=axis).max() == 1:
                found = found & own
        return found

    @cached_property
    def lacking(self) -> Array:
        """The share of a cell's usual number of trials, its median, that each participant lacks."""
        counted = self.expected & self.rows.present[:, None, None, None]
        usual = np.ma.median(np.ma.array(self.trials, mask=~counted), axis=0).filled(0)
        return np.where(counted, np.maximum(1 - self.trials / np.maximum(usual, 1), 0), np.nan)

    @property
    def caption(self) -> str:
        trials = self.trials[self.expected & self.rows.present[:, None, None, None]]
        gaps, outcome = self.gaps[self.rows.present].sum(), self.rows.labels.column(self.rows.view.outcome)
        span = " to ".join(dict.fromkeys([f"{trials.min():,}", f"{trials.max():,}"]))
        empty = f" Empty cells: {np.sum(trials == 0):,}." if trials.min() == 0 else ""
        return f"Trials in a cell: {span}.{empty} Gaps in {outcome}{', in brackets' if gaps else ''}: {gaps:,}."


def tally(rows: ViewRows, condition: str | None) -> TrialCounts:
    codes, levels = rows.factor(condition, means.MOST_CONDITIONS)
    cells = PersonCells(rows, codes, len(levels))
    known = rows.source.column(rows.view.outcome).notna().to_numpy()[rows.places]
    trials = cells.sums(known).astype(int)
    fewest = np.argsort(trials.sum(axis=(1, 2, 3)), kind="stable")
    order = _by_name(rows) if rows.view.order == "name" else fewest
    return TrialCounts(rows=rows, trials=trials, gaps=cells.counts - trials, levels=levels, order=order)


def _sorted(rows: ViewRows, values: Array) -> Index:
    """Participants by name, or with the lowest mean, the largest SD or the fewest trials first."""
    if rows.view.order == "name":
        return _by_name(rows)
    own = pd.Series(values).groupby(rows.person.codes)
    keys = {"mean": own.mean, "sd": lambda: -own.std(), "trials": own.size}
    return np.argsort(np.asarray(keys[rows.view.order]()), kind="stable")


def _by_name(rows: ViewRows) -> Index:
    """S2 before S10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in rows.names]
    return np.argsort(padded, kind="stable")

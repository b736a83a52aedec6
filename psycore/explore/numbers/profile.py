"""What most views come to: a value for each participant at each place of the horizontal axis, and their means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Mask
from psycore.numerics.within import CellMeans, mean_intervals
from psycore.present import kinds


@dataclass(frozen=True, kw_only=True)
class ConditionMeans:
    rows: ViewRows
    values: Array  # (participants, panels, colours, positions); NaN where one has no trials
    trials: Array  # behind each value
    x: Array  # broadcasts against (panels, colours, positions)
    x_title: str
    y_title: str
    about: str  # a sentence on what a participant's value is
    column: str | None = None  # the factor whose levels the positions are
    levels: list[Label] | None = None
    own_x: Array | None = None  # like `values`, where participants' places differ
    smooth: tuple[Array, Array] | None = None  # x and y, each (panels, colours, points)
    # Positions this far apart are compared within participants, as the colours are. None: nothing is.
    stride: int | None = 1

    @cached_property
    def places(self) -> Array:
        return np.broadcast_to(self.x, self.values.shape[1:])

    @property
    def own_places(self) -> Array:
        return np.broadcast_to(self.x if self.own_x is None else self.own_x, self.values.shape)

    @cached_property
    def means(self) -> CellMeans:
        """Over the participants who are not excluded, each (panels, colours, positions)."""
        values = self.values[self.rows.present]
        found = np.full((4, *values.shape[1:]), np.nan)
        for family in self._families():
            part = values[:, *family]
            table = part.reshape(len(part), -1)
            if (anything := ~np.isnan(table).all(axis=1)).any():
                found[:, *family] = np.reshape(mean_intervals(table[anything]), (4, *part.shape[1:]))
        return CellMeans(*found)

    def table(self) -> pd.DataFrame:
        filled = self.means.n > 0
        panel, colour, position = np.nonzero(filled)
        numbers = {"estimate": self.means.mean[filled]}
        if self.rows.several_people:
            numbers |= {"lower": self.means.lower[filled], "upper": self.means.upper[filled]}
            numbers["participants"] = self.means.n[filled].astype(int)
        numbers["n_trials"] = self.trials[self.rows.present].sum(axis=0)[filled]
        return self._keyed(self.rows.keys(panel, colour), position, self.places[filled], numbers)

    def by_participant(self) -> pd.DataFrame:
        filled = ~np.isnan(self.values) & self.rows.present[:, None, None, None]
        person, panel, colour, position = np.nonzero(filled)
        numbers = {"estimate": self.values[filled], "n_trials": self.trials[filled]}
        return self._keyed(self.rows.keys(panel, colour, person), position, self.own_places[filled], numbers)

    @property
    def caption(self) -> str:
        if not self.rows.several_people:
            return f"{self.about} There are no intervals: they are taken over participants, and need several."
        if self.rows.view.kind == "ratings":
            return f"{self.about} The table has their 95% intervals."
        filled = ~np.isnan(self.values[self.rows.present])
        tables = [filled[:, *family].reshape(len(filled), -1) for family in self._families()]
        if not any((table.sum(axis=1) > 1).any() for table in tables):
            return f"{self.about} Means over participants have 95% intervals."
        apart = ["different people"] if any(map(_has_separate_groups, tables)) else []
        if self.rows.shape[1] > 1:
            apart.append("panels")
        limit = f", which do not serve to compare {' or '.join(apart)}" if apart else ""
        return f"{self.about} Means over participants have 95% within-participant intervals (Cousineau–Morey){limit}."

    def _families(self) -> list[tuple[int | slice, ...]]:
        """The sets of cells that share one table of intervals."""
        panels, colours, positions = self.values.shape[1:]
        if self.stride is None:
            return list(np.ndindex(panels, colours, positions))
        return [
            (panel, slice(None), slice(start, None, self.stride)) for panel, start in np.ndindex(panels, self.stride)
        ]

    def _keyed(self, keys: pd.DataFrame, position: Array, x: Array, numbers: dict[str, Array]) -> pd.DataFrame:
        x_kind = kinds.NUMBER
        if self.levels is None:
            numbers = {"x": x} | numbers
        elif self.column:
            numbers, x_kind = {"x": pd.Series(self.levels).array[position]} | numbers, kinds.LEVEL.of(self.column)
        return kinds.keyed(
            keys,
            pd.DataFrame(numbers),
            x=x_kind.headed(self.x_title),
            estimate=kinds.NUMBER.headed(self.y_title),
            participants=kinds.COUNT.headed("Participants"),
        )


def title(rows: ViewRows, name: str) -> str:
    """Of an axis with a column's means."""
    success = rows.source.measure(name).success
    if success is None:
        return rows.labels.axis(name)
    return f"Proportion {rows.labels.column(name)} = {rows.labels.level(name, success)}"


def _has_separate_groups(filled: Mask) -> bool:
    """Whether two cells that have people share none. `filled` is (people, cells)."""
    used = filled[:, filled.any(axis=0)].astype(float)
    return bool((used.T @ used == 0).any())

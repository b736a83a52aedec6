"""A table as the search for its participants and items sees it: its columns of labels, its design and its outcome."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.numerics.arrays import Array
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.partition import CLEAR, Partition

MANY_LABELS = 10  # no factor of a design has more levels
MOST_CONDITIONS = 4  # levels of a usual factor
BINS = 10  # of a numeric predictor, when its effect is taken out of the outcome
GLANCE = 2000  # rows that are enough to tell a measurement from labels
IN_ORDER = 0.9  # the rank correlation of a level's number with its value, at least
ROUNDING = 1e-9  # of the outcome's range: equal values differ from their mean by less


class Groupings:
    """A table's columns of labels, and the outcome less what the design accounts for."""

    def __init__(self, data: pd.DataFrame, outcome: pd.Series | None = None, design: Iterable[str] = ()) -> None:
        self.design = list(design)
        self.outcome_name = None if outcome is None else outcome.name
        self.data = data.loc[:, ~data.columns.duplicated()]
        values = np.zeros(len(data)) if outcome is None else _scores(outcome)
        used = np.isfinite(values) & self.data[self.design].notna().all(axis=1).to_numpy()
        if used.any() and not used.all():  # instructions and pauses are no trials
            self.data, values = self.data[used], values[used]
        self._partitions: dict[str | tuple[str, ...], Partition] = {}
        self.scores = self.residuals = np.nan_to_num(values)
        for name in self.design:
            self.residuals = self.binned(name).without(self.residuals)

    def __getitem__(self, name: str) -> Partition:
        if name not in self._partitions:
            self._partitions[name] = Partition.of(self.data[name])
        return self._partitions[name]

    def crossing(self, names: Sequence[str]) -> Partition:
        if len(names) < 2:
            return self[names[0]] if names else Partition("", np.zeros(len(self.data), np.intp))
        if (key := tuple(names)) not in self._partitions:
            self._partitions[key] = self.crossing(names[:-1]) * self[names[-1]]
        return self._partitions[key]

    @cached_property
    def labelled(self) -> list[Partition]:
        """The columns that vary and could hold labels: text, or whole numbers."""
        names = [name for name, column in self.data.items() if name != self.outcome_name and _may_be_labels(column)]
        return [self[name] for name in names if self[name].count > 1]

    def holds_a_predictor(self, column: Partition) -> bool:
        """Whether a predictor is a property of its labels, so that they are the cases on which its test rests."""
        held = [self[name] for name in self.design if self[name].count > 1 and column.determines(self[name])]
        return any(each.count <= column.count / 2 or _is_measure_of(column, each) for each in held)

    def names_cells(self, column: Partition, others: Sequence[Partition] = ()) -> bool:
        """Whether it only spells out the cells of the design's factors and of `others`, as a trigger code does."""
        factors = [name for name in self.design if not self[name].numeric or self[name].count <= MANY_LABELS]
        factors += [other.name for other in others if other.count <= MOST_CONDITIONS]
        parts = [name for name in dict.fromkeys(factors) if column.determines(self[name])]
        return self.crossing(parts).count == column.count

    def restates_the_outcome(self, column: Partition) -> bool:
        """As the number of misses restates the number of hits."""
        span = np.ptp(self.scores)
        fixed = span > 0 and np.allclose(column.without(self.scores), 0, atol=ROUNDING * span)
        return column.numeric and bool(fixed) and not column.together and not self.holds_a_predictor(column)

    def changes_an_effect(self, column: Partition, values: Array, level: float = CLEAR) -> bool:
        cells = (column * self.binned(name) for name in self.design)
        return any(each.repeats and each.clusters(values, level) for each in cells)

    def binned(self, name: str) -> Partition:
        column = self.data[name]
        if not columns.is_number(column) or column.head(GLANCE).nunique() <= 2 * BINS:
            return self[name]
        return Partition.of(pd.qcut(column, BINS, labels=False, duplicates="drop"))


def _is_measure_of(column: Partition, predictor: Partition) -> bool:
    """As a word's frequency is. Labels that rise with the predictor only number its levels."""
    if not predictor.numeric or predictor.count <= MANY_LABELS:
        return False
    values = pd.Series(predictor.numbers[predictor.codes[column.first_rows]])
    return not column.numeric or abs(values.rank().corr(pd.Series(column.numbers).rank())) < IN_ORDER


def _may_be_labels(column: pd.Series) -> bool:
    glance = column.iloc[:: max(len(column) // GLANCE, 1)]
    if glance.isna().mean() > 0.5:
        return False
    if columns.is_number(column):
        return bool((glance.dropna() % 1 == 0).all()) or hinted(str(column.name), "participant")
    return column.dtype != object or all(np.isscalar(cell) for cell in glance.dropna())


def _scores(outcome: pd.Series) -> Array:
    """The outcome as numbers, without the extremes that would drown the differences between groups."""
    if not columns.is_number(outcome):
        codes = columns.factor(outcome).codes
        return np.where(codes < 0, np.nan, codes)
    values = outcome.to_numpy(float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    lowest, highest = np.quantile(finite, [0.01, 0.99]) if len(finite) else (0, 0)
    return np.clip(values, lowest, highest) if lowest < highest else values

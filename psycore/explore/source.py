"""A table whose columns are coded once, so that going from view to view costs only sums."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns
from psycore.tables.columns import Factor

SUCCESS = r"correct|corr|right|hit|yes|true"


class ColumnValues(NamedTuple):
    values: Array
    scores: Array  # the same, but 0 and 1 for a column with two values
    success: object = None  # of a column with two values, the one that counts as 1


class CodedTable:
    """The rows that are analysed, and after them any that steps have excluded."""

    def __init__(self, data: pd.DataFrame, excluded: pd.DataFrame | None = None) -> None:
        self.data = data if excluded is None or excluded.empty else pd.concat([data, excluded])
        self.kept = np.arange(len(self.data)) < len(data)
        self._factors: dict[str, Factor] = {}
        self._measures: dict[str, ColumnValues] = {}
        self._people: dict[tuple[str, ...], Factor] = {}

    def column(self, name: str) -> pd.Series:
        return columns.one(self.data, name)

    def factor(self, name: str) -> Factor:
        if name not in self._factors:
            self._factors[name] = columns.factor(self.column(name))
        return self._factors[name]

    def measure(self, name: str) -> ColumnValues:
        """A column as numbers, with NaN for a gap."""
        if name not in self._measures:
            self._measures[name] = self._measured(name)
        return self._measures[name]

    def people(self, names: Sequence[str]) -> Factor:
        """Levels are tuples, of the columns that together name one person. Without any, all rows are one person's."""
        if (key := tuple(names)) not in self._people:
            codes, levels = np.zeros(len(self.data), np.intp), [()]
            for part in map(self.factor, names):
                known, size = (codes >= 0) & (part.codes >= 0), len(part.levels)
                found, pairs = pd.factorize((codes * size + part.codes)[known], sort=True)
                levels = [(*levels[pair // size], part.levels[pair % size]) for pair in pairs.tolist()]
                codes = np.full(len(known), -1)
                codes[known] = found
            self._people[key] = Factor(codes, levels)
        return self._people[key]

    def _measured(self, name: str) -> ColumnValues:
        column = self.column(name)
        if columns.is_number(column):
            values = column.to_numpy(float, na_value=np.nan)
            known = values[self.kept & ~np.isnan(values)]
            low, high = (known.min(), known.max()) if len(known) else (0, 0)
            if low == high or ((known != low) & (known != high)).any():
                return ColumnValues(values, values)
            return ColumnValues(values, np.select([values == high, values == low], [1, 0], np.nan), high)
        codes, levels = self.factor(name)
        used = np.flatnonzero(np.bincount(codes[self.kept] + 1)[1:])
        if len(used) != 2:
            try:
                values = columns.numbers(columns.undeclared(column))
            except InputError as error:
                raise InputError(f"This view needs numbers, or a column with two values. {error}") from None
            return ColumnValues(values, values)
        named = [code for code in used if re.fullmatch(SUCCESS, words.label(levels[code]).lower())]
        success = (named or used)[-1]
        scores = np.where(np.isin(codes, used), codes == success, np.nan)
        return ColumnValues(scores, scores, levels[success])


def person_name(person: tuple[object, ...]) -> str:
    """As the models spell it: 3, or Exp1:3."""
    return ":".join(map(words.label, person))

"""What each column could serve as, judged by its name and its values."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.tables import columns
from psycore.tables.grouping import Groupings
from psycore.tables.hints import hinted
from psycore.tables.participants import find_participant

SAMPLE = 20_000
FEW = 12  # a number with no more distinct values than this may be a condition
MOST_GRADES = 30  # levels of a stimulus that an experimenter lists
# Text with more labels than these names items or people, and is not offered as a condition, or as a predictor.
MOST_CONDITIONS, MOST_LABELS = 100, 500


class Column(NamedTuple):
    name: str
    numeric: bool
    distinct: int  # of a long table with very many, at least this many
    gaps: int


class Roles:
    """Each list holds the columns that can serve, most likely first."""

    def __init__(self, data: pd.DataFrame, only: Iterable[str] | None = None) -> None:
        self.data, self.columns = data, {}
        nameable = (name for name in data.columns.drop_duplicates(keep=False) if isinstance(name, str))
        data = columns.select(data, nameable if only is None else only)
        sample = data if len(data) <= SAMPLE else data.iloc[np.linspace(0, len(data) - 1, SAMPLE).astype(int)]
        for name, column in data.items():
            distinct = sample[name].nunique()
            exact = column.nunique() if distinct < SAMPLE / 4 < len(sample) < len(data) else distinct
            self.columns[name] = Column(name, columns.is_number(column), exact, int(column.isna().sum()))

    @property
    def numeric(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.numeric]

    def varying(self, but: Iterable[str | None] = ()) -> list[str]:
        return [name for name, column in self.columns.items() if column.distinct > 1 and name not in but]

    def numbers(self, role: str, but: Iterable[str | None] = ()) -> list[str]:
        names = [name for name in self.varying(but) if self.columns[name].numeric]
        if role == "outcome":
            names.sort(key=lambda name: -self.columns[name].distinct)
        elif role == "stimulus":
            names.sort(key=lambda name: not self._graded(name))
        return self._ranked(names, role)

    def groups(self, role: str, but: Iterable[str | None] = ()) -> list[str]:
        return self._ranked(
            [
                name
                for name in self.varying(but)
                if self.columns[name].distinct <= min(len(self.data), SAMPLE) / 1.5 or hinted(name, role)
            ],
            role,
        )

    def two_valued(self, but: Iterable[str | None] = ()) -> list[str]:
        return self._ranked([name for name in self.varying(but) if self.columns[name].distinct == 2], "response")

    def responses(self, but: Iterable[str | None] = ()) -> list[str]:
        """Also those with a third value, such as a timeout, so that the fit can say what to do about it."""
        return self.two_valued(but) + self._ranked(
            [name for name in self.varying(but) if self.columns[name].distinct in (3, 4)], "response"
        )

    def answer_to(self, stimulus: str) -> str | None:
        """The two-valued column that follows the stimulus most closely: a design's own factors are balanced over it."""
        sample = self.data.head(SAMPLE)
        level = sample[stimulus].rank(pct=True)
        gaps = {
            name: np.ptp(level.groupby(sample[name]).mean().fillna(0.5))
            for name in self.two_valued([stimulus])
            if sample[name].count()
        }
        return max(gaps, key=gaps.__getitem__, default=None)

    def standard_for(self, stimulus: str, names: list[str]) -> str | None:
        """A column that is named as a standard, or a constant one that is named like the stimulus: contrast2."""
        twins = (name for name in names if name.rstrip("0123456789") == stimulus.rstrip("0123456789"))
        return self.guess("standard", names) or next((n for n in twins if self.columns[n].distinct == 1), None)

    def conditions(self, but: Iterable[str | None] = ()) -> list[str]:
        limit = {name: FEW if column.numeric else MOST_CONDITIONS for name, column in self.columns.items()}
        return self._ranked(
            [name for name in self.varying(but) if self.columns[name].distinct <= limit[name]], "condition"
        )

    def predictors(self, but: Iterable[str | None] = ()) -> list[str]:
        return [
            name
            for name in self.varying(but)
            if self.columns[name].numeric or self.columns[name].distinct <= MOST_LABELS
        ]

    def guess(self, role: str, names: Iterable[str]) -> str | None:
        """The first of `names` whose name suggests the role."""
        return next((name for name in names if hinted(name, role)), None)

    @cached_property
    def participant(self) -> str | None:
        return find_participant(Groupings(self.data)) if len(self.data) else None

    def _graded(self, name: str) -> bool:
        """A few fractional values are physical levels, where whole numbers may only index them."""
        return (
            hinted(name, "stimulus")
            and self.data[name].dtype.kind == "f"
            and self.columns[name].distinct <= MOST_GRADES
        )

    def _ranked(self, names: list[str], role: str) -> list[str]:
        def rank(name: str) -> tuple[bool, bool, bool]:
            other = hinted(name, "bookkeeping") or (role != "participant" and hinted(name, "participant"))
            return not hinted(name, role), other, self.columns[name].gaps > len(self.data) / 2

        return sorted(names, key=rank)

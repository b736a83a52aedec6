"""Steps that change the labels of one column."""

from typing import Annotated

import pandas as pd
from msgspec import Meta

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.expressions.wording import MOST_VALUES
from psycore.tables.steps.base import ColumnStep, Some, StepResult, Tables
from psycore.tables.steps.matching import find


class _InPlace(ColumnStep, frozen=True, kw_only=True):
    column: str

    def default_name(self) -> str:
        return self.column


class Missing(_InPlace, frozen=True, kw_only=True, tag="missing"):
    codes: Some
    as_spelled: bool = False

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        column = data[self.column]
        found = find(column, self.codes, self.as_spelled)
        masked = (column.astype("boolean") if column.dtype == bool else column).mask(found.places >= 0)
        return StepResult(self.holding(data, columns.numbers_if_all_are(masked)), doubts=found.doubts)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        codes = words.listing(self.codes, MOST_VALUES)
        return f"Treat {codes} in {labels.column(self.column)} as missing{self.named(labels)}"


class Recode(_InPlace, frozen=True, kw_only=True, tag="recode"):
    """Old labels to new ones. If only numbers are left, the column is numeric."""

    labels: dict[str, Label]
    as_spelled: bool = False

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        codes, levels = columns.factor(data[self.column])
        found = find(pd.Series(map(words.label, levels), name=self.column), self.labels, self.as_spelled)
        given = list(self.labels.values())
        new = [words.label(old if place < 0 else given[place]) for old, place in zip(levels, found.places, strict=True)]
        values = pd.Series(new, dtype="str").reindex(codes)
        if isinstance(data[self.column].dtype, pd.CategoricalDtype):
            values = values.astype(pd.CategoricalDtype(list(dict.fromkeys(new))))
        else:
            values = columns.numbers_if_all_are(values)
        return StepResult(self.holding(data, values), doubts=found.doubts)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        changes = words.listing((f"{old} to {words.label(new)}" for old, new in self.labels.items()), MOST_VALUES)
        return f"Recode {labels.column(self.column)} ({changes}){self.named(labels)}"


class MarkFactor(_InPlace, frozen=True, kw_only=True, tag="factor"):
    levels: tuple[Label, ...] = ()  # these come first; the first is the reference

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        found = find(data[self.column], self.levels, as_spelled=True)  # as models spell the order of levels
        if self.levels:
            found.required()
        factor = pd.Categorical.from_codes(*columns.factor(data[self.column], self.levels))
        return StepResult(self.holding(data, factor), doubts=found.doubts)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        order = words.listing((labels.level(self.column, level) for level in self.levels), MOST_VALUES)
        first = f" with {order} first" if order else ""
        return f"Treat {labels.column(self.column)} as a factor{first}{self.named(labels)}"


class Extract(ColumnStep, frozen=True, kw_only=True, tag="extract"):
    column: str
    separator: Annotated[str, Meta(min_length=1)] = "_"
    part: Annotated[int, Meta(ge=1, le=1000)] = 1

    def default_name(self) -> str:
        return f"{self.column}_{self.part}"

    def values(self, data: pd.DataFrame) -> pd.Series:
        codes, levels = columns.factor(data[self.column])
        pieces = [words.label(level).split(self.separator) for level in levels]
        if short := [level for level, parts in zip(levels, pieces, strict=True) if len(parts) < self.part]:
            raise InputError(f"{short[0]!r} has no part {self.part} when it is split at {self.separator!r}.")
        return pd.Series([parts[self.part - 1] for parts in pieces], dtype="str").reindex(codes)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Take part {self.part} of {labels.column(self.column)}, split at {self.separator!r}{self.named(labels)}"

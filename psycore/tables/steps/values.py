"""Steps that change the labels of one column."""

from typing import Annotated

import pandas as pd
from msgspec import Meta

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.steps.base import ColumnStep, Some
from psycore.tables.steps.computed import Centre  # noqa: F401
from psycore.tables.steps.matching import among, by_spelling
from psycore.tables.steps.sequence import Previous  # noqa: F401


class _InPlace(ColumnStep, frozen=True, kw_only=True):
    column: str

    def default_name(self) -> str:
        return self.column


class Missing(_InPlace, frozen=True, kw_only=True, tag="missing"):
    codes: Some

    def values(self, data: pd.DataFrame) -> pd.Series:
        column = data[self.column]
        masked = column.astype("boolean") if column.dtype == bool else column
        return columns.numbers_if_all_are(masked.mask(columns.positions(column, self.codes) >= 0))

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Treat {words.listing(self.codes, 20)} in {labels.column(self.column)} as missing{self.named(labels)}"


class Recode(_InPlace, frozen=True, kw_only=True, tag="recode"):
    """Old labels to new ones. If only numbers are left, the column is numeric."""

    labels: dict[str, Label]

    def values(self, data: pd.DataFrame) -> pd.Series:
        codes, levels = columns.factor(data[self.column])
        new = [words.label(self.labels.get(words.label(level), level)) for level in levels]
        values = pd.Series(new, dtype="str").reindex(codes)
        if isinstance(data[self.column].dtype, pd.CategoricalDtype):
            return values.astype(pd.CategoricalDtype(list(dict.fromkeys(new))))
        return columns.numbers_if_all_are(values)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        changes = words.listing(f"{old} to {words.label(new)}" for old, new in self.labels.items())
        return f"Recode {labels.column(self.column)} ({changes}){self.named(labels)}"


class MarkFactor(_InPlace, frozen=True, kw_only=True, tag="factor"):
    levels: tuple[Label, ...] = ()  # these come first; the first is the reference

    def values(self, data: pd.DataFrame) -> pd.Categorical:
        if self.levels:
            among(data[self.column], self.levels, by_spelling)
        return pd.Categorical.from_codes(*columns.factor(data[self.column], self.levels))

    def describe(self, labels: Labels = NO_LABELS) -> str:
        order = words.listing(labels.level(self.column, level) for level in self.levels)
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

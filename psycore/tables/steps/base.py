"""What every step is, and the groups that several kinds work within."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.choices import Choices, Label
from psycore.core.errors import InputError
from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables.columns import extended
from psycore.tables.expressions.wording import MOST_VALUES

Tables = Mapping[str, pd.DataFrame]
NewColumn: TypeAlias = np.ndarray | pd.Series | pd.api.extensions.ExtensionArray  # one for each row, in their order
Some = Annotated[tuple[Label, ...], Meta(min_length=1)]
ColumnNames = Annotated[tuple[str, ...], Meta(min_length=1)]
NewName = Annotated[str, Meta(min_length=1)]
# Why a row was removed: it broke the rule, a gap left the rule undecided, or it belonged to no participant.
Cause = Literal["rule", "gap", "nameless"]


@dataclass(frozen=True)
class StepResult:
    """The table after a step, and what there is to tell about it."""

    data: pd.DataFrame
    removed: dict[Cause, Mask] = field(default_factory=dict)  # of the rows before; no row has two causes
    doubts: tuple[str, ...] = ()  # for the user
    remark: str = ""  # for the methods section
    powerless: bool = False  # a rule whose column had one value, so that it could tell nobody apart
    spared: Mask | None = None  # of the rows before: those that stay because a gap left the rule undecided


class Step(Choices, frozen=True, kw_only=True, tag_field="op"):
    changes_rows: ClassVar[bool] = False
    reshapes: ClassVar[bool] = False  # a row means something else afterwards

    def reads(self) -> list[str]:
        """The columns that the fields name."""
        fields = ("participant", "column", "right", "trial", "within")
        return distinct(name for each in fields for name in several(getattr(self, each, None)))

    def writes(self) -> list[str]:
        return []

    def deciding(self) -> list[str]:
        """The columns in which a gap can cost a row its place."""
        return self.reads()

    def sources(self, needed: set[str]) -> set[str]:
        """The columns that must be there before the step, for `needed` to be there after it."""
        return (needed - set(self.writes())) | set(self.reads())

    @property
    def typed(self) -> str | None:
        """The step's expression, if it has one."""
        return getattr(self, "expression", None) or getattr(self, "where", None)

    @property
    def removes_whole(self) -> str:
        """The column of participants, files or the like whose rows go together. Empty for most steps."""
        return getattr(self, "participant", "")

    @property
    def needs_row_order(self) -> bool:
        return False

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        raise NotImplementedError

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        return self.run(data, tables).data

    def describe(self, labels: Labels = NO_LABELS) -> str:
        """What it does, as an order that begins with its verb."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.describe()


class ColumnStep(Step, frozen=True, kw_only=True):
    """Makes one column: the one named `into`, or else the step's default. It may replace only its own source."""

    into: str | None = None

    def writes(self) -> list[str]:
        return [self.into or self.default_name()]

    def default_name(self) -> str:
        raise NotImplementedError

    def values(self, data: pd.DataFrame) -> NewColumn:
        raise NotImplementedError

    def replaceable(self) -> list[str]:
        return several(getattr(self, "column", None))

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        return StepResult(self.holding(data, self.values(data)))

    def holding(self, data: pd.DataFrame, values: NewColumn) -> pd.DataFrame:
        (name,), result = self.writes(), data.copy(deep=False)
        if name in data.columns and name not in self.replaceable():
            raise InputError(f"There is already a column {name!r}. Choose another name for the new one.")
        column = pd.Series(values.array if isinstance(values, pd.Series) else values, data.index, name=name)
        if name not in data.columns:
            return extended(data, column)
        result[name] = column
        return result

    def named(self, labels: Labels) -> str:
        """Ends a description with the new column's name, unless the step changes its own source."""
        (name,) = self.writes()
        return "" if name in self.replaceable() else f", as {labels.column(name)}"


def several(names: object) -> list[str]:
    """A field that holds a column, several, or something else."""
    if isinstance(names, str):
        return [names]
    return list(names) if isinstance(names, tuple) else []


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def group_codes(data: pd.DataFrame, within: Iterable[str]) -> np.ndarray:
    """A gap is a group like any other."""
    names = distinct(within)
    return data.groupby(names, dropna=False).ngroup().to_numpy() if names else np.zeros(len(data), int)


def per_group(values: Array, groups: np.ndarray, statistic: str) -> Array:
    return pd.Series(values).groupby(groups).transform(statistic).to_numpy(float)


def column_list(names: Iterable[str], labels: Labels, last: str = "and") -> str:
    return words.listing(map(labels.column, names), MOST_VALUES, last)


def within_each(names: tuple[str, ...], labels: Labels = NO_LABELS) -> str:
    return f" within each {column_list(names, labels)}" if names else ""

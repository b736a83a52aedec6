"""Steps that reshape the table."""

from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.errors import InputError
from psycore.numerics.arrays import Index
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.expressions.values import numbers_of
from psycore.tables.reading.sheet import check_size
from psycore.tables.steps.base import ColumnNames, Step, StepResult, Tables, column_list, distinct, several

Statistic = Literal["mean", "median", "sd", "se", "min", "max", "sum", "count"]
STATISTICS: dict[Statistic, str] = {
    "mean": "mean",
    "median": "median",
    "sd": "SD",
    "se": "standard error",
    "min": "minimum",
    "max": "maximum",
    "sum": "sum",
    "count": "number of values",
}
IN_PANDAS = {"sd": "std", "se": "sem"}


class _Reshape(Step, frozen=True, kw_only=True):
    changes_rows: ClassVar[bool] = True
    reshapes: ClassVar[bool] = True


class Lengthen(_Reshape, frozen=True, kw_only=True, tag="lengthen"):
    """Wide to long: each of `columns` becomes rows, with its name in `names` and its value in `values`."""

    columns: Annotated[tuple[str, ...], Meta(min_length=2)]
    names: str = "condition"
    values: str = "value"

    def reads(self) -> list[str]:
        return distinct(self.columns)

    def writes(self) -> list[str]:
        return [self.names, self.values]

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        wide, rest = self.reads(), data.drop(columns=self.reads())
        if self.names == self.values or self.names in rest or self.values in rest:
            raise InputError("The two new columns need names that no other column has.")
        check_size(len(data) * len(wide), rest.shape[1] + 2)
        long = rest.iloc[np.tile(np.arange(len(data)), len(wide))].reset_index(drop=True)
        long[self.names] = pd.Categorical.from_codes(np.repeat(np.arange(len(wide)), len(data)), wide)
        long[self.values] = pd.concat([data[name] for name in wide], ignore_index=True)
        return StepResult(long)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        stacked = f"{labels.column(self.values)}, with a row for each {labels.column(self.names)}"
        return f"Stack {column_list(self.columns, labels)} into {stacked}"


class _Collapse(_Reshape, frozen=True, kw_only=True):
    """Makes a new table, with a row for each combination of `by`. No other column is carried over."""

    column: str | ColumnNames
    by: tuple[str, ...] = ()

    def deciding(self) -> list[str]:
        return distinct(self.by)

    def reads(self) -> list[str]:
        return distinct([*self.deciding(), *several(self.column)])

    def sources(self, needed: set[str]) -> set[str]:
        return set(self.reads())

    def made(self, data: pd.DataFrame, groups: Index, size: int) -> list[tuple[str, pd.Series]]:
        """The new columns, each with a value for each of `size` groups."""
        raise NotImplementedError

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        placeless = data[self.deciding()].isna().any(axis=1).to_numpy()
        if placeless.all():
            raise InputError(
                f"Every row has a gap in {column_list(self.deciding(), NO_LABELS, 'or')}. Choose other columns."
            )
        data = data.loc[~placeless, self.reads()]
        by = data[distinct(self.by)]
        groups = columns.combinations(by, labelled=False).codes
        member = np.zeros(groups.max() + 1, np.intp)
        member[groups] = np.arange(len(data))  # any one row of each group
        made = [values.rename(name) for name, values in self.made(data, groups, len(member))]
        table = pd.concat([part.reset_index(drop=True) for part in [by.iloc[member], *made]], axis=1)
        if (repeated := table.columns.duplicated()).any():
            raise InputError(f"Two columns would be called {table.columns[repeated][0]!r}. Rename or recode one first.")
        return StepResult(table, {"gap": placeless})

    def for_each(self, labels: Labels) -> str:
        return f" for each {column_list(self.by, labels)}" if self.by else ""


class Summarise(_Collapse, frozen=True, kw_only=True, tag="summarise"):
    """Statistics of a column, leaving out its gaps: rt_mean, rt_sd."""

    statistics: Annotated[tuple[Statistic, ...], Meta(min_length=1)] = ("mean",)

    def made(self, data: pd.DataFrame, groups: Index, size: int) -> list[tuple[str, pd.Series]]:
        made = []
        for name in distinct(several(self.column)):
            only_counted = set(self.statistics) == {"count"}
            values = data[name].array if only_counted else numbers_of(data[name])
            grouped = pd.Series(values).groupby(groups)
            for statistic in distinct(self.statistics):
                found = (
                    grouped.sum(min_count=1) if statistic == "sum" else grouped.agg(IN_PANDAS.get(statistic, statistic))
                )
                made.append((f"{name}_{statistic}", found))
        return made

    def describe(self, labels: Labels = NO_LABELS) -> str:
        statistics = words.listing((STATISTICS[each] for each in self.statistics), len(STATISTICS))
        return f"Take the {statistics} of {column_list(several(self.column), labels)}{self.for_each(labels)}"


class Widen(_Collapse, frozen=True, kw_only=True, tag="widen"):
    """Long to wide: a column for each level of `names`, such as rt_easy and rt_hard."""

    names: str | ColumnNames

    def deciding(self) -> list[str]:
        return distinct([*self.by, *several(self.names)])

    def made(self, data: pd.DataFrame, groups: Index, size: int) -> list[tuple[str, pd.Series]]:
        if shared := set(self.by) & set(several(self.names)):
            raise InputError(f"{min(shared)!r} cannot name both the rows and the columns. Use it for one of them.")
        spread = distinct(several(self.column))
        codes, levels = columns.combinations(data[distinct(several(self.names))])
        check_size(size, len(self.by) + len(levels) * len(spread))
        rows = np.full((len(levels), size), -1)
        rows[codes, groups] = np.arange(len(data))
        if (shadowed := rows[codes, groups] != np.arange(len(data))).any():
            cell = words.listing(f"{key} {words.label(data[key].iloc[shadowed.argmax()])}" for key in self.deciding())
            raise InputError(f"There is more than one row for {cell}. Summarise first, or keep more columns apart.")
        numbered = data[spread].reset_index(drop=True)
        return [
            ("_".join([name, *map(words.label, level)]), numbered[name].reindex(places))
            for name in spread
            for level, places in zip(levels, rows, strict=True)
        ]

    def describe(self, labels: Labels = NO_LABELS) -> str:
        spread, names = column_list(several(self.column), labels), column_list(several(self.names), labels)
        return f"Spread {spread} into a column for each {names}, with one row{self.for_each(labels)}"

"""Steps that make or change one column."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns
from psycore.tables.steps.base import Number, Some, Step, Tables, among, group_codes, per_group, within_each

FUNCTIONS = {"log": np.log, "log10": np.log10, "sqrt": np.sqrt, "reciprocal": np.reciprocal}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


class ColumnStep(Step, frozen=True, kw_only=True):
    """Makes one column from `column`: the one named `into`, or else the step's default."""

    column: str
    into: str | None = None

    def writes(self) -> list[str]:
        return [self.into or self.default_name()]

    def default_name(self) -> str:
        return self.column

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        (name,), result = self.writes(), data.copy(deep=False)
        if name in data.columns and name != self.column:
            raise InputError(f"There is already a column {name!r}. Choose another name for the new one.")
        values = self.values(data)
        result[name] = values.array if isinstance(values, pd.Series) else values
        return result

    def values(self, data: pd.DataFrame) -> Any:
        raise NotImplementedError


class Missing(ColumnStep, frozen=True, kw_only=True, tag="missing"):
    codes: Some

    def values(self, data: pd.DataFrame) -> pd.Series:
        column = data[self.column]
        masked = column.astype("boolean") if column.dtype == bool else column
        return columns.numbers_if_all_are(masked.mask(among(column, self.codes)))

    def describe(self) -> str:
        return f"Treat {words.listing(self.codes, 20)} in {self.column} as missing"


class Recode(ColumnStep, frozen=True, kw_only=True, tag="recode"):
    """Old labels to new ones. If only numbers are left, the column is numeric."""

    labels: dict[str, Label]

    def values(self, data: pd.DataFrame) -> pd.Series:
        codes, levels = columns.factor(data[self.column])
        new = [words.label(self.labels.get(words.label(level), level)) for level in levels]
        values = pd.Series(new, dtype="str").reindex(codes)
        if isinstance(data[self.column].dtype, pd.CategoricalDtype):
            return values.astype(pd.CategoricalDtype(list(dict.fromkeys(new))))
        return columns.numbers_if_all_are(values)

    def describe(self) -> str:
        return (
            f"Recode {self.column}: {words.listing(f'{old} → {words.label(new)}' for old, new in self.labels.items())}"
        )


class MarkFactor(ColumnStep, frozen=True, kw_only=True, tag="factor"):
    levels: tuple[Label, ...] = ()  # these come first; the first is the reference

    def values(self, data: pd.DataFrame) -> pd.Categorical:
        among(data[self.column], self.levels, required=bool(self.levels))
        return pd.Categorical.from_codes(*columns.factor(data[self.column], self.levels))

    def describe(self) -> str:
        return f"Treat {self.column} as a factor" + (
            f", in the order {words.listing(self.levels)}" if self.levels else ""
        )


class Centre(ColumnStep, frozen=True, kw_only=True, tag="centre"):
    standardise: bool = False
    within: tuple[str, ...] = ()

    def default_name(self) -> str:
        return f"{self.column}_{'z' if self.standardise else 'c'}"

    def values(self, data: pd.DataFrame) -> Array:
        values = columns.numbers(data[self.column])
        spread = per_group(values, data, self.within, "std") if self.standardise else np.ones(1)
        return (values - per_group(values, data, self.within, "mean")) / np.where(spread > 0, spread, np.nan)

    def describe(self) -> str:
        return (
            f"{'Standardise' if self.standardise else 'Centre'} {self.column}{within_each(self.within)}, "
            f"as {self.writes()[0]}"
        )


class Transform(ColumnStep, frozen=True, kw_only=True, tag="transform"):
    function: Literal["log", "log10", "sqrt", "reciprocal"]

    def default_name(self) -> str:
        return f"{self.function}_{self.column}"

    def values(self, data: pd.DataFrame) -> Array:
        return _computed(
            FUNCTIONS[self.function], [columns.numbers(data[self.column])], f"The {self.function} of {self.column!r}"
        )

    def describe(self) -> str:
        return f"Take the {self.function} of {self.column}, as {self.writes()[0]}"


class Arithmetic(ColumnStep, frozen=True, kw_only=True, tag="arithmetic"):
    operator: Literal["+", "-", "*", "/", "=="]
    right: str | Number  # a column or a number

    def default_name(self) -> str:
        return f"{self.column} {self.operator} {words.label(self.right)}"

    def values(self, data: pd.DataFrame) -> Array:
        left = data[self.column]
        right = data[self.right] if isinstance(self.right, str) else pd.Series(self.right, data.index)
        if self.operator == "==":  # 1 or 0, as for scoring a response against the right answer
            codes, levels = columns.factor(left)
            return np.where(left.isna() | right.isna(), np.nan, codes == columns.positions(right, levels))
        return _computed(OPERATORS[self.operator], [columns.numbers(left), columns.numbers(right)], self.default_name())

    def describe(self) -> str:
        return f"Compute {self.default_name()}" + (f", as {self.into}" if self.into else "")


class Previous(ColumnStep, frozen=True, kw_only=True, tag="previous"):
    """From the row above; or, given a column of trial numbers, from the trial numbered one less."""

    within: tuple[str, ...] = ()
    trial: str | None = None

    def default_name(self) -> str:
        return f"previous_{self.column}"

    def values(self, data: pd.DataFrame) -> pd.Series:
        group = group_codes(data, self.within)
        number = (
            columns.numbers(data[self.trial])
            if self.trial
            else pd.Series(group).groupby(group).cumcount().to_numpy(float)
        )
        known = np.flatnonzero(~np.isnan(number))
        index = pd.MultiIndex.from_arrays([group[known], number[known]])
        if not index.is_unique:
            raise InputError(
                f"{self.trial!r} repeats a number{within_each(self.within)}. Also split by block or session."
            )
        rows = np.append(known, -1)[index.get_indexer(pd.MultiIndex.from_arrays([group, number - 1]))]
        return data[self.column].reset_index(drop=True).reindex(rows)

    def describe(self) -> str:
        return f"Take the previous trial's {self.column}{within_each(self.within)}, as {self.writes()[0]}"


class Extract(ColumnStep, frozen=True, kw_only=True, tag="extract"):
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

    def describe(self) -> str:
        return f"Take part {self.part} of {self.column}, split at {self.separator!r}, as {self.writes()[0]}"


def _computed(function: Any, arguments: list[Array], what: str) -> Array:
    with np.errstate(all="ignore"):
        result = function(*arguments)
    if (bad := ~np.isfinite(result) & ~np.isnan(arguments).any(axis=0)).any():
        raise InputError(
            f"{what} is undefined in {words.count(int(bad.sum()), 'row')} (first at the value "
            f"{arguments[-1][bad][0]:g}). "
            "Drop those rows first, or treat that value as missing."
        )
    return result

"""The steps that prepare a table. Each is plain JSON, and says which columns it reads and writes."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore import words
from psycore.choices import Choices, Label
from psycore.errors import InputError
from psycore.numerics.arrays import Array, Mask
from psycore.tables import columns
from psycore.tables.reading.sheet import check_size

Tables = Mapping[str, pd.DataFrame]
Some = Annotated[tuple[Label, ...], Meta(min_length=1)]
Number = Annotated[float, Meta(ge=-1e60, le=1e60)]
MAD_TO_SD = 1.4826
TESTS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
FUNCTIONS = {"log": np.log, "log10": np.log10, "sqrt": np.sqrt, "reciprocal": np.reciprocal}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


class Step(Choices, frozen=True, kw_only=True, tag_field="op"):
    changes_rows: ClassVar[bool] = False

    def reads(self) -> list[str]:
        """The columns that the fields name."""
        named = [getattr(self, field, None) for field in ("column", "participant", "right", "trial")]
        return list(dict.fromkeys([*(name for name in named if isinstance(name, str)), *getattr(self, "within", ())]))

    def writes(self) -> list[str]:
        return []

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        raise NotImplementedError

    def describe(self) -> str:
        """For a step that removes rows, which ones; for any other, what it does."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return "Remove " * isinstance(self, RowStep) + self.describe()


class RowStep(Step, frozen=True, kw_only=True):
    changes_rows: ClassVar[bool] = True

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        return data[~self.removes(data)]

    def removes(self, data: pd.DataFrame) -> Mask:
        raise NotImplementedError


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


class Filter(RowStep, frozen=True, kw_only=True, tag="filter"):
    column: str
    test: Literal["is", "<", "<=", ">", ">=", "is missing"] = "is"
    values: tuple[Label, ...] = ()
    keep: bool = True

    def removes(self, data: pd.DataFrame) -> Mask:
        column = data[self.column]
        if self.test == "is missing":
            return column.isna().to_numpy() != self.keep
        if self.test == "is":
            return _among(column, self.values, required=True) != self.keep
        if len(self.values) != 1 or isinstance(self.values[0], str):
            raise InputError(f"The test {self.test} compares with one number.")
        return TESTS[self.test](columns.numbers(column), self.values[0]) != self.keep

    def describe(self) -> str:
        test = {"is": "", "is missing": "missing", "<": "below ", "<=": "at most ", ">": "above ", ">=": "at least "}[
            self.test
        ]
        return f"rows where {self.column} was {'not ' * self.keep}{test}{words.listing(self.values, 20, 'or')}"


class Exclude(RowStep, frozen=True, kw_only=True, tag="exclude"):
    participant: str
    values: Some

    def removes(self, data: pd.DataFrame) -> Mask:
        return _among(data[self.participant], self.values, required=True)

    def describe(self) -> str:
        return f"the rows of {self.participant} {words.listing(self.values, 20)}"


class ExcludeByRule(RowStep, frozen=True, kw_only=True, tag="exclude_by_rule"):
    """Participants whose mean, median or count of a column lies outside the bounds, or who have no value in it."""

    participant: str
    column: str
    statistic: Literal["mean", "median", "count"] = "mean"
    lower: Number | None = None
    upper: Number | None = None

    def removes(self, data: pd.DataFrame) -> Mask:
        values = (
            np.where(data[self.column].notna(), 1, np.nan)
            if self.statistic == "count"
            else columns.numbers(data[self.column])
        )
        score = _per_group(values, data, (self.participant,), self.statistic).round(12)
        return _outside(score, self.lower, self.upper) | np.isnan(score)

    def describe(self) -> str:
        return f"each {self.participant} whose {self.statistic} of {self.column} was {_beyond(self.lower, self.upper)}"


class Trim(RowStep, frozen=True, kw_only=True, tag="trim"):
    column: str
    method: Literal["bounds", "sd", "mad"] = "bounds"
    lower: Number | None = None
    upper: Number | None = None
    limit: Annotated[float, Meta(gt=0, le=1000)] = 2.5
    within: tuple[str, ...] = ()

    def removes(self, data: pd.DataFrame) -> Mask:
        values = columns.numbers(data[self.column])
        if self.method == "bounds":
            return _outside(values, self.lower, self.upper)
        if self.lower is not None or self.upper is not None:
            raise InputError("Trim by bounds and by spread in two separate steps.")
        distance = np.abs(values - _per_group(values, data, self.within, "mean" if self.method == "sd" else "median"))
        spread = (
            _per_group(values, data, self.within, "std")
            if self.method == "sd"
            else MAD_TO_SD * _per_group(distance, data, self.within, "median")
        )
        # A spread of zero gives no scale to judge by. The margin keeps rounding from deciding a tie.
        return (distance > self.limit * spread * (1 + 1e-12)) & (spread > 0)

    def describe(self) -> str:
        if self.method == "bounds":
            return f"rows with {self.column} {_beyond(self.lower, self.upper)}"
        unit = "SDs from the mean" if self.method == "sd" else "scaled MADs from the median"
        return f"rows with {self.column} more than {self.limit:g} {unit}{_within(self.within)}"


class Missing(ColumnStep, frozen=True, kw_only=True, tag="missing"):
    codes: Some

    def values(self, data: pd.DataFrame) -> pd.Series:
        column = data[self.column]
        masked = column.astype("boolean") if column.dtype == bool else column
        return columns.numbers_if_all_are(masked.mask(_among(column, self.codes)))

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
        _among(data[self.column], self.levels, required=bool(self.levels))
        return pd.Categorical.from_codes(*columns.factor(data[self.column], self.levels))

    def describe(self) -> str:
        return f"Treat {self.column} as a factor" + f", in the order {words.listing(self.levels)}" * bool(self.levels)


class Centre(ColumnStep, frozen=True, kw_only=True, tag="centre"):
    standardise: bool = False
    within: tuple[str, ...] = ()

    def default_name(self) -> str:
        return f"{self.column}_{'z' if self.standardise else 'c'}"

    def values(self, data: pd.DataFrame) -> Array:
        values = columns.numbers(data[self.column])
        spread = _per_group(values, data, self.within, "std") if self.standardise else np.ones(1)
        return (values - _per_group(values, data, self.within, "mean")) / np.where(spread > 0, spread, np.nan)

    def describe(self) -> str:
        return f"{'Standardise' if self.standardise else 'Centre'} {self.column}{_within(self.within)}, as {self.writes()[0]}"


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
        return f"Compute {self.default_name()}" + f", as {self.into}" * bool(self.into)


class Previous(ColumnStep, frozen=True, kw_only=True, tag="previous"):
    """From the row above; or, given a column of trial numbers, from the trial numbered one less."""

    within: tuple[str, ...] = ()
    trial: str | None = None

    def default_name(self) -> str:
        return f"previous_{self.column}"

    def values(self, data: pd.DataFrame) -> pd.Series:
        group = _groups(data, self.within)
        number = (
            columns.numbers(data[self.trial])
            if self.trial
            else pd.Series(group).groupby(group).cumcount().to_numpy(float)
        )
        known = np.flatnonzero(~np.isnan(number))
        index = pd.MultiIndex.from_arrays([group[known], number[known]])
        if not index.is_unique:
            raise InputError(f"{self.trial!r} repeats a number{_within(self.within)}. Also split by block or session.")
        rows = np.append(known, -1)[index.get_indexer(pd.MultiIndex.from_arrays([group, number - 1]))]
        return data[self.column].reset_index(drop=True).reindex(rows)

    def describe(self) -> str:
        return f"Take the previous trial's {self.column}{_within(self.within)}, as {self.writes()[0]}"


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


class Lengthen(Step, frozen=True, kw_only=True, tag="lengthen"):
    """Wide to long: each of `columns` becomes rows, with its name in `names` and its value in `values`."""

    changes_rows: ClassVar[bool] = True
    columns: Annotated[tuple[str, ...], Meta(min_length=2)]
    names: str = "condition"
    values: str = "value"

    def reads(self) -> list[str]:
        return list(dict.fromkeys(self.columns))

    def writes(self) -> list[str]:
        return [self.names, self.values]

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        wide, rest = self.reads(), data.drop(columns=self.reads())
        if self.names == self.values or self.names in rest or self.values in rest:
            raise InputError("The two new columns need names that no other column has.")
        check_size(len(data) * len(wide), rest.shape[1] + 2)
        long = rest.iloc[np.tile(np.arange(len(data)), len(wide))].reset_index(drop=True)
        long[self.names] = pd.Categorical.from_codes(np.repeat(np.arange(len(wide)), len(data)), wide)
        long[self.values] = pd.concat([data[name] for name in wide], ignore_index=True)
        return long

    def describe(self) -> str:
        return f"Stack {words.listing(self.columns)} into {self.names} and {self.values}"


class Join(Step, frozen=True, kw_only=True, tag="join"):
    """Add `columns` from the named table, which has one row for each value of `column` (there called `key`)."""

    table: str
    column: str
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    key: str | None = None

    def writes(self) -> list[str]:
        return list(self.columns)

    def joined(self, tables: Tables) -> pd.DataFrame:
        if self.table not in tables:
            raise InputError(f"The table {self.table!r} is needed too. Load it.")
        return columns.select(tables[self.table], [self.key or self.column, *self.columns])

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        other = self.joined(tables)
        other = other[other.iloc[:, 0].notna()].reset_index(drop=True)
        keys = other.iloc[:, 0]
        if keys.duplicated().any():
            raise InputError(
                f"{self.table!r} has more than one row for {words.label(keys[keys.duplicated()].iloc[0])!r}. Keep one."
            )
        if clash := [name for name in self.columns if name in data.columns]:
            raise InputError(f"Both tables have a column {clash[0]!r}. Leave it out of the join.")
        rows = columns.positions(data[self.column], keys.tolist())
        if (rows < 0).all():
            raise InputError(
                f"No {self.column!r} occurs in {self.table!r}, which has {words.listing(keys)}. Check the spelling."
            )
        return pd.concat([data, other[list(dict.fromkeys(self.columns))].reindex(rows).set_axis(data.index)], axis=1)

    def describe(self) -> str:
        return f"Add {words.listing(self.columns)} from {self.table}, matched on {self.column}"


AnyStep = (
    Filter
    | Exclude
    | ExcludeByRule
    | Trim
    | Missing
    | Recode
    | MarkFactor
    | Centre
    | Transform
    | Arithmetic
    | Previous
    | Extract
    | Lengthen
    | Join
)


def _among(column: pd.Series, values: tuple[Label, ...], required: bool = False) -> Mask:
    found = columns.positions(column, values) >= 0
    if required and not found.any():
        holds = words.listing(columns.factor(column).levels)
        raise InputError(
            f"Column {column.name!r} never holds {words.listing(values, 6, 'or') or 'a chosen value'}. It holds {holds}."
        )
    return found


def _groups(data: pd.DataFrame, within: tuple[str, ...]) -> np.ndarray:
    return (
        data.groupby(list(dict.fromkeys(within)), dropna=False).ngroup().to_numpy()
        if within
        else np.zeros(len(data), int)
    )


def _per_group(values: Array, data: pd.DataFrame, within: tuple[str, ...], statistic: str) -> Array:
    return pd.Series(values).groupby(_groups(data, within)).transform(statistic).to_numpy(float)


def _outside(values: Array, lower: float | None, upper: float | None) -> Mask:
    if lower is None and upper is None:
        raise InputError("Give a lowest value, a highest value, or both.")
    return (values < (-np.inf if lower is None else lower)) | (values > (np.inf if upper is None else upper))


def _computed(function: Any, arguments: list[Array], what: str) -> Array:
    with np.errstate(all="ignore"):
        result = function(*arguments)
    if (bad := ~np.isfinite(result) & ~np.isnan(arguments).any(axis=0)).any():
        raise InputError(
            f"{what} is undefined in {words.count(int(bad.sum()), 'row')} (first at the value {arguments[-1][bad][0]:g}). "
            "Drop those rows first, or treat that value as missing."
        )
    return result


def _beyond(lower: float | None, upper: float | None) -> str:
    return " or ".join(
        f"{side} {words.label(bound)}" for side, bound in (("below", lower), ("above", upper)) if bound is not None
    )


def _within(names: tuple[str, ...]) -> str:
    return f" within each {words.listing(names)}" if names else ""

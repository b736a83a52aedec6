"""Steps that remove rows."""

from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.tables import columns
from psycore.tables.steps.base import Number, Some, Step, Tables, among, per_group, within_each

MAD_TO_SD = 1.4826
WORDS = {"is": "", "is missing": "missing", "<": "below ", "<=": "at most ", ">": "above ", ">=": "at least "}
TESTS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class RowStep(Step, frozen=True, kw_only=True):
    changes_rows: ClassVar[bool] = True

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        return data[~self.removes(data)]

    def removes(self, data: pd.DataFrame) -> Mask:
        raise NotImplementedError

    @property
    def title(self) -> str:
        return f"Remove {self.describe()}"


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
            return among(column, self.values, required=True) != self.keep
        if len(self.values) != 1 or isinstance(self.values[0], str):
            raise InputError(f"The test {self.test} compares with one number.")
        return TESTS[self.test](columns.numbers(column), self.values[0]) != self.keep

    def describe(self) -> str:
        test = WORDS[self.test] + words.listing(self.values, 20, "or")
        return f"rows where {self.column} was {'not ' if self.keep else ''}{test}"


class Exclude(RowStep, frozen=True, kw_only=True, tag="exclude"):
    participant: str
    values: Some

    def removes(self, data: pd.DataFrame) -> Mask:
        return among(data[self.participant], self.values, required=True)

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
        score = per_group(values, data, (self.participant,), self.statistic).round(12)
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
        distance = np.abs(values - per_group(values, data, self.within, "mean" if self.method == "sd" else "median"))
        spread = (
            per_group(values, data, self.within, "std")
            if self.method == "sd"
            else MAD_TO_SD * per_group(distance, data, self.within, "median")
        )
        # A spread of zero gives no scale to judge by. The margin keeps rounding from deciding a tie.
        return (distance > self.limit * spread * (1 + 1e-12)) & (spread > 0)

    def describe(self) -> str:
        if self.method == "bounds":
            return f"rows with {self.column} {_beyond(self.lower, self.upper)}"
        unit = "SDs from the mean" if self.method == "sd" else "scaled MADs from the median"
        return f"rows with {self.column} more than {self.limit:g} {unit}{within_each(self.within)}"


def _outside(values: Array, lower: float | None, upper: float | None) -> Mask:
    if lower is None and upper is None:
        raise InputError("Give a lowest value, a highest value, or both.")
    return (values < (-np.inf if lower is None else lower)) | (values > (np.inf if upper is None else upper))


def _beyond(lower: float | None, upper: float | None) -> str:
    return " or ".join(
        f"{side} {words.label(bound)}" for side, bound in (("below", lower), ("above", upper)) if bound is not None
    )

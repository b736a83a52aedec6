"""Steps that remove rows."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.numerics.arrays import MAD_TO_SD, Array, Mask
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.columns import Finite
from psycore.tables.expressions.evaluate import Evaluator
from psycore.tables.expressions.parser import read_expression
from psycore.tables.expressions.tree import Call, Chain, Name, Node, Number, Text, columns_in
from psycore.tables.expressions.values import Truth, numbers_of
from psycore.tables.expressions.wording import MOST_VALUES, worded
from psycore.tables.steps.base import (
    Cause,
    Some,
    Step,
    StepResult,
    Tables,
    distinct,
    group_codes,
    per_group,
    within_each,
)
from psycore.tables.steps.matching import find

TIE = 1e-12  # keeps rounding from deciding whether a value on a bound is beyond it


class RowStep(Step, frozen=True, kw_only=True):
    changes_rows: ClassVar[bool] = True
    reason: Annotated[str, Meta(max_length=500)] = ""  # the methods section gives it

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return self.action(labels) + (f" ({self.reason})" if self.reason else "")

    def why(self, labels: Labels) -> str:
        """Completes "12 rows …" or "2 participants …", for those that broke its rule."""
        return ""

    def action(self, labels: Labels) -> str:
        return f"Remove rows {self.why(labels)}"


class Filter(RowStep, frozen=True, kw_only=True, tag="filter"):
    """Keeps, or drops, the rows that pass a test of one column or meet an expression. A gap passes neither."""

    column: str | None = None
    test: Literal["is", "<", "<=", ">", ">=", "is missing"] = "is"
    values: tuple[Label, ...] = ()
    expression: str | None = None
    keep: bool = True
    as_spelled: bool = False

    @property
    def condition(self) -> Node:
        if self.expression is not None and self.column is None:
            return read_expression(self.expression)
        if self.column is None or self.expression is not None:
            raise InputError("A filter takes either a column or an expression.")
        if self.test == "is missing":
            return Call("is_missing", (Name(self.column),))
        if self.test == "is":
            return Chain(Name(self.column), (("in", Call("", tuple(Text(words.label(each)) for each in self.values))),))
        if len(self.values) != 1 or isinstance(self.values[0], str):
            raise InputError(f"The test {self.test} compares with one number.")
        return Chain(Name(self.column), ((self.test, Number(float(self.values[0]))),))

    def reads(self) -> list[str]:
        return distinct(columns_in(self.condition))

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        if self.column is not None and self.test == "is":
            found = find(data[self.column], self.values, self.as_spelled)
            passes, doubts = Truth(found.required(), data[self.column].isna().to_numpy()), found.doubts
        else:
            passes, doubts = _met(self.condition, data)
        if self.keep:
            return _without(data, {"rule": passes.false, "gap": passes.gaps}, doubts)
        return replace(_without(data, {"rule": passes.true}, doubts), spared=passes.gaps)

    def why(self, labels: Labels) -> str:
        return f"in which {worded(self.condition, labels, holds=not self.keep)}"

    def action(self, labels: Labels) -> str:
        if self.test == "is missing":  # to keep the gaps is to remove what the column marks, such as practice
            return RowStep.action(self, labels)
        return f"{'Keep' if self.keep else 'Remove'} rows in which {worded(self.condition, labels)}"


class Exclude(RowStep, frozen=True, kw_only=True, tag="exclude"):
    participant: str
    values: Some
    as_spelled: bool = False

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        found = find(data[self.participant], self.values, self.as_spelled)
        return _without(data, {"rule": found.required()}, found.doubts)

    def action(self, labels: Labels) -> str:
        names = (labels.level(self.participant, value) for value in self.values)
        return f"Remove the rows of {labels.column(self.participant)} {words.listing(names, MOST_VALUES)}"


class ExcludeByRule(RowStep, frozen=True, kw_only=True, tag="exclude_by_rule"):
    """Participants whose mean, median or count of a column lies outside the bounds, or who have no value in it."""

    participant: str
    column: str
    statistic: Literal["mean", "median", "count"] = "mean"
    lower: Finite | None = None
    upper: Finite | None = None
    where: str | None = None  # an expression for the rows that they are judged by, such as catch trials

    def reads(self) -> list[str]:
        return distinct([*super().reads(), *(columns_in(read_expression(self.where)) if self.where else [])])

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        counting, column = self.statistic == "count", data[self.column]
        values = np.where(column.notna(), 1, np.nan) if counting else numbers_of(column)
        doubts: tuple[str, ...] = ()
        if self.where:
            judged, doubts = _met(read_expression(self.where), data)
            values = np.where(judged.true, values, np.nan)
        score = per_group(values, group_codes(data, [self.participant]), self.statistic).round(12)
        beyond, blank = _outside(score, self.lower, self.upper), np.isnan(score)
        if blank.all():
            raise InputError(
                f"No row has a value of {self.column!r}{self.subset(NO_LABELS)}. "
                "If an earlier step removes those rows, put this one before it."
            )
        named = data[self.participant].notna().to_numpy()
        removed: dict[Cause, Mask] = {
            "rule": beyond & named,
            "gap": blank & named,
            "nameless": (beyond | blank) & ~named,
        }
        powerless = not counting and bool(np.nanmin(values) == np.nanmax(values))
        return replace(_without(data, removed, doubts), powerless=powerless)

    def why(self, labels: Labels) -> str:
        if self.statistic == "count":
            counted = f"number of values of {labels.column(self.column)}{self.subset(labels)}"
            return f"whose {counted} was {_beyond(self.lower, self.upper, '', labels)}"
        score = f"{self.statistic} of {labels.column(self.column)}{self.subset(labels)}"
        return f"whose {score} was {_beyond(self.lower, self.upper, self.column, labels)}"

    def action(self, labels: Labels) -> str:
        return f"Remove each {labels.column(self.participant)} {self.why(labels)}"

    def subset(self, labels: Labels) -> str:
        return f" (over rows in which {worded(read_expression(self.where), labels)})" if self.where else ""


class Trim(RowStep, frozen=True, kw_only=True, tag="trim"):
    column: str
    method: Literal["bounds", "sd", "mad"] = "bounds"
    lower: Finite | None = None
    upper: Finite | None = None
    limit: Annotated[float, Meta(gt=0, le=1000)] = 2.5
    within: tuple[str, ...] = ()

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        values = columns.numbers(data[self.column])
        if self.method == "bounds":
            return _without(data, {"rule": _outside(values, self.lower, self.upper)})
        if self.lower is not None or self.upper is not None:
            raise InputError("Trim by bounds and by spread in two separate steps.")
        groups = group_codes(data, self.within)
        if self.method == "sd":
            distance = np.abs(values - per_group(values, groups, "mean"))
            spread = per_group(values, groups, "std")
        else:
            distance = np.abs(values - per_group(values, groups, "median"))
            spread = MAD_TO_SD * per_group(distance, groups, "median")
        outlying = distance > self.limit * spread * (1 + TIE)
        return _without(data, {"rule": outlying & (spread > 0)})  # a spread of zero gives no scale to judge by

    def why(self, labels: Labels) -> str:
        if self.method == "bounds":
            where = _beyond(self.lower, self.upper, self.column, labels)
        else:
            unit = "SDs from the mean" if self.method == "sd" else "scaled MADs from the median"
            where = f"more than {self.limit:g} {unit}{within_each(self.within, labels)}"
        return f"in which {labels.column(self.column)} was {where}"


def _without(data: pd.DataFrame, removed: dict[Cause, Mask], doubts: tuple[str, ...] = ()) -> StepResult:
    return StepResult(data[~np.any(list(removed.values()), axis=0)], removed, doubts)


def _met(condition: Node, data: pd.DataFrame) -> tuple[Truth, tuple[str, ...]]:
    evaluator = Evaluator(data)
    holds, gaps = (np.broadcast_to(part, len(data)) for part in evaluator.condition(condition))
    return Truth(holds, gaps), tuple(evaluator.doubts)


def _outside(values: Array, lower: float | None, upper: float | None) -> Mask:
    if lower is None and upper is None:
        raise InputError("Give a lowest value, a highest value, or both.")
    return (values < (-np.inf if lower is None else lower)) | (values > (np.inf if upper is None else upper))


def _beyond(lower: float | None, upper: float | None, column: str, labels: Labels) -> str:
    bounds = (("below", lower), ("above", upper))
    return " or ".join(
        f"{side} {labels.amount(column, words.label(bound))}" for side, bound in bounds if bound is not None
    )

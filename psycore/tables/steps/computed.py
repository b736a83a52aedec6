"""Steps that compute a column from others."""

from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.numerics.arrays import Array, Index
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.columns import Finite
from psycore.tables.expressions.evaluate import Evaluator, settled
from psycore.tables.expressions.parser import read_expression
from psycore.tables.expressions.tree import Call, Chain, Name, Node, Number, columns_in, spelled
from psycore.tables.expressions.values import Value, as_column, numbers_of
from psycore.tables.steps.base import (
    ColumnStep,
    NewColumn,
    NewName,
    StepResult,
    Tables,
    column_list,
    distinct,
    group_codes,
    per_group,
    within_each,
)

TRANSFORMS = {
    "log": "natural logarithm",
    "log10": "base-10 logarithm",
    "sqrt": "square root",
    "reciprocal": "reciprocal",
}
MOST_BINS = 100


class _Evaluated(ColumnStep, frozen=True, kw_only=True):
    """A column that is the value of a syntax tree."""

    @property
    def node(self) -> Node:
        raise NotImplementedError

    def reads(self) -> list[str]:
        return distinct(columns_in(self.node))

    def finished(self, value: Value) -> Value:
        """The steps that certificates of format 1 hold must keep every last digit."""
        return value

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        evaluator = Evaluator(data)
        values = as_column(self.finished(evaluator.value(self.node)), len(data))
        return StepResult(self.holding(data, values), doubts=tuple(evaluator.doubts))


class Compute(_Evaluated, frozen=True, kw_only=True, tag="compute"):
    into: NewName
    expression: str

    @property
    def node(self) -> Node:
        return read_expression(self.expression)

    def replaceable(self) -> list[str]:
        return self.reads()

    def finished(self, value: Value) -> Value:
        return settled(self.node, value)

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        if isinstance(self.node, Name):  # a copy under another name keeps true and false, and the order of levels
            return StepResult(self.holding(data, data[self.node.column]))
        return super().run(data, tables)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Compute {labels.column(self.into)} as {' '.join(self.expression.split())}"


class Transform(_Evaluated, frozen=True, kw_only=True, tag="transform"):
    column: str
    function: Literal["log", "log10", "sqrt", "reciprocal"]

    @property
    def node(self) -> Node:
        if self.function == "reciprocal":
            return Chain(Number(1.0), (("/", Name(self.column)),))
        return Call(self.function, (Name(self.column),))

    def default_name(self) -> str:
        return f"{self.function}_{self.column}"

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Take the {TRANSFORMS[self.function]} of {labels.column(self.column)}{self.named(labels)}"


class Arithmetic(_Evaluated, frozen=True, kw_only=True, tag="arithmetic"):
    column: str
    operator: Literal["+", "-", "*", "/", "=="]
    right: str | Finite  # a column or a number
    as_spelled: bool = False

    @property
    def node(self) -> Node:
        right = Name(self.right) if isinstance(self.right, str) else Number(self.right)
        return Chain(Name(self.column), ((self.operator, right),))

    def default_name(self) -> str:
        return f"{self.column} {self.operator} {words.label(self.right)}"

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        if not (self.as_spelled and self.operator == "=="):
            return super().run(data, tables)
        left = data[self.column]
        right = data[self.right] if isinstance(self.right, str) else pd.Series(self.right, data.index)
        codes, levels = columns.factor(left)
        alike = codes == columns.positions(right, levels)
        return StepResult(self.holding(data, np.where(left.isna() | right.isna(), np.nan, alike)))

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Compute {f'{labels.column(self.into)} as ' if self.into else ''}{spelled(self.node)}"


class Centre(ColumnStep, frozen=True, kw_only=True, tag="centre"):
    column: str
    standardise: bool = False
    within: tuple[str, ...] = ()

    def default_name(self) -> str:
        return f"{self.column}_{'z' if self.standardise else 'c'}"

    def values(self, data: pd.DataFrame) -> Array:
        values, groups = columns.numbers(data[self.column]), group_codes(data, self.within)
        spread = per_group(values, groups, "std") if self.standardise else np.ones(1)
        return (values - per_group(values, groups, "mean")) / np.where(spread > 0, spread, np.nan)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        verb = "Standardise" if self.standardise else "Centre"
        return f"{verb} {labels.column(self.column)}{within_each(self.within, labels)}{self.named(labels)}"


class Bin(ColumnStep, frozen=True, kw_only=True, tag="bin"):
    """Numbers as a factor: cut at `edges`, or into a number of `quantiles` that hold equally many rows."""

    column: str
    edges: Annotated[tuple[Finite, ...], Meta(max_length=MOST_BINS - 1)] = ()  # a value on one goes to the bin above
    quantiles: Annotated[int, Meta(ge=2, le=MOST_BINS)] | None = None  # a value on one goes to the bin below
    within: tuple[str, ...] = ()
    names: tuple[NewName, ...] = ()  # of the bins, from the lowest

    def default_name(self) -> str:
        return f"{self.column}_bin"

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        bins = self.values(data)
        filled = np.count_nonzero(bins.value_counts())
        if not self.quantiles or filled == self.quantiles:
            return StepResult(self.holding(data, bins))
        remark = f"Equal values of {self.column} share a bin, so rows fell into only {filled} of the {self.quantiles}."
        return StepResult(self.holding(data, bins), doubts=(remark,), remark=remark)

    def values(self, data: pd.DataFrame) -> pd.Categorical:
        if bool(self.edges) == bool(self.quantiles):
            raise InputError("Give either the edges between the bins, or the number of quantiles.")
        values = columns.numbers(data[self.column])
        if self.quantiles:
            codes = _quantile_codes(values, group_codes(data, self.within), self.quantiles)
            usual: list[Label] = list(range(1, self.quantiles + 1))
        else:
            codes, usual = np.searchsorted(self.edges, values, side="right"), self._ranges()
        if self.names and not len(set(self.names)) == len(self.names) == len(usual):
            raise InputError(f"There are {len(usual)} bins, so give {len(usual)} different names, or none.")
        return pd.Categorical.from_codes(np.where(np.isnan(values), -1, codes), list(self.names) or usual)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        if self.quantiles:
            how = f"into {self.quantiles} bins by its quantiles{within_each(self.within, labels)}"
        else:
            edges = (labels.amount(self.column, words.label(edge)) for edge in self.edges)
            how = f"into bins at {words.listing(edges, 20)}"
        return f"Divide {labels.column(self.column)} {how}{self.named(labels)}"

    def _ranges(self) -> list[Label]:
        if any(low >= high for low, high in pairwise(self.edges)):
            raise InputError("Give the edges from the lowest to the highest, each once.")
        if self.within:
            raise InputError("Fixed edges are the same in every group. Leave out `within`, or use quantiles.")
        edges = [words.label(edge) for edge in self.edges]
        return [
            f"below {edges[0]}",
            *(f"{low} to below {high}" for low, high in pairwise(edges)),
            f"{edges[-1]} or more",
        ]


class Combine(ColumnStep, frozen=True, kw_only=True, tag="combine"):
    """One column from several: their labels side by side, the first that is no gap, or their mean or sum."""

    columns: Annotated[tuple[str, ...], Meta(min_length=2)]
    how: Literal["labels", "first", "mean", "sum"] = "labels"
    separator: str = "_"

    def reads(self) -> list[str]:
        return distinct(self.columns)

    def replaceable(self) -> list[str]:
        return self.reads()

    def default_name(self) -> str:
        return "_".join(self.columns) if self.how == "labels" else f"{self.columns[0]}_{self.how}"

    def values(self, data: pd.DataFrame) -> NewColumn:
        names = self.reads()
        if self.how == "labels":
            return self._side_by_side(data[names])
        if self.how == "first":
            return as_column(Evaluator(data).value(Call("coalesce", tuple(map(Name, names)))), len(data))
        total = sum(numbers_of(data[name]) for name in names)
        return total / len(names) if self.how == "mean" else total

    def describe(self, labels: Labels = NO_LABELS) -> str:
        what = {"labels": "Combine the labels", "first": "Take the first available value"}
        start = what.get(self.how, f"Take the {self.how}")
        return f"{start} of {column_list(self.columns, labels)}, as {labels.column(self.writes()[0])}"

    def _side_by_side(self, parts: pd.DataFrame) -> NewColumn:
        complete = parts.notna().all(axis=1).to_numpy()
        found = columns.combinations(parts[complete])
        labels = [self.separator.join(map(words.label, level)) for level in found.levels]
        if (repeated := pd.Index(labels).duplicated()).any():
            clash = labels[repeated.argmax()]
            raise InputError(f"Two different combinations would both be called {clash!r}. Choose another separator.")
        codes = np.full(len(parts), -1)
        codes[complete] = found.codes
        return as_column(columns.Factor(codes, labels), len(parts))


def _quantile_codes(values: Array, groups: np.ndarray, bins: int) -> Index:
    """How many of its group's quantiles (R's type 7) lie below each value. Equal values share a bin.

    Quantile k stands at the place k (n − 1) / bins among the sorted values, and a value lies above it if the
    count of smaller values exceeds that place. Whole numbers keep rounding out of it.
    """
    grouped = pd.Series(values).groupby(groups)
    smaller = grouped.rank(method="min").fillna(1).to_numpy(np.intp) - 1
    last = np.maximum(grouped.transform("count").to_numpy(np.intp) - 1, 1)
    return np.maximum(smaller * bins - 1, 0) // last

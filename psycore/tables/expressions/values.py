"""What an expression works on: numbers or labels, for each row or one for all rows, and when two are equal."""

import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.tables import columns
from psycore.tables.columns import Factor
from psycore.tables.expressions.functions import TRUTHS

Value = Array | Factor  # numbers, with NaN for a gap, or text. Either has the length of the table, or length 1
DECIMALS = 6  # that a typed or recorded number has at most
DUST = 1e-12  # the share of a number that arithmetic gets wrong, even if three digits cancel
EXACTLY_SCALED = 1e9  # a larger number times 10⁶ has more digits than a float
NUMERAL = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?\s*", re.ASCII)


class Truth(NamedTuple):
    """The value of a condition. `holds` means nothing in the rows of `gaps`."""

    holds: Mask
    gaps: Mask

    @property
    def true(self) -> Mask:
        return self.holds & ~self.gaps

    @property
    def false(self) -> Mask:
        return ~(self.holds | self.gaps)

    def denied(self) -> "Truth":
        return Truth(~self.holds, self.gaps)

    def numbers(self) -> Array:
        result = self.holds.astype(float)
        result[self.gaps] = np.nan
        return result


def value_of(column: pd.Series) -> Value:
    """True and false are 1 and 0, and marking numbers as a factor leaves them numbers."""
    if columns.is_number(column) or is_bool_dtype(column.dtype):
        return column.to_numpy(float, na_value=np.nan)
    codes, levels = columns.factor(column)
    if all(isinstance(level, int | float) for level in levels):
        return by_level(codes, levels)
    return Factor(codes, [words.label(level) for level in levels])


def numbers_of(column: pd.Series) -> Array:
    """As `columns.numbers`, and also from TRUE and FALSE that are held as text."""
    if not columns.is_number(column):
        codes, levels = columns.factor(column)
        if all(str(level) in TRUTHS for level in levels):
            return by_level(codes, [TRUTHS[str(level)] for level in levels])
    return columns.numbers(column)


def tidied(value: Array) -> Array:
    """0.3 − 0.2 as 0.1, so that it equals 0.4 − 0.3 and is the same level. No number moves by more than DUST."""
    with np.errstate(all="ignore"):
        short = np.round(value, DECIMALS)
        dusty = (short != value) & (np.abs(short / value - 1) < DUST)
    return np.where(dusty & (np.abs(value) < EXACTLY_SCALED), short, value) if dusty.any() else value


def as_column(value: Value, rows: int) -> Array | pd.api.extensions.ExtensionArray:
    if isinstance(value, Factor):
        return pd.array(value.levels, dtype="str").take(np.broadcast_to(value.codes, rows), allow_fill=True)
    return np.broadcast_to(value, rows) + 0.0  # a copy, in which −0 is 0


def number_in(label: str) -> float:
    """The number that a label spells, such as 1 for 01 or for TRUE; else NaN."""
    return float(label) if NUMERAL.fullmatch(label) else TRUTHS.get(label, math.nan)


def by_level(codes: np.ndarray, numbers: list[float] | list[bool]) -> Array:
    return np.array([*numbers, math.nan], float)[codes]


def as_labels(value: Value) -> Factor:
    if isinstance(value, Factor):
        return value
    codes, numbers = pd.factorize(value, sort=True)
    return Factor(codes, [words.label(number) for number in numbers.tolist()])


def gaps_in(value: Value) -> Mask:
    return value.codes < 0 if isinstance(value, Factor) else np.isnan(value)


def truth(holds: Mask, *operands: Value) -> Truth:
    """With a gap wherever an operand has one."""
    gaps = np.zeros(len(holds), bool)
    for found in filter(np.any, map(gaps_in, operands)):
        gaps |= found
    return Truth(holds, gaps)


def equal(left: Value, right: Value) -> Truth:
    """Text equals text that is spelled alike, and the number that it spells."""
    if isinstance(left, Factor) and isinstance(right, Factor):
        ours, theirs, _ = _on_common_levels(left, right)
        return truth(ours == theirs, left, right)
    return truth(_spelled_numbers(left) == _spelled_numbers(right), left, right)


def among(value: Value, pool: Value) -> Mask:
    """Whether each row is `equal` to anything in `pool`. Text is looked up by its levels, and so only once."""
    if not isinstance(value, Factor):
        numbers = list(map(number_in, pool.levels)) if isinstance(pool, Factor) else pool
        return pd.Series(value, copy=False).isin(numbers).to_numpy() & ~np.isnan(value)
    if isinstance(pool, Factor):
        found = pd.Index(value.levels).isin(pool.levels)
    else:
        found = among(np.array([number_in(level) for level in value.levels]), pool)
    return np.append(found, False)[value.codes]


def either(takes_first: Mask, first: Value, second: Value) -> Value:
    """If one of the two is text, so is the result."""
    if isinstance(first, Factor) or isinstance(second, Factor):
        ours, theirs, levels = _on_common_levels(as_labels(first), as_labels(second))
        return Factor(np.where(takes_first, ours, theirs), levels)
    return np.where(takes_first, first, second)


def with_gaps(value: Value, gaps: Mask) -> Value:
    if not gaps.any():
        return value
    return (
        Factor(np.where(gaps, -1, value.codes), value.levels)
        if isinstance(value, Factor)
        else np.where(gaps, np.nan, value)
    )


def _spelled_numbers(value: Value) -> Array:
    return by_level(value.codes, list(map(number_in, value.levels))) if isinstance(value, Factor) else value


def _on_common_levels(left: Factor, right: Factor) -> tuple[np.ndarray, np.ndarray, list[str]]:
    place = {level: index for index, level in enumerate(dict.fromkeys([*left.levels, *right.levels]))}
    return left.codes, np.array([*map(place.get, right.levels), -1])[right.codes], list(place)

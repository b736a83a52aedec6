"""The constants, signs and functions of numbers that typed text can use. In each, a gap (NaN) gives a gap."""

import math
import sys
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from psycore.numerics.arrays import Array

TRUTHS = {"TRUE": 1.0, "True": 1.0, "true": 1.0, "FALSE": 0.0, "False": 0.0, "false": 0.0}
CONSTANTS = {**TRUTHS, "NA": math.nan, "pi": math.pi}
ANY_NUMBER = sys.maxsize  # of arguments


class Function(NamedTuple):
    work: Callable[..., Array]
    usage: str
    fewest: int = 1  # arguments
    most: int = 1


def _round(x: Array, digits: Array | float = 0.0) -> Array:
    """Halves go to the even neighbour, as in R and pandas."""
    if not np.any(digits):
        return np.rint(x + digits)  # the sum has the length of the longer one
    scale = 10.0 ** np.abs(np.trunc(digits))
    return np.where(np.less(digits, 0), np.rint(x / scale) * scale, np.rint(x * scale) / scale)


def _wrap(x: Array, period: Array) -> Array:
    """Into [−period/2, period/2)."""
    half = np.where(period > 0, period / 2, np.nan)
    wrapped = (x + half) % period - half
    return np.where(wrapped >= half, -half, wrapped)  # a tiny negative remainder rounds up to the period


def _power(base: Array, exponent: Array) -> Array:
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, base**exponent)  # NumPy gives NaN⁰ = 1


ARITHMETIC: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_OF_ONE = ("abs", "sqrt", "exp", "log", "log2", "log10", "log1p", "sign", "floor", "ceil", "sin", "cos", "tan")
FUNCTIONS = {
    **{name: Function(getattr(np, name), f"{name}(x)") for name in _OF_ONE},
    "ceiling": Function(np.ceil, "ceiling(x)"),
    "atan2": Function(np.arctan2, "atan2(y, x)", 2, 2),
    "round": Function(_round, "round(x) or round(x, digits)", 1, 2),
    "wrap": Function(_wrap, "wrap(x, period)", 2, 2),
    "min": Function(lambda *each: reduce(np.minimum, each), "min(a, b, …), which compares within a row", 2, ANY_NUMBER),
    "max": Function(lambda *each: reduce(np.maximum, each), "max(a, b, …), which compares within a row", 2, ANY_NUMBER),
    "-": Function(np.negative, "-x"),
}

"""The step of a number for which its slope is told."""

import math

import numpy as np

from psycore.numerics.arrays import Array

BULK = (0.05, 0.95)  # the quantiles between which a number is described: a stray value must not set the step
FEW_VALUES = 12  # so few are the design's own, however seldom one of them occurs
WIDE_RANGE = 100  # a number that spans more units than this is not spoken of unit by unit
ROUNDING = 1 + 1e-9  # 0.3 − 0.1 falls just short of 0.2


def round_step(values: Array) -> float:
    """One unit where that is a natural step, and else the power of ten that fits twice into the values."""
    low, high = bulk(values)
    span = (high - low) * ROUNDING
    return 1.0 if 1 <= span <= WIDE_RANGE * ROUNDING else 10.0 ** math.floor(math.log10(span / 2))


def middle_half(values: Array) -> tuple[float, float]:
    """Two of the values, between which a straight line and a bent one can be compared."""
    low, high = np.quantile(values, [0.25, 0.75], method="inverted_cdf").tolist()
    return (low, high) if low < high else (float(values.min()), float(values.max()))


def bulk(values: Array) -> tuple[float, float]:
    """The lowest and the highest value, but for strays."""
    low, high = np.quantile(values, BULK).tolist()
    if low == high or len(np.unique(values)) <= FEW_VALUES:
        return float(values.min()), float(values.max())
    return low, high

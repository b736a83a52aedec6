"""95% intervals for the noncentrality of a t or an F statistic, from which effect sizes get theirs."""

import math

import numpy as np
from scipy.special import chdtri, ncfdtrinc, nctdtrinc

from psycore.numerics.arrays import Z_95, Array

TAILS = np.array([0.975, 0.025])
LARGE = 40  # SciPy's search for an F's noncentrality stops at 100², which a t above this could need


def t_noncentrality(t: float, df: float) -> Array:
    if abs(t) > LARGE:
        return np.sort(np.sign(t) * _of_large(abs(t), df))
    return nctdtrinc(df, TAILS, t)


def f_noncentrality(f: float, df1: float, df2: float) -> Array:
    if f * df1 - df1 > LARGE**2:
        return np.maximum(_of_large(math.sqrt(f * df1 - df1 + 1), df2), 0) ** 2
    return ncfdtrinc(df1, df2, TAILS, f)


def _of_large(t: float, df: float) -> Array:
    """δ = t s − Z, where s = √(χ² / df) has most of the spread: the two margins are added in quadrature."""
    low, high, middle = t * np.sqrt(chdtri(df, [*TAILS, 0.5]) / df)
    return middle + np.array([-1, 1]) * np.hypot([middle - low, high - middle], Z_95)

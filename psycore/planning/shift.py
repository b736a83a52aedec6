"""Carrying simulated power over to a nearby effect or variance, along the noncentral F of the simulated tests."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtri, ncfdtr

from psycore.numerics.arrays import Array

INFORMATIVE = 0.15, 0.97  # outside these, a share of significant tests says little about the noncentrality
SMALLEST_P = 1e-30
MOST_DF = 1e5  # stands for infinitely many
GRID = np.append(0, np.geomspace(1e-3, 1e4, 1500))  # of noncentralities λ


class Noncentral(NamedTuple):
    """λ is in proportion to the effect's square over its variance."""

    df1: float
    df2: float
    value: float

    @classmethod
    def of(cls, tests: Array, alpha: float) -> Self:
        """The λ that gives the simulated power; where that is extreme, the λ at which half reach the median p."""
        p, df1, df2 = np.nanmedian(tests, axis=0)
        found, power = cls(float(df1), float(min(df2, MOST_DF)), 0.0), float(np.mean(tests[:, 0] < alpha))
        if INFORMATIVE[0] < power < INFORMATIVE[1]:
            return found._replace(value=found.needed(power, alpha))
        return found._replace(value=found.needed(0.5, max(p, SMALLEST_P)))

    def power(self, values: ArrayLike, alpha: float) -> Array:
        critical = 1 / fdtri(self.df2, self.df1, alpha)
        return 1 - np.nan_to_num(ncfdtr(self.df1, self.df2, values, critical))  # SciPy gives NaN far out in the tail

    def needed(self, power: float, alpha: float) -> float:
        return float(np.interp(power, np.maximum.accumulate(self.power(GRID, alpha)), GRID))

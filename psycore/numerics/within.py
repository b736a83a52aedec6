"""Intervals of condition means without the differences between people (Cousineau and Morey's)."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from psycore.numerics.arrays import Array

NULL = 1e-10  # a share of the largest eigenvalue. The cells' common level is lost in the people's, but for rounding


class CellMeans(NamedTuple):
    """One value a cell; NaN where there are too few people."""

    mean: Array
    lower: Array
    upper: Array
    n: Array


@np.errstate(invalid="ignore", divide="ignore")
def mean_intervals(values: Array) -> CellMeans:
    """95% intervals for the columns of `values` (people, cells), which is NaN where a person has no score.

    Each person's own level is fitted beside the cells' effects, so gaps do not pass for variance, and separate
    groups may share one table. A cell whose people are in no other cell gets its ordinary interval.
    """
    present = ~np.isnan(values)
    n = present.sum(axis=0)
    mean = np.nansum(values, axis=0) / n
    deviations = np.where(present, values - mean, 0)

    repeated = present.sum(axis=1) > 1
    enough = present[repeated].sum(axis=0) > 1
    within = (_residuals(deviations[repeated], present[repeated]) ** 2).sum(axis=0)
    df = np.where(enough, present[repeated].sum(axis=0), n) - 1
    variance = np.where(enough, within, (deviations**2).sum(axis=0)) / df
    margin = stdtrit(df, 0.975) * np.sqrt(variance / n)
    return CellMeans(mean, mean - margin, mean + margin, n)


def _residuals(values: Array, present: Array) -> Array:
    """Of person + cell by least squares, times √(c / (c − 1)) for a person with c cells: Morey's correction."""
    cells = present.sum(axis=1, keepdims=True)

    def centred(table: Array) -> Array:
        return (table - table.sum(axis=1, keepdims=True) / cells) * present

    information = np.diag(present.sum(axis=0)) - (present / cells).T @ present
    effects = np.linalg.pinv(information, rtol=NULL, hermitian=True) @ centred(values).sum(axis=0)
    return centred(values - effects * present) * np.sqrt(cells / (cells - 1))

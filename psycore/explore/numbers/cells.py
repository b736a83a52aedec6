"""A value for each participant in each cell, as arrays of (participants, panels, colours, positions)."""

import math

import numpy as np

from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Index


class PersonCells:
    """Where a participant has no trials, a statistic is NaN."""

    def __init__(self, rows: ViewRows, position: Index | int = 0, positions: int = 1) -> None:
        self.codes, self.shape = rows.cells(position, positions)
        self.counts = np.bincount(self.codes, minlength=math.prod(self.shape)).reshape(self.shape)

    def sums(self, values: Array) -> Array:
        return np.bincount(self.codes, values, self.counts.size).reshape(self.shape)

    def means(self, values: Array) -> Array:
        return ratio(self.sums(values), self.counts)

    def sds(self, values: Array) -> Array:
        deviations = values - self.means(values).ravel()[self.codes]
        return np.sqrt(ratio(self.sums(deviations**2), self.counts - 1))

    def centres(self, values: Array, statistic: str) -> Array:
        return self.means(values) if statistic == "mean" else self.quantiles(values, np.array([0.5]))[..., 0]

    def quantiles(self, values: Array, shares: Array) -> Array:
        """Along a further axis; interpolated as R and pandas do by default."""
        order = np.argsort(values)
        ordered = values[order[np.argsort(self.codes[order], kind="stable")]]
        counts = self.counts.ravel()
        filled = counts > 0
        place = (np.cumsum(counts) - counts)[filled, None] + (counts[filled, None] - 1) * shares
        below, above = ordered[np.floor(place).astype(int)], ordered[np.ceil(place).astype(int)]
        found = np.full((len(counts), len(shares)), np.nan)
        found[filled] = below + (above - below) * (place % 1)
        return found.reshape(*self.shape, len(shares))


def ratio(sums: Array, counts: Array) -> Array:
    return np.divide(sums, counts, out=np.full(np.broadcast(sums, counts).shape, np.nan), where=counts > 0)


def over_people(values: Array) -> Array:
    """The mean along the first axis, of those who have a value."""
    return ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))

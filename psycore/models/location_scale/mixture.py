"""The distribution of a new trial about its predicted mean, when its group's effects are uncertain."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from psycore.core import progress
from psycore.numerics.arrays import Array, batches
from psycore.numerics.quadrature import normal_rule

POINTS = 21


class Mixture(NamedTuple):
    """Given a standard normal z, Normal(shift · z, variance + sd² exp(2 · spread · z)). Each field is (rows,)."""

    shift: Array
    variance: Array
    sd: Array
    spread: Array

    def quantile(self, level: float) -> Array:
        from scipy.optimize.elementwise import find_root

        def excess(x: Array, *fields: Array) -> Array:
            centres, sds = Mixture(*fields).components()
            return ndtr((x[:, None] - centres) / sds) @ normal_rule(POINTS)[1] - level

        found = np.empty(len(self.sd))
        for part in batches(len(found), 10 * POINTS):
            progress.report(part.start / len(found), "Computing prediction intervals")
            rows = Mixture(*(field[part] for field in self))
            centres, sds = rows.components()
            own = centres + ndtri(level) * sds  # the mixture's quantile lies among its components'
            bracket = own.min(axis=1) - rows.sd / 100, own.max(axis=1) + rows.sd / 100
            found[part] = find_root(excess, bracket, args=rows, tolerances={"fatol": 1e-9, "xatol": 0}).x
        return found

    def components(self) -> tuple[Array, Array]:
        """Their means and SDs at the nodes of z: (rows, nodes)."""
        z, (shift, variance, sd, spread) = normal_rule(POINTS)[0], np.array(self)[:, :, None]
        return shift * z, np.sqrt(variance + (sd * np.exp(spread * z)) ** 2)

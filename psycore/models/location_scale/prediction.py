"""The distribution of a new trial about its predicted mean, when its random effects are uncertain."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri

from psycore.core import progress
from psycore.numerics.arrays import Array, batches
from psycore.numerics.quadrature import normal_rule

POINTS = 21  # for the log-scale effect
TAIL_POINTS = 13  # for the precision that turns a normal residual into Student's t; more would round Φ to 1
CLOSE_ENOUGH = 1e-9  # in probability


class NewTrials(NamedTuple):
    """Given a standard normal z, shift · z + Normal(0, variance) + scale · exp(spread · z) · t. Each is (rows,)."""

    shift: Array
    variance: Array
    scale: Array
    spread: Array

    def quantile(self, level: float, tail_df: float) -> Array:
        from scipy.optimize.elementwise import find_root

        z, stretch, weights = _nodes(tail_df)

        def components(*fields: Array) -> tuple[Array, Array]:
            """The means and SDs of the normal distributions that are mixed: (rows, nodes)."""
            shift, variance, scale, spread = np.array(fields)[:, :, None]
            return shift * z, np.sqrt(variance + (scale * stretch * np.exp(spread * z)) ** 2)

        def excess(x: Array, *fields: Array) -> Array:
            centres, sds = components(*fields)
            return ndtr((x[:, None] - centres) / sds) @ weights - level

        found = np.empty(len(self.scale))
        for part in batches(len(found), 10 * len(weights)):
            progress.report(part.start / len(found), "Computing prediction intervals")
            rows = NewTrials._make(field[part] for field in self)
            centres, sds = components(*rows)
            own = centres + ndtri(level) * sds  # the mixture's quantile lies among its components'
            bracket = own.min(axis=1) - rows.scale / 100, own.max(axis=1) + rows.scale / 100
            found[part] = find_root(excess, bracket, args=rows, tolerances={"fatol": CLOSE_ENOUGH, "xatol": 0}).x
        return found


def _nodes(tail_df: float) -> tuple[Array, Array, Array]:
    """Values of z, of the factor √(ν / χ²) on the residual's SD, and their joint weights."""
    z, weights = normal_rule(POINTS)
    if math.isinf(tail_df):
        return z, np.ones(POINTS), weights
    normal, tail_weights = normal_rule(TAIL_POINTS)
    stretch = np.sqrt(tail_df / 2 / gammaincinv(tail_df / 2, ndtr(normal)))
    return np.repeat(z, TAIL_POINTS), np.tile(stretch, POINTS), np.outer(weights, tail_weights).ravel()

"""How the parameter vector (β, γ, free entries of M) is laid out. The effects' covariance is MMᵀ.

The effects stand in the order (v₁, v₀, u₀, u₁, …): the log-scale slope and intercept, then the location effects.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from psycore.numerics.arrays import Array, Index, Mask
from psycore.numerics.pivoting import pivoted, triangle_in

SCALE_PLACES = 2  # v₁ and v₀ always have their rows in M, which are zero if the model lacks them


@dataclass(frozen=True)
class Packing:
    p: int  # columns of the mean
    r: int  # columns of the log SD
    location_effects: int
    scale_effects: int  # 0, 1 or 2
    pivots: tuple[int, ...] = ()  # M is triangular with its effects in this order; by default, as they stand

    @cached_property
    def used(self) -> Mask:
        return np.array([self.scale_effects > 1, self.scale_effects > 0, *[True] * self.location_effects])

    @cached_property
    def free(self) -> Mask:
        return triangle_in(self.pivots or np.arange(len(self.used))) & self.used[:, None] & self.used

    def split(self, x: Array) -> tuple[Array, Array, Array]:
        """β, γ and M."""
        root = np.zeros((*x.shape[:-1], *self.free.shape))
        root[..., self.free] = x[..., self.p + self.r :]
        return x[..., : self.p], x[..., self.p : self.p + self.r], root

    @cached_property
    def roles(self) -> tuple[Index, Index]:
        """Each parameter multiplies one column of [X Z] and one entry of (1, ζ), in the mean or the log SD."""
        row, column = np.nonzero(self.free)
        effect_columns = np.array([self.p + 1, self.p, *range(self.location_effects)])
        fixed = np.arange(self.p + self.r)
        return np.append(fixed, effect_columns[row]), np.append(0 * fixed, column + 1)

    def triangular(self, root: Array) -> tuple[Array, Array]:
        """L and the rotation Q for which L = MQ is lower triangular, with the effects as they stand."""
        rotation = np.eye(len(root))
        if self.pivots:
            block = np.ix_(self.used, self.used)
            rotation[block] = np.linalg.qr(root[block].T)[0]
        return np.tril(root @ rotation), rotation

    def pivoted(self, x: Array) -> tuple["Packing", Array]:
        """The same model, with the effects of most variance first."""
        beta, gamma, root = self.split(x)
        used = np.flatnonzero(self.used)
        order, root[np.ix_(used, used)] = pivoted(root[np.ix_(used, used)])
        packing = replace(self, pivots=(*used[order].tolist(), *np.flatnonzero(~self.used).tolist()))
        return packing, np.concatenate([beta, gamma, root[packing.free]])

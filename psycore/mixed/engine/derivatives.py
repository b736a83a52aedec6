"""Derivatives of log|V| + eᵀV⁻¹e in the variance parameters, which the Gaussian and Laplace deviances share."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.system import System
from psycore.numerics.arrays import Array, spans_of


class Slope(NamedTuple):
    gradient: Array
    hessian: Array
    moved: Array  # Eu for each direction E
    followed: Array  # ΩEu: how the modes follow the parameters


class Derivatives:
    """At one `System`. Given `fixed_covariance`, Φ = (XᵀV⁻¹X)⁻¹, the determinant is REML's: log|V| − log|Φ|."""

    def __init__(self, system: System, fixed_covariance: Array | None = None) -> None:
        self.system = system
        self.fixed_covariance = fixed_covariance
        self.dense = system.dense
        if fixed_covariance is None:
            self.variances = system.conditional
        else:
            left = system.left[:, : fixed_covariance.shape[1]]
            self.dense = system.dense + left.mT @ fixed_covariance @ left
            self.variances = system.variances(self.dense)
        # Σ (I − Ω) over levels: how many effects' worth of information the data hold along each axis.
        self.learned = [(np.eye(part.shape[1])[:, :, None] - part).sum(axis=3) for part in self.variances]

    @cached_property
    def traces(self) -> Array:
        return self.system.traces(self.dense, self.variances[0])

    @cached_property
    def directions(self) -> list[Array]:
        return [root.directions() for root in self.system.roots]

    def gradient(self, u: Array, pull: Array | None = None) -> Array:
        """For conditional modes u (batch, effects) in residual SDs.

        Along a direction E of ΛΛᵀ the derivative is tr((I − Ω)E) − uᵀEu, plus pullᵀEu if the weights move too.
        """
        pairs = zip(self.directions, self._slopes(u, pull), strict=True)
        return np.concatenate([np.einsum("zjab,zab->zj", *pair) for pair in pairs], axis=1)

    def at(self, u: Array, pull: Array | None = None) -> Slope:
        """Along E and F the second derivative is 2 uᵀE(I − Ω)Fu − tr((I − Ω)E(I − Ω)F)."""
        moved = self.along(self.directions, u[:, None])[:, :, 0]
        followed = self.system.solve(moved)
        hessian = 2 * moved @ (moved - followed).mT - self.information(self.directions)
        spans = spans_of(part.shape[1] for part in self.directions)
        for root, slope, own in zip(self.system.roots, self._slopes(u, pull), spans, strict=True):
            # LLᵀ is itself curved in L. At a variance of zero this term is all that shows whether it should grow.
            row, column = np.nonzero(root.free)
            bend = root.inverse.mT @ (slope + slope.mT) @ root.inverse
            hessian[:, own, own] += bend[:, row[:, None], row] * (column[:, None] == column)
        return Slope(self.gradient(u, pull), hessian, moved, followed)

    def _slopes(self, u: Array, pull: Array | None) -> list[Array]:
        """The derivative in each factor's covariance, along its principal axes."""
        lefts, rights = (self.system.layout.split(each) for each in (u if pull is None else u - pull, u))
        return [learned - left @ right.mT for learned, left, right in zip(self.learned, lefts, rights, strict=True)]

    def along(self, directions: list[Array], vectors: Array) -> Array:
        """Ev for each direction E and vector v (batch, count, effects): (batch, directions, count, effects)."""
        layout, (batch, count, effects) = self.system.layout, vectors.shape
        owned = spans_of(part.shape[1] for part in directions)
        moved = np.zeros((batch, owned[-1].stop, count, effects))
        for part, own, block, span in zip(directions, owned, layout.split(vectors), layout.spans, strict=True):
            target = moved[:, own, :, span]
            target[...] = np.einsum("zjab,zcbg->zjcag", part, block).reshape(target.shape)
        return moved

    def information(self, directions: list[Array]) -> Array:
        """tr((I − Ω)E(I − Ω)F) between all directions: twice the expected information."""
        # Each direction as a row over the entries of all factors' covariances, so block by block.
        rows = spans_of(part.shape[1] for part in directions)
        entries = spans_of(part.shape[2] ** 2 for part in directions)
        flat = np.zeros((len(self.dense), rows[-1].stop, entries[-1].stop))
        for part, row, entry in zip(directions, rows, entries, strict=True):
            target = flat[:, row, entry]
            target[...] = part.reshape(target.shape)
        return flat @ self.traces @ flat.mT

    @cached_property
    def _linear_directions(self) -> list[Array]:
        return [root.directions(linear=True) for root in self.system.roots]

    @property
    def taught(self) -> Array:
        """tr((I − Ω)E): the slope of the log-determinant in each of the covariances' own entries."""
        pairs = zip(self._linear_directions, self.learned, strict=True)
        return np.concatenate([np.einsum("zjab,zab->zj", *pair) for pair in pairs], axis=1)

    def linear_information(self, df: Array | float) -> tuple[list[Array], Array]:
        """Directions of the covariances' own entries, and twice their information with log σ² as the last parameter."""
        directions, scale = self._linear_directions, self.taught[:, None]
        corner = np.broadcast_to(df, len(scale))[:, None, None]
        return directions, np.block([[self.information(directions), scale.mT], [scale, corner]])

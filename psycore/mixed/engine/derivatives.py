"""Derivatives of log|V| + eᵀV⁻¹e in the variance parameters, which the Gaussian and Laplace deviances share."""

from functools import cached_property

import numpy as np

from psycore.mixed.engine.system import System
from psycore.numerics.arrays import Array


class Derivatives:
    """At one `System`. Given `fixed_covariance`, Φ = (XᵀV⁻¹X)⁻¹, the determinant is REML's: log|V| − log|Φ|."""

    def __init__(self, system: System, fixed_covariance: Array | None = None) -> None:
        self.system, self.dense = system, system.dense
        if fixed_covariance is None:
            self.variances = system.conditional
        else:
            self.dense = system.dense + system.left[:, :-1].mT @ fixed_covariance @ system.left[:, :-1]
            self.variances = system.variances(self.dense)
        # Σ (I − Ω) over levels: how many effects' worth of information the data hold along each axis.
        self.learned = [(np.eye(part.shape[1])[:, :, None] - part).sum(axis=3) for part in self.variances]

    @cached_property
    def traces(self) -> Array:
        return self.system.traces(self.dense, self.variances[0])

    @cached_property
    def directions(self) -> list[Array]:
        return [root.directions() for root in self.system.roots]

    def at(self, u: Array, pull: Array | None = None) -> tuple[Array, Array, Array]:
        """Gradient, Hessian and Eu, for conditional modes u (batch, effects) in residual SDs.

        Along a direction E of ΛΛᵀ the derivative is tr((I − Ω)E) − uᵀEu, plus pullᵀEu if the weights move too.
        Along E and F the second derivative is 2 uᵀE(I − Ω)Fu − tr((I − Ω)E(I − Ω)F).
        """
        system = self.system
        moved = self.along(self.directions, u[:, None])[:, :, 0]
        hessian = 2 * moved @ (moved - system.solve(moved)).mT - self.information(self.directions)
        lefts = system.layout.split(u if pull is None else u - pull)
        start = 0
        gradient = []
        for root, learned, directions, left, right in zip(
            system.roots, self.learned, self.directions, lefts, system.layout.split(u), strict=True
        ):
            slope = learned - left @ right.mT
            gradient.append(np.einsum("zjab,zab->zj", directions, slope))
            # LLᵀ is itself curved in L. At a variance of zero this term is all that shows whether it should grow.
            row, column = np.nonzero(root.free)
            bend = root.inverse.mT @ (slope + slope.mT) @ root.inverse
            own = slice(start, start := start + len(row))
            hessian[:, own, own] += bend[:, row[:, None], row] * (column[:, None] == column)
        return np.concatenate(gradient, axis=1), hessian, moved

    def along(self, directions: list[Array], vectors: Array) -> Array:
        """Ev for each direction E and vector v (batch, count, effects): (batch, directions, count, effects)."""
        layout, (batch, count, effects) = self.system.layout, vectors.shape
        moved = np.zeros((batch, sum(part.shape[1] for part in directions), count, effects))
        start = 0
        for part, block, span in zip(directions, layout.split(vectors), layout.spans, strict=True):
            target = moved[:, start : (start := start + part.shape[1]), :, span]
            target[...] = np.einsum("zjab,zcbg->zjcag", part, block).reshape(target.shape)
        return moved

    def information(self, directions: list[Array]) -> Array:
        """tr((I − Ω)E(I − Ω)F) between all directions: twice the expected information."""
        flat = np.zeros((len(self.dense), sum(part.shape[1] for part in directions), self.traces.shape[1]))
        row = column = 0
        for part in directions:
            batch, count, k, _ = part.shape
            flat[:, row : (row := row + count), column : (column := column + k * k)] = part.reshape(batch, count, k * k)
        return flat @ self.traces @ flat.mT

    def linear_information(self, df: Array | float) -> tuple[list[Array], Array]:
        """Directions of the covariances' own entries, and twice their information with log σ² as the last parameter."""
        directions = [root.directions(linear=True) for root in self.system.roots]
        pairs = zip(directions, self.learned, strict=True)
        scale = np.concatenate([np.einsum("zjab,zab->zj", *pair) for pair in pairs], axis=1)[:, None]
        corner = np.broadcast_to(df, len(scale))[:, None, None]
        return directions, np.block([[self.information(directions), scale.mT], [scale, corner]])

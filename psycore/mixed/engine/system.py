"""The mixed-model equations at given variance parameters.

Random effects are b = Λu with spherical u, so V = I + ZΛΛᵀZᵀ in units of the residual variance. All that the
likelihood needs follows from Ω = (ΛᵀZᵀZΛ + I)⁻¹, the conditional covariance of u, because ΛᵀZᵀV⁻¹ZΛ = I − Ω.
Ω is never formed: the first factor is eliminated block by block, and only its Schur complement is inverted.
"""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.layout import Layout, Products
from psycore.numerics.arrays import Array, Mask, invert
from psycore.numerics.products import product

# Derivatives in ΛΛᵀ divide by Λ, so a variance of zero is evaluated at 1e-12 of the residual's.
SMALLEST_SD = 1e-6


class Root(NamedTuple):
    """One factor's covariance LLᵀ = ΛΛᵀ, with L triangular and Λ = axes · diag(sd) along its principal axes."""

    free: Mask
    triangle: Array  # L
    axes: Array
    sd: Array
    turn: Array  # L = Λ · turn

    @property
    def matrix(self) -> Array:
        return self.axes * self.sd[:, None]

    @property
    def inverse(self) -> Array:
        return self.axes.mT / self.sd[:, :, None]

    def directions(self, linear: bool = False) -> Array:
        """Λ⁻¹ d(LLᵀ) Λ⁻ᵀ for each free entry of L, or (`linear`) of LLᵀ itself: (batch, parameters, k, k)."""
        row, column = np.nonzero(self.free)
        left = self.inverse.mT
        right = left if linear else self.triangle.mT @ left
        half = left[:, row, :, None] * right[:, column, None, :]
        return half + half.mT


def triangles(layout: Layout, theta: Array) -> list[Array]:
    """Each factor's L (..., k, k) from the parameters (..., count)."""
    found, start = [], 0
    for block in layout.blocks:
        end = start + int(block.free.sum())
        found.append(np.zeros((*theta.shape[:-1], block.k, block.k)))
        found[-1][..., block.free], start = theta[..., start:end], end
    return found


def roots_at(layout: Layout, theta: Array) -> list[Root]:
    found = []
    for block, triangle in zip(layout.blocks, triangles(layout, theta), strict=True):
        axes, sd, turn = np.linalg.svd(triangle)
        found.append(Root(block.free, triangle, axes, np.maximum(sd, SMALLEST_SD), turn))
    return found


class System:
    def __init__(self, layout: Layout, products: Products, roots: list[Root]) -> None:
        self.layout = layout
        self.products = products
        self.coupling = products.coupling
        self.roots = roots
        self._matrices = [root.matrix for root in self.roots]
        first, r = self._matrices[0], layout.dense_effects

        blocks = np.einsum("zab,zadg->zbdg", first, np.einsum("zacg,zcd->zadg", products.own, first))
        blocks += np.eye(first.shape[1])[:, :, None]
        inverse, log_determinants = invert(blocks.transpose(0, 3, 1, 2))
        self.blocks = np.ascontiguousarray(inverse.transpose(0, 2, 3, 1))  # (ΛᵀZᵢᵀZᵢΛ + I)⁻¹
        self.gain = np.einsum("zab,zbcg->zacg", first, self.blocks)

        schur = self._both_sides(products.rest - self.coupling.outer(np.einsum("zabg,zcb->zacg", self.gain, first)))
        self.dense = np.zeros_like(schur)  # Ω over the dense part, with zeros for X and y
        self.dense[:, :r, :r], log_determinant = invert(schur[:, :r, :r] + np.eye(r))
        self.log_determinant = log_determinants.sum(axis=1) + log_determinant  # of V
        # What is left of each column of [X y] once the dense effects are fitted to it, as weights on W.
        self.left = np.eye(schur.shape[1])[r:] - schur[:, r:] @ self.dense
        self.gram = self.left @ schur[:, :, r:]  # [X y]ᵀV⁻¹[X y]
        # The conditional modes of u if each column of [X y] were the outcome: (batch, p + 1, effects).
        self.modes = np.concatenate([self._to_first(self.left), -self.left[:, :, :r]], axis=2)

    def solve(self, vectors: Array) -> Array:
        """Ωv for vectors (batch, count, effects)."""
        batch, count, _ = vectors.shape
        first, r = self.layout.split(vectors)[0], self.layout.dense_effects
        own = np.einsum("zabg,zjbg->zjag", self.blocks, first).reshape(batch, count, self.layout.effects - r)
        if not r:
            return own
        pushed = self.coupling.to_dense(np.einsum("zabg,zjbg->zjag", self.gain, first).reshape(own.shape))
        dense = (vectors[:, :, -r:] - self._scaled(pushed)[:, :, :r]) @ self.dense[:, :r]
        return np.concatenate([own - self._to_first(dense), dense[:, :, :r]], axis=2)

    def scale(self, effects: Array, transposed: bool = False) -> Array:
        """Λu, or Λᵀv, for (batch, …, effects)."""
        return self.layout.times([matrix.mT if transposed else matrix for matrix in self._matrices], effects)

    def variances(self, dense: Array) -> list[Array]:
        """Ω's diagonal blocks (batch, k, k, levels) for each factor, given its dense part."""
        own = dense is self.dense
        inner = self.coupling.inner(self._pushed if own else self.coupling.pushed(self._both_sides(dense, back=True)))
        first = self.blocks + np.einsum("zabg,zadg->zbdg", self.gain, np.einsum("zacg,zcdg->zadg", inner, self.gain))
        return [first, *(dense[:, places[:, None], places] for places in self.layout.dense_places)]

    def traces(self, dense: Array, first: Array) -> Array:
        """Σᵢⱼ Q[ia, jc] Q[ib, jd] with Q = I − Ω, as a matrix over the pairs ab and cd of all factors.

        Between two directions E and F it gives tr(QEQF). `first` is the first factor's `variances`.
        """
        batch, m, _ = dense.shape
        blocks, spans = self.layout.blocks, self.layout.dense_spans
        k, levels = blocks[0].k, blocks[0].levels
        # Between different levels of the first factor, Ω = EᵀΩ_dense E with E = ΛᵀC·gain: sum it through EEᵀ.
        gram = self.coupling.gram(self.gain).reshape(batch, m, k, m, k).transpose(0, 2, 4, 1, 3)
        y = product(dense[:, None], self._both_sides(gram.reshape(batch, k * k, m, m)))
        across = y.reshape(batch, k * k, m * m) @ y.mT.reshape(batch, k * k, m * m).mT
        parts = {(0, 0): across + _paired(np.eye(k)[:, :, None] - first, levels) - _paired(first - self.blocks, levels)}
        for h, (block, span) in enumerate(zip(blocks[1:], spans, strict=True), 1):
            mixed = y[:, :, span].reshape(batch, k * k * block.k, -1) @ dense[:, span].reshape(batch, block.k, -1).mT
            parts[0, h] = mixed.reshape(batch, k * k, block.k**2)
            for f, (other, rows) in enumerate(zip(blocks[1 : h + 1], spans, strict=False), 1):
                q = dense[:, rows, span] - (np.eye(block.k * block.levels) if f == h else 0)
                q = q.reshape(batch, other.k, other.levels, block.k, block.levels).transpose(0, 1, 3, 2, 4)
                parts[f, h] = _paired(q, other.levels * block.levels)
        count = range(len(blocks))
        rows_of = [np.concatenate([parts[f, h] if f <= h else parts[h, f].mT for h in count], axis=2) for f in count]
        return np.concatenate(rows_of, axis=1)

    def row_variances(self) -> Array:
        """The conditional covariance of each row's Zb, which is the derivative of log|V| in that row's weights.

        (random, random, rows, batch), over the predictors that have random effects.
        """
        blocks = self.layout.blocks
        own = [
            np.einsum("zab,zbcg,zdc->zadg", matrix, part, matrix)
            for matrix, part in zip(self._matrices, self.conditional, strict=True)
        ]
        dense = self._both_sides(self.dense, back=True)
        back = -np.einsum("zabg,zcb->zacg", self.gain, self._matrices[0])
        places = {f: each[:, blocks[f].codes] for f, each in enumerate(self.layout.dense_places, 1)}
        count = len(self.layout.random)
        total = np.zeros((count, count, self.layout.rows, len(dense)))
        for f, h in itertools.combinations_with_replacement(range(len(blocks)), 2):
            if f == h:
                between = own[f].take(blocks[f].codes, axis=3)
            elif f == 0:
                met = self._pushed[:, places[h], np.arange(blocks[0].k)[:, None, None], blocks[0].codes]
                between = np.einsum("zacn,zabn->zcbn", back.take(blocks[0].codes, axis=3), met)
            else:
                between = dense[:, places[f][:, None], places[h]]
            for left, right in itertools.product(self.layout.strands[f], self.layout.strands[h]):
                if f == h and left.place > right.place:
                    continue
                part = between[:, left.columns, right.columns]
                part = np.einsum("zabn,an,bn->nz", part, left.z, right.z)
                total[left.place, right.place] += part
                if left is not right:
                    total[right.place, left.place] += part
        return total

    @cached_property
    def conditional(self) -> list[Array]:
        """`variances` with the fixed effects taken as known."""
        return self.variances(self.dense)

    @cached_property
    def _pushed(self) -> Array:
        """The dense effects' covariance times the coupling. Times −gain, that is their covariance with the first's."""
        return self.coupling.pushed(self._both_sides(self.dense, back=True))

    def _to_first(self, weights: Array) -> Array:
        """The first factor's modes for outcomes given as weights (batch, count, m) on the scaled dense part."""
        sums = self.coupling.to_first(self._scaled(weights, back=True))
        blocks = sums.reshape(*sums.shape[:2], *self.gain.shape[2:])
        return np.einsum("zabg,zjag->zjbg", self.gain, blocks).reshape(sums.shape)

    def _scaled(self, values: Array, back: bool = False) -> Array:
        """Multiply the dense effects on the last axis by Λᵀ, or (`back`) by Λ; X and y stay as they are."""
        if not self.layout.dense_spans:
            return values
        scaled = values.copy(order="K")  # a transposed view is copied as it lies in memory
        for matrix, block, span in zip(
            self._matrices[1:], self.layout.blocks[1:], self.layout.dense_spans, strict=True
        ):
            source, target = (
                each[..., span].reshape(*values.shape[:-1], block.k, block.levels) for each in (values, scaled)
            )
            np.einsum("zab,z...bg->z...ag", matrix if back else matrix.mT, source, out=target)
        return scaled

    def _both_sides(self, matrices: Array, back: bool = False) -> Array:
        return self._scaled(self._scaled(matrices.mT, back).mT, back)


def _paired(q: Array, pairs: int) -> Array:
    """From blocks (batch, k, l, pairs…) to Σ q[a, c] q[b, d], as (batch, k², l²)."""
    batch, k, other = q.shape[:3]
    flat = q.reshape(batch, k * other, pairs)
    return (flat @ flat.mT).reshape(batch, k, other, k, other).transpose(0, 1, 3, 2, 4).reshape(batch, k * k, other**2)

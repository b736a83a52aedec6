"""The cross-products between the largest grouping factor and everything else, where most of the time goes."""

import numpy as np
from scipy import sparse

from psycore.numerics.arrays import Array, GroupSums
from psycore.numerics.products import product


class Coupling:
    """C = WᵀZ₁, as (batch, m, k, levels), and the sums over levels that cost the most."""

    def __init__(self, values: Array) -> None:
        self.values = values
        batch, m, k, levels = values.shape
        self.flat = values.reshape(batch, m, k * levels)

    def to_first(self, weights: Array) -> Array:
        """Cᵀw: from (batch, count, m) to (batch, count, k · levels)."""
        return weights @ self.flat

    def to_dense(self, effects: Array) -> Array:
        """Cv: the other way."""
        return effects @ self.flat.mT

    def outer(self, middle: Array) -> Array:
        """Σ Cᵢ Kᵢ Cᵢᵀ for K (batch, k, k, levels)."""
        return product(self._times(middle).reshape(len(middle), *self.flat.shape[1:]), self.flat.mT)

    def gram(self, gain: Array) -> Array:
        """Σ (CᵢGᵢ)ₐ (CᵢGᵢ)ᵦᵀ for each pair of effects, as (batch, m·k, m·k)."""
        _, m, k, levels = self.values.shape
        gained = self._times(gain).reshape(len(gain), m * k, levels)
        return gained @ gained.mT

    def pushed(self, middle: Array) -> Array:
        """SC for a symmetric S (batch, m, m), shaped as C."""
        return product(middle, self.flat).reshape(len(middle), *self.values.shape[1:])

    def inner(self, pushed: Array) -> Array:
        """Cᵢᵀ S Cᵢ for each level, as (batch, k, k, levels), given SC."""
        return np.einsum("zmag,zmbg->zabg", pushed, self.values)

    def _times(self, blocks: Array) -> Array:
        return np.einsum("zmag,zabg->zmbg", self.values, blocks)


class SparseCoupling(Coupling):
    """The same sums where each level meets few of the others, as when each student rates a few of many lecturers."""

    def __init__(self, values: Array) -> None:
        super().__init__(values)
        self.places = np.divmod(np.flatnonzero(self.flat[0] != 0), self.flat.shape[2])
        self.matrix = sparse.csr_array((self.flat[0][self.places], self.places), self.flat.shape[1:])
        self.transposed = self.matrix.T.tocsr()

    def to_first(self, weights: Array) -> Array:
        return np.stack([each @ self.matrix for each in weights])

    def to_dense(self, effects: Array) -> Array:
        return np.stack([each @ self.transposed for each in effects])

    def outer(self, middle: Array) -> Array:
        return np.stack([(self._product(blocks) @ self.transposed).toarray() for blocks in middle])

    def gram(self, gain: Array) -> Array:
        products = [self._product(blocks).reshape((-1, gain.shape[-1])).tocsr() for blocks in gain]
        return np.stack([(each @ each.T).toarray() for each in products])

    def pushed(self, middle: Array) -> Array:
        _, m, k, levels = self.values.shape
        products = [product(self.transposed, each).reshape(k, levels, m) for each in middle]
        return (products[0][None] if len(products) == 1 else np.stack(products)).transpose(0, 3, 1, 2)

    def inner(self, pushed: Array) -> Array:
        _, _, k, levels = self.values.shape
        column, own = self.places
        sums = GroupSums(own, k * levels)
        met = (each[column, :, own % levels] * self.matrix.data[:, None] for each in pushed)
        return np.stack([sums(part).reshape(k, levels, k).transpose(2, 0, 1) for part in met])

    def _product(self, blocks: Array) -> sparse.csr_array:
        return self.matrix @ sparse.block_array([[sparse.diags_array(b) for b in row] for row in blocks], format="csr")

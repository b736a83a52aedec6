"""The cross-products between the largest grouping factor and everything else, where most of the time goes."""

import numpy as np
from scipy import sparse

from psycore.numerics.arrays import Array, GroupSums


class Coupling:
    """C = WᵀZ₁, as (batch, m, k, levels), and the three sums over levels that cost the most."""

    def __init__(self, values: Array) -> None:
        self.values = values
        batch, m, k, levels = values.shape
        self.flat = values.reshape(batch, m, k * levels)

    def outer(self, middle: Array) -> Array:
        """Σ Cᵢ Kᵢ Cᵢᵀ for K (batch, k, k, levels)."""
        return self._times(middle).reshape(len(middle), *self.flat.shape[1:]) @ self.flat.mT

    def gram(self, gain: Array) -> Array:
        """Σ (CᵢGᵢ)ₐ (CᵢGᵢ)ᵦᵀ for each pair of effects, as (batch, m·k, m·k)."""
        _, m, k, levels = self.values.shape
        product = self._times(gain).reshape(len(gain), m * k, levels)
        return product @ product.mT

    def inner(self, middle: Array) -> Array:
        """Cᵢᵀ S Cᵢ for each level, as (batch, k, k, levels)."""
        product = (middle @ self.flat).reshape(len(middle), *self.values.shape[1:])
        return np.einsum("zmag,zmbg->zabg", product, self.values)

    def _times(self, blocks: Array) -> Array:
        return np.einsum("zmag,zabg->zmbg", self.values, blocks)


class SparseCoupling(Coupling):
    """The same sums where each level meets few of the others, as when each student rates a few of many lecturers."""

    def __init__(self, values: Array) -> None:
        super().__init__(values)
        self.places = np.divmod(np.flatnonzero(self.flat[0] != 0), self.flat.shape[2])
        self.matrix = sparse.csr_array((self.flat[0][self.places], self.places), self.flat.shape[1:])
        self.transposed = self.matrix.T.tocsr()

    def outer(self, middle: Array) -> Array:
        return np.stack([(self._product(blocks) @ self.transposed).toarray() for blocks in middle])

    def gram(self, gain: Array) -> Array:
        products = [self._product(blocks).reshape((-1, gain.shape[-1])).tocsr() for blocks in gain]
        return np.stack([(product @ product.T).toarray() for product in products])

    def inner(self, middle: Array) -> Array:
        _, _, k, levels = self.values.shape
        column, (effect, level) = self.places[0], np.divmod(self.places[1], levels)
        sums = GroupSums(effect * levels + level, k * levels)
        products = ((self.transposed @ each).reshape(k, levels, -1)[:, level, column] for each in middle)
        return np.stack([sums((part * self.matrix.data).T).reshape(k, levels, k).mT for part in products])

    def _product(self, blocks: Array) -> sparse.csr_array:
        return self.matrix @ sparse.block_array([[sparse.diags_array(b) for b in row] for row in blocks], format="csr")

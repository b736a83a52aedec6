"""The rows of a mixed model, read into the cross-products of [Z X y].

The grouping factor with the most effects, Z₁, keeps a small block for each level. All other columns,
W = [Z₂ … X y], form the dense part. Effect j of level g stands at j · levels + g within its factor.
"""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psycore.numerics.arrays import Array, GroupSums, Index, Mask


class Block(NamedTuple):
    """The random effects of one grouping factor."""

    codes: Index  # (rows,)
    levels: int
    z: Array  # (rows, k)
    free: Mask  # (k, k): the entries of the Cholesky factor that are parameters

    @property
    def k(self) -> int:
        return self.z.shape[1]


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


class Products(NamedTuple):
    own: Array  # Z₁ᵀZ₁ as (batch, k, k, levels)
    coupling: Coupling
    rest: Array  # WᵀW as (batch, m, m)

    def take(self, live: Index) -> "Products":
        """The products of some of the batch. A batch of one serves any number of parameter values."""
        if len(self.rest) == 1:
            return self
        return Products(self.own[live], Coupling(self.coupling.values[live]), self.rest[live])


class Layout:
    """Where each effect stands, and the ways between rows and effects. `blocks` come largest first."""

    def __init__(self, blocks: Sequence[Block], rows: int) -> None:
        # A model without random effects is the case of a first block with none.
        self.blocks = list(blocks) or [Block(np.zeros(rows, np.intp), 1, np.empty((rows, 0)), np.empty((0, 0), bool))]
        ends = list(itertools.accumulate(block.k * block.levels for block in self.blocks))
        self.spans = [slice(start, end) for start, end in itertools.pairwise([0, *ends])]
        self.dense_spans = [slice(span.start - ends[0], span.stop - ends[0]) for span in self.spans[1:]]
        self.rows = rows
        self.effects = ends[-1]
        self.dense_effects = ends[-1] - ends[0]
        self.identity = np.concatenate([np.eye(block.k)[block.free] for block in self.blocks])  # θ at which Λ = I
        self._sums = [GroupSums(block.codes, block.levels, block.z) for block in self.blocks]

    def cost(self, columns: int) -> int:
        """About how many numbers one member of a batch holds."""
        first, m = self.blocks[0], self.dense_effects + columns
        return self.rows * 2 + first.k * first.levels * (m + first.k) + (max(first.k, 1) * m) ** 2

    def products(self, x: Array, y: Array, weights: Array | None = None) -> Products:
        """x: (rows, p); y and weights: (rows, batch), or (rows, 1) for all of the batch."""
        batch = max(y.shape[1], 1 if weights is None else weights.shape[1])
        first, r = self.blocks[0], self.dense_effects
        m = r + x.shape[1] + 1

        def weighted(columns: Array) -> Array:
            return columns[:, None] if weights is None else columns[:, None] * weights[:, :, None]

        # Each factor's row of the whole matrix, as (batch, columns of W, k, levels).
        strips = [np.zeros((batch, m, block.k, block.levels)) for block in self.blocks]
        wx = weighted(x)
        wy = y if weights is None else y * weights
        wz = [weighted(block.z) for block in self.blocks]
        own = []
        for strip, block, sums, z in zip(strips, self.blocks, self._sums, wz, strict=True):
            strip[:, r:-1], strip[:, -1:] = (_by_level(sums(part), block) for part in (wx, wy[:, :, None]))
            own.append(_by_level(sums(z), block))
        for (f, h), sums in self._cells.items():
            a, b = self.blocks[f], self.blocks[h]
            cells = sums(wz[h]).reshape(a.k, b.levels, a.levels, -1, b.k).transpose(3, 4, 1, 0, 2)
            strips[f][:, self.dense_spans[h - 1]] = cells.reshape(len(cells), -1, a.k, a.levels)

        rest = np.zeros((batch, m, m))
        for strip, span in zip(strips[1:], self.dense_spans, strict=True):
            rest[:, :, span] = strip.reshape(batch, m, -1)
        rest[:, -1, r:-1] = wy.T @ x
        rest += rest.mT.copy()
        rest[:, r:-1, r:-1] = wx.transpose(1, 2, 0) @ x
        rest[:, -1, -1] = np.einsum("nz,nz->z", wy, y)
        for blocks, places in zip(own[1:], self.dense_places, strict=True):
            rest[:, places[:, None], places] = blocks
        thin = batch == 1 and r > 200 and np.count_nonzero(strips[0]) < 0.05 * strips[0].size
        own_first = np.broadcast_to(np.ascontiguousarray(own[0]), (batch, first.k, first.k, first.levels))
        return Products(own_first, (SparseCoupling if thin else Coupling)(strips[0]), rest)

    def to_effects(self, values: Array) -> Array:
        """Zᵀv: from (rows, batch) to (batch, effects)."""
        return np.concatenate([sums(values) for sums in self._sums]).T

    def to_rows(self, effects: Array) -> Array:
        """Zb: from (batch, effects) to (rows, batch)."""
        return sum(sums.spread(effects[:, span].T) for sums, span in zip(self._sums, self.spans, strict=True))  # type: ignore[return-value]

    def split(self, effects: Array) -> list[Array]:
        """From (..., effects) to (..., k, levels) for each factor."""
        pairs = zip(self.blocks, self.spans, strict=True)
        return [effects[..., span].reshape(*effects.shape[:-1], block.k, block.levels) for block, span in pairs]

    @cached_property
    def dense_places(self) -> list[Index]:
        """(k, levels) positions in the dense part, for each factor but the first."""
        pairs = zip(self.blocks[1:], self.dense_spans, strict=True)
        return [np.arange(span.start, span.stop).reshape(block.k, block.levels) for block, span in pairs]

    @cached_property
    def _cells(self) -> dict[tuple[int, int], GroupSums]:
        return {
            (f, h): GroupSums(b.codes * a.levels + a.codes, a.levels * b.levels, a.z)
            for (f, a), (h, b) in itertools.combinations(enumerate(self.blocks), 2)
        }


def _by_level(sums: Array, block: Block) -> Array:
    """From (k · levels, batch, columns) to (batch, columns, k, levels)."""
    return sums.reshape(block.k, block.levels, *sums.shape[1:]).transpose(2, 3, 0, 1)
